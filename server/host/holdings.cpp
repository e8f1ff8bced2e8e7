#include "host/holdings.hpp"

namespace matchwood::hosting {

Holders holdersOf(const std::optional<transport::Address>& source, const PlayerInfo& info) {
  if (!source) return {};
  Holders holders{"address " + source->host()};
  if (!info.guest) holders.push_back("user " + info.userId);
  return holders;
}

void Holdings::addMatch(MatchNumber match, const Holders& opener, bool fromBackend) {
  matches_[match].fromBackend = fromBackend;
  setKeepers(match, opener);
}

void Holdings::removeMatch(MatchNumber match) {
  setKeepers(match, {});
  matches_.erase(match);
}

void Holdings::addSeat(MatchNumber match, const Holders& holders, bool spectator) {
  for (const std::string& holder : holders) ++accounts_[holder].seats;
  if (spectator) return;
  if (matches_.at(match).players++ == 0) setKeepers(match, {});
  for (const std::string& holder : holders) ++accounts_[holder].players[match];
}

void Holdings::removeSeat(MatchNumber match, const Holders& holders, bool spectator) {
  for (const std::string& holder : holders) {
    Account& account = accounts_.at(holder);
    --account.seats;
    if (!spectator && --account.players.at(match) == 0) account.players.erase(match);
    forgetIfEmpty(holder);
  }
  if (!spectator && --matches_.at(match).players == 0) setKeepers(match, holders);
}

void Holdings::setKeepers(MatchNumber match, const Holders& keepers) {
  for (const std::string& holder : std::exchange(matches_.at(match).keepers, keepers)) {
    accounts_.at(holder).players.erase(match);
    forgetIfEmpty(holder);
  }
  for (const std::string& holder : keepers) accounts_[holder].players.emplace(match, 0);
}

void Holdings::forgetIfEmpty(const std::string& holder) {
  const auto found = accounts_.find(holder);
  if (found->second.seats == 0 && found->second.players.empty()) accounts_.erase(found);
}

double Holdings::part(MatchNumber match, std::uint32_t players) const {
  const Occupancy& occupancy = matches_.at(match);
  if (occupancy.fromBackend) return 0;
  return occupancy.players == 0 ? 1 : static_cast<double>(players) / occupancy.players;
}

std::size_t Holdings::seatsOf(const std::string& holder) const {
  const auto found = accounts_.find(holder);
  return found != accounts_.end() ? found->second.seats : 0;
}

Holding Holdings::of(const std::string& holder) const {
  const auto found = accounts_.find(holder);
  if (found == accounts_.end()) return {};
  Holding holding{found->second.seats};
  for (const auto& [match, players] : found->second.players) {
    const double held = part(match, players);
    holding.matches += held;
    holding.cost.add(costs_.of(match), held);
  }
  return holding;
}

double Holdings::partOf(const std::string& holder, MatchNumber match) const {
  const auto found = accounts_.find(holder);
  if (found == accounts_.end() || !found->second.players.contains(match)) return 0;
  return part(match, found->second.players.at(match));
}

std::vector<MatchNumber> Holdings::ownMatches(const std::string& holder) const {
  std::vector<MatchNumber> own;
  if (const auto found = accounts_.find(holder); found != accounts_.end()) {
    for (const auto& [match, players] : found->second.players) {
      if (part(match, players) >= 1) own.push_back(match);
    }
  }
  return own;
}

Holders Holdings::all() const {
  Holders holders;
  holders.reserve(accounts_.size());
  for (const auto& [holder, account] : accounts_) holders.push_back(holder);
  return holders;
}

}  // namespace matchwood::hosting

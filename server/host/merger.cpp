#include "host/merger.hpp"

#include <algorithm>

namespace matchwood::hosting {
namespace {

constexpr std::chrono::milliseconds mergeInterval{250};
/// Time for a game to lock or close a match that has lost a player, and for that player to come back.
constexpr std::chrono::seconds waitBeforeMerge{1};
constexpr std::chrono::seconds waitAfterRefusal{10};
/// For each match in one look, so that a pool in which nothing fits costs little.
constexpr std::size_t maxMergeTries = 8;

}  // namespace

void Merger::update() {
  const Instant now = context_.now;
  if (now < nextLook_ || context_.drainDeadline) return;
  nextLook_ = now + mergeInterval;
  std::erase_if(refusedUntil_, [now](const auto& entry) { return entry.second <= now; });

  const std::map<MatchNumber, Instant> before = std::exchange(waitingSince_, {});
  for (const auto& [kind, pool] : matchmaker_.pools()) {
    if (pool.size() < 2) continue;
    std::vector<Waiting> ready;
    for (const auto& [number, listing] : pool) {
      MatchSlot& slot = *matches_.find(number);
      if (!waits(slot)) continue;
      const auto known = before.find(number);
      const Instant since = waitingSince_[number] = known != before.end() ? known->second : now;
      if (now - since >= waitBeforeMerge && slot.departures == 0)
        ready.push_back({&slot, listing, mayGive(slot), listing->seatsTaken});
    }
    mergeAmong(std::move(ready));
  }
}

bool Merger::waits(const MatchSlot& slot) const {
  const Listing* listing = matchmaker_.find(slot.number);
  if (!listing || !listing->isOpen() || slot.paused || slot.state == MatchState::Paused) return false;
  if (slot.rules.merge == MergeRule::Never || listing->seatsTaken >= listing->enough()) return false;
  if (seats_.counts(slot).players == 0) return false;
  return slot.rules.merge == MergeRule::WhileOpen || slot.state == MatchState::Waiting ||
         listing->seatsTaken == 1;
}

// Whoever is on the way to a match, or on the way back, must find the others there.
bool Merger::mayGive(const MatchSlot& slot) const {
  if (!waits(slot)) return false;
  const Listing& listing = *matchmaker_.find(slot.number);
  return !listing.fromBackend && !listing.wantedApart && seats_.counts(slot).players == listing.seatsTaken;
}

// The emptiest and newest give to the fullest and oldest, so that few players move.
void Merger::mergeAmong(std::vector<Waiting> matches) {
  std::ranges::sort(matches, std::greater{}, [](const Waiting& match) {
    return std::tuple{!match.mayGive, match.taken, ~static_cast<std::uint64_t>(match.slot->number)};
  });
  const auto hasEnough = [](const Waiting& match) { return match.taken >= match.listing->enough(); };
  auto first = matches.begin();
  for (auto from = matches.end(); from != first;) {
    --from;
    std::size_t tries = 0;
    for (auto to = first; to != from && tries < maxMergeTries; ++to) {
      if (to->taken == 0 || hasEnough(*to)) continue;
      if (!isRefused(*from, *to)) ++tries;
      if (give(*from, *to) || give(*to, *from)) break;
    }
    while (first != from && (first->taken == 0 || hasEnough(*first))) ++first;
  }
}

bool Merger::isRefused(const Waiting& from, const Waiting& to) const {
  return refusedUntil_.contains({from.slot->number, to.slot->number});
}

bool Merger::give(Waiting& from, Waiting& to) {
  if (!from.mayGive || to.taken == 0 || to.taken >= to.listing->enough() || isRefused(from, to)) return false;
  const std::vector<Group> movers = chooseMovers(*from.slot, to);
  if (movers.empty()) return false;
  for (const Group& group : movers) {
    move(*from.slot, group, *to.listing);
    to.taken += static_cast<std::uint32_t>(group.size());
  }
  // Each is changed in one direction at most, until the next look.
  from.mayGive = to.mayGive = false;
  from.taken = 0;
  return true;
}

std::vector<Merger::Group> Merger::chooseMovers(const MatchSlot& from, const Waiting& to) const {
  std::vector<Group> groups;
  std::map<std::uint32_t, std::size_t> groupOfParty;
  for (const auto& seat : seats_.of(from)) {
    if (seat->info.spectator) continue;
    const std::uint32_t party = seat->info.party;
    const std::size_t index =
        party == 0 ? groups.size() : groupOfParty.try_emplace(party, groups.size()).first->second;
    if (index == groups.size()) groups.emplace_back();
    groups[index].push_back(seat.get());
  }
  std::ranges::sort(groups, std::greater{}, [](const Group& group) {
    return std::pair{group.size(), ~static_cast<std::uint32_t>(group.front()->player)};
  });

  std::vector<Group> movers;
  std::size_t taken = to.taken;
  for (const Group& group : groups) {
    if (taken + group.size() > from.rules.seats) continue;
    taken += group.size();
    movers.push_back(group);
  }
  if (movers.size() < groups.size() && taken < to.listing->enough()) movers.clear();
  return movers;
}

void Merger::move(MatchSlot& from, const Group& group, const Listing& to) {
  const bool spectate = group.front()->info.spectator;
  Application application{.applicant = {.options = {.matchId = to.id, .spectate = spectate},
                                        .trusted = true,
                                        .from = from.number}};
  for (const Seat* seat : group) {
    application.movers.push_back(seat->handle());
    application.applicant.players.push_back(seat->info);
  }
  // While the move waits for a match's turn, someone may come and play begin.
  application.stillWanted = [this, &from, spectate] {
    return spectate ? seats_.counts(from).taken() == 0 : mayGive(from);
  };
  ++from.departures;
  application.answer = [this, &from, spectate, number = to.number](const Outcome<JoinReply>& outcome) {
    if (!spectate && !outcome) refusedUntil_[{from.number, number}] = context_.now + waitAfterRefusal;
    if (!spectate && outcome && seats_.counts(from).taken() == 0) sendSpectatorsAfter(from, number);
    --from.departures;
    matches_.rest(from);
  };
  matches_.post([this, ready = std::move(application)]() mutable { admission_.place(std::move(ready)); });
}

void Merger::sendSpectatorsAfter(MatchSlot& from, MatchNumber to) {
  for (const auto& seat : seats_.of(from)) {
    if (seat->connection) move(from, {seat.get()}, *matchmaker_.find(to));
  }
}

}  // namespace matchwood::hosting

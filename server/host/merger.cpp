#include "host/merger.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::hosting {
namespace {

constexpr std::chrono::milliseconds mergeInterval{250};
/// Time for a game to lock or close a match that has lost a player, and for that player to come back.
constexpr std::chrono::seconds waitBeforeMerge{1};
constexpr std::chrono::seconds waitAfterRefusal{10};
/// For each match in one look, so that a pool in which nothing fits costs little.
constexpr std::size_t maxMergeTries = 8;

bool isPaused(const MatchSlot& slot) { return slot.paused || slot.state == MatchState::Paused; }

}  // namespace

void Merger::update() {
  const Instant now = context_.now;
  if (now < nextLook_ || context_.drainDeadline) return;
  nextLook_ = now + mergeInterval;
  std::erase_if(refusedUntil_, [now](const auto& entry) { return entry.second <= now; });

  const std::map<MatchNumber, Instant> before = std::exchange(waitingSince_, {});
  for (const auto& [kind, pool] : matchmaker_.pools()) {
    if (pool.size() < 2) continue;
    const bool isRated = pool.begin()->second->type->rules.rating.has_value();
    std::vector<Waiting> candidates;
    for (const auto& [number, listing] : pool) {
      MatchSlot& slot = *matches_.find(number);
      bool isReady = waits(slot);
      if (isReady) {
        const auto known = before.find(number);
        const Instant since = waitingSince_[number] = known != before.end() ? known->second : now;
        isReady = now - since >= waitBeforeMerge;
      }
      const bool takesIn = listing->ratings.mean() && !isPaused(slot) && seats_.counts(slot).players > 0;
      if ((isReady || takesIn) && slot.departures == 0)
        candidates.push_back({&slot, listing, isReady && mayGive(slot), listing->seatsTaken});
    }
    isRated ? mergeByRating(std::move(candidates)) : mergeAmong(std::move(candidates));
  }
}

bool Merger::waits(const MatchSlot& slot) const {
  const Listing* listing = matchmaker_.find(slot.number);
  if (!listing || !listing->isOpen() || isPaused(slot)) return false;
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
  std::ranges::sort(matches, std::greater{}, &Waiting::rank);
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

// Whoever has waited longest chooses first, among its neighbours in rating.
void Merger::mergeByRating(std::vector<Waiting> matches) {
  const auto rating = [](const Waiting& match) { return *match.listing->ratings.mean(); };
  std::ranges::stable_sort(matches, {}, rating);
  std::vector<std::ptrdiff_t> choosers;
  for (std::ptrdiff_t index = 0; index < std::ssize(matches); ++index) {
    if (matches[index].mayGive) choosers.push_back(index);
  }
  std::ranges::stable_sort(choosers, {},
                           [&](std::ptrdiff_t index) { return matches[index].listing->shortSince; });

  for (const std::ptrdiff_t index : choosers) {
    Waiting& own = matches[index];
    const auto distanceTo = [&](std::ptrdiff_t other) {
      return other >= 0 && other < std::ssize(matches) ? std::abs(rating(matches[other]) - rating(own))
                                                       : INFINITY;
    };
    std::ptrdiff_t below = index - 1, above = index + 1;
    for (std::size_t tries = 0;
         tries < maxMergeTries && own.mayGive && above - below <= std::ssize(matches);) {
      const std::ptrdiff_t nearest = distanceTo(below) <= distanceTo(above) ? below-- : above++;
      Waiting& other = matches[nearest];
      if (other.taken == 0 || isRefused(own, other)) continue;
      ++tries;
      if (distanceTo(nearest) >
          std::max(own.listing->reach(context_.now), other.listing->reach(context_.now)))
        continue;
      if (own.rank() < other.rank() || !give(other, own)) give(own, other);
    }
  }
}

bool Merger::isRefused(const Waiting& from, const Waiting& to) const {
  return refusedUntil_.contains({from.slot->number, to.slot->number});
}

bool Merger::give(Waiting& from, Waiting& to) {
  if (!from.mayGive || to.taken == 0 || isRefused(from, to)) return false;
  if (to.taken >= to.listing->enough() && !to.slot->rules.rating) return false;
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
  const Listing* source = matchmaker_.find(from.number);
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
  application.answer = [this, &from, spectate, number = to.number,
                        since =
                            source ? source->shortSince : std::nullopt](const Outcome<JoinReply>& outcome) {
    // Players keep the time that they have waited.
    if (outcome && since)
      matchmaker_.update(number,
                         [&](Listing& merged) { merged.shortSince = std::min(merged.shortSince, since); });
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

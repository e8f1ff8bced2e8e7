#include "host/capacity.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::hosting {
namespace {

/// So many players behind one address get into open matches, whatever those cost.
constexpr std::size_t classroomSeats = 64;
/// On a small server, nobody gets more than this part of the seats or matches that the others leave free.
constexpr double largestPart = 0.8;

constexpr std::size_t maxUnmeasuredMatches = 4;
/// In a slower game, a join would wait too long for the ticks that measure a match.
constexpr std::chrono::milliseconds longestTimestepToMeasure{125};

constexpr std::chrono::seconds fullBeforeReclaiming{3};

/// Whether `held + added` is too many, where all together hold `total` of `capacity`.
bool isTooMany(double held, double added, std::size_t limit, std::size_t total, std::size_t capacity) {
  const double leftFree = static_cast<double>(capacity) - (static_cast<double>(total) - held);
  // Where it would not fit at all, it is the server that is full.
  const bool takesTheRest = held > 0 && held + added > std::ceil(largestPart * leftFree) &&
                            static_cast<double>(total) + added <= static_cast<double>(capacity);
  return limit > 0 && ((held > 0 && held + added > static_cast<double>(limit)) || takesTheRest);
}

}  // namespace

Outcome<> Capacity::checkOpen(bool namesMatch) const {
  // No other server can take a player who wants one of these matches.
  if (context_.drainDeadline && !(namesMatch && context_.isRetiring()))
    return retryLater(ErrorCode::Draining, shutdownNotice);
  return {};
}

Outcome<> Capacity::checkSeats(std::size_t addedSeats) const {
  if (addedSeats > 0 && seats_.counts().all() + addedSeats > context_.options.maxPlayers)
    return retryLater(ErrorCode::ServerFull, "the server has no room for more players");
  return {};
}

Outcome<> Capacity::checkServer(std::size_t addedSeats, const MatchType* opens) const {
  const HostOptions& options = context_.options;
  if (Outcome<> seats = checkSeats(addedSeats); !seats) return seats;
  if (addedSeats > 0) {
    if (context_.stats.load > options.maxLoad)
      return retryLater(ErrorCode::Overloaded, "the server's ticks are nearly full");
    // What is stuck in a few matches holds up no newcomer's jobs.
    if (jobs_.read([](const JobQueue& queue) { return queue.size() - queue.stuck(); }) > options.maxJobs / 2)
      return retryLater(ErrorCode::Overloaded, "the server has too many jobs waiting");
  }
  if (opens && matches_.all().size() >= options.maxMatches)
    return retryLater(ErrorCode::ServerFull, "the server has no room for another match");
  if ((addedSeats > 0 || opens) && !costs_.hasMemoryFor(opens ? costs_.expected(*opens).bytes : 0))
    return retryLater(ErrorCode::Overloaded, "the server's memory is nearly full");
  return {};
}

Outcome<> Capacity::checkServerFor(const Holders& holders, std::size_t addedSeats, const MatchType* opens) {
  Outcome<> room = checkServer(addedSeats, opens);
  if (!room && fullSince_ && turnedAway_.size() < 2)
    turnedAway_.insert(holders.empty() ? "" : holders.front());
  return room;
}

Outcome<> Capacity::checkShare(const Holders& holders, const Choice& choice, MatchNumber from) const {
  for (const std::string& holder : holders) {
    if (const char* what = excess(holder, choice, from)) {
      return ApiError{
          ErrorCode::RateLimited,
          "this " + holder.substr(0, holder.find(' ')) + " holds its share of the server's " + what,
          std::chrono::seconds{10}};
    }
  }
  return {};
}

const char* Capacity::excess(const std::string& holder, const Choice& choice, MatchNumber from) const {
  const HostOptions& options = context_.options;
  const std::size_t seats = holdings_.seatsOf(holder);
  if (choice.addedSeats > 0 && isTooMany(static_cast<double>(seats), static_cast<double>(choice.addedSeats),
                                         options.sources.seats, seats_.counts().all(), options.maxPlayers)) {
    return "seats";
  }
  if (choice.match) {
    return choice.addedSeats > 0 && seats >= classroomSeats ? excessCost(holdings_.of(holder).cost, {})
                                                            : nullptr;
  }

  // Anyone may have one match, however costly, and may leave it for another.
  const Holding held = holdings_.of(holder);
  if (held.matches - holdings_.partOf(holder, from) < 1) return nullptr;
  // A fleet has other servers, and sends a match to this one because it counts on the room.
  const std::size_t room = context_.fleetTag.empty() ? options.maxMatches : SIZE_MAX;
  if (isTooMany(held.matches, 1, options.sources.matches, matches_.all().size(), room)) return "matches";
  return excessCost(held.cost, costs_.expected(*choice.type));
}

const char* Capacity::excessCost(const Cost& held, const Cost& added) const {
  const double share = context_.options.sources.share;
  const auto isOver = [&](double Cost::* kind) {
    const double leftFree = costs_.capacity().*kind - std::max(costs_.total().*kind - held.*kind, 0.0);
    return share > 0 && leftFree > 0 && held.*kind + added.*kind > share * leftFree;
  };
  if (isOver(&Cost::time)) return "tick time";
  return isOver(&Cost::bytes) ? "memory" : nullptr;
}

MatchSlot* Capacity::toMeasureFirst(const Holders& holders, const MatchType& type) const {
  if (context_.options.sources.share <= 0 || context_.timestep > longestTimestepToMeasure ||
      costs_.knows(type))
    return nullptr;
  for (const std::string& holder : holders) {
    std::vector<MatchSlot*> unmeasured;
    for (const MatchNumber number : holdings_.ownMatches(holder)) {
      MatchSlot* slot = matches_.find(number);
      if (slot->setup.type == type.name && !slot->verdict() && !slot->isHeld()) unmeasured.push_back(slot);
    }
    if (unmeasured.size() >= maxUnmeasuredMatches) return unmeasured.front();
  }
  return nullptr;
}

void Capacity::update() {
  const bool lacksTime = context_.stats.load > context_.options.maxLoad;
  const bool lacksMemory = !costs_.hasMemoryFor(0);
  if (context_.options.sources.share <= 0 || (!lacksTime && !lacksMemory)) {
    turnedAway_.clear();
    return fullSince_.reset();
  }
  if (!fullSince_) fullSince_ = context_.now;
  if (context_.now < *fullSince_ + fullBeforeReclaiming) return;
  fullSince_ = context_.now;
  for (const std::string& holder : holdings_.all()) {
    const bool othersSuffer =
        seats_.counts().all() > holdings_.seatsOf(holder) || turnedAway_.size() > turnedAway_.count(holder);
    if (othersSuffer && lacksTime) reclaimFrom(holder, &Cost::time);
    if (othersSuffer && lacksMemory) reclaimFrom(holder, &Cost::bytes);
  }
}

// On a machine that has slowed down as a whole everything costs more, so the share is of the total if that is
// the greater.
void Capacity::reclaimFrom(const std::string& holder, double Cost::* kind) {
  const double allowed =
      context_.options.sources.share * std::max(costs_.capacity().*kind, costs_.total().*kind);
  double held = holdings_.of(holder).cost.*kind;
  if (held <= allowed) return;
  const std::string what = kind == &Cost::time ? "tick time" : "memory";
  for (std::vector<MatchNumber> own = holdings_.ownMatches(holder); held > allowed && own.size() > 1;
       own.pop_back()) {
    MatchSlot& slot = *matches_.find(own.back());
    held -= costs_.of(slot.number).*kind;
    if (slot.verdict()) continue;
    log(Severity::Warning, slot.setup.id,
        "the server is full, and the " + holder + " holds more than its share of the " + what);
    context_.count(Count::MatchesReclaimed);
    matches_.condemn(slot, {EndReason::Closed,
                            "the server is full, and this match's players held more than their share of it"});
  }
}

}  // namespace matchwood::hosting

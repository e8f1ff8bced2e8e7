// What every part of a host reads: the game, the options and the time. They also count into it.
#pragma once

#include <set>

#include "host/world_secrets.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/host.hpp"
#include "session/scratch.hpp"

namespace matchwood::hosting {

/// Counts a host's matches from 1, in the order they were opened.
enum class MatchNumber : std::uint64_t { None };

inline constexpr const char* shutdownNotice = "the server is shutting down";
inline constexpr const char* replacedNotice = "the player connected from elsewhere";
inline constexpr const char* errorNotice = "the match ended with an error on the server";

/// Its client asks again at its own pace, which is quicker than a whole second.
inline ApiError busyForNow(std::string message) { return {ErrorCode::Unavailable, std::move(message)}; }

inline ApiError retryLater(ErrorCode code, std::string message) {
  return {code, std::move(message), std::chrono::seconds{2}};
}

/// Where both have a key, `more` wins.
inline void addProperties(Properties& into, const Properties& more) {
  for (const auto& [key, value] : more) into[key] = value;
}

struct HostContext {
  const Game& game;
  HostOptions options;
  transport::DatagramSink& sink;  ///< For what is sent outside matches' turns.
  const transport::Duration timestep;
  Instant now;
  std::string fleetTag;  ///< Empty outside a fleet.
  std::optional<Instant> drainDeadline;
  HostStats stats;
  WorldSecrets secrets;
  std::optional<Instant> parkDeadline;
  std::set<std::string> awaitingMove;  ///< The ids of the matches from which a drain is kept for now.

  [[nodiscard]] bool drains(const std::string& matchId) const {
    return drainDeadline && !awaitingMove.contains(matchId);
  }
  /// It drains, but in no hurry, as a fleet's old build does.
  [[nodiscard]] bool isRetiring() const { return drainDeadline == Instant::max(); }
  void count(Count kind) { ++stats.counts[kind]; }
  /// Moves a thread's counts into the totals.
  void takeCounts(Scratch& scratch) {
    for (std::size_t kind = 0; kind < countKinds; ++kind)
      stats.counts.values[kind] += scratch.counts.values[kind];
    scratch.counts = {};
  }
};

}  // namespace matchwood::hosting

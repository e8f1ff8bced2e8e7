// What a host counts and measures, as plain numbers.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "matchwood/protocol/control.hpp"
#include "matchwood/protocol/join.hpp"

namespace matchwood {

/// Things that are counted from the start.
enum class Count : std::uint8_t {
  MatchesCreated,
  MatchesReclaimed,  ///< Closed because their source held too much of a server that was full.
  MatchesRestored,
  MatchesNotRestored,    ///< Found in the state folder, and ended with a reason.
  MatchesSlowToRestore,  ///< Would take over ten seconds.
  MatchesMovedIn,
  MatchesMovedOut,
  Checkpoints,
  CheckpointsRefused,  ///< Matches that hold state which their game has not declared.
  JournalsStopped,     ///< By a disk that was full or slow.
  Joins,               ///< Tickets issued.
  Connects,
  Drops,
  Resumes,
  Moves,
  NoShows,
  SnapshotsSent,
  PacketsSent,
  PacketsLost,
  MalformedPackets,  ///< Authentic, but not a valid envelope, input or message.
  StalePackets,      ///< Duplicates, and those from long ago.
  Resyncs,
  InputsApplied,
  InputsMissed,   ///< Ticks for which a connected player's input had not come.
  InputsSkipped,  ///< Left out to catch up with a client that was ahead.
  MessagesReceived,
  MessagesSent,
  MessagesRefused,  ///< Over the rate limit, not allowed, or without a handler.
  HandlersFailed,   ///< Messages, requests and commands whose handler threw, and joins whose admit hook did.
  MessagesDropped,  ///< Unreliable ones for which there was no room.
  SlowClients,      ///< Dropped for not reading.
  ValuesClamped,
  ValuesNotANumber,
  ValuesTruncated,
  ValuesBadText,
  JobsHung,
  JobsDone,
  JobsFailed,
};
inline constexpr std::size_t countKinds = static_cast<std::size_t>(Count::JobsFailed) + 1;
/// A name in snake_case, fit for a metric.
std::string_view name(Count count);

/// A number for each value of an enum, up to `Last`.
template <auto Last>
struct Tally {
  static constexpr std::size_t size = static_cast<std::size_t>(Last) + 1;
  std::array<std::uint64_t, size> values{};

  std::uint64_t& operator[](decltype(Last) key) { return values[static_cast<std::size_t>(key)]; }
  std::uint64_t operator[](decltype(Last) key) const { return values[static_cast<std::size_t>(key)]; }
};

struct HostStats {
  Tally<Count::JobsFailed> counts;
  Tally<ErrorCode::Moved> joinsRefused;
  Tally<EndReason::JoinFailed> matchesClosed;
  std::uint64_t ticks = 0;
  std::uint64_t overruns = 0;
  std::uint64_t skippedTicks = 0;    ///< That a match or the root gave up, or lost to running slower.
  std::uint64_t hungMatches = 0;     ///< Ended because a tick of theirs never returned.
  std::uint64_t unsavedMatches = 0;  ///< That were to outlive the host, but whose disk had failed them.

  // As of now.
  std::size_t matches = 0;
  std::size_t restoringMatches = 0;
  std::size_t sleepingWorlds = 0;
  std::size_t degradedMatches = 0;  ///< Sending fewer snapshots, or running slower.
  std::size_t slowedMatches = 0;    ///< Running slower.
  std::size_t players = 0;          ///< Connected.
  std::size_t reserved = 0;
  std::size_t dropped = 0;
  std::size_t spectators = 0;
  std::size_t pendingJoins = 0;
  std::size_t jobs = 0;
  std::size_t hungJobs = 0;   ///< Past their deadline, and still running.
  std::size_t stuckJobs = 0;  ///< Those, and the `jobs` that wait behind them.
  std::uint64_t memoryUsed = 0, memoryLimit = 0;
  double load = 0;  ///< The share of its timestep that a tick fills, over about the last second.
};

struct MatchSample {
  std::chrono::nanoseconds lateness;  ///< How long after it was due the match's tick started.
  std::chrono::nanoseconds duration;
};

struct LinkSample {
  std::chrono::nanoseconds roundTrip;
  double loss;
};

struct TickReport {
  std::chrono::nanoseconds duration{};
  std::vector<MatchSample> matches;  ///< One for each tick of a match.
  std::vector<LinkSample> links;     ///< Each connection gives one a second.
};

}  // namespace matchwood

// What bots add up to, and the measures that are reported from it.
#pragma once

#include <array>
#include <matchwood/load/run.hpp>
#include <matchwood/support/histogram.hpp>

#include "seconds.hpp"
#include "server_status.hpp"

namespace matchwood::load {

enum class Count : std::uint8_t {
  // Reported as they are.
  Joined,
  Failed,
  Abandoned,
  Dropped,
  Lost,
  Resumes,
  Rejoins,
  ChurnLeaves,
  ChurnDrops,
  Snapshots,
  Verified,
  Desyncs,
  MessagesSent,
  MessagesReceived,
  MessagesFailed,
  Stalls,
  // Parts of other measures.
  Settled,  ///< Bots whose first join has worked or failed.
  Gone,     ///< Bots that have ended before their time.
  Playing,  ///< Goes down too.
  BytesDown,
  BytesUp,
  PlayedMicroseconds,
  SnapshotsDue,
  SnapshotsMissed,
  PacketsJudged,
  PacketsLost,
  Viewers,  ///< Bots that had an entity in view when they left.
  EntitiesInView,
  UnreliableSent,
  Size,
};

enum class Timing : std::uint8_t { Join, Resume, InputAck, SnapshotGap, RoundTrip, Request, Lag, Size };

/// In a report, or else only in a part's file.
const char* nameOf(Count count);
const char* nameOf(Timing timing);

std::uint64_t sumOf(const Causes& causes);
/// A game can put anything in a reason, so past a hundred different ones the rest are counted together.
void countCause(Causes& causes, const std::string& cause, std::uint64_t count = 1);

struct Totals {
  std::array<std::int64_t, static_cast<std::size_t>(Count::Size)> counts{};
  std::array<FineHistogram, static_cast<std::size_t>(Timing::Size)> timings;
  std::map<std::string, FineHistogram, std::less<>> custom;
  Causes joinFailures, disconnects, messageFailures;
  Causes shutdowns;  ///< Bots whose server stopped, until `judgeShutdowns`.

  std::int64_t& operator[](Count count) { return counts[static_cast<std::size_t>(count)]; }
  std::int64_t operator[](Count count) const { return counts[static_cast<std::size_t>(count)]; }
  const FineHistogram& operator[](Timing timing) const { return timings[static_cast<std::size_t>(timing)]; }

  void add(Timing timing, std::chrono::duration<double, std::milli> time) {
    timings[static_cast<std::size_t>(timing)].add(time.count());
  }
  void forget(Timing timing) { timings[static_cast<std::size_t>(timing)] = {}; }
  void add(const Totals& other);
  void failMessage(const std::string& name, const std::string& reason, std::int64_t count = 1);
  /// They count as dropped, unless the run has been interrupted: one Ctrl-C can stop both programs.
  void judgeShutdowns(bool interrupted);
  /// The counts, timings and custom values that came after `earlier`, an older copy of this.
  [[nodiscard]] Totals since(const Totals& earlier) const;
};

Totals sumOf(const std::vector<Totals>& groups);
/// Nobody is told when an unreliable message is refused. So whatever the server `refused` beyond what the
/// bots heard of is laid to the groups that sent such messages.
void addUntoldRefusals(std::vector<Totals>& groups, std::uint64_t refused);

/// All that a run observed.
struct Observations {
  std::vector<Totals> atStart;  ///< For each group, when the duration began.
  std::vector<Totals> atEnd;
  double seconds = 0;                  ///< Between the two.
  std::optional<ServerStatus> server;  ///< The sum of every span between two of its answers.
  Causes unanswered;                   ///< Requests for its status.
  std::size_t threads = 0;
  double cpuShare = 0;  ///< Of the busiest thread.
  bool saturated = false;
  bool interrupted = false;
  RunSetting setting;
};

/// Whether the bots of one machine fell behind.
bool isSaturated(const Observations& run);

/// The server's part of a run, or of one second. Without a status, the paths have no values.
Measures serverMeasures(const std::optional<ServerStatus>& span);
/// Gives the same paths for any run of a plan.
Measures measuresOf(const Plan& plan, const Observations& run);
/// Those paths.
Measures knownMeasures(const Plan& plan);
/// Each of `texts` replaces the plan's threshold for the same measure.
void overrideThresholds(Plan& plan, const std::vector<std::string>& texts);
/// The plan's, and then the defaults. Throws std::invalid_argument for a bad one.
std::vector<Threshold> thresholdsOf(const Plan& plan);
Report reportOf(const Plan& plan, Observations run, std::vector<Sample> timeline);
/// The bots' measures at one moment: counts from the totals so far, and the rest from the `recent` ones.
Measures momentOf(const Totals& whole, const Totals& recent);
/// Whether that measure of the bots, or of one group, is a count that only grows.
bool isCount(std::string_view path);

}  // namespace matchwood::load

#include "totals.hpp"

namespace matchwood::load {
namespace {

constexpr std::array countPaths{
    "clients.joined", "clients.failed",     "clients.abandoned",  "clients.dropped",
    "clients.lost",   "clients.resumes",    "clients.rejoins",    "churn.leaves",
    "churn.drops",    "snapshots.received", "snapshots.verified", "desyncs",
    "messages.sent",  "messages.received",  "messages.failed",    "stalls"};
static_assert(countPaths.size() == static_cast<std::size_t>(Count::Settled));
constexpr std::array otherCountNames{"settled",        "gone",         "playing",       "bytes_down",
                                     "bytes_up",       "played_us",    "snapshots_due", "snapshots_missed",
                                     "packets_judged", "packets_lost", "viewers",       "entities_in_view",
                                     "unreliable_sent"};
static_assert(countPaths.size() + otherCountNames.size() == static_cast<std::size_t>(Count::Size));
constexpr std::array timingPaths{"join_ms", "resume_ms",  "input_ack_ms", "snapshot_gap_ms",
                                 "rtt_ms",  "request_ms", "bots.lag_ms"};
static_assert(timingPaths.size() == static_cast<std::size_t>(Timing::Size));

/// Half the time between two input packets.
constexpr double saturatedLagMs = 16;
constexpr double saturatedCpuShare = 0.95;

void addPercentiles(Measures& measures, const std::string& name, const FineHistogram& values) {
  measures[name + ".p50"] = values.percentile(0.5);
  measures[name + ".p95"] = values.percentile(0.95);
  measures[name + ".p99"] = values.percentile(0.99);
  measures[name + ".max"] = values.percentile(1);
}

std::optional<double> ratioOf(const Totals& totals, Count part, Count whole, double scale) {
  if (totals[whole] <= 0) return std::nullopt;
  return scale * static_cast<double>(totals[part]) / static_cast<double>(totals[whole]);
}

Measures ratesOf(const Totals& totals) {
  return {{"down_bytes_per_client_second", ratioOf(totals, Count::BytesDown, Count::PlayedMicroseconds, 1e6)},
          {"up_bytes_per_client_second", ratioOf(totals, Count::BytesUp, Count::PlayedMicroseconds, 1e6)},
          {"loss_percent.down", ratioOf(totals, Count::SnapshotsMissed, Count::SnapshotsDue, 100)},
          {"loss_percent.up", ratioOf(totals, Count::PacketsLost, Count::PacketsJudged, 100)}};
}

Measures countsAndTimings(const Totals& counted, const Totals& timed) {
  Measures measures;
  for (std::size_t index = 0; index < countPaths.size(); ++index)
    measures[countPaths[index]] = static_cast<double>(counted.counts[index]);
  for (std::size_t index = 0; index < timingPaths.size(); ++index)
    addPercentiles(measures, timingPaths[index], timed.timings[index]);
  return measures;
}

Measures botMeasures(const Totals& atStart, const Totals& atEnd) {
  Measures measures = ratesOf(atEnd.since(atStart));
  measures["entities_per_client"] = ratioOf(atEnd, Count::EntitiesInView, Count::Viewers, 1);
  measures.merge(countsAndTimings(atEnd, atEnd));
  return measures;
}

}  // namespace

const char* nameOf(Count count) {
  const auto index = static_cast<std::size_t>(count);
  return count < Count::Settled ? countPaths.at(index) : otherCountNames.at(index - countPaths.size());
}

const char* nameOf(Timing timing) { return timingPaths.at(static_cast<std::size_t>(timing)); }

std::uint64_t sumOf(const Causes& causes) {
  std::uint64_t sum = 0;
  for (const auto& [cause, count] : causes) sum += count;
  return sum;
}

void countCause(Causes& causes, const std::string& cause, std::uint64_t count) {
  constexpr std::size_t mostCauses = 100;
  causes[causes.size() < mostCauses || causes.contains(cause) ? cause : "other causes"] += count;
}

void Totals::add(const Totals& other) {
  for (std::size_t index = 0; index < counts.size(); ++index) counts[index] += other.counts[index];
  for (std::size_t index = 0; index < timings.size(); ++index) timings[index].add(other.timings[index]);
  for (const auto& [name, values] : other.custom) custom[name].add(values);
  for (const auto kind :
       {&Totals::joinFailures, &Totals::disconnects, &Totals::messageFailures, &Totals::shutdowns}) {
    for (const auto& [cause, count] : other.*kind) countCause(this->*kind, cause, count);
  }
}

void Totals::failMessage(const std::string& name, const std::string& reason, std::int64_t count) {
  (*this)[Count::MessagesFailed] += count;
  countCause(messageFailures, name + ": " + reason, static_cast<std::uint64_t>(count));
}

void Totals::judgeShutdowns(bool interrupted) {
  for (const auto& [cause, count] : std::exchange(shutdowns, {})) {
    if (interrupted) return;
    (*this)[Count::Dropped] += static_cast<std::int64_t>(count);
    countCause(disconnects, cause, count);
  }
}

Totals Totals::since(const Totals& earlier) const {
  Totals later;
  for (std::size_t index = 0; index < counts.size(); ++index)
    later.counts[index] = counts[index] - earlier.counts[index];
  for (std::size_t index = 0; index < timings.size(); ++index)
    later.timings[index] = timings[index].since(earlier.timings[index]);
  later.custom = custom;
  for (const auto& [name, values] : earlier.custom) later.custom[name] = later.custom[name].since(values);
  return later;
}

Totals sumOf(const std::vector<Totals>& groups) {
  Totals sum;
  for (const Totals& group : groups) sum.add(group);
  return sum;
}

void addUntoldRefusals(std::vector<Totals>& groups, std::uint64_t refused) {
  std::int64_t untold = static_cast<std::int64_t>(refused) - sumOf(groups)[Count::MessagesFailed];
  for (Totals& group : groups) {
    const std::int64_t share = std::min(untold, group[Count::UnreliableSent]);
    if (share <= 0) continue;
    group.failMessage("unreliable messages", "over the rate limit, not allowed, or without a handler", share);
    untold -= share;
  }
}

Measures serverMeasures(const std::optional<ServerStatus>& span) {
  const ServerStatus server = span.value_or(ServerStatus{});
  const auto known = [&span](std::uint64_t count) {
    return span ? std::optional{static_cast<double>(count)} : std::nullopt;
  };
  Measures measures{{"skipped_ticks", known(server.skippedTicks)},
                    {"degraded_matches", known(server.degradedMatches)},
                    {"slowed_matches", known(server.slowedMatches)},
                    {"hung_matches", known(server.hungMatches)}};
  addPercentiles(measures, "tick_lateness_ms", server.latenessMs);
  addPercentiles(measures, "tick_time_ms", server.tickTimeMs);
  return measures;
}

bool isSaturated(const Observations& run) {
  return sumOf(run.atEnd)[Timing::Lag].percentile(0.99) > saturatedLagMs || run.cpuShare > saturatedCpuShare;
}

Measures measuresOf(const Plan& plan, const Observations& run) {
  Totals all = sumOf(run.atEnd);
  Measures measures = botMeasures(sumOf(run.atStart), all);
  for (std::size_t index = 0; plan.groups.size() > 1 && index < plan.groups.size(); ++index) {
    for (const auto& [path, value] : botMeasures(run.atStart[index], run.atEnd[index])) {
      if (!path.starts_with("bots.")) measures["groups." + plan.groups[index].name + "." + path] = value;
    }
  }
  for (const std::string& name : plan.measures) addPercentiles(measures, "custom." + name, all.custom[name]);
  measures.merge(serverMeasures(run.server));
  measures["server.unanswered"] = static_cast<double>(sumOf(run.unanswered));
  measures["duration_seconds"] = run.seconds;
  measures["bots.threads"] = static_cast<double>(run.threads);
  measures["bots.cpu_percent"] = 100 * run.cpuShare;
  measures["bots.saturated"] = run.saturated ? 1 : 0;
  return measures;
}

Measures knownMeasures(const Plan& plan) {
  const std::vector<Totals> none(plan.groups.size());
  return measuresOf(plan, {.atStart = none, .atEnd = none});
}

void overrideThresholds(Plan& plan, const std::vector<std::string>& texts) {
  const Measures known = knownMeasures(plan);
  for (const std::string& text : texts) {
    const Threshold given{text, known};
    std::erase_if(plan.thresholds,
                  [&](const std::string& old) { return Threshold{old, known}.path() == given.path(); });
  }
  plan.thresholds.insert(plan.thresholds.end(), texts.begin(), texts.end());
}

std::vector<Threshold> thresholdsOf(const Plan& plan) {
  const Measures known = knownMeasures(plan);
  std::vector<Threshold> thresholds;
  thresholds.reserve(plan.thresholds.size());
  for (const std::string& text : plan.thresholds) thresholds.emplace_back(text, known);
  return withDefaults(std::move(thresholds), known);
}

Report reportOf(const Plan& plan, Observations run, std::vector<Sample> timeline) {
  if (run.server) addUntoldRefusals(run.atEnd, run.server->refusedMessages);
  const Totals all = sumOf(run.atEnd);
  return {.name = plan.name,
          .measures = measuresOf(plan, run),
          .joinFailures = all.joinFailures,
          .disconnects = all.disconnects,
          .messageFailures = all.messageFailures,
          .unanswered = run.unanswered,
          .thresholds = thresholdsOf(plan),
          .timeline = std::move(timeline),
          .interrupted = run.interrupted,
          .setting = std::move(run.setting)};
}

Measures momentOf(const Totals& whole, const Totals& recent) {
  Measures measures = ratesOf(recent);
  measures.merge(countsAndTimings(whole, recent));
  for (const auto& [name, values] : recent.custom) addPercentiles(measures, "custom." + name, values);
  return measures;
}

bool isCount(std::string_view path) {
  constexpr std::string_view prefix = "groups.";
  if (path.starts_with(prefix)) path.remove_prefix(path.find('.', prefix.size()) + 1);
  return std::ranges::count(countPaths, path) > 0;
}

}  // namespace matchwood::load

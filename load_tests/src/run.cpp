#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "part.hpp"
#include "server_status.hpp"
#include "setting.hpp"
#include "timeline.hpp"
#include "worker.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using RunClock = std::chrono::steady_clock;

void chooseMatchTypes(Plan& plan, const std::optional<ServerStatus>& status) {
  for (Group& group : plan.groups) {
    JoinOptions& join = group.join;
    if (!(join.match + join.matchId + join.code).empty()) continue;
    if (!status || status->matchTypes.empty())
      throw std::runtime_error{
          plan.url + " does not name its match types: is it a game's public port? If so, give --match"};
    join.match = status->matchTypes.front();
  }
}

/// The plan at the size that one machine bears.
Plan ownShareOf(Plan plan, const Part& part) {
  plan.setPeak(part.shareOf(plan.peak()));
  return plan;
}

void checkRunnable(const Plan& plan, const Part& part) {
  checkPlan(plan);
  thresholdsOf(plan);
  if (plan.peak() < part.of)
    throw std::invalid_argument{fmt::format("{} clients are too few for {} parts", plan.peak(), part.of)};
  const Plan own = ownShareOf(plan, part);
  if (const std::size_t most = mostBotsAllowed(own); own.peak() > most) {
    throw std::runtime_error{
        fmt::format("the limit on open files has room for {} clients, and not for {}: raise `ulimit -Hn`",
                    most, own.peak())};
  }
}

/// Returns just before the start, in time to ask the server for the status that the run counts from.
transport::Time awaitStart(const Plan& plan, const Part& part, const RunHooks& hooks) {
  const auto left = [&part] { return part.start - std::chrono::system_clock::now(); };
  if (const Seconds wait = left(); wait < 0s || wait > 24h) {
    throw std::invalid_argument{
        fmt::format("--start-at must be within the next day, and by this machine's clock it is {:.1f} s {}",
                    std::abs(wait.count()), wait < 0s ? "ago" : "away")};
  }
  Plan tried = plan;
  chooseMatchTypes(tried, fetchStatus(tried));  // so that a wrong URL is told of at once
  while (left() > 500ms && !(hooks.interrupted && hooks.interrupted())) std::this_thread::sleep_for(50ms);
  return RunClock::now() + left();
}

/// Starts the bots' threads, and watches them and the server.
class Runner {
 public:
  using OnSlice = std::function<void(const Slice&, bool isLast)>;

  Runner(Plan plan, const Part& part, std::optional<transport::Time> start, const RunHooks& hooks,
         OnSlice onSlice)
      : plan_{std::move(plan)},
        hooks_{hooks},
        onSlice_{std::move(onSlice)},
        places_{placesOf(plan_)},
        bots_{static_cast<std::int64_t>(part.shareOf(places_.size()))},
        status_{fetchStatus(plan_)},
        groups_(plan_.groups.size()),
        began_{start.value_or(RunClock::now())} {
    chooseMatchTypes(plan_, status_);
    const std::size_t count = threadsFor(ownShareOf(plan_, part));
    for (std::size_t index = 0; index < count; ++index)
      threads_.emplace_back(plan_, places_, part.number - 1 + index * part.of, count * part.of, began_);
  }

  Observations run() {
    if (plan_.stages.empty()) watchUntil(transport::Time::max(), Count::Settled);
    const transport::Time start = now_;
    const auto began = std::chrono::system_clock::now() - (RunClock::now() - began_);
    Observations seen{.atStart = groups_, .threads = threads_.size(), .setting = settingOf(plan_, began)};
    std::vector<Seconds> cpuAtStart;
    cpuAtStart.reserve(threads_.size());
    for (const BotThread& thread : threads_) cpuAtStart.push_back(thread.cpuTime());

    watchUntil(start + plan_.length(), Count::Gone);
    seen.seconds = Seconds{now_ - start}.count();
    for (std::size_t index = 0; index < threads_.size() && seen.seconds > 0; ++index)
      seen.cpuShare =
          std::max(seen.cpuShare, (threads_[index].cpuTime() - cpuAtStart[index]).count() / seen.seconds);
    finish(seen);
    return seen;
  }

 private:
  [[nodiscard]] bool interrupted() const { return hooks_.interrupted && hooks_.interrupted(); }

  /// Returns at `end`, or once `count` has reached the number of bots.
  void watchUntil(transport::Time end, Count count) {
    const auto reached = [&] {
      std::int64_t sum = 0;
      for (const Totals& group : groups_) sum += group[count];
      return sum >= bots_;
    };
    while (now_ < end && !reached() && !interrupted()) {
      std::this_thread::sleep_until(std::min(end, now_ + 50ms));
      now_ = RunClock::now();
      collect();
      if (now_ >= sampleDue_) sample();
    }
  }

  void finish(Observations& seen) {
    const std::vector<Totals> atStop = groups_;
    auto lastStatus = requestStatus();
    for (BotThread& thread : threads_) thread.stop();
    for (BotThread& thread : threads_) {
      for (; !thread.finished(); std::this_thread::sleep_for(10ms)) {
        if (interrupted()) thread.hurry();
      }
    }
    collect();
    if (nextStatus_.valid()) awaitStatus(nextStatus_);
    Measures server = measuresFrom(awaitStatus(lastStatus));
    countOutage();
    closeTimeline(atStop, std::move(server));
    seen.atEnd = groups_;
    seen.server = spans_;
    seen.unanswered = unanswered_;
    seen.saturated = isSaturated(seen);
    seen.interrupted = interrupted();
  }

  void collect() {
    for (BotThread& thread : threads_) thread.collect(groups_);
    for (Totals& group : groups_) group.judgeShutdowns(interrupted());
  }

  /// Counts a request that failed, unless the Ctrl-C that ended the run may have ended the server too.
  std::optional<ServerStatus> awaitStatus(std::future<StatusAnswer>& request) {
    StatusAnswer answer = request.get();
    const bool failed = !answer.fault.empty() && (status_ || !answer.reached);
    if (failed && !interrupted()) countCause(outage_, answer.fault);
    return std::move(answer.status);
  }

  void countOutage() {
    for (const auto& [cause, count] : std::exchange(outage_, {})) countCause(unanswered_, cause, count);
  }

  /// Gives what has happened since the status before, if there was one.
  std::optional<ServerStatus> takeStatus(const ServerStatus& status) {
    const std::optional<ServerStatus> before = std::exchange(status_, status);
    // A restart is judged by what it cost the bots.
    if (before && status.hasRestartedSince(*before)) outage_.clear();
    countOutage();
    if (!before) return std::nullopt;
    ServerStatus span = status.since(*before);
    (spans_ ? *spans_ : spans_.emplace()).add(span);
    return span;
  }

  std::future<StatusAnswer> requestStatus() const {
    return std::async(std::launch::async, askForStatus, std::cref(plan_));
  }

  /// What has happened since the last slice.
  Slice cutSlice(const std::vector<Totals>& groups, Measures server) {
    const Seconds span = std::max<Seconds>(now_ - std::exchange(lastSample_, now_), 1ms);
    Slice slice{.end = Seconds{now_ - began_}.count(), .length = span.count(), .server = std::move(server)};
    slice.server["server.unanswered"] = static_cast<double>(sumOf(unanswered_) + sumOf(outage_));
    for (std::size_t index = 0; index < groups.size(); ++index)
      slice.groups.push_back(groups[index].since(sampled_[index]));
    sampled_ = groups;
    slice.recent = sumOf(slice.groups);
    if (groups.size() == 1) slice.groups.clear();
    return slice;
  }

  void sample() {
    sampleDue_ = began_ + std::chrono::floor<std::chrono::seconds>(now_ - began_) + 1s;
    if (newest_) onSlice_(*newest_, false);
    newest_ = cutSlice(groups_, pollServer());
    if (hooks_.onProgress) hooks_.onProgress(progress_.next(*newest_));
  }

  /// The last slice has what the bots counted as they left, but not their leaving itself. One that is too
  /// short for rates goes with the one before.
  void closeTimeline(const std::vector<Totals>& atStop, Measures server) {
    std::vector<Totals> groups = groups_;
    for (std::size_t index = 0; index < groups.size(); ++index)
      groups[index][Count::Playing] = atStop[index][Count::Playing];
    const Slice last = cutSlice(groups, std::move(server));
    if (newest_ && last.length < 0.5) {
      newest_->extend(last);
      return onSlice_(*newest_, true);
    }
    if (newest_) onSlice_(*newest_, false);
    onSlice_(last, true);
  }

  /// A slow answer is left for the next sample, so that a stalled server does not stall the report.
  Measures pollServer() {
    if (!nextStatus_.valid()) nextStatus_ = requestStatus();
    if (nextStatus_.wait_for(100ms) != std::future_status::ready) return {};
    return measuresFrom(awaitStatus(nextStatus_));
  }

  Measures measuresFrom(const std::optional<ServerStatus>& status) {
    if (!status) return {};
    Measures measures = serverMeasures(takeStatus(*status));
    measures["matches"] = static_cast<double>(status->matches);
    for (const std::string count : {"skipped_ticks", "hung_matches"})
      measures["so_far." + count] = serverMeasures(spans_).at(count);
    return measures;
  }

  Plan plan_;
  const RunHooks& hooks_;
  OnSlice onSlice_;
  std::vector<Place> places_;
  std::int64_t bots_;                   // of those, on this machine
  std::optional<ServerStatus> status_;  // the newest
  std::optional<ServerStatus> spans_;   // all that happened between the first and that
  std::future<StatusAnswer> nextStatus_;
  Causes unanswered_;
  Causes outage_;  // since the newest status
  std::vector<Totals> groups_;
  transport::Time began_;
  transport::Time now_ = began_;
  transport::Time lastSample_ = began_;
  transport::Time sampleDue_ = began_ + 1s;
  std::vector<Totals> sampled_ = groups_;
  std::optional<Slice> newest_;  // kept back, in case the run ends just after it
  Sampler progress_{plan_};
  std::deque<BotThread> threads_;
};

}  // namespace

Report run(const Plan& plan, const RunHooks& hooks) {
  checkRunnable(plan, {});
  Timeline timeline;
  Sampler sampler{plan};
  const auto keep = [&](const Slice& slice, bool isLast) {
    isLast ? timeline.addApart(sampler.next(slice)) : timeline.add(sampler.next(slice));
  };
  Observations seen = Runner{plan, {}, std::nullopt, hooks, keep}.run();
  return reportOf(plan, std::move(seen), timeline.samples());
}

PartResult runPart(const Plan& plan, const Part& part, const RunHooks& hooks) {
  checkRunnable(plan, part);
  PartResult result{.part = part, .terms = termsOf(plan, part), .outline = plan};
  const auto keep = [&result](const Slice& slice, bool /*isLast*/) { result.slices.add(slice); };
  result.seen = Runner{plan, part, awaitStart(plan, part, hooks), hooks, keep}.run();
  return result;
}

}  // namespace matchwood::load

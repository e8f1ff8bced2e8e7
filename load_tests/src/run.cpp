#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "part.hpp"
#include "server_status.hpp"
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
  /// Takes each sample, and the raw counts behind it.
  using OnSample = std::function<void(Sample, Slice)>;

  Runner(Plan plan, const Part& part, std::optional<transport::Time> start, const RunHooks& hooks,
         OnSample onSample)
      : plan_{std::move(plan)},
        hooks_{hooks},
        onSample_{std::move(onSample)},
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
    Observations seen{.atStart = groups_, .threads = threads_.size()};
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
    auto lastStatus = requestStatus();
    for (BotThread& thread : threads_) thread.stop();
    for (BotThread& thread : threads_) {
      for (; !thread.finished(); std::this_thread::sleep_for(10ms)) {
        if (interrupted()) thread.hurry();
      }
    }
    collect();
    if (nextStatus_.valid()) awaitStatus(nextStatus_);
    if (const auto last = awaitStatus(lastStatus)) takeStatus(*last);
    countOutage();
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

  void sample() {
    Totals sum = sumOf(groups_);
    const Seconds span = now_ - std::exchange(lastSample_, now_);
    sampleDue_ = began_ + std::chrono::floor<std::chrono::seconds>(now_ - began_) + 1s;
    Slice slice{Seconds{now_ - began_}.count(), span.count(), sum.since(sampled_)};
    Sample sample{slice.end, sampleOf(sum, slice.recent, slice.length)};
    sampled_ = std::move(sum);
    addServerMeasures(slice.server);
    sample.measures.insert(slice.server.begin(), slice.server.end());
    if (hooks_.onProgress) hooks_.onProgress(sample);
    onSample_(std::move(sample), std::move(slice));
  }

  /// A slow answer is left for the next sample, so that a stalled server does not stall the report.
  void addServerMeasures(Measures& measures) {
    if (!nextStatus_.valid()) nextStatus_ = requestStatus();
    if (nextStatus_.wait_for(100ms) != std::future_status::ready) return;
    const std::optional<ServerStatus> status = awaitStatus(nextStatus_);
    if (!status) return;
    measures["matches"] = static_cast<double>(status->matches);
    measures.merge(serverMeasures(takeStatus(*status)));
  }

  Plan plan_;
  const RunHooks& hooks_;
  OnSample onSample_;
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
  Totals sampled_;
  std::deque<BotThread> threads_;
};

}  // namespace

Report run(const Plan& plan, const RunHooks& hooks) {
  checkRunnable(plan, {});
  Timeline timeline;
  const auto keep = [&timeline](Sample sample, const Slice& /*slice*/) { timeline.add(std::move(sample)); };
  Observations seen = Runner{plan, {}, std::nullopt, hooks, keep}.run();
  return reportOf(plan, std::move(seen), timeline.samples());
}

PartResult runPart(const Plan& plan, const Part& part, const RunHooks& hooks) {
  checkRunnable(plan, part);
  PartResult result{.part = part, .terms = termsOf(plan, part), .outline = plan};
  const auto keep = [&result](const Sample& /*sample*/, Slice slice) { result.slices.add(std::move(slice)); };
  result.seen = Runner{plan, part, awaitStart(plan, part, hooks), hooks, keep}.run();
  return result;
}

}  // namespace matchwood::load

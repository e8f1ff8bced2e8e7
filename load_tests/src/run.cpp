#include <fmt/format.h>

#include <algorithm>
#include <future>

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

/// Starts the bots' threads, and watches them and the server.
class Runner {
 public:
  Runner(Plan plan, const RunHooks& hooks)
      : plan_{std::move(plan)},
        hooks_{hooks},
        places_{placesOf(plan_)},
        status_{fetchStatus(plan_)},
        groups_(plan_.groups.size()) {
    chooseMatchTypes(plan_, status_);
    const std::size_t count = threadsFor(plan_);
    for (std::size_t index = 0; index < count; ++index)
      threads_.emplace_back(plan_, places_, index, count, began_);
  }

  /// Fills in all of the report but its thresholds.
  Report run() {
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
    const Totals all = sumOf(groups_);
    return {.name = plan_.name,
            .measures = measuresOf(plan_, seen),
            .joinFailures = all.joinFailures,
            .disconnects = all.disconnects,
            .messageFailures = all.messageFailures,
            .unanswered = unanswered_,
            .timeline = timeline_.samples(),
            .interrupted = interrupted()};
  }

 private:
  [[nodiscard]] bool interrupted() const { return hooks_.interrupted && hooks_.interrupted(); }

  /// Returns at `end`, or once `count` has reached the number of bots.
  void watchUntil(transport::Time end, Count count) {
    const auto reached = [&] {
      std::int64_t sum = 0;
      for (const Totals& group : groups_) sum += group[count];
      return sum >= std::ssize(places_);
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
    if (spans_) addUntoldRefusals(groups_, spans_->refusedMessages);
    seen.atEnd = groups_;
    seen.server = spans_;
    for (const auto& [cause, count] : unanswered_) seen.unanswered += count;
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
    Sample sample{Seconds{now_ - began_}.count(), sampleOf(sum, sum.since(sampled_), span.count())};
    sampled_ = std::move(sum);
    addServerMeasures(sample.measures);
    if (hooks_.onProgress) hooks_.onProgress(sample);
    timeline_.add(std::move(sample));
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
  std::vector<Place> places_;
  std::optional<ServerStatus> status_;  // the newest
  std::optional<ServerStatus> spans_;   // all that happened between the first and that
  std::future<StatusAnswer> nextStatus_;
  Causes unanswered_;
  Causes outage_;  // since the newest status
  std::vector<Totals> groups_;
  transport::Time began_ = RunClock::now();
  transport::Time now_ = began_;
  transport::Time lastSample_ = began_;
  transport::Time sampleDue_ = began_ + 1s;
  Totals sampled_;
  Timeline timeline_;
  std::deque<BotThread> threads_;
};

}  // namespace

Report run(const Plan& plan, const RunHooks& hooks) {
  checkPlan(plan);
  const Measures known = knownMeasures(plan);
  std::vector<Threshold> thresholds;
  thresholds.reserve(plan.thresholds.size());
  for (const std::string& text : plan.thresholds) thresholds.emplace_back(text, known);
  if (const std::size_t most = mostBotsAllowed(plan); plan.peak() > most) {
    throw std::runtime_error{
        fmt::format("the limit on open files has room for {} clients, and not for {}: raise `ulimit -Hn`",
                    most, plan.peak())};
  }
  Report report = Runner{plan, hooks}.run();
  report.thresholds = withDefaults(std::move(thresholds), known);
  return report;
}

}  // namespace matchwood::load

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "bot.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using RunClock = std::chrono::steady_clock;

constexpr auto pollInterval = 4ms;

double inMilliseconds(transport::Duration duration) {
  return std::chrono::duration<double, std::milli>{duration}.count();
}

void allowSocketsFor(std::size_t clients) {
  const rlim_t needed = clients + 128;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, needed);
  if (setrlimit(RLIMIT_NOFILE, &files) == 0) return;
  throw std::runtime_error{std::to_string(clients) + " clients need " + std::to_string(needed) +
                           " open files, and the limit is " + std::to_string(files.rlim_max) +
                           ": raise `ulimit -Hn`"};
}

class Runner {
 public:
  Runner(Plan plan, const RunHooks& hooks)
      : plan_{std::move(plan)},
        hooks_{hooks},
        firstStatus_{fetchStatus(plan_)},
        status_{firstStatus_},
        http_{makeCurlHttp({.caFile = plan_.caFile, .bearerToken = plan_.apiKey})} {
    JoinOptions& join = plan_.join;
    if (!(join.match + join.matchId + join.code).empty()) return;
    if (!status_ || status_->matchTypes.empty())
      throw std::runtime_error{
          plan_.url + " does not name its match types: is it a game's public port? If so, give --match"};
    join.match = status_->matchTypes.front();
  }

  /// Fills in all of the report but its thresholds.
  Report run() {
    pollUntil([this] { return bots_.size() == plan_.clients && std::ranges::all_of(bots_, &Bot::settled); });
    const transport::Time start = now_;
    seen_.atStart = totals();
    pollUntil([&] { return now_ - start >= plan_.duration || everyoneGone_; });
    seen_.atEnd = totals();
    seen_.seconds = inMilliseconds(now_ - start) / 1000;
    sampleRoundTrips();

    Report report{.interrupted = interrupted()};
    for (const Bot& bot : bots_) {
      bot.addCauseTo(report);
      if (bot.joinTime()) seen_.joinMs.add(inMilliseconds(*bot.joinTime()));
    }
    auto lastStatus = requestStatus();
    leave();
    if (const auto last = lastStatus.get(); last && firstStatus_) {
      seen_.latenessMs = last->latenessMs.since(firstStatus_->latenessMs);
      seen_.tickTimeMs = last->tickTimeMs.since(firstStatus_->tickTimeMs);
    }
    report.measures = measuresOf(seen_);
    return report;
  }

 private:
  [[nodiscard]] bool interrupted() const { return hooks_.interrupted && hooks_.interrupted(); }

  void pollUntil(const std::function<bool()>& done) {
    while (!done() && !interrupted()) {
      addDueBots();
      pollBots();
      if (now_ - lastSample_ >= 1s) sample();
    }
  }

  void addDueBots() {
    const double due = 1 + inMilliseconds(now_ - began_) / 1000 * plan_.joinsPerSecond;
    while (bots_.size() < plan_.clients && static_cast<double>(bots_.size() + 1) <= due)
      bots_.emplace_back(plan_, bots_.size(), http_, now_);
  }

  void pollBots() {
    std::this_thread::sleep_until(now_ + pollInterval);
    now_ = RunClock::now();
    for (Bot& bot : bots_) bot.poll(now_);
  }

  /// Polls on while the goodbyes cross the simulated link, or else the seats would be held for a resume.
  void leave() {
    for (Bot& bot : bots_) bot.leave();
    const transport::Time end =
        now_ + 100ms + (plan_.link ? 4 * (plan_.link->delay + plan_.link->jitter) : 0s);
    while (now_ < end) pollBots();
  }

  [[nodiscard]] Totals totals() const {
    Totals sum;
    for (const Bot& bot : bots_) bot.addTo(sum);
    return sum;
  }

  std::future<std::optional<ServerStatus>> requestStatus() const {
    return std::async(std::launch::async, [this]() -> std::optional<ServerStatus> {
      try {
        return fetchStatus(plan_);
      } catch (const std::runtime_error&) {
        return std::nullopt;  // the bots report what became of the server
      }
    });
  }

  /// Returns their median.
  std::optional<double> sampleRoundTrips() {
    const Distribution before = seen_.roundTripMs;
    for (const Bot& bot : bots_) {
      if (bot.playing() && bot.roundTrip() > 0s) seen_.roundTripMs.add(inMilliseconds(bot.roundTrip()));
    }
    return seen_.roundTripMs.since(before).percentile(0.5);
  }

  void sample() {
    const Totals sum = totals();
    const double seconds = inMilliseconds(now_ - std::exchange(lastSample_, now_)) / 1000;
    Progress progress{.elapsed = now_ - began_,
                      .playing = sum.playing,
                      .failed = sum.failed,
                      .desyncs = sum.desyncs,
                      .snapshotsPerSecond = static_cast<double>(sum.snapshots - sampled_.snapshots) / seconds,
                      .downBytesPerClientSecond = sum.rateSince(sampled_, &Totals::bytesDown).value_or(0),
                      .roundTripMs = sampleRoundTrips()};
    sampled_ = sum;
    everyoneGone_ = bots_.size() == plan_.clients && std::ranges::all_of(bots_, &Bot::gone);
    if (!hooks_.onProgress) return;
    addServerProgress(progress);
    hooks_.onProgress(progress);
  }

  /// From the status that was asked for a second ago, so that the bots never wait for it.
  void addServerProgress(Progress& progress) {
    if (nextStatus_.valid()) {
      if (nextStatus_.wait_for(0s) != std::future_status::ready) return;
      const auto earlier = std::exchange(status_, nextStatus_.get());
      if (status_) progress.matches = status_->matches;
      if (status_ && earlier)
        progress.tickLatenessMs = status_->latenessMs.since(earlier->latenessMs).percentile(0.99);
    }
    nextStatus_ = requestStatus();
  }

  Plan plan_;
  const RunHooks& hooks_;
  std::optional<ServerStatus> firstStatus_;
  std::optional<ServerStatus> status_;
  std::future<std::optional<ServerStatus>> nextStatus_;
  std::shared_ptr<Http> http_;
  std::deque<Bot> bots_;
  transport::Time began_ = RunClock::now();
  transport::Time now_ = began_;
  transport::Time lastSample_ = began_;
  Totals sampled_;
  Observations seen_;
  bool everyoneGone_ = false;
};

}  // namespace

Report run(const Plan& plan, const RunHooks& hooks) {
  if (plan.clients == 0 || !(plan.joinsPerSecond > 0))
    throw std::invalid_argument{"a plan needs at least one client, and a join rate above 0"};
  const Measures known = measuresOf({});
  std::vector<Threshold> thresholds;
  thresholds.reserve(plan.thresholds.size());
  for (const std::string& text : plan.thresholds) thresholds.emplace_back(text, known);

  allowSocketsFor(plan.clients);
  Report report = Runner{plan, hooks}.run();
  report.thresholds = withDefaults(std::move(thresholds), known);
  return report;
}

}  // namespace matchwood::load

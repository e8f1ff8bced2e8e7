#include "worker.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;

/// Bots that are due within one turn share a wake-up.
constexpr auto turnInterval = 1ms;
constexpr auto publishInterval = 50ms;
constexpr std::size_t botsPerThread = 512;

std::size_t usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

std::size_t threadsFor(const Plan& plan) {
  if (plan.threads > 0) return std::min(plan.threads, plan.peak());
  return std::min(usableCores(), (plan.peak() + botsPerThread - 1) / botsPerThread);
}

std::size_t mostBotsAllowed(const Plan& plan) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NOFILE, &files);
  const std::size_t others = 32 + threadsFor(plan) * (CurlOptions{}.maxConnections + 4);
  const auto streams = [](const Group& group) { return group.join.transport == TransportKind::WebSocket; };
  // libcurl keeps a pair of sockets beside each stream.
  const std::size_t each = std::ranges::any_of(plan.groups, streams) ? 3 : 1;
  return (std::max<std::size_t>(files.rlim_cur, others) - others) / each;
}

BotThread::BotThread(const Plan& plan, std::span<const Place> places, std::size_t first, std::size_t count,
                     transport::Time start)
    : plan_{plan},
      places_{places},
      first_{first},
      count_{count},
      start_{start},
      timetable_{plan},
      change_{timetable_.next()},
      http_{makeCurlHttp({.caFile = plan.caFile, .bearerToken = plan.apiKey})},
      fresh_(plan.groups.size()),
      published_(plan.groups.size()),
      thread_{[this](const std::stop_token& stop) {
        try {
          run(stop);
        } catch (...) {
          const std::scoped_lock lock{mutex_};
          failure_ = std::current_exception();
        }
        finished_ = true;
      }} {}

void BotThread::run(const std::stop_token& stop) {
  for (transport::Time publishDue = start_; !stop.stop_requested();) {
    const transport::Time turn = std::chrono::steady_clock::now();
    followTimetable(turn);
    wakeBots(turn);
    if (turn >= publishDue) {
      publish();
      publishDue = turn + publishInterval;
    }
    sleepAfter(turn);
  }
  windDown();
}

void BotThread::windDown() {
  change_.reset();
  for (const auto& bot : std::exchange(bots_, {})) bot->retire(std::chrono::steady_clock::now());
  while (!alarms_.empty()) {
    const transport::Time turn = std::chrono::steady_clock::now();
    if (hurried_) {
      for (const Alarm& alarm : alarms_) alarm.bot->abandon();
    }
    wakeBots(turn);
    sleepAfter(turn);
  }
  // Leaving all at once makes the bots late, which says nothing of the run.
  for (Totals& group : fresh_) group.forget(Timing::Lag);
  publish();
}

void BotThread::followTimetable(transport::Time now) {
  for (; change_ && start_ + change_->at <= now; change_ = timetable_.next()) {
    if (change_->place % count_ != first_) continue;
    if (change_->joins) {
      const Place& place = places_[change_->place];
      const transport::Time due = start_ + change_->at;
      bots_.push_back(std::make_shared<Bot>(plan_, place, http_, fresh_[place.group], due));
      alarms_.push_back({due, bots_.back(), place.group});
      std::push_heap(alarms_.begin(), alarms_.end());
    } else {
      bots_.back()->retire(now);
      bots_.pop_back();
    }
  }
}

void BotThread::wakeBots(transport::Time turn) {
  while (!alarms_.empty() && alarms_.front().due <= turn) {
    std::pop_heap(alarms_.begin(), alarms_.end());
    Alarm& alarm = alarms_.back();
    alarm.bot->footprint().prefetch();
    prefetch(alarms_.front().bot.get());
    const transport::Time now = std::chrono::steady_clock::now();
    fresh_[alarm.group].add(Timing::Lag, now - alarm.due);
    if (const std::optional<transport::Time> next = alarm.bot->wake(now)) {
      alarm.due = *next;
      std::push_heap(alarms_.begin(), alarms_.end());
    } else {
      alarms_.pop_back();
    }
  }
}

void BotThread::sleepAfter(transport::Time turn) const {
  transport::Time until = turn + publishInterval;
  if (!alarms_.empty()) until = std::min(until, alarms_.front().due);
  if (change_) until = std::min(until, start_ + change_->at);
  std::this_thread::sleep_until(std::max(until, turn + turnInterval));
}

void BotThread::publish() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  cpuSeconds_ = static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  const std::scoped_lock lock{mutex_};
  for (std::size_t group = 0; group < fresh_.size(); ++group)
    published_[group].add(std::exchange(fresh_[group], {}));
}

void BotThread::collect(std::vector<Totals>& groups) {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
  for (std::size_t group = 0; group < groups.size(); ++group)
    groups[group].add(std::exchange(published_[group], {}));
}

}  // namespace matchwood::load

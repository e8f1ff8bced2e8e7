#include <matchwood/fleet/caller.hpp>

#include <spdlog/spdlog.h>

namespace matchwood::serving {
namespace {

constexpr std::size_t maxAnswerBytes = std::size_t{64} << 20U;
/// So that each call's `giveUp` is asked this often.
constexpr transport::Duration longestSleep = std::chrono::seconds{1};

template <class Work>
void logIfItThrows(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    spdlog::error("A call within the fleet could not be handled: {}", error.what());
  }
}

}  // namespace

Json jsonOf(const CallResult& result) {
  Json parsed = Json::parse(result.body, nullptr, false);
  if (parsed.is_discarded()) parsed = nullptr;
  return parsed;
}

std::function<void(std::string_view)> jsonLines(std::function<void(const Json&)> onObject) {
  return [onObject = std::move(onObject)](std::string_view text) {
    const Json line = Json::parse(text, nullptr, false);
    if (line.is_object()) logIfItThrows([&] { onObject(line); });
  };
}

void Caller::post(Task task) {
  const std::scoped_lock lock{mutex_};
  if (stopped_) return;
  posted_.push_back(std::move(task));
  client_->wake();
}

void Caller::stop() {
  {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(stopped_, true)) return;
  }
  client_->wake();
  thread_.join();
  posted_.clear();
  timers_.clear();
  client_.reset();
}

void Caller::after(transport::Duration delay, Task task) {
  timers_.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
}

void Caller::call(Call call, Done done) {
  call.nearby = true;
  call.maxAnswerBytes = maxAnswerBytes;
  client_->start(std::move(call), [done = std::move(done)](const CallResult& result) {
    logIfItThrows([&] { done(result); });
  });
}

void Caller::run() {
  for (std::vector<Task> tasks; takePosted(tasks); tasks.clear()) {
    for (const Task& task : tasks) logIfItThrows(task);
    const transport::Time now = std::chrono::steady_clock::now();
    while (!timers_.empty() && timers_.begin()->first <= now)
      logIfItThrows(timers_.extract(timers_.begin()).mapped());
    client_->advance();
    client_->wait(timers_.empty() ? longestSleep : std::min(timers_.begin()->first - now, longestSleep));
  }
}

bool Caller::takePosted(std::vector<Task>& tasks) {
  const std::scoped_lock lock{mutex_};
  tasks.swap(posted_);
  return !stopped_;
}

void Outage::begin(const CallResult& failure) {
  if (!std::exchange(ongoing_, true)) spdlog::warn("Calls to {} fail: {}", what_, failure.describe());
}

void Outage::end() {
  if (std::exchange(ongoing_, false)) spdlog::info("Calls to {} work now", what_);
}

}  // namespace matchwood::serving

// Slow work for HTTP handlers, which must not block: a short queue, and a thread that starts on first need.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace matchwood::serving {

class Errands {
 public:
  /// The token asks it to give up, since the queue is being destroyed. It must not throw.
  using Errand = std::function<void(const std::stop_token&)>;

  /// `whenIdle` runs on the thread each time that it has had nothing to do for `idleAfter`.
  explicit Errands(
      std::chrono::seconds idleAfter = std::chrono::hours{1}, std::function<void()> whenIdle = [] {})
      : idleAfter_{idleAfter}, whenIdle_{std::move(whenIdle)} {}

  /// False when too many wait.
  [[nodiscard]] bool post(Errand errand) {
    const std::scoped_lock lock{mutex_};
    if (waiting_.size() == capacity) return false;
    waiting_.push_back(std::move(errand));
    if (!thread_.joinable()) thread_ = std::jthread{[this](const std::stop_token& stop) { work(stop); }};
    posted_.notify_one();
    return true;
  }

 private:
  static constexpr std::size_t capacity = 32;

  /// Empty if none came.
  Errand take(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    if (!posted_.wait_for(lock, stop, idleAfter_, [this] { return !waiting_.empty(); })) return {};
    Errand errand = std::move(waiting_.front());
    waiting_.pop_front();
    return errand;
  }
  void work(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Errand errand = take(stop);
      errand ? errand(stop) : whenIdle_();
    }
  }

  const std::chrono::seconds idleAfter_;
  const std::function<void()> whenIdle_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Errand> waiting_;
  std::jthread thread_;
};

}  // namespace matchwood::serving

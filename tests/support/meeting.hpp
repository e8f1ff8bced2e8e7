// For tests that need several threads to be in one place at once.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

/// Holds each thread that comes until enough have, or until it is clear that they will not.
class Meeting {
 public:
  explicit Meeting(std::size_t expected) : expected_{expected} {}

  void attend() {
    std::unique_lock lock{mutex_};
    threads_.insert(std::this_thread::get_id());
    arrived_.notify_all();
    if (!arrived_.wait_for(lock, std::chrono::seconds{20}, [this] { return threads_.size() >= expected_; }))
      expected_ = 0;
  }
  [[nodiscard]] std::size_t size() const { return threads_.size(); }

 private:
  std::size_t expected_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::set<std::thread::id> threads_;
};

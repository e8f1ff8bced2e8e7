// Work that matches hand off the tick. One match's jobs run in order; different matches' run side by side.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "matchwood/server/tick_record.hpp"

namespace matchwood::hosting {

class Jobs {
 public:
  struct Finished {
    std::string matchId;
    record::JobDone done;
  };

  Jobs(std::size_t threads, std::function<void()> onThread)
      : maxThreads_(threads), onThread_(std::move(onThread)) {}
  /// Finishes every job.
  ~Jobs();

  void start(const std::string& matchId, std::uint64_t tick, std::uint64_t number,
             Callback<std::string()> work);
  /// Runs jobs on this thread until none is ready.
  void runWaiting();
  std::vector<Finished> takeFinished();

  /// Jobs whose results have not been taken.
  [[nodiscard]] std::size_t outstanding() const { return outstanding_; }
  /// One match's jobs that wait or run.
  [[nodiscard]] std::size_t queuedFor(const std::string& matchId) const;

 private:
  struct Job {
    std::uint64_t tick;  // in which its match started it
    std::uint64_t number;
    Callback<std::string()> work;
  };

  void serve();
  void runOne(std::unique_lock<std::mutex>& lock);

  std::size_t maxThreads_;
  std::function<void()> onThread_;
  std::size_t outstanding_ = 0;  // the host's thread alone uses this and `threads_`
  std::vector<std::thread> threads_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::unordered_map<std::string, std::deque<Job>> queues_;  // a running job stays at the front of its own
  std::deque<std::string> ready_;                            // matches whose front job has not started
  std::vector<Finished> finished_;
  bool stopping_ = false;
};

}  // namespace matchwood::hosting

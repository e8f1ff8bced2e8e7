// The threads that run matches' jobs, around the `JobQueue` that orders them.
//
// A job that has run for a second is late, and spare threads take over from it. A thread cannot be stopped
// safely, so one whose job never returns is left behind.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/job_queue.hpp"
#include "matchwood/server/host.hpp"

namespace matchwood::hosting {

/// For whichever thread is in the host.
class Jobs {
 public:
  explicit Jobs(const HostOptions& options);
  /// Finishes every job that does not hang, or wait for one that does.
  ~Jobs();
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;

  /// Calls `change(JobQueue&)`, and finds threads for what is ready afterwards.
  template <class Change>
  void change(Change change) {
    const std::scoped_lock lock{shared_->mutex};
    change(shared_->queue);
    staff();
  }
  /// Gives `read(const JobQueue&)`.
  template <class Read>
  auto read(Read read) const {
    const std::scoped_lock lock{shared_->mutex};
    return read(std::as_const(shared_->queue));
  }
  /// The jobs that wait or run.
  [[nodiscard]] std::size_t outstanding() const {
    return read([](const JobQueue& queue) { return queue.size(); });
  }
  /// Counts a tick against the deadlines, and gives what has happened since the last.
  std::vector<JobNews> tick(transport::Duration timestep);
  /// Runs jobs on this thread until none is ready.
  void runWaiting();
  /// Starts no more, and waits for none: they run again in the next process.
  void leaveAll();

 private:
  using Clock = std::chrono::steady_clock;

  /// It lasts as long as any thread does.
  struct Shared {
    explicit Shared(const HostOptions& options)
        : usualThreads(options.jobThreads), queue(options.jobTimeout) {}

    /// How many jobs may run at once now.
    [[nodiscard]] std::size_t allowance() const;
    void serve(std::size_t thread);
    void runOne(std::unique_lock<std::mutex>& lock);

    const std::size_t usualThreads;
    std::mutex mutex;
    std::condition_variable wake, finished;
    JobQueue queue;
    std::set<std::size_t> busyThreads;
    bool over = false;
  };

  void staff();

  std::shared_ptr<Shared> shared_;
  std::function<void()> onThread_;
  std::vector<std::thread> threads_;
  Clock::time_point countedUntil_ = Clock::now();
};

}  // namespace matchwood::hosting

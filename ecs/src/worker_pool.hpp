// Threads that all run one job at once, the caller's among them.
#pragma once

#include <matchwood/ecs/callback.hpp>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace matchwood::ecs_detail {

class WorkerPool {
 public:
  /// `job(worker)` must not throw. It shares out the work itself, so any one call can finish it all.
  WorkerPool(std::size_t workers, Callback<void(std::size_t)> job);
  ~WorkerPool() { stop(); }

  /// Runs the job here as worker 0, and on each thread that wakes in time. Returns when all have left it.
  void run();

 private:
  void serve(std::size_t worker);
  void stop() noexcept;

  Callback<void(std::size_t)> job_;
  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable left_;
  std::uint64_t round_ = 0;
  std::size_t working_ = 0;
  bool open_ = false;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace matchwood::ecs_detail

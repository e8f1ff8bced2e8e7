#include "worker_pool.hpp"

namespace matchwood::ecs_detail {

WorkerPool::WorkerPool(std::size_t workers, Callback<void(std::size_t)> job) : job_{std::move(job)} {
  try {
    for (std::size_t worker = 1; worker < workers; ++worker) {
      threads_.emplace_back([this, worker] { serve(worker); });
    }
  } catch (...) {
    stop();
    throw;
  }
}

void WorkerPool::run() {
  std::unique_lock lock{mutex_};
  ++round_;
  open_ = true;
  lock.unlock();
  opened_.notify_all();

  job_(0);

  lock.lock();
  open_ = false;
  left_.wait(lock, [this] { return working_ == 0; });
}

void WorkerPool::serve(std::size_t worker) {
  std::uint64_t served = 0;
  std::unique_lock lock{mutex_};
  while (true) {
    opened_.wait(lock, [&] { return stopping_ || (open_ && round_ != served); });
    if (stopping_) return;
    served = round_;
    ++working_;
    lock.unlock();
    job_(worker);
    lock.lock();
    if (--working_ == 0) left_.notify_one();
  }
}

void WorkerPool::stop() noexcept {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  opened_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace matchwood::ecs_detail

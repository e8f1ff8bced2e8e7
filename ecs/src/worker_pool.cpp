#include <matchwood/ecs/worker_pool.hpp>

#include <algorithm>
#include <atomic>

#include "scene_group.hpp"

namespace matchwood {
namespace {

thread_local const WorkerPool* poolOfThread = nullptr;
thread_local std::size_t numberInPool = 0;

}  // namespace

struct WorkerPool::Job {
  static inline thread_local const Job* current = nullptr;

  void takePieces(std::size_t thread) {
    const ecs_detail::Setting inJob{current, this};
    for (std::size_t piece = 0; (piece = next.fetch_add(1, std::memory_order_relaxed)) < pieces;)
      work(piece, thread);
  }

  [[nodiscard]] bool isPartOf(const Job* other) const {
    return outer != nullptr && (outer == other || outer->isPartOf(other));
  }

  Work work;
  std::size_t pieces, spare;
  const Job* outer = current;
  std::atomic<std::size_t> next{0};
  std::size_t joined = 0;  // under the pool's lock
};

WorkerPool::WorkerPool(std::size_t workers, void (*onThread)()) {
  jobs_.reserve(2 * workers);
  try {
    for (std::size_t thread = 1; thread < workers; ++thread) {
      threads_.emplace_back([this, thread, onThread] {
        if (onThread != nullptr) onThread();
        serve(thread);
      });
    }
  } catch (...) {
    stop();
    throw;
  }
}

void WorkerPool::shareAmong(std::size_t spare, std::size_t pieces, Work work) {
  const std::size_t self = poolOfThread == this ? numberInPool : 0;
  Job job{work, pieces, spare};
  if (pieces < 2 || spare == 0) return job.takePieces(self);

  std::unique_lock lock{mutex_};
  jobs_.push_back(&job);
  const std::size_t wanted = std::min(pieces - 1, spare - std::min(spare, atWork_));
  lock.unlock();
  for (std::size_t woken = 0; woken < wanted; ++woken) forThreads_.notify_one();
  if (job.outer != nullptr) forCallers_.notify_all();

  job.takePieces(self);

  lock.lock();
  std::erase(jobs_, &job);
  while (job.joined > 0) {
    Job* inner = findJob(&job);
    inner != nullptr ? joinIn(*inner, self, lock) : forCallers_.wait(lock);
  }
}

WorkerPool::Job* WorkerPool::findJob(const Job* own) const {
  const auto found = std::ranges::find_if(jobs_, [&](const Job* job) {
    return job->next.load(std::memory_order_relaxed) < job->pieces &&
           (own != nullptr ? job->isPartOf(own) : atWork_ < job->spare);
  });
  return found != jobs_.end() ? *found : nullptr;
}

void WorkerPool::joinIn(Job& job, std::size_t thread, std::unique_lock<std::mutex>& lock) {
  ++job.joined;
  lock.unlock();
  job.takePieces(thread);
  lock.lock();
  if (--job.joined == 0) forCallers_.notify_all();
}

void WorkerPool::serve(std::size_t thread) {
  poolOfThread = this;
  numberInPool = thread;
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    if (Job* job = findJob(nullptr)) {
      ++atWork_;
      joinIn(*job, thread, lock);
      --atWork_;
    } else {
      forThreads_.wait(lock);
    }
  }
}

void WorkerPool::stop() noexcept {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  forThreads_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace matchwood

// WorkerPool: a crew with threads of its own, which sleep until there is work to share.
#pragma once

#include <matchwood/ecs/crew.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace matchwood {

class WorkerPool final : public Crew {
 public:
  /// The caller of `forkJoin` is one of the workers. `onThread` runs first on each of the others.
  explicit WorkerPool(std::size_t workers, void (*onThread)() = nullptr);
  ~WorkerPool() override { stop(); }

  /// For a crew that has other uses for the processors. A thread joins in only while fewer than `spare` of
  /// the pool's are at work. `work` must not throw.
  void shareAmong(std::size_t spare, std::size_t pieces, Work work);

 private:
  struct Job;

  void share(std::size_t pieces, Work work) override { shareAmong(threads_.size(), pieces, work); }
  void serve(std::size_t thread);
  /// One that has pieces left: for an idle thread any, and for a caller one that its own job has forked.
  [[nodiscard]] Job* findJob(const Job* own) const;
  void joinIn(Job& job, std::size_t thread, std::unique_lock<std::mutex>& lock);
  void stop() noexcept;

  std::mutex mutex_;
  std::condition_variable forThreads_, forCallers_;
  std::vector<Job*> jobs_;
  std::size_t atWork_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace matchwood

#include "host/jobs.hpp"

#include "match/whereabouts.hpp"

namespace matchwood::hosting {
namespace {

/// Takes the work by value, so that what it holds is released off the tick and outside the lock.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
JobResult resultOf(const std::string& matchId, std::uint64_t tick, Callback<std::string()> work) {
  const Whereabouts where{matchId, tick, "(a job)"};
  try {
    return {true, work()};
  } catch (...) {
    return {false, describeError(std::current_exception())};
  }
}

}  // namespace

Jobs::~Jobs() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  runWaiting();
}

void Jobs::start(const std::string& matchId, std::uint64_t tick, std::uint64_t number,
                 Callback<std::string()> work) {
  ++outstanding_;
  {
    const std::scoped_lock lock{mutex_};
    std::deque<Job>& queue = queues_[matchId];
    queue.push_back({tick, number, std::move(work)});
    if (queue.size() == 1) ready_.push_back(matchId);
  }
  wake_.notify_one();
  if (threads_.size() < std::min(maxThreads_, outstanding_)) threads_.emplace_back([this] { serve(); });
}

void Jobs::serve() {
  if (onThread_) onThread_();
  std::unique_lock lock{mutex_};
  while (true) {
    wake_.wait(lock, [this] { return stopping_ || !ready_.empty(); });
    if (ready_.empty()) return;
    runOne(lock);
  }
}

void Jobs::runWaiting() {
  std::unique_lock lock{mutex_};
  while (!ready_.empty()) runOne(lock);
}

void Jobs::runOne(std::unique_lock<std::mutex>& lock) {
  std::string matchId = std::move(ready_.front());
  ready_.pop_front();
  std::deque<Job>& queue = queues_.at(matchId);
  Job job = std::move(queue.front());
  lock.unlock();
  JobResult result = resultOf(matchId, job.tick, std::move(job.work));
  lock.lock();

  queue.pop_front();
  if (queue.empty()) {
    queues_.erase(matchId);
  } else {
    ready_.push_back(matchId);
  }
  finished_.push_back({std::move(matchId), {job.number, std::move(result)}});
}

std::vector<Jobs::Finished> Jobs::takeFinished() {
  if (outstanding_ == 0) return {};
  const std::scoped_lock lock{mutex_};
  outstanding_ -= finished_.size();
  return std::exchange(finished_, {});
}

std::size_t Jobs::queuedFor(const std::string& matchId) const {
  const std::scoped_lock lock{mutex_};
  const auto found = queues_.find(matchId);
  return found != queues_.end() ? found->second.size() : 0;
}

}  // namespace matchwood::hosting

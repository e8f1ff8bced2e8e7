#include "host/jobs.hpp"

#include "match/whereabouts.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::chrono::seconds jobPatience{1};
constexpr std::size_t maxSpareJobThreads = 256;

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

Jobs::Jobs(const HostOptions& options)
    : shared_(std::make_shared<Shared>(options)), onThread_(options.onJobThread) {}

// Nothing ticks any more, so the deadlines go by the system's clock alone.
Jobs::~Jobs() {
  JobQueue& queue = shared_->queue;
  std::unique_lock lock{shared_->mutex};
  queue.beginStop();
  for (Clock::time_point last = Clock::now(); !shared_->over && queue.isWorthWaitingFor();) {
    staff();
    if (threads_.empty() && queue.ready() > 0) {
      shared_->runOne(lock);
    } else {
      shared_->finished.wait_for(lock, std::chrono::milliseconds{50});
    }
    const Clock::time_point now = Clock::now();
    queue.pass(now - std::exchange(last, now));
  }
  shared_->over = true;
  for (const std::size_t index : shared_->busyThreads) threads_[index].detach();
  lock.unlock();
  shared_->wake.notify_all();
  for (std::thread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
}

void Jobs::staff() {
  const JobQueue& queue = shared_->queue;
  if (queue.ready() == 0 || shared_->usualThreads == 0) return;
  const std::size_t wanted = std::min(shared_->allowance(), queue.running() + queue.ready());
  for (std::size_t count = queue.running(); count < wanted; ++count) shared_->wake.notify_one();
  try {
    while (threads_.size() < wanted) {
      threads_.emplace_back([shared = shared_, first = onThread_, index = threads_.size()] {
        if (first) first();
        shared->serve(index);
      });
    }
  } catch (const std::system_error&) {
    return;  // the system has no thread to give: jobs wait for those that there are, or fail at their
             // deadline
  }
}

// Time counts in ticks, so the jobs of a process that was stopped as a whole have not hung. Nor may it outrun
// the threads' own time, as a test's clock does.
std::vector<JobNews> Jobs::tick(transport::Duration timestep) {
  transport::Duration passed = timestep;
  if (shared_->usualThreads > 0) {
    const Clock::time_point now = Clock::now();
    countedUntil_ =
        std::max<Clock::time_point>(countedUntil_, now - timestep - std::chrono::milliseconds{250});
    passed = std::min<transport::Duration>(timestep, now - countedUntil_);
    countedUntil_ += passed;
  }
  std::vector<JobNews> news;
  change([&](JobQueue& queue) {
    queue.pass(passed);
    news = queue.takeNews();
  });
  return news;
}

void Jobs::leaveAll() {
  const std::scoped_lock lock{shared_->mutex};
  shared_->over = true;
}

void Jobs::runWaiting() {
  std::unique_lock lock{shared_->mutex};
  while (!shared_->over && shared_->queue.ready() > 0) shared_->runOne(lock);
}

// Each late job makes room for one more besides its own, so that a hundred which hang together are passed in
// a few seconds.
std::size_t Jobs::Shared::allowance() const {
  return usualThreads + std::min(2 * queue.runningFor(jobPatience), maxSpareJobThreads);
}

void Jobs::Shared::serve(std::size_t thread) {
  std::unique_lock lock{mutex};
  while (true) {
    wake.wait(lock, [this] { return over || (queue.ready() > 0 && queue.running() < allowance()); });
    if (over) return;
    if (queue.ready() > 1) wake.notify_one();
    busyThreads.insert(thread);
    runOne(lock);
    busyThreads.erase(thread);
  }
}

void Jobs::Shared::runOne(std::unique_lock<std::mutex>& lock) {
  JobQueue::Started job = queue.start();
  lock.unlock();
  JobResult result = resultOf(job.matchId, job.tick, std::move(job.work));
  lock.lock();
  queue.finish(job.matchId, std::move(result));
  finished.notify_one();
}

}  // namespace matchwood::hosting

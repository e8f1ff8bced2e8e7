#include "process/workers.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "match/whereabouts.hpp"
#include "process/crash_report.hpp"

namespace matchwood::serving {
namespace {

using transport::Time;

/// So many turns can be late at once before one holds up the rest.
constexpr std::size_t maxSpareThreads = 64;

}  // namespace

thread_local Workers::Thread* Workers::current = nullptr;

bool Workers::run(Host& host, Duties& duties) {
  std::unique_lock lock{mutex_};
  host_ = &host;
  duties_ = &duties;
  if (count_ > 1) pool_.emplace(count_, guardThisThread);
  while (threads_.size() <= count_) start();
  while (!over_) {
    const Time now = Time::clock::now();
    if (!sleeperIsDue_ && mayWork(now)) callAnother();
    check_.wait_until(lock, checkAt_ = nextCheck(now));
  }

  called_.notify_all();
  if (host.hungFor()) {
    lock.release();
    return false;
  }
  lock.unlock();
  for (Thread& thread : threads_) thread.handle.join();
  return true;
}

Time Workers::nextCheck(Time now) const {
  Time next = std::max(now, sleeperIsDue_ ? host_->nextDeadline() : now) + turnPatience;
  for (const Thread& thread : threads_) {
    if (thread.turnStart > now - turnPatience) next = std::min(next, *thread.turnStart + turnPatience);
  }
  return next;
}

void Workers::start() {
  Thread& thread = threads_.emplace_back(port_.outlet(threads_.size()));
  ++starting_;
  thread.handle = std::thread{[this, &thread] { work(thread); }};
}

void Workers::callAnother() {
  if (calls_ + starting_ > 0) return;
  if (idle_ > 0) {
    callIdle();
  } else if (!sleeperIsDue_ && threads_.size() < count_ + maxSpareThreads) {
    start();
  }
}

void Workers::callIdle() {
  --idle_;
  ++calls_;
  called_.notify_one();
}

// Turns that are late, but by less than a timestep, still count against twice the workers. Many heavy matches
// would otherwise each get a thread, and only slow one another down.
bool Workers::mayWork(Time now) const {
  std::size_t onTime = 0, withinTimestep = 0;
  for (const Thread& thread : threads_) {
    onTime += thread.isOutside || thread.turnStart > now - turnPatience ? 1 : 0;
    withinTimestep += thread.turnStart > now - timestep_ ? 1 : 0;
  }
  return onTime < count_ && withinTimestep < 2 * count_ + 2;
}

void Workers::work(Thread& self) {
  guardThisThread();
  current = &self;
  std::unique_lock lock{mutex_};
  self.id = gettid();
  --starting_;
  while (!over_ && !self.givenUp) {
    inHost_.store(self.id, std::memory_order_relaxed);
    if (const Time now = Time::clock::now(); mayWork(now)) {
      if (host_->runTurn(self.batch, now)) continue;
      const std::optional<Time> needed = duties_->serve();
      if (!needed) {
        over_ = true;
        return check_.notify_one();
      }
      if (*needed <= Time::clock::now()) continue;
      if (!std::exchange(sleeperIsDue_, true)) {
        lock.unlock();
        duties_->sleepUntil(*needed);
        lock.lock();
        sleeperIsDue_ = false;
        continue;
      }
    }
    ++idle_;
    called_.wait(lock, [this] { return over_ || calls_ > 0; });
    calls_ -= calls_ > 0 ? 1 : 0;
  }
}

void Workers::runTurn(const std::function<void()>& turn) {
  if (current == nullptr) return turn();  // the host is being destroyed
  const Time now = Time::clock::now();
  current->turnStart = now;
  if (count_ > 1 && host_->turnIsDue() && mayWork(now)) callAnother();
  if (checkAt_ > now + 2 * turnPatience) {
    checkAt_ = now;
    check_.notify_one();
  }

  mutex_.unlock();
  ++turns_;
  turn();
  --turns_;
  current->batch.flush();  // what waited in a batch would wait for the next turn, however long that took
  mutex_.lock();
  current->turnStart.reset();
  inHost_.store(current->id, std::memory_order_relaxed);
}

void Workers::outsideHost(std::size_t helpers, const std::function<void()>& work) {
  for (std::size_t called = 0; called < std::min(helpers, count_ - 1) && idle_ > 0; ++called) callIdle();
  current->isOutside = true;
  mutex_.unlock();
  work();
  mutex_.lock();
  current->isOutside = false;
  inHost_.store(current->id, std::memory_order_relaxed);
}

void Workers::insideHost(const std::function<void()>& work) {
  const std::scoped_lock lock{mutex_};
  inHost_.store(current->id, std::memory_order_relaxed);
  work();
}

void Workers::share(std::size_t pieces, Work work) {
  if (!pool_) return Crew::share(pieces, work);
  const std::size_t busy = std::clamp<std::size_t>(turns_, 1, count_);
  const hosting::Whereabouts* caller = hosting::Whereabouts::current();
  pool_->shareAmong(count_ - busy, pieces, [&](std::size_t piece, std::size_t thread) {
    // So that a crash on any of the threads is put down to the match.
    std::optional<hosting::Whereabouts> where;
    if (caller) where.emplace(caller->match, caller->tick, caller->doing);
    work(piece, thread);
  });
}

void Workers::giveUpTurnsOlderThan(transport::Duration age) {
  constexpr int lowestPriority = 19;
  const Time before = Time::clock::now() - age;
  for (Thread& thread : threads_) {
    if (!thread.turnStart || *thread.turnStart > before || std::exchange(thread.givenUp, true)) continue;
    reportStackOf(thread.id);
    setpriority(PRIO_PROCESS, static_cast<id_t>(thread.id), lowestPriority);
  }
}

}  // namespace matchwood::serving

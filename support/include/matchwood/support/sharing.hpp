// For work that a large match spreads over threads. It is not installed, and links nothing: any library may
// include it.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace matchwood {

/// A mutex that small matches do not pay for. It locks only while `*isShared`, which must not change while it
/// is held.
class MutexIfShared {
 public:
  explicit MutexIfShared(const bool* isShared = nullptr) : isShared_(isShared) {}

  [[nodiscard]] bool isShared() const { return isShared_ != nullptr && *isShared_; }
  void lock() {
    if (isShared()) mutex_.lock();
  }
  void unlock() {
    if (isShared()) mutex_.unlock();
  }

 private:
  const bool* isShared_;
  std::mutex mutex_;
};

/// Scratch memory for the pieces of some work. There is one `T` for each piece that has been under way at
/// once.
template <class T>
class Spares {
 public:
  std::unique_ptr<T> take() {
    const std::scoped_lock lock{mutex_};
    if (idle_.empty()) return std::make_unique<T>();
    std::unique_ptr<T> taken = std::move(idle_.back());
    idle_.pop_back();
    return taken;
  }
  void giveBack(std::unique_ptr<T> spare) {
    const std::scoped_lock lock{mutex_};
    idle_.push_back(std::move(spare));
  }
  /// While no piece is under way.
  [[nodiscard]] std::span<const std::unique_ptr<T>> idle() const { return idle_; }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

/// Calls `work(first, end)` for runs of `count` things, on the threads of a `Crew`.
template <class Threads, class Work>
void forEachRun(Threads& crew, std::size_t count, std::size_t runLength, Work work) {
  if (count <= runLength) return work(std::size_t{0}, count);
  crew.forkJoin((count + runLength - 1) / runLength, [&](std::size_t run, std::size_t /*thread*/) {
    work(run * runLength, std::min(count, (run + 1) * runLength));
  });
}

}  // namespace matchwood

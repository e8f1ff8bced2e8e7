// TurnGate: keeps the root's code and the turns of branches apart, once they are known to share state.
//
// The host's lock is held while the root runs and while a turn opens, so no turn opens beside a running root.
// That leaves the turns which were open already, and both sides come here before they first reach across.
//
// The root's first touch waits for every open turn, not just the one in its way. So it holds nothing of any
// branch while it waits, and can *park*: release the host's lock, and let other turns come and go.
#pragma once

#include <matchwood/ecs/hosting.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace matchwood::ecs_detail {

/// What the gate knows of one branch.
class TurnState {
 public:
  [[nodiscard]] bool open() const { return (bits_ & Open) != 0; }
  /// Its open turn has been given up on.
  [[nodiscard]] bool givenUp() const { return (bits_ & GivenUp) != 0; }

 private:
  friend class TurnGate;
  enum Bit : unsigned { Open = 1, ReadsRoot = 2, GivenUp = 4 };
  std::atomic<unsigned> bits_{0};
};

class TurnGate {
 public:
  void setWaiting(std::chrono::nanoseconds patience, Trunk::Unlocked unlocked) {
    patience_ = patience;
    unlocked_ = std::move(unlocked);
  }
  [[nodiscard]] bool rootIsParked() const { return parked_; }
  [[nodiscard]] bool blocked() const { return (rootTouchesBranches_ ? openTurns_ : openReaders_) != 0; }
  /// Counting those that were given up on.
  [[nodiscard]] bool anyOpen() const { return openTurns_ != 0 || givenUpTurns_ != 0; }

  void open(TurnState& turn) noexcept;
  void close(TurnState& turn) noexcept;
  void giveUp(TurnState& turn);
  /// In a turn, before it reads the root. The first time, waits for the root to finish or to wait for it.
  void admitReader(TurnState& turn);

  // The root's side. Each wait returns false when patience runs out.

  /// Waits for the turns that read the root, which a caller that saw no block may just have missed.
  [[nodiscard]] bool enterRoot();
  void leaveRoot();
  void noteTouch() { rootTouchesBranches_ = true; }
  /// Waits for one turn to end, or with null for all.
  [[nodiscard]] bool awaitEnd(const TurnState* turn);

 private:
  template <class Predicate>
  bool waitPatiently(std::unique_lock<std::mutex>& lock, Predicate done);
  template <class Predicate>
  void park(std::unique_lock<std::mutex>& lock, Predicate done);
  void uncount(unsigned bits) noexcept;

  std::atomic<std::uint32_t> openTurns_{0};  // neither count has the turns that were given up on
  std::atomic<std::uint32_t> openReaders_{0};
  std::atomic<std::int32_t> givenUpTurns_{0};
  std::atomic<std::uint32_t> rootWaits_{0};
  bool rootTouchesBranches_ = false;  // this and the next are under the host's lock
  bool parked_ = false;
  Trunk::Unlocked unlocked_;
  std::chrono::nanoseconds patience_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread::id rootThread_;          // while the root runs
  const TurnState* awaited_ = nullptr;  // while it waits
};

}  // namespace matchwood::ecs_detail

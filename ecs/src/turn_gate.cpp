#include "turn_gate.hpp"

namespace matchwood::ecs_detail {
namespace {

/// Turns that overlap might never leave a parked root a gap. So every `parkedStretch` it keeps new ones out,
/// for as long as it takes one that is on time to end.
constexpr std::chrono::milliseconds parkedStretch{100}, lockedStretch{2};

}  // namespace

void TurnGate::open(TurnState& turn) noexcept {
  // Nothing else writes the bits between turns, and the host's lock publishes them.
  const unsigned bits = turn.bits_.load(std::memory_order_relaxed);
  turn.bits_.store(bits | TurnState::Open, std::memory_order_relaxed);
  ++openTurns_;
  if ((bits & TurnState::ReadsRoot) != 0) ++openReaders_;
}

void TurnGate::uncount(unsigned bits) noexcept {
  if ((bits & TurnState::ReadsRoot) != 0) --openReaders_;
  --openTurns_;
}

void TurnGate::close(TurnState& turn) noexcept {
  const unsigned bits =
      turn.bits_.exchange(turn.bits_.load(std::memory_order_relaxed) & TurnState::ReadsRoot);
  if ((bits & TurnState::GivenUp) == 0) {
    uncount(bits);
  } else {
    --givenUpTurns_;
  }
  if (rootWaits_ == 0) return;
  const std::lock_guard lock{mutex_};
  changed_.notify_all();
}

void TurnGate::giveUp(TurnState& turn) {
  const std::lock_guard lock{mutex_};
  unsigned bits = turn.bits_;
  if ((bits & (TurnState::Open | TurnState::GivenUp)) != TurnState::Open) return;
  if (!turn.bits_.compare_exchange_strong(bits, bits | TurnState::GivenUp)) return;
  ++givenUpTurns_;
  uncount(bits);
  changed_.notify_all();
}

void TurnGate::admitReader(TurnState& turn) {
  if ((turn.bits_.load(std::memory_order_relaxed) & TurnState::ReadsRoot) != 0) return;
  std::unique_lock lock{mutex_};
  if ((turn.bits_.fetch_or(TurnState::ReadsRoot) & TurnState::GivenUp) == 0) ++openReaders_;
  // A root that waits for this very turn stands still until it ends, so reading it is safe.
  changed_.wait(lock, [&] {
    return rootThread_ == std::thread::id{} || rootThread_ == std::this_thread::get_id() ||
           (rootWaits_ != 0 && (awaited_ == nullptr || awaited_ == &turn));
  });
}

template <class Predicate>
bool TurnGate::waitPatiently(std::unique_lock<std::mutex>& lock, Predicate done) {
  if (done()) return true;
  ++rootWaits_;
  changed_.notify_all();
  bool ended = true;
  if (patience_.count() == 0) {
    changed_.wait(lock, done);
  } else {
    ended = changed_.wait_for(lock, patience_, done);
  }
  --rootWaits_;
  return ended;
}

template <class Predicate>
void TurnGate::park(std::unique_lock<std::mutex>& lock, Predicate done) {
  awaited_ = nullptr;
  ++rootWaits_;
  changed_.notify_all();
  while (!changed_.wait_for(lock, lockedStretch, done)) {
    lock.unlock();
    parked_ = true;
    unlocked_([&] {
      std::unique_lock inner{mutex_};
      changed_.wait_for(inner, parkedStretch, done);
    });
    parked_ = false;
    lock.lock();
  }
  --rootWaits_;
}

bool TurnGate::enterRoot() {
  std::unique_lock lock{mutex_};
  if (unlocked_ && blocked()) park(lock, [this] { return !blocked(); });
  if (!waitPatiently(lock, [this] { return openReaders_ == 0; })) return false;
  rootThread_ = std::this_thread::get_id();
  return true;
}

void TurnGate::leaveRoot() {
  const std::lock_guard lock{mutex_};
  rootThread_ = {};
  changed_.notify_all();
}

bool TurnGate::awaitEnd(const TurnState* turn) {
  const auto ended = [&] { return turn != nullptr ? !turn->open() : openTurns_ == 0; };
  if (ended() && !(unlocked_ && rootTouchesBranches_ && blocked())) return true;
  std::unique_lock lock{mutex_};
  if (unlocked_ && rootThread_ == std::this_thread::get_id()) {
    park(lock, [&] { return !blocked() && (ended() || (turn != nullptr && turn->givenUp())); });
    return ended();
  }
  awaited_ = turn;
  return waitPatiently(lock, ended);
}

}  // namespace matchwood::ecs_detail

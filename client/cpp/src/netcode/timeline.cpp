#include "netcode/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace matchwood::client_detail {
namespace {

constexpr double marginTicks = 0.5;
/// Until there are this many needs, they say little about loss, and one more snapshot is kept in hand.
constexpr std::size_t fewNeeds = 32;
constexpr double settleSeconds = 0.5;
constexpr double leastWarp = 0.02, mostWarp = 0.5;
constexpr double skipSeconds = 1;
constexpr double backlogSeconds = 0.25;

}  // namespace

void Timeline::expect(double snapshotInterval, double pace) {
  // A faster match makes the same jitter more ticks, and may have run ahead before its word came.
  if (std::exchange(pace_, pace) < pace) count_ = 0;
  settings_.snapshotInterval = snapshotInterval;
  if (snapshotInterval <= longestGap_) return;
  wantedLag_ += snapshotInterval - std::exchange(longestGap_, snapshotInterval);
  stretching_ = true;
}

void Timeline::arrived(std::uint64_t tick, double now) {
  const bool first = count_ == 0;
  const double need = now - (first ? static_cast<double>(tick) : newest_ + longestGap_);
  // Much sooner after the one before than it was made.
  const bool hurried = now - std::exchange(lastArrival_, now) < (static_cast<double>(tick) - newest_) / 2;
  if (first || !hurried || backlogLateness_ <= backlogSeconds * settings_.ticksPerSecond) {
    needs_[count_++ % needs_.size()] = need;
    backlogLateness_ = first ? 0 : need - wantedLag_;
  } else if (backlogLateness_ > skipSeconds * settings_.ticksPerSecond) {
    // No delay is worth bridging that, even if it happens again.
    needs_[(count_ - 1) % needs_.size()] = needs_[(count_ - 2) % needs_.size()];
  }
  newest_ = static_cast<double>(tick);
  longestGap_ = settings_.snapshotInterval;

  // The second largest, so that a single outage does not count.
  double largest = -HUGE_VAL;
  double second = -HUGE_VAL;
  for (const double kept : std::span{needs_}.first(std::min(count_, needs_.size()))) {
    second = std::max(second, std::min(largest, kept));
    largest = std::max(largest, kept);
  }
  wantedLag_ = (first ? largest : second) + settings_.snapshotInterval + marginTicks + settings_.extraDelay +
               (count_ < fewNeeds ? settings_.snapshotInterval : 0);
  if (std::exchange(started_, true)) return;
  lag_ = wantedLag_;
  now_ = now;
}

void Timeline::finish() {
  tick_ = std::max(tick_, newest_);
  settings_.maxExtrapolation = 0;
}

void Timeline::advance(double now) {
  if (!started()) return;
  const double error = wantedLag_ - lag_;
  double warp = std::clamp(std::abs(error) / (settleSeconds * settings_.ticksPerSecond), leastWarp, mostWarp);
  // What is in hand must last until the next snapshot, which is now further off.
  stretching_ = stretching_ && error > 0;
  if (stretching_) warp = std::max(warp, error / std::max(error, newest_ + wantedLag_ - now_));
  const double most = warp * (now - now_);
  lag_ += std::abs(error) > skipSeconds * settings_.ticksPerSecond ? error : std::clamp(error, -most, most);
  now_ = now;
  starved_ = now - lag_ > newest_;
  tick_ = std::max(tick_, std::min(now - lag_, newest_ + settings_.maxExtrapolation));
}

}  // namespace matchwood::client_detail

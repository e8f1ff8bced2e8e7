#include "netcode/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace matchwood::client_detail {
namespace {

constexpr double marginTicks = 0.5;
/// Until there are this many needs, they say little about loss, and one more snapshot is kept in hand.
constexpr std::size_t fewNeeds = 32;
constexpr double settleSeconds = 0.5;
constexpr double leastWarp = 0.02, mostWarp = 0.5;
constexpr double skipSeconds = 1;

}  // namespace

void Timeline::arrived(std::uint64_t tick, double now) {
  const bool first = !started();
  needs_[count_++ % needs_.size()] =
      now - (first ? static_cast<double>(tick) - settings_.snapshotInterval : newest_);
  newest_ = static_cast<double>(tick);

  // The second largest, so that a single outage does not count.
  double largest = -HUGE_VAL;
  double second = -HUGE_VAL;
  for (const double need : std::span{needs_}.first(std::min(count_, needs_.size()))) {
    second = std::max(second, std::min(largest, need));
    largest = std::max(largest, need);
  }
  wantedLag_ = (first ? largest : second) + marginTicks + settings_.extraDelay +
               (count_ < fewNeeds ? settings_.snapshotInterval : 0);
  if (!first) return;
  lag_ = wantedLag_;
  now_ = now;
}

void Timeline::advance(double now) {
  if (!started()) return;
  const double error = wantedLag_ - lag_;
  const double warp =
      std::clamp(std::abs(error) / (settleSeconds * settings_.ticksPerSecond), leastWarp, mostWarp);
  const double most = warp * (now - now_);
  lag_ += std::abs(error) > skipSeconds * settings_.ticksPerSecond ? error : std::clamp(error, -most, most);
  now_ = now;
  starved_ = now - lag_ > newest_;
  tick_ = std::max(tick_, std::min(now - lag_, newest_ + settings_.maxExtrapolation));
}

}  // namespace matchwood::client_detail

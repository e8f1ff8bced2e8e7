#include "clock_sync.hpp"

#include <algorithm>
#include <cstdlib>

namespace matchwood::client_detail {
namespace {

constexpr std::uint64_t leadWindowSeconds = 2;
/// Each of these many inputs comes 5% sooner or later, which adds up to one tick.
constexpr int inputsPerTickSteered = 20;
constexpr int mostTicksSteered = 8;

}  // namespace

ClockSync::ClockSync(std::uint32_t ticksPerSecond, bool predicts)
    : window_(leadWindowSeconds * ticksPerSecond), wanted_(predicts ? 2 : 1) {}

void ClockSync::report(std::uint64_t applied, int lead, std::uint64_t newest) {
  if (applied <= steerUntil_) return;
  // After a miss the server applies the late input a tick later, which by itself brings the lead back to 0.
  if (lead < wanted_ - 1) return steer(wanted_ - std::max(lead, 0), newest);
  least_ = std::min(least_, lead);
  if (applied < windowStart_ + window_) return;
  if (least_ > wanted_) return steer(std::max(wanted_ - least_, -mostTicksSteered), newest);
  least_ = INT_MAX;
  windowStart_ = applied;
}

void ClockSync::steer(int ticks, std::uint64_t newest) {
  scale_ = 1 / (1 - (ticks > 0 ? 1.0 : -1.0) / inputsPerTickSteered);
  windowStart_ = steerUntil_ = newest + static_cast<std::uint64_t>(std::abs(ticks) * inputsPerTickSteered);
  least_ = INT_MAX;
}

}  // namespace matchwood::client_detail

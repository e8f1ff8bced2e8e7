#include "clock_sync.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::client_detail {
namespace {

constexpr double leadWindowSeconds = 2;
/// Each of these many inputs comes 5% sooner or later, which adds up to one tick.
constexpr double inputsPerTickSteered = 20;
/// With fewer, a tick would take no time at all.
constexpr int fewestInputsPerTickSteered = 2;
constexpr int mostTicksSteered = 8;

}  // namespace

ClockSync::ClockSync(std::uint32_t ticksPerSecond, bool predicts)
    : ticksPerSecond_(ticksPerSecond), wanted_(predicts ? 2 : 1) {
  setPace(1);
}

void ClockSync::setPace(double pace) {
  window_ = static_cast<std::uint64_t>(std::ceil(leadWindowSeconds * ticksPerSecond_ * pace));
  inputsPerTickSteered_ =
      std::max(fewestInputsPerTickSteered, static_cast<int>(std::lround(inputsPerTickSteered * pace)));
}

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
  scale_ = 1 / (1 - (ticks > 0 ? 1.0 : -1.0) / inputsPerTickSteered_);
  windowStart_ = steerUntil_ = newest + static_cast<std::uint64_t>(std::abs(ticks) * inputsPerTickSteered_);
  least_ = INT_MAX;
}

}  // namespace matchwood::client_detail

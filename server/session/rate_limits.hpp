// What one player has used of its rate limits.
#pragma once

#include "matchwood/server/declared.hpp"
#include "session/scratch.hpp"

namespace matchwood::hosting {

/// A token bucket that starts full.
class Allowance {
 public:
  bool take(Instant now, double perSecond, double burst) {
    now = std::max(now, last_);
    used_ = std::max(0.0, used_ - perSecond * std::chrono::duration<double>(now - last_).count());
    last_ = now;
    if (used_ + 1 > burst) return false;
    ++used_;
    return true;
  }

 private:
  double used_ = 0;
  Instant last_;
};

/// Counts messages at the time when they were sent, so that those which an outage held up are no burst.
///
/// A client stamps them with milliseconds since its first `Hello`. It is believed within bounds: never later
/// than now, and never earlier than its last of that type or than a message can be held up.
class MessageLimits {
 public:
  /// When a client first connects.
  void startClock(Instant now) { origin_ = now; }

  [[nodiscard]] bool maySend(std::uint16_t type, const MessageOptions& options,
                             std::optional<std::uint32_t> sentMs, Instant now,
                             transport::Duration longestDelay) {
    if (type >= allowances_.size()) allowances_.resize(type + 1U);
    return allowances_[type].take(sentMs ? sentAt(*sentMs, now, longestDelay) : now, options.perSecond,
                                  options.burst);
  }

 private:
  Instant sentAt(std::uint32_t sentMs, Instant now, transport::Duration longestDelay) {
    using std::chrono::milliseconds;
    const auto elapsed = static_cast<std::uint64_t>(std::chrono::floor<milliseconds>(now - origin_).count());
    const Instant claimed = origin_ + milliseconds{widen(sentMs, elapsed)};
    if (claimed > now) origin_ -= claimed - now;  // its clock runs ahead
    return std::clamp(claimed, now - longestDelay, now);
  }

  Instant origin_;
  std::vector<Allowance> allowances_;
};

}  // namespace matchwood::hosting

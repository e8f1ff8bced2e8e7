// Time that passes only when it is told to.
//
// A real server waits only briefly for a match's turn, and then goes on without it. So of the time that a
// turn spends, only that much passes for everyone. The rest passes for that turn alone.
#pragma once

#include <atomic>

#include "matchwood/server/host.hpp"

namespace matchwood::testing {

class VirtualClock {
 public:
  /// While it lives, this thread is in a match's turn.
  class Turn {
   public:
    Turn() : outer_(std::exchange(current, this)) {}
    ~Turn() { current = outer_; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    friend class VirtualClock;
    Turn* outer_;
    transport::Duration shared_{}, own_{};
  };

  explicit VirtualClock(transport::Time start) : ticks_(start.time_since_epoch().count()) {}

  [[nodiscard]] transport::Time now() const {
    return transport::Time{transport::Duration{ticks_}} + (current ? current->own_ : transport::Duration{});
  }
  /// Between turns. It never goes back.
  void advanceTo(transport::Time time) { ticks_ = std::max(now(), time).time_since_epoch().count(); }

  void spend(transport::Duration duration) {
    const transport::Duration shared =
        current ? std::min(duration, turnPatience - current->shared_) : duration;
    ticks_ += shared.count();
    if (!current) return;
    current->shared_ += shared;
    current->own_ += duration - shared;
  }

 private:
  static inline thread_local Turn* current = nullptr;
  std::atomic<transport::Duration::rep> ticks_;
};

}  // namespace matchwood::testing

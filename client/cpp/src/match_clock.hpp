// The match's time, which passes slower than real time while the server cannot keep up.
//
// Inputs, interpolation and prediction all read this clock. It changes pace when the server's word arrives,
// which is as late as the snapshots are, so they go on arriving at the times that it expects.
#pragma once

#include "matchwood/transport/bytes.hpp"

namespace matchwood::client_detail {

class MatchClock {
 public:
  [[nodiscard]] transport::Time at(transport::Time real) const {
    const transport::Duration elapsed = real - realAtChange_;
    return atChange_ + (pace_ == 1 ? elapsed : std::chrono::round<transport::Duration>(elapsed * pace_));
  }
  [[nodiscard]] double pace() const { return pace_; }

  /// The time goes on from where it is.
  void setPace(double pace, transport::Time now) {
    atChange_ = at(now);
    realAtChange_ = now;
    pace_ = pace;
  }

 private:
  transport::Time realAtChange_, atChange_;
  double pace_ = 1;
};

}  // namespace matchwood::client_detail

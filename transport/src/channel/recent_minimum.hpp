// The least duration of this period and the one before, which can therefore rise when a route changes.
#pragma once

#include <algorithm>

#include <matchwood/transport/channel.hpp>

namespace matchwood::transport {

class RecentMinimum {
 public:
  void add(Duration sample, Time now, Duration period) {
    if (now >= periodEnd_) {
      least_ = ofPeriod_;
      ofPeriod_ = sample;
      periodEnd_ = now + period;
    }
    ofPeriod_ = std::min(ofPeriod_, sample);
    least_ = std::min(least_, sample);
  }

  /// Zero until the first sample.
  Duration value() const { return least_; }

 private:
  Time periodEnd_ = Time::min();
  Duration least_{}, ofPeriod_ = Duration::max();
};

}  // namespace matchwood::transport

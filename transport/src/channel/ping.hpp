// The network's own round trip. An ack waits for its sender's next packet, and `ackDelay` says how long.
#pragma once

#include <algorithm>

#include <matchwood/transport/channel.hpp>

#include "channel/recent_minimum.hpp"

namespace matchwood::transport {

class Ping {
 public:
  void onNewest(Time arrived) { newestArrived_ = arrived; }

  /// The `ackDelay` of a header that acknowledges the newest packet. Most leave it out, which saves a byte.
  std::uint8_t tell(Time now) {
    if (now < nextTelling_) return 0;
    nextTelling_ = now + tellingInterval;
    const std::int64_t waited = (now - newestArrived_) / std::chrono::milliseconds{1};
    const std::int64_t code = waited < exact ? waited : exact + (waited - exact) / coarseStep;
    return static_cast<std::uint8_t>(std::clamp<std::int64_t>(code, 0, UINT8_MAX));
  }

  /// A wait that is not told makes its sample too long, and so never the least.
  void onAck(Duration age, std::uint8_t ackDelay, Time now) {
    const std::chrono::milliseconds waited{ackDelay < exact ? ackDelay
                                                            : exact + (ackDelay - exact) * coarseStep};
    least_.add(std::max<Duration>(age - waited, {}), now, std::chrono::seconds{1});
  }

  Duration value() const { return least_.value(); }

 private:
  static constexpr std::chrono::milliseconds tellingInterval{100};
  static constexpr std::int64_t exact = 128, coarseStep = 4;  // in milliseconds

  Time newestArrived_, nextTelling_;
  RecentMinimum least_;
};

}  // namespace matchwood::transport

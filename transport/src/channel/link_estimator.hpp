// Round trip, jitter and loss from the fate of sent packets, and from them how long to wait for an ack.
#pragma once

#include <matchwood/transport/channel.hpp>

#include "channel/recent_minimum.hpp"

namespace matchwood::transport {

class LinkEstimator {
 public:
  void onSent(Time now);
  void onAcked();
  void onRoundTrip(Duration sample, Time now);
  /// Each packet is judged once, when its ack has had time to come.
  void onJudged(bool acked);

  /// How long an ack can take without the packet being lost.
  Duration ackTimeout() const;
  /// How long to wait before resending. It grows to a second while the peer acknowledges nothing.
  Duration resendTimeout(Time now) const;
  const LinkStats& stats() const { return stats_; }

 private:
  LinkStats stats_;
  bool measured_ = false;
  std::optional<Time> unansweredSince_;
  RecentMinimum least_;
};

}  // namespace matchwood::transport

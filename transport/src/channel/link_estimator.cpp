#include "channel/link_estimator.hpp"

#include <algorithm>

namespace matchwood::transport {
namespace {

constexpr Duration firstAckTimeout = std::chrono::milliseconds{250};
// An ack waits for the peer's next packet, and round trips are measured on the acks that waited least.
constexpr Duration ackDelayAllowance = std::chrono::milliseconds{40};
constexpr Duration maxBackoff = std::chrono::seconds{1};
constexpr Duration minRoundTripPeriod = std::chrono::seconds{10};

}  // namespace

void LinkEstimator::onSent(Time now) {
  ++stats_.packetsSent;
  if (!unansweredSince_) unansweredSince_ = now;
}

void LinkEstimator::onAcked() {
  ++stats_.packetsAcked;
  unansweredSince_.reset();
}

void LinkEstimator::onRoundTrip(Duration sample, Time now) {
  if (!measured_) {
    measured_ = true;
    stats_.roundTrip = sample;
  }
  // TCP's gains.
  stats_.jitter += (std::chrono::abs(sample - stats_.roundTrip) - stats_.jitter) / 4;
  stats_.roundTrip += (sample - stats_.roundTrip) / 8;

  least_.add(sample, now, minRoundTripPeriod);
  stats_.minRoundTrip = least_.value();
}

void LinkEstimator::onJudged(bool acked) {
  if (!acked) ++stats_.packetsLost;
  stats_.loss += ((acked ? 0.0 : 1.0) - stats_.loss) / 64;
  // Left to decay, it would end among the subnormal numbers, which are slow.
  if (stats_.loss < 1e-6) stats_.loss = 0;
}

Duration LinkEstimator::ackTimeout() const {
  return measured_ ? stats_.roundTrip + 4 * stats_.jitter + ackDelayAllowance : firstAckTimeout;
}

Duration LinkEstimator::resendTimeout(Time now) const {
  const Duration silence = now - unansweredSince_.value_or(now);
  // An ack that an outage held up counts as a round trip of seconds, which a quiet link is slow to forget.
  const Duration longest = std::max(maxBackoff, 2 * stats_.minRoundTrip);
  return std::min(std::max(ackTimeout(), std::min(silence / 2, maxBackoff)), longest);
}

}  // namespace matchwood::transport

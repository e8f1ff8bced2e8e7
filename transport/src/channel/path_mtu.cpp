#include <matchwood/transport/path_mtu.hpp>

#include <algorithm>

namespace matchwood::transport {
namespace {

constexpr int lossesToNarrow = 3;
/// Beyond the round trip: the peer's wait for its next packet, and time for later packets to get through.
constexpr std::chrono::milliseconds ackAllowance{150};
/// Losses further apart than this say nothing about size.
constexpr std::chrono::seconds lossMemory{8};

constexpr Duration firstTrialInterval = std::chrono::milliseconds{500};
constexpr Duration longestTrialInterval = std::chrono::seconds{16};

}  // namespace

std::size_t PathMtu::plan(std::size_t bytes, std::uint64_t sequence, const LinkStats& link, Time now) {
  watched_.erase(watched_.begin(), std::ranges::lower_bound(watched_, now - lossMemory, {}, &Watched::sent));
  narrowIfLost(now - link.roundTrip - 4 * link.jitter - ackAllowance, now);

  std::size_t pieces = (bytes + limit_ - 1) / limit_;
  if (pieces > 1 && now >= nextTrial_) {
    pieces = 1;
    trialInterval_ = std::min(2 * trialInterval_, longestTrialInterval);
    nextTrial_ = now + trialInterval_;
  }
  const std::size_t largest = (bytes + pieces - 1) / pieces;
  if (largest > safeBytes) watched_.push_back({sequence, now, largest});
  return pieces;
}

void PathMtu::narrowIfLost(Time overdueBefore, Time now) {
  int losses = 0;
  std::size_t largest = 0;
  for (auto packet = std::ranges::upper_bound(watched_, judged_, {}, &Watched::sequence);
       packet != watched_.end() && packet->sent < overdueBefore && losses < lossesToNarrow; ++packet) {
    if (packet->bytes > limit_) continue;  // a trial
    ++losses;
    largest = std::max(largest, packet->bytes);
  }
  if (losses < lossesToNarrow) return;
  limit_ = largest > maxPayloadBytes / 2 ? maxPayloadBytes / 2 : safeBytes;
  judged_ = watched_.back().sequence;
  trialInterval_ = firstTrialInterval;
  nextTrial_ = now + trialInterval_;
}

void PathMtu::confirm(std::uint64_t sequence) {
  const auto acked = std::ranges::lower_bound(watched_, sequence, {}, &Watched::sequence);
  if (acked == watched_.end() || acked->sequence != sequence) return;
  const std::size_t bytes = acked->bytes;
  if (bytes > limit_) {
    limit_ = bytes;
    trialInterval_ = firstTrialInterval / 2;
    nextTrial_ = {};
  }
  const auto after = std::next(acked);
  watched_.erase(
      std::remove_if(watched_.begin(), after, [&](const Watched& earlier) { return earlier.bytes <= bytes; }),
      after);
}

}  // namespace matchwood::transport

#include "meter.hpp"

#include <cmath>

namespace matchwood::load {
namespace {

constexpr std::size_t mostUnacknowledged = 1024;
/// A wait that is cut short is counted once it is this long, so that a stall cannot hide at a run's end.
constexpr std::chrono::milliseconds notableWait{500};

/// The run of losses that happens once in a billion snapshots.
double longestRunOf(double loss) { return loss > 0 ? std::log(1e-9) / std::log(std::min(loss, 0.999)) : 0; }

}  // namespace

Meter::Meter(const Client& client, Totals& totals, bool timed, const transport::LinkConditions& link)
    : client_{client},
      totals_{totals},
      lossesInARow_{longestRunOf(link.loss)},
      linkDelay_{2 * (link.delay + link.jitter)},
      timed_{timed} {}

void Meter::judgeWait(transport::Duration wait) {
  if (wait <= stallLength) return;
  const Seconds interval{client_.snapshotInterval() / (client_.ticksPerSecond() * client_.pace())};
  if (wait > stallLength + linkDelay_ + interval * (1 + lossesInARow_)) ++totals_[Count::Stalls];
}

void Meter::beginStay(transport::Time now) {
  endStay(now);
  collect(now);  // so that the bytes of joining are counted with the join
  playing_ = true;
  ++totals_[Count::Playing];
  lastTick_.reset();
  lastArrival_ = collected_ = now;
}

void Meter::endStay(transport::Time now, bool connectionLost) {
  if (!playing_) return;
  collect(now);
  playing_ = false;
  --totals_[Count::Playing];
  if (connectionLost) {
    outageBegan_ = outageBegan_.value_or(lastArrival_);
  } else {
    judgeWait(now - lastArrival_);
    if (timed_ && !outageBegan_ && now - lastArrival_ > notableWait)
      totals_.add(Timing::SnapshotGap, now - lastArrival_);
    endOutage(now);
  }
  for (const SentInput& input : unacknowledged_) {
    if (now - input.due > notableWait) totals_.add(Timing::InputAck, now - input.due);
  }
  unacknowledged_.clear();
}

void Meter::endOutage(transport::Time now) {
  // Even coarse arrival times tell how long an outage was.
  if (outageBegan_) totals_.add(Timing::SnapshotGap, now - *outageBegan_);
  outageBegan_.reset();
}

void Meter::inputSent(std::uint64_t number, transport::Time due) {
  if (!timed_) return;
  unacknowledged_.push_back({number, due});
  if (unacknowledged_.size() <= mostUnacknowledged) return;
  totals_.add(Timing::InputAck, due - unacknowledged_.front().due);
  unacknowledged_.erase(unacknowledged_.begin());
}

void Meter::snapshotCame(const SnapshotInfo& snapshot) {
  if (lastTick_) {
    const auto due = std::max<std::int64_t>(
        1, (snapshot.tick - *lastTick_) / std::max<std::uint32_t>(1, client_.snapshotInterval()));
    totals_[Count::SnapshotsDue] += due;
    totals_[Count::SnapshotsMissed] += due - 1;
    if (timed_) totals_.add(Timing::SnapshotGap, snapshot.arrived - lastArrival_);
  }
  endOutage(snapshot.arrived);
  judgeWait(snapshot.arrived - lastArrival_);
  lastTick_ = snapshot.tick;
  lastArrival_ = snapshot.arrived;
  auto input = unacknowledged_.begin();
  for (; input != unacknowledged_.end() && input->number <= snapshot.input; ++input)
    totals_.add(Timing::InputAck, snapshot.arrived - input->due);
  unacknowledged_.erase(unacknowledged_.begin(), input);
}

void Meter::collect(transport::Time now) {
  const ClientStats stats = client_.stats();
  const ReplicaStats& replica = client_.replica().stats();
  const transport::LinkStats link = client_.linkStats();
  addGrowth(Count::Resumes, stats.resumes);
  addGrowth(Count::Snapshots, stats.snapshots);
  addGrowth(Count::BytesDown, stats.traffic.bytesReceived);
  addGrowth(Count::BytesUp, stats.traffic.bytesSent);
  addGrowth(Count::Verified, replica.verified);
  addGrowth(Count::Desyncs, replica.desyncs + replica.malformed);
  addGrowth(Count::PacketsJudged, link.packetsAcked + link.packetsLost);
  addGrowth(Count::PacketsLost, link.packetsLost);
  if (!playing_) return;
  totals_[Count::PlayedMicroseconds] += (now - std::exchange(collected_, now)) / std::chrono::microseconds{1};
  if (timed_ && link.roundTrip.count() > 0) totals_.add(Timing::RoundTrip, link.roundTrip);
}

void Meter::addGrowth(Count count, std::uint64_t total) {
  const auto now = static_cast<std::int64_t>(total);
  const std::int64_t before = std::exchange(seen_[static_cast<std::size_t>(count)], now);
  totals_[count] += now >= before ? now - before : now;  // a link's counts start anew with each connection
}

}  // namespace matchwood::load

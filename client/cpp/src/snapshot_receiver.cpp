#include "snapshot_receiver.hpp"

namespace matchwood::client_detail {

void SnapshotReceiver::startSession() {
  epoch_ = 0;
  desynced_ = false;
}

void SnapshotReceiver::startMatch(const control::Joined& joined, bool reconcile, Instant now) {
  firstEpoch_ = epoch_ = joined.epoch;
  desynced_ = false;
  reconciling_ = reconcile;
  newest_ = {.tick = joined.tick, .arrived = now};
  if (!reconcile) viewTick_.reset();
}

bool SnapshotReceiver::store(const Envelope& envelope) {
  const std::uint64_t epoch = widen(envelope.header.epoch, epoch_);
  if (epoch < epoch_) return false;
  if (std::exchange(epoch_, epoch) != epoch) desynced_ = false;
  ++stats_.snapshots;
  if (!decodes_) return true;

  if (std::exchange(reconciling_, false) && epoch == firstEpoch_) replica_.reconcileNextEpoch();
  return apply(envelope.header, envelope.body);
}

bool SnapshotReceiver::apply(const EnvelopeHeader& header, transport::Bytes pages) {
  // A callback that throws leaves no result, though the snapshot is in place.
  const ReplicaStats before = replica_.stats();
  errors_.shield([&] { replica_.apply(header, pages); });
  desynced_ = desynced_ || replica_.stats().desyncs != before.desyncs;
  return replica_.stats().stored != before.stored;
}

bool SnapshotReceiver::storeLast(const control::LastState& state, Instant now) {
  if (!decodes_) return false;
  if (state.reconcile && state.epoch != static_cast<std::uint16_t>(replica_.epoch()))
    replica_.reconcileNextEpoch();
  const std::uint64_t tick = widen(state.tick, newest_.tick);
  if (!apply({.epoch = state.epoch, .tick = state.tick, .flags = state.flags}, state.pages) ||
      tick <= newest_.tick)
    return false;
  newest_ = {tick, newest_.input, 0, now, false, true};
  return true;
}

bool SnapshotReceiver::advance(const ServerConnection::Packet& packet, std::uint64_t newestInput) {
  const EnvelopeHeader& from = packet.envelope.header;
  const std::uint64_t tick = widen(from.tick, newest_.tick);
  if (tick <= newest_.tick) return false;
  newest_ = {tick, widen(from.input, newestInput), from.inputLead, packet.arrived,
             (from.flags & EnvelopeFlags::first) != 0};
  return true;
}

std::uint64_t SnapshotReceiver::viewTime() const {
  return viewTick_ ? static_cast<std::uint64_t>(*viewTick_ * viewTimePerTick)
                   : newest_.tick * viewTimePerTick;
}

EnvelopeHeader SnapshotReceiver::header() const {
  return {.epoch = static_cast<std::uint16_t>(epoch_),
          .tick = static_cast<std::uint32_t>(viewTime() / viewTimePerTick),
          .flags = desynced_ ? EnvelopeFlags::resync : std::uint8_t{0}};
}

}  // namespace matchwood::client_detail

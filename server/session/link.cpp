#include "session/link.hpp"

namespace matchwood::hosting {
namespace {

/// Without snapshots, empty packets keep acknowledgements coming.
constexpr std::chrono::milliseconds longestSilence{500};

}  // namespace

Link::Link(std::shared_ptr<transport::Connection> connection, const transport::Address& address,
           const transport::ChannelOptions& options, Instant now)
    : connection_(std::move(connection)),
      channel_(options),
      lastAcked_(now),
      lastSent_(now),
      remote_(address) {}

bool Link::receive(Scratch& scratch, Packet& packet) {
  while (const std::optional<transport::Payload> payload = connection_->receive()) {
    const std::optional<Envelope> envelope = scratch.reader.read(payload->bytes);
    if (!envelope) {
      ++scratch.counts[Count::MalformedPackets];
      continue;
    }
    const EnvelopeHeader& header = envelope->header;
    packet.receipt = channel_.receive({header.sequence, header.ack, header.ackBits}, payload->arrived);
    if (packet.receipt.status != transport::PacketStatus::Fresh) {
      const bool lied = packet.receipt.status == transport::PacketStatus::FalseAck;
      ++scratch.counts[lied ? Count::MalformedPackets : Count::StalePackets];
      continue;
    }
    if (packet.receipt.ackedCount > 0) lastAcked_ = payload->arrived;
    mtu_.acknowledge(packet.receipt.acked());
    if (!envelope->reliable.empty()) {
      owesAck_ = mayHaveMessages_ = true;
      if (isFatal(channel_.readReliable(packet.receipt.sequence, envelope->reliable))) {
        ++scratch.counts[Count::MalformedPackets];
        fault_ = {EndReason::BadData, "a reliable message was malformed or too large"};
      }
    }
    channel_.acknowledge(packet.receipt.sequence);
    packet.envelope = *envelope;
    return true;
  }
  return false;
}

void Link::take(const control::Hello& hello) {
  predicts_ = hello.predicts;
  if (hello.protocol != protocolVersion) {
    fault_ = {EndReason::Incompatible, control::describeVersions(hello.protocol, protocolVersion)};
  }
}

void Link::send(const control::Message& message) { sendReliable(control::encode(message)); }

void Link::sendReliable(transport::Bytes message) {
  sendingReliable_ = true;
  // After one is left out, none may follow it.
  overflowed_ = overflowed_ || channel_.sendMessage(message) != transport::SendStatus::Queued;
}

void Link::sendPacket(Scratch& scratch, Instant now, const EnvelopeHeader& header, Viewer* viewer) {
  const transport::OutgoingPacket packet = channel_.beginPacket(now);
  Envelope envelope{.header = header};
  envelope.header.sequence = packet.header.sequence;
  envelope.header.ack = packet.header.ack;
  envelope.header.ackBits = packet.header.ackBits;
  if (viewer) {
    const Snapshot snapshot = viewer->writeSnapshot(packet.sequence);
    envelope.body = snapshot.pages;
    envelope.header.flags = snapshot.flags | EnvelopeFlags::snapshot;
    ++scratch.counts[Count::SnapshotsSent];
  }
  std::size_t room = maxPageBytes - envelope.body.size();
  if (!unreliable_.empty()) {
    envelope.unreliable = unreliable_.take(room);
    room -= envelope.unreliable.size();
  }
  const std::span<std::uint8_t> reliable = std::span{scratch.reliable}.first(room);
  if (sendingReliable_) envelope.reliable = reliable.first(channel_.writeReliable(reliable));

  mtu_.send(*connection_, scratch.writer.write(envelope), packet.sequence, stats(), now, *scratch.sink);
  ++scratch.counts[Count::PacketsSent];
  // A client that was sent nothing, as while its match stalled, had nothing to acknowledge.
  if (now - lastSent_ > 2 * longestSilence) lastAcked_ = std::min(now, lastAcked_ + (now - lastSent_));
  lastSent_ = now;
  owesAck_ = false;
}

void Link::flush(Scratch& scratch, Instant now, const EnvelopeHeader& header) {
  const bool burst = owesAck_;
  sendingReliable_ = sendingReliable_ && !delivered();
  while (owesAck_ || !unreliable_.empty() || now - lastSent_ >= longestSilence ||
         (sendingReliable_ && channel_.reliableDue(now)) || (burst && channel_.acksOverdue())) {
    sendPacket(scratch, now, header, nullptr);
  }
  connection_->update(now, *scratch.sink);
}

LinkSample Link::sample(Scratch& scratch) {
  scratch.counts[Count::PacketsLost] +=
      stats().packetsLost - std::exchange(lossesCounted_, stats().packetsLost);
  return {stats().roundTrip, stats().loss};
}

}  // namespace matchwood::hosting

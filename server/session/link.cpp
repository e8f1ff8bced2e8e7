#include "session/link.hpp"

namespace matchwood::hosting {
namespace {

/// Without snapshots, empty packets keep acknowledgements coming.
constexpr std::chrono::milliseconds longestSilence{500};
/// Messages may save up this much of the budget, so that an ordinary burst is not spread out.
constexpr double burstSeconds = 0.25;
constexpr double repairSlackSeconds = 0.2;
/// The envelope, and the connection's prefix and tag.
constexpr std::size_t packetOverhead = 32;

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
    packet.receipt = channel_.receive(
        {header.sequence, header.ack, header.ackBits, static_cast<std::uint8_t>(header.inputLead)},
        payload->arrived);
    if (packet.receipt.status != transport::PacketStatus::Fresh) {
      const bool lied = packet.receipt.status == transport::PacketStatus::FalseAck;
      ++scratch.counts[lied ? Count::MalformedPackets : Count::StalePackets];
      continue;
    }
    if (packet.receipt.ackedCount > 0) lastAcked_ = payload->arrived;
    mtu_.acknowledge(packet.receipt.acked());
    packet.envelope = *envelope;
    if (!envelope->reliable.empty()) {
      if (!listening_ && !awaitsHello_) return true;
      owesAck_ = mayHaveMessages_ = listening_;
      if (isFatal(channel_.readReliable(packet.receipt.sequence, envelope->reliable))) {
        ++scratch.counts[Count::MalformedPackets];
        fault_ = {EndReason::BadData, "a reliable message was malformed or too large"};
      }
      if (!listening_) return true;
    }
    channel_.acknowledge(packet.receipt.sequence);
    return true;
  }
  return false;
}

void Link::take(const control::Hello& hello) {
  predicts_ = hello.predicts;
  if (welcome_) welcome_->take(hello);
  if (hello.protocol != protocolVersion) {
    fault_ = {EndReason::Incompatible, control::describeVersions(hello.protocol, protocolVersion)};
  }
}

std::optional<control::Hello> Link::takeHello() {
  const std::optional<transport::Bytes> first = awaitsHello_ ? channel_.nextMessage() : std::nullopt;
  if (!first) return std::nullopt;
  awaitsHello_ = false;
  const std::optional<control::Message> message = control::decode(*first);
  if (const auto* hello = message ? std::get_if<control::Hello>(&*message) : nullptr) return *hello;
  fault_ = {EndReason::BadData, "the first message was no hello"};
  return control::Hello{};
}

std::optional<transport::Bytes> Link::readMessage() {
  const std::optional<transport::Bytes> bytes = awaitsHello_ ? std::nullopt : channel_.nextMessage();
  const std::optional<transport::Bytes> message = bytes ? streams_->in().take(*bytes) : std::nullopt;
  if (bytes && !message) fault_ = {EndReason::BadData, "a reliable message was malformed or too large"};
  mayHaveMessages_ = message.has_value();
  return message;
}

void Link::carry(MessageStreams* streams) {
  streams_ = streams;
  if (!streams) welcome_.reset();
  sendsAll_ = false;
  wake();
}

void Link::allow(std::size_t rate, Instant now, bool all) {
  const auto perSecond = static_cast<double>(rate);
  const double seconds =
      std::min(std::chrono::duration<double>(now - std::exchange(lastAllowed_, now)).count(), 1.0);
  // A match that ticks seldom still gets all that the time since its last tick has earned.
  const double most = perSecond * (credit_ > 0 ? burstSeconds : std::max(burstSeconds, seconds));
  if (credit_ < most) credit_ = std::min(credit_ + perSecond * seconds, most);
  snapshotShare_ = std::min(snapshotShare_ + perSecond * seconds / 2, most / 2);
  sendsAll_ = all;
  // Enough to keep sending while a lost packet is repeated, and no more: an outage would fill any window.
  const double repair =
      2.5 * std::chrono::duration<double>(stats().minRoundTrip).count() + repairSlackSeconds;
  transferWindow_ = std::max(static_cast<std::size_t>(perSecond * repair), 2 * maxEnvelopeBytes);
}

void Link::welcome(Welcome welcome, bool isFirst) {
  if (!welcome.largeSchema) return sendAlone(welcome.message);
  welcome_ = std::make_unique<SlowWelcome>(std::move(welcome), isFirst);
  wake();
}

void Link::sendAlone(const control::Message& message) {
  if (channel_.sendMessage(control::encode(message)) != transport::SendStatus::Queued) return;
  payForQueue();
  wake();
}

void Link::payForQueue() { credit_ = std::max(credit_, 1.1 * static_cast<double>(channel_.queuedBytes())); }

void Link::feed() {
  if (welcome_) {
    const std::size_t before = channel_.queuedBytes();
    if (welcome_->feed(channel_)) welcome_.reset();
    if (channel_.queuedBytes() > before) payForQueue();
  }
  if (streams_ && !welcome_) streams_->feed(channel_, sendsAll_, transferWindow_);
}

bool Link::reliableDue(Instant now) {
  if (credit_ <= 0) return false;
  feed();
  return channel_.reliableDue(now);
}

void Link::sendPacket(Scratch& scratch, Instant now, const EnvelopeHeader& header, Viewer* viewer,
                      Meter* meter) {
  const transport::OutgoingPacket packet = channel_.beginPacket(now);
  Envelope envelope{.header = header};
  envelope.header.sequence = packet.header.sequence;
  envelope.header.ack = packet.header.ack;
  envelope.header.ackBits = packet.header.ackBits;
  if (viewer) {
    Snapshot snapshot;
    Meter::time(meter, &Meter::encoding, [&] { snapshot = viewer->writeSnapshot(packet.sequence); });
    envelope.body = snapshot.pages;
    envelope.header.flags = snapshot.flags | EnvelopeFlags::snapshot;
    ++scratch.counts[Count::SnapshotsSent];
    if (sendingReliable_) {
      const double taken =
          std::min(snapshotShare_, static_cast<double>(envelope.body.size() + packetOverhead));
      snapshotShare_ -= taken;
      credit_ -= taken;
    }
  }
  std::size_t room = maxPageBytes - envelope.body.size();
  if (!unreliable_.empty()) {
    envelope.unreliable = unreliable_.take(room);
    room -= envelope.unreliable.size();
    messageBytes_ += envelope.unreliable.size();
  }
  const std::span<std::uint8_t> reliable = std::span{scratch.reliable}.first(room);
  if (sendingReliable_ && reliableDue(now)) {
    envelope.reliable = reliable.first(channel_.writeReliable(reliable));
    const std::size_t cost = envelope.reliable.size() + (viewer ? 0 : packetOverhead);
    credit_ -= static_cast<double>(cost);
    // The welcome and the greeting come before any snapshot, and so take nothing from one.
    if (sendsAll_) messageBytes_ += cost;
  }

  mtu_.send(*connection_, scratch.writer.write(envelope), packet.sequence, stats(), now, *scratch.sink);
  ++scratch.counts[Count::PacketsSent];
  // A client that was sent nothing, as while its match stalled, had nothing to acknowledge.
  if (now - lastSent_ > 2 * longestSilence) lastAcked_ = std::min(now, lastAcked_ + (now - lastSent_));
  lastSent_ = now;
  owesAck_ = false;
}

void Link::flush(Scratch& scratch, Instant now, const EnvelopeHeader& header) {
  const bool burst = owesAck_;
  if (sendingReliable_) {
    feed();
    sendingReliable_ = !delivered();
  }
  while (owesAck_ || !unreliable_.empty() || now - lastSent_ >= longestSilence ||
         (sendingReliable_ && reliableDue(now)) || (burst && channel_.acksOverdue())) {
    sendPacket(scratch, now, header, nullptr);
  }
  connection_->update(now, *scratch.sink);
}

LinkSample Link::sample(Scratch& scratch) {
  scratch.counts[Count::PacketsLost] +=
      stats().packetsLost - std::exchange(lossesCounted_, stats().packetsLost);
  return {ping(), stats().loss};
}

}  // namespace matchwood::hosting

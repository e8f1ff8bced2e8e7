#include "wire.hpp"

#include <algorithm>

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxPartBytes = maxEnvelopeBytes - maxEnvelopeOverhead;

}  // namespace

Wire::Wire(transport::Bytes ticket, Instant now, Network& network)
    : netcode_(std::in_place, ticket, now), network_(&network) {
  if (netcode_->isOpen()) network.open(netcode_->serverAddresses());
}

Wire::Wire(std::shared_ptr<SocketLink> socket, Network& network)
    : socket_(std::move(socket)), network_(&network) {
  network.open({}, socket_);
}

Wire::~Wire() {
  if (socket_) socket_->cut();
}

transport::Connection& Wire::connection() {
  if (netcode_) return *netcode_;
  return *socket_;
}

std::string Wire::describeEnd() {
  const transport::ConnectionState how = connection().state();
  if (netcode_)
    return "UDP to " + netcode_->serverAddresses().front().toString() + ": " + std::string{describe(how)};
  if (how == transport::ConnectionState::Unreachable) return "WebSocket: the handshake failed";
  return "WebSocket: " + std::string{describe(how)};
}

void Wire::pump(Instant now) {
  struct Inlet final : transport::DatagramSink {
    Inlet(Wire& to, Instant at) : wire(&to), time(at) {}
    void send(const transport::Datagram& datagram) override {
      if (wire->socket_) return wire->socket_->deliver(datagram.bytes, time);
      wire->netcode_->deliver(datagram, time, wire->network_->out(time));
    }
    Wire* wire;
    Instant time;
  } inlet{*this, now};
  if (socket_) socket_->at(now);
  network_->receive(now, inlet);
}

bool Wire::receive(Packet& packet, std::uint64_t& malformed) {
  while (const std::optional<transport::Payload> payload = connection().receive()) {
    const std::optional<Envelope> envelope = reader_.read(payload->bytes);
    if (!envelope) {
      ++malformed;
      continue;
    }
    const EnvelopeHeader& header = envelope->header;
    packet.receipt = channel.receive({header.sequence, header.ack, header.ackBits}, payload->arrived);
    if (packet.receipt.status != transport::PacketStatus::Fresh) continue;
    if (!envelope->reliable.empty()) {
      owesAck_ = true;
      broken = broken || isFatal(channel.readReliable(packet.receipt.sequence, envelope->reliable));
    }
    packet.envelope = *envelope;
    packet.arrived = payload->arrived;
    return true;
  }
  return false;
}

bool Wire::sendReliable(transport::Bytes message, std::optional<std::uint16_t> type) {
  forgetConfirmed();
  const std::size_t before = channel.queuedBytes();
  if (channel.sendMessage(message) != transport::SendStatus::Queued) return false;
  reliableBytes_ += channel.queuedBytes() - before;
  if (type) sent_.push_back({reliableBytes_, *type});
  return true;
}

void Wire::forgetConfirmed() {
  if (sent_.empty()) return;
  const auto confirmed = reliableBytes_ - channel.queuedBytes();
  sent_.erase(sent_.begin(), std::ranges::upper_bound(sent_, confirmed, {}, &Sent::end));
}

std::vector<std::uint16_t> Wire::unconfirmed() {
  forgetConfirmed();
  std::vector<std::uint16_t> types(sent_.size());
  std::ranges::transform(sent_, types.begin(), &Sent::type);
  return types;
}

std::uint64_t Wire::sendPacket(Instant now, const EnvelopeHeader& header, transport::Bytes body) {
  const transport::OutgoingPacket packet = channel.beginPacket(now);
  Envelope envelope{.header = header, .body = body};
  envelope.header.sequence = packet.header.sequence;
  envelope.header.ack = packet.header.ack;
  envelope.header.ackBits = packet.header.ackBits;
  envelope.unreliable = unreliable.take(maxPartBytes - body.size());
  std::array<std::uint8_t, maxPartBytes> buffer;
  const auto room = std::span{buffer}.first(maxPartBytes - body.size() - envelope.unreliable.size());
  envelope.reliable = room.first(channel.writeReliable(room));
  connection().send(writer_.write(envelope), now, network_->out(now));
  owesAck_ = false;
  return packet.sequence;
}

void Wire::flush(Instant now, const EnvelopeHeader& header) {
  if (connection().state() == transport::ConnectionState::Connected) {
    while (owesAck_ || !unreliable.empty() || channel.reliableDue(now) || channel.acksOverdue()) {
      sendPacket(now, header, {});
    }
  }
  connection().update(now, network_->out(now));
}

}  // namespace matchwood::client_detail

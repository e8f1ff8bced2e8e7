#include "server_connection.hpp"

#include <tuple>
#include <utility>
#include "matchwood/support/prefetch.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxPartBytes = maxEnvelopeBytes - maxEnvelopeOverhead;

}  // namespace

ServerConnection::ServerConnection(transport::Bytes ticket, Instant obtained, Network& network)
    : netcode_(std::in_place, ticket, obtained), link_(&*netcode_), network_(&network) {
  if (netcode_->isOpen()) network.open(netcode_->serverAddresses());
}

ServerConnection::ServerConnection(std::shared_ptr<WebSocketLink> socket, Network& network)
    : socket_(std::move(socket)), link_(socket_.get()), network_(&network) {
  network.open({}, socket_);
}

ServerConnection::~ServerConnection() {
  if (socket_) socket_->cut();
}

std::string ServerConnection::describeEnd() const {
  const transport::ConnectionState how = state();
  if (netcode_)
    return "UDP to " + netcode_->serverAddresses().front().toString() + ": " + std::string{describe(how)};
  if (how == transport::ConnectionState::Unreachable) return "WebSocket: the handshake failed";
  return "WebSocket: " + std::string{describe(how)};
}

void ServerConnection::limitHandshake(transport::Duration perAddress, transport::Duration inAll) {
  if (!netcode_ || !netcode_->isOpen()) return;
  netcode_->setPatience(std::min(perAddress, inAll / std::ssize(netcode_->serverAddresses())));
}

void ServerConnection::pump(Instant now) {
  struct Inlet final : transport::DatagramSink {
    Inlet(ServerConnection& to, Instant at) : owner(&to), time(at) {}
    void send(const transport::Datagram& datagram) override {
      if (owner->socket_) return owner->socket_->deliver(datagram.bytes, time);
      owner->netcode_->deliver(datagram, time, owner->network_->out(time));
    }
    ServerConnection* owner;
    Instant time;
  } inlet{*this, now};
  if (socket_) socket_->at(now);
  network_->receive(now, inlet);
}

bool ServerConnection::receive(Packet& packet, std::uint64_t& malformed) {
  while (const std::optional<transport::Payload> payload = link_->receive()) {
    const std::optional<Envelope> envelope = reader_.read(payload->bytes);
    if (!envelope) {
      ++malformed;
      continue;
    }
    const EnvelopeHeader& header = envelope->header;
    packet.receipt = channel_.receive({header.sequence, header.ack, header.ackBits}, payload->arrived);
    if (packet.receipt.status != transport::PacketStatus::Fresh) continue;
    mtu_.acknowledge(packet.receipt.acked());
    if (!envelope->reliable.empty()) {
      owesAck_ = true;
      packet.broken = isFatal(channel_.readReliable(packet.receipt.sequence, envelope->reliable));
    }
    if (packet.receipt.ackedCount > 0 && sending_ && streams_->out.queuedBytes() > 0)
      streams_->out.confirm(channel_);
    packet.envelope = *envelope;
    packet.arrived = payload->arrived;
    return true;
  }
  return false;
}

void ServerConnection::greet(control::Hello hello, std::shared_ptr<MessageStreams> streams) {
  streams_ = std::move(streams);
  hello.stream = streams_->id;
  hello.received = streams_->in.position().messages;
  hello.partial = streams_->in.position().partialBytes;
  std::ignore = channel_.sendMessage(control::encode(hello));  // the channel is empty
}

std::optional<transport::Bytes> ServerConnection::nextMessage() {
  while (const std::optional<transport::Bytes> bytes = channel_.nextMessage()) {
    const std::optional<transport::Bytes> whole = (welcomed_ ? streams_->in : schemaPieces_).take(*bytes);
    if (!whole) continue;
    // Before the welcome, what comes in pieces is the schema.
    welcomed_ = welcomed_ || whole->data() == bytes->data();
    if (welcomed_) return whole;
    schema_.assign(whole->begin(), whole->end());
    schemaPieces_ = transport::IncomingMessages{maxSchemaBytes};
  }
  return std::nullopt;
}

void ServerConnection::feed() {
  if (!sending_ || streams_->out.queuedBytes() == 0) return;
  while (channel_.unsentBytes() < maxPartBytes && streams_->out.feed(channel_)) {
  }
}

std::uint64_t ServerConnection::sendPacket(Instant now, const EnvelopeHeader& header, transport::Bytes body) {
  const transport::OutgoingPacket packet = channel_.beginPacket(now);
  Envelope envelope{.header = header, .body = body};
  envelope.header.sequence = packet.header.sequence;
  envelope.header.ack = packet.header.ack;
  envelope.header.ackBits = packet.header.ackBits;
  envelope.header.inputLead = static_cast<std::int8_t>(packet.header.ackDelay);
  envelope.unreliable = unreliable_.take(maxPartBytes - body.size());
  std::array<std::uint8_t, maxPartBytes> buffer;
  const auto room = std::span{buffer}.first(maxPartBytes - body.size() - envelope.unreliable.size());
  feed();
  envelope.reliable = room.first(channel_.writeReliable(room));
  feed();
  mtu_.send(*link_, writer_.write(envelope), packet.sequence, channel_.stats(), now, network_->out(now));
  owesAck_ = false;
  return packet.sequence;
}

void ServerConnection::flush(Instant now, const EnvelopeHeader& header) {
  feed();
  if (state() == transport::ConnectionState::Connected) {
    while (owesAck_ || !unreliable_.empty() || channel_.reliableDue(now) || channel_.acksOverdue()) {
      sendPacket(now, header, {});
    }
  }
  link_->update(now, network_->out(now));
}

void ServerConnection::addTraffic(transport::Traffic& total) const {
  const transport::Traffic own = link_->traffic();
  total.datagramsSent += own.datagramsSent;
  total.bytesSent += own.bytesSent;
  total.datagramsReceived += own.datagramsReceived;
  total.bytesReceived += own.bytesReceived;
}

void ServerConnection::listMemory(MemoryList& out) const {
  out.add(this);
  out.add(&streams_->out);
  out.addExchanges(channel_);
  out.addExchanges(*link_);
}

}  // namespace matchwood::client_detail

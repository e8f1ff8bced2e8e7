#include <matchwood/transport/netcode_client.hpp>

#include <utility>

#include "netcode/session.hpp"

namespace matchwood::transport {

using namespace netcode;

namespace netcode {

/// What the first valid challenge fixes.
struct Challenged {
  Salt serverNonce{};
  KeyPair keys;
  ChallengeContent content{};
  std::uint64_t nextSequence = 0;
};

/// A handshake with one of the ticket's addresses.
struct ClientAttempt {
  std::size_t addressIndex = 0;
  Time lastProgress;
  std::optional<Time> lastSent;
  Salt salt = randomBytes<8>();
  std::optional<Challenged> challenged;
};

}  // namespace netcode

class NetcodeClient::Impl {
 public:
  Impl(Bytes ticket, Time now, const Address& local) : local_(local), started_(now), attempt_{0, now} {
    if (auto token = readConnectToken(ticket)) {
      token_ = std::move(*token);
    } else {
      handshakeState_ = ConnectionState::BadTicket;
    }
  }

  void deliver(const Datagram& datagram, Time now, DatagramSink& out) {
    if (token_.body.addresses.empty() || datagram.from != server()) return drops->add(Drop::UnknownSender);
    if (session) return session->deliver(datagram.bytes, now);
    if (const Verdict drop = onHandshakePacket(datagram.bytes, now, out)) drops->add(*drop);
  }

  void updateHandshake(Time now, DatagramSink& out) {
    if (handshakeState_ != ConnectionState::Connecting) return;
    // Only the ticket's span of time is used, so this machine's date does not matter.
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(now - started_).count();
    if (std::cmp_greater_equal(elapsed, token_.sealed.expiry - token_.created)) {
      handshakeState_ = ConnectionState::TicketExpired;
    } else if (now - attempt_.lastProgress >= token_.body.timeout) {
      tryNextAddress(ConnectionState::Unreachable, now, out);
    } else if (!attempt_.lastSent || now - *attempt_.lastSent >= repeatInterval) {
      sendHandshake(now, out);
    }
  }

  void closeHandshake(DatagramSink& out) {
    if (handshakeState_ != ConnectionState::Connecting) return;
    handshakeState_ = ConnectionState::Closed;
    if (!attempt_.challenged) return;
    for (int i = 0; i < disconnectCopies; ++i) sendSealed(PacketType::Disconnect, {}, out);
  }

  ConnectionState state() const { return session ? session->state() : handshakeState_; }
  std::span<const Address> addresses() const { return token_.body.addresses; }

  void listMemory(MemoryList& out) const {
    out.addLists(addresses());
    out.add(&handshakeTraffic);
    out.add(&attempt_.addressIndex);
    out.add(&token_.body.addresses);
    if (session) session->listMemory(out);
  }

  std::optional<Session> session;
  Traffic handshakeTraffic;
  std::shared_ptr<DropCounts> drops = std::make_shared<DropCounts>();

 private:
  const Address& server() const { return token_.body.addresses[attempt_.addressIndex]; }

  bool expects(const Head& head) const {
    if (handshakeState_ != ConnectionState::Connecting) return false;
    if (!attempt_.challenged) return head.type == PacketType::Challenge || head.type == PacketType::Denied;
    if (head.type == PacketType::Denied) return head.serverNonce == attempt_.challenged->serverNonce;
    return head.type == PacketType::KeepAlive;
  }

  Verdict onHandshakePacket(Bytes bytes, Time now, DatagramSink& out) {
    SealedPacket packet;
    if (const Verdict drop = readPacket(bytes, Side::Client, packet)) return drop;
    if (!expects(packet.head)) return Drop::OutOfTurn;
    const KeyPair keys = attempt_.challenged
                             ? attempt_.challenged->keys
                             : deriveKeys(token_.body.keys, attempt_.salt, packet.head.serverNonce);
    ChallengeContent content{};
    if (!openPacket(packet, token_.sealed.protocolId, keys.serverToClient, content)) return Drop::Forged;

    if (packet.head.type == PacketType::KeepAlive) {
      startSession(WireReader{content}.get<KeepAliveContent>(), now);
      session->deliver(bytes, now);  // So that its replay window and its counts include this packet.
      session->openWaiting();
      return std::nullopt;
    }
    ++handshakeTraffic.datagramsReceived;
    handshakeTraffic.bytesReceived += bytes.size();
    if (packet.head.type == PacketType::Denied) {
      tryNextAddress(ConnectionState::Denied, now, out);
    } else {
      attempt_.challenged = {packet.head.serverNonce, keys, content};
      attempt_.lastProgress = now;
      sendHandshake(now, out);
    }
    return std::nullopt;
  }

  void startSession(const KeepAliveContent& keepAlive, Time now) {
    session.emplace(SessionSetup{.side = Side::Client,
                                 .local = local_,
                                 .remote = server(),
                                 .protocolId = token_.sealed.protocolId,
                                 .keys = attempt_.challenged->keys,
                                 .nextSequence = attempt_.challenged->nextSequence,
                                 .timeout = token_.body.timeout,
                                 .keepAlive = keepAlive,
                                 .drops = drops},
                    now);
  }

  void tryNextAddress(ConnectionState failure, Time now, DatagramSink& out) {
    // A server that denied one address ignores the ticket at its others, and the denial is the real cause.
    wasDenied_ |= failure == ConnectionState::Denied;
    if (attempt_.addressIndex + 1 == token_.body.addresses.size()) {
      handshakeState_ = wasDenied_ ? ConnectionState::Denied : failure;
      return;
    }
    attempt_ = ClientAttempt{attempt_.addressIndex + 1, now};
    sendHandshake(now, out);
  }

  void sendHandshake(Time now, DatagramSink& out) {
    attempt_.lastSent = now;
    if (attempt_.challenged) {
      sendSealed(PacketType::Response, attempt_.challenged->content, out);
    } else {
      transmit(writeRequest({token_.sealed, attempt_.salt}), out);
    }
  }

  void sendSealed(PacketType type, Bytes content, DatagramSink& out) {
    Challenged& challenged = *attempt_.challenged;
    PacketBuffer buffer;
    transmit(sealPacket({challenged.nextSequence++, type}, content, token_.sealed.protocolId,
                        challenged.keys.clientToServer, buffer),
             out);
  }

  void transmit(Bytes packet, DatagramSink& out) {
    ++handshakeTraffic.datagramsSent;
    handshakeTraffic.bytesSent += packet.size();
    out.send({local_, server(), packet});
  }

  Address local_;
  Time started_;
  ConnectionState handshakeState_ = ConnectionState::Connecting;
  bool wasDenied_ = false;
  ClientAttempt attempt_;
  ConnectToken token_;
};

NetcodeClient::NetcodeClient(Bytes ticket, Time now, const Address& local)
    : impl_(std::make_unique<Impl>(ticket, now, local)) {}
NetcodeClient::~NetcodeClient() = default;

void NetcodeClient::deliver(const Datagram& datagram, Time now, DatagramSink& out) {
  impl_->deliver(datagram, now, out);
}

std::optional<Payload> NetcodeClient::receive() {
  return impl_->session ? impl_->session->receive() : std::nullopt;
}

bool NetcodeClient::send(Bytes payload, Time now, DatagramSink& out) {
  requirePayloadSize(payload);
  return impl_->session && impl_->session->send(payload, now, out);
}

void NetcodeClient::update(Time now, DatagramSink& out) {
  impl_->session ? impl_->session->update(now, out) : impl_->updateHandshake(now, out);
}

void NetcodeClient::close(DatagramSink& out) {
  impl_->session ? impl_->session->close(out) : impl_->closeHandshake(out);
}

Traffic NetcodeClient::traffic() const {
  const Traffic& before = impl_->handshakeTraffic;
  const Traffic since = impl_->session ? impl_->session->traffic() : Traffic{};
  return {before.datagramsSent + since.datagramsSent, before.bytesSent + since.bytesSent,
          before.datagramsReceived + since.datagramsReceived, before.bytesReceived + since.bytesReceived};
}

ConnectionState NetcodeClient::state() const { return impl_->state(); }
std::span<const Address> NetcodeClient::serverAddresses() const { return impl_->addresses(); }
const DropCounts& NetcodeClient::drops() const { return *impl_->drops; }

}  // namespace matchwood::transport

void matchwood::MemoryList::addExchanges(const transport::Connection& connection) {
  if (const auto* session = dynamic_cast<const transport::netcode::Session*>(&connection)) {
    session->listMemory(*this);
  } else if (const auto* client = dynamic_cast<const transport::NetcodeClient*>(&connection)) {
    client->impl_->listMemory(*this);
  }
}

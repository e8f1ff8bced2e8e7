#include <matchwood/transport/netcode_client.hpp>
#include <matchwood/transport/websocket.hpp>

#include <utility>

#include "netcode/hints.hpp"
#include "netcode/session.hpp"
#include "pauses.hpp"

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
  Time begun, lastProgress;
  std::optional<Time> lastSent;
  bool paused = false;
  Salt salt = randomBytes<8>();
  std::optional<Challenged> challenged;
};

}  // namespace netcode

class NetcodeClient::Impl {
 public:
  Impl(Bytes ticket, Time obtained, const Address& local)
      : local_(local), obtained_(obtained), lastUpdate_(obtained) {
    if (auto token = readConnectToken(ticket)) {
      token_ = std::move(*token);
    } else {
      handshakeState_ = ConnectionState::BadTicket;
    }
  }

  void deliver(const Datagram& datagram, Time now, DatagramSink& out) {
    if (token_.body.addresses.empty() || datagram.from != server()) return drops->add(Drop::UnknownSender);
    if (isOfType(datagram.bytes, PacketType::Hint)) {
      if (const Verdict drop = doubt_.take(datagram.bytes, now)) drops->add(*drop);
      return;
    }
    if (session && !isOfType(datagram.bytes, PacketType::ProbeReply))
      return session->deliver(datagram.bytes, now);
    const Verdict drop =
        session ? onProbeReply(datagram.bytes, now, out) : onHandshakePacket(datagram.bytes, now, out);
    if (drop) drops->add(*drop);
  }

  void update(Time now, DatagramSink& out) {
    const Time before = std::exchange(lastUpdate_, now);
    const Duration pause = now - before - longestUsualGap;
    if (pause > Duration{}) doubt_.clear();
    if (!session) return updateHandshake(pause, now, out);
    if (pause > Duration{}) session->setLastHeard(std::min(session->lastHeard(), before));
    session->update(now, out);
    if (!session->isOpen()) return;
    const Time heard = session->lastHeard();
    if (probedAfter_ && probedAfter_ != heard) {
      probedAfter_.reset();
      doubt_.clear();
    }
    if (probedAfter_ && doubt_.isConfirmed(now)) return session->endAsForgotten();
    if (prober_.isDue(heard, now)) probe(out);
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
    out.add(&lastUpdate_);
    out.add(&probedAfter_);
    out.add(&attempt_.addressIndex);
    out.add(&token_.body.addresses);
    if (session) session->listMemory(out);
  }

  std::optional<Session> session;
  Traffic handshakeTraffic;
  std::shared_ptr<DropCounts> drops = std::make_shared<DropCounts>();
  Duration patience = Duration::max();

 private:
  const Address& server() const { return token_.body.addresses[attempt_.addressIndex]; }

  void updateHandshake(Duration pause, Time now, DatagramSink& out) {
    if (handshakeState_ != ConnectionState::Connecting) return;
    if (!attempt_.lastSent) {
      attempt_.begun = attempt_.lastProgress = now;
    } else if (pause > Duration{}) {
      attempt_.paused = true;
      attempt_.lastProgress = std::min(now, attempt_.lastProgress + pause);
    }
    if (hasLapsed(now)) {
      handshakeState_ = ConnectionState::TicketExpired;
    } else if (doubt_.isConfirmed(now) ||
               now - attempt_.lastProgress >= std::min<Duration>(patience, token_.body.timeout)) {
      tryNextAddress(doubt_.isRaised() ? ConnectionState::Forgotten : ConnectionState::Unreachable, now, out);
    } else if (!attempt_.lastSent || now - *attempt_.lastSent >= repeatInterval) {
      sendHandshake(now, out);
    }
  }

  /// Whether the server would no longer take the ticket. It binds one to an attempt for the timeout.
  bool hasLapsed(Time now) const {
    // Only the ticket's span of time is used, so this machine's date does not matter.
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(now - obtained_).count();
    return std::cmp_greater_equal(elapsed, token_.sealed.expiry - token_.created) ||
           (attempt_.paused && now - attempt_.begun >= token_.body.timeout);
  }

  void probe(DatagramSink& out) {
    struct Noting final : DatagramSink {
      Noting(Doubt& in, DatagramSink& to) : doubt(&in), next(&to) {}
      void send(const Datagram& datagram) override {
        doubt->asked(datagram.bytes);
        next->send(datagram);
      }
      Doubt* doubt;
      DatagramSink* next;
    } noting{doubt_, out};
    probedAfter_ = session->lastHeard();
    session->sendProbe(attempt_.challenged->serverNonce, prober_.cookie(), noting);
  }

  Verdict onProbeReply(Bytes bytes, Time now, DatagramSink& out) {
    SealedPacket packet;
    if (const Verdict drop = readPacket(bytes, Side::Client, packet)) return drop;
    if (!session->isOpen()) return Drop::OutOfTurn;
    if (!prober_.isFresh(packet.head.sequence)) return Drop::Replayed;
    const std::optional<Cookie> cookie = session->openCookie(packet);
    if (!cookie) return Drop::Forged;
    doubt_.clear();
    if (*cookie == 0) session->setLastHeard(now);
    if (prober_.take(packet.head.sequence, *cookie)) probe(out);
    return std::nullopt;
  }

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
    doubt_.clear();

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
    // A server that denied one address ignores the ticket at its others, so an answer is the real cause.
    if (failure != ConnectionState::Unreachable && failure_ != ConnectionState::Denied) failure_ = failure;
    doubt_.clear();
    if (attempt_.addressIndex + 1 == token_.body.addresses.size()) {
      handshakeState_ = failure_;
      return;
    }
    attempt_ = ClientAttempt{attempt_.addressIndex + 1, now, now};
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
    doubt_.asked(packet);
    ++handshakeTraffic.datagramsSent;
    handshakeTraffic.bytesSent += packet.size();
    out.send({local_, server(), packet});
  }

  Address local_;
  Time obtained_, lastUpdate_;
  Prober prober_;
  std::optional<Time> probedAfter_;  // when it was last heard, as of the newest probe
  ConnectionState handshakeState_ = ConnectionState::Connecting;
  ConnectionState failure_ = ConnectionState::Unreachable;
  ClientAttempt attempt_;
  ConnectToken token_;
  Doubt doubt_;
};

NetcodeClient::NetcodeClient(Bytes ticket, Time obtained, const Address& local)
    : impl_(std::make_unique<Impl>(ticket, obtained, local)) {}
NetcodeClient::~NetcodeClient() = default;

void NetcodeClient::setPatience(Duration patience) { impl_->patience = patience; }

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

bool NetcodeClient::sendInPieces(Bytes payload, std::size_t pieces, Time now, DatagramSink& out) {
  return impl_->session && impl_->session->sendInPieces(payload, pieces, now, out);
}

void NetcodeClient::update(Time now, DatagramSink& out) { impl_->update(now, out); }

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
  } else if (const auto* socket = dynamic_cast<const transport::WebSocketConnection*>(&connection)) {
    socket->listMemory(*this);
  }
}

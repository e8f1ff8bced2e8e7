#include <matchwood/transport/netcode_server.hpp>

#include <unordered_map>
#include <unordered_set>

#include "netcode/hints.hpp"
#include "netcode/routes.hpp"
#include "netcode/ticket_history.hpp"
#include "require.hpp"

namespace matchwood::transport {

using namespace netcode;

namespace netcode {

/// A handshake between its challenge and its response.
struct HalfOpen {
  TicketHistory::Id ticket;
  std::uint64_t clientId = 0;
  Salt serverNonce{};
  KeyPair keys;
  Duration timeout{};
  Time deadline;
  Verdict denial;  ///< Once given it stands, since the client may have moved on.
};

struct ClientSlot {
  std::shared_ptr<Session> session;
  std::uint64_t clientId = 0;
  std::uint32_t index = 0;
  PathValidator paths;
};

}  // namespace netcode

namespace {

constexpr std::chrono::milliseconds sweepInterval{250};

void checkOptions(const NetcodeServerOptions& options) {
  const auto isSane = [](std::chrono::seconds time) {
    return time.count() > 0 && time <= std::chrono::hours{24};
  };
  require(!options.publicAddresses.empty() && options.publicAddresses.size() < maxAddresses,
          "publicAddresses must hold 1 to 31 addresses");
  require(options.maxConnections > 0, "maxConnections must be at least 1");
  require(options.maxTicketHistory > 0, "maxTicketHistory must be at least 1");
  require(isSane(options.ticketLifetime), "ticketLifetime must be from a second to a day");
  require(isSane(options.timeout), "timeout must be from a second to a day");
}

}  // namespace

class NetcodeServer::Impl {
 public:
  Impl(NetcodeServerOptions options, Time now)
      : options_(std::move(options)),
        unixEpoch_(now - std::chrono::duration_cast<Duration>(options_.startDate.time_since_epoch())),
        nextSweep_(now),
        history_(options_.maxTicketHistory) {
    checkOptions(options_);
  }

  void setPublicAddresses(std::vector<Address> addresses) {
    checkOptions({.publicAddresses = addresses});
    options_.publicAddresses = std::move(addresses);
  }

  Ticket issueTicket(const UserData& userData, Time now, std::optional<Address> tryFirst) const {
    PrivateToken token{std::bit_cast<std::uint64_t>(randomBytes<8>()),
                       {options_.timeout, options_.publicAddresses, {randomBytes<32>(), randomBytes<32>()}},
                       userData};
    if (tryFirst) {
      std::erase(token.body.addresses, *tryFirst);
      token.body.addresses.insert(token.body.addresses.begin(), *tryFirst);
    }
    const auto created = std::chrono::ceil<std::chrono::seconds>(now - unixEpoch_);
    const auto expiry = created + options_.ticketLifetime;
    const SealedToken sealed =
        sealPrivateToken(token, options_.protocolId, expiry.count(), randomBytes<24>(), options_.key);
    return {token.clientId, unixEpoch_ + expiry,
            writeConnectToken({static_cast<std::uint64_t>(created.count()), sealed, token.body})};
  }

  std::optional<Accepted> receive(const Datagram& datagram, Time now, DatagramSink& out) {
    std::optional<Accepted> accepted;
    if (isRequest(datagram.bytes)) {
      count(onRequest(datagram, now, out));
    } else if (isOfType(datagram.bytes, PacketType::Probe)) {
      count(onProbe(datagram, now, out));
    } else if (!routes_.deliver(datagram, now)) {
      count(onHalfOpenPacket(datagram, now, out, accepted));
    }
    return accepted;
  }

  Routes& routes() { return routes_; }

  void update(Time now, DatagramSink& out) {
    if (now < nextSweep_) return;
    nextSweep_ = now + sweepInterval;
    for (auto slot = slots_.begin(); slot != slots_.end();) {
      slot = hasEnded(slot->second, out) ? release(slot) : std::next(slot);
    }
    std::erase_if(halfOpen_, [&](const auto& entry) { return now >= entry.second.deadline; });
    history_.forgetExpired(unixTime(now));
  }

  std::size_t connectionCount() const { return slots_.size(); }
  std::size_t handshakeCount() const { return halfOpen_.size(); }
  const DropCounts& drops() const { return *drops_; }

 private:
  using Slots = std::unordered_map<SlotId, ClientSlot>;

  Slots::iterator slotAt(const Address& address) {
    const std::optional<SlotId> id = routes_.slotAt(address);
    return id ? slots_.find(*id) : slots_.end();
  }

  std::uint64_t unixTime(Time now) const {
    return std::chrono::floor<std::chrono::seconds>(now - unixEpoch_).count();
  }

  void count(Verdict drop) {
    if (drop) drops_->add(*drop);
  }

  /// The checks on a request that need no knowledge of other clients, cheapest first.
  Verdict openRequest(Bytes bytes, Time now, Request& request, PrivateToken& token) const {
    if (const Verdict drop = readRequest(bytes, request)) return drop;
    if (request.token.protocolId != options_.protocolId) return Drop::WrongVersion;
    if (request.token.expiry <= unixTime(now)) return Drop::Expired;
    auto opened = openPrivateToken(request.token, options_.key);
    if (!opened) return Drop::Forged;
    token = std::move(*opened);
    const std::vector<Address>& listed = token.body.addresses;
    if (std::ranges::find_first_of(listed, options_.publicAddresses) == listed.end())
      return Drop::WrongServer;
    return std::nullopt;
  }

  Verdict onRequest(const Datagram& datagram, Time now, DatagramSink& out) {
    Request request;
    PrivateToken token;
    if (const Verdict drop = openRequest(datagram.bytes, now, request, token)) {
      if (drop == Drop::Forged) hint(datagram, out);
      return drop;
    }
    if (const auto slot = slotAt(datagram.from); slot != slots_.end()) {
      if (!hasEnded(slot->second, out)) return Drop::AlreadyConnected;
      release(slot);
    }
    if (clientIds_.contains(token.clientId)) return Drop::AlreadyConnected;

    const TicketHistory::Id ticket = TicketHistory::idOf(request.token);
    TicketHistory::Attempt attempt{datagram.from, request.clientSalt, now + token.body.timeout};
    if (const Verdict drop = history_.claim(ticket, attempt, now)) return drop;

    const auto [entry, isNew] = halfOpen_.try_emplace(datagram.from);
    HalfOpen& handshake = entry->second;
    if (isNew || handshake.ticket != ticket) {
      const Salt nonce = randomBytes<8>();
      handshake = {ticket,
                   token.clientId,
                   nonce,
                   deriveKeys(token.body.keys, request.clientSalt, nonce),
                   token.body.timeout,
                   attempt.deadline};
    }
    const ChallengeToken challenge{token.clientId, token.userData};
    if (const Verdict denial = denyIfDue(datagram, handshake, challenge, out)) return denial;
    const std::uint64_t counter = nextChallenge_++;
    reply(datagram, handshake, PacketType::Challenge,
          writeChallenge(counter, sealChallengeToken(challenge, counter, challengeKey_)), out);
    return std::nullopt;
  }

  Verdict onHalfOpenPacket(const Datagram& datagram, Time now, DatagramSink& out,
                           std::optional<Accepted>& accepted) {
    SealedPacket packet;
    if (const Verdict drop = readPacket(datagram.bytes, Side::Server, packet)) return drop;
    const auto entry = halfOpen_.find(datagram.from);
    const PacketType type = packet.head.type;
    if (entry == halfOpen_.end() || now >= entry->second.deadline) {
      if (type == PacketType::Response) hint(datagram, out);
      return Drop::UnknownSender;
    }
    HalfOpen& handshake = entry->second;
    if (type != PacketType::Response && type != PacketType::Disconnect) return Drop::OutOfTurn;
    ChallengeContent content{};
    if (!openPacket(packet, options_.protocolId, handshake.keys.clientToServer, content)) return Drop::Forged;

    if (type == PacketType::Response) {
      WireReader in{content};
      const auto counter = in.get<std::uint64_t>();
      const auto challenge = openChallengeToken(in.get<ChallengeTokenBytes>(), counter, challengeKey_);
      if (!challenge || challenge->clientId != handshake.clientId) return Drop::Forged;
      if (clientIds_.contains(handshake.clientId)) return Drop::AlreadyConnected;
      if (const Verdict denial = denyIfDue(datagram, handshake, *challenge, out)) return denial;
      accepted = {connect(datagram, handshake, now, out), handshake.clientId, datagram.from,
                  challenge->userData};
    }
    history_.consume(handshake.ticket);
    halfOpen_.erase(entry);
    return std::nullopt;
  }

  /// A sender that has not seen the connection's packets costs one look-up, and one that has, one small
  /// check. The reply is smaller than the probe.
  Verdict onProbe(const Datagram& datagram, Time now, DatagramSink& out) {
    SealedPacket packet;
    if (const Verdict drop = readPacket(datagram.bytes, Side::Server, packet)) return drop;
    const auto slot = slots_.find(std::bit_cast<SlotId>(packet.head.serverNonce));
    if (slot == slots_.end() || !slot->second.session->isOpen()) {
      hint(datagram, out);
      return Drop::UnknownSender;
    }
    Session& session = *slot->second.session;
    PathValidator& paths = slot->second.paths;
    if (!paths.isRecent(packet.head.sequence, now)) return Drop::Replayed;
    const std::optional<Cookie> echoed = session.openCookie(packet);
    if (!echoed) return Drop::Forged;
    paths.markSeen(packet.head.sequence, now);

    Cookie cookie = slotAt(datagram.from) == slot ? 0 : paths.cookieFor(datagram.from);
    if (cookie != 0 && *echoed == cookie && move(slot, datagram, now)) cookie = 0;
    PacketBuffer buffer;
    out.send({datagram.to, datagram.from, session.sealProbeReply(nextHandshakeSequence_++, cookie, buffer)});
    return std::nullopt;
  }

  static void hint(const Datagram& cause, DatagramSink& out) {
    const Hint bytes = hintFor(cause.bytes);
    out.send({cause.to, cause.from, bytes});
  }

  /// False while the client is still heard where it was, or another is heard at the new address.
  bool move(Slots::iterator slot, const Datagram& probe, Time now) {
    const auto isHeard = [now](const ClientSlot& client) {
      return client.session->isOpen() && now - client.session->lastHeard() < vacatedAfter;
    };
    const auto holder = slotAt(probe.from);
    if (isHeard(slot->second) || (holder != slots_.end() && isHeard(holder->second))) return false;
    vacate(slot);
    if (holder != slots_.end()) vacate(holder);
    slot->second.session->moveTo(probe, now);
    routes_.add(*slot->second.session, slot->first);
    slot->second.paths.renew();
    return true;
  }

  /// Stops routing its address to a connection, unless another has taken that address over.
  void vacate(Slots::iterator slot) {
    const Address& address = slot->second.session->remote();
    if (slotAt(address) == slot) routes_.remove(address);
  }

  Verdict denyIfDue(const Datagram& cause, HalfOpen& handshake, const ChallengeToken& client,
                    DatagramSink& out) {
    if (!handshake.denial) {
      if (slots_.size() >= options_.maxConnections) {
        handshake.denial = Drop::ServerFull;
      } else if (options_.admit && !options_.admit(client.clientId, client.userData)) {
        handshake.denial = Drop::Refused;
      }
    }
    if (handshake.denial) reply(cause, handshake, PacketType::Denied, {}, out);
    return handshake.denial;
  }

  void reply(const Datagram& cause, const HalfOpen& handshake, PacketType type, Bytes content,
             DatagramSink& out) {
    const Head head{.sequence = nextHandshakeSequence_++, .type = type, .serverNonce = handshake.serverNonce};
    PacketBuffer buffer;
    out.send({cause.to, cause.from,
              sealPacket(head, content, options_.protocolId, handshake.keys.serverToClient, buffer)});
  }

  std::shared_ptr<Session> connect(const Datagram& response, const HalfOpen& handshake, Time now,
                                   DatagramSink& out) {
    auto index = static_cast<std::uint32_t>(slots_.size());
    if (!freeIndices_.empty()) {
      index = freeIndices_.back();
      freeIndices_.pop_back();
    }
    auto session =
        std::make_shared<Session>(SessionSetup{.side = Side::Server,
                                               .local = response.to,
                                               .remote = response.from,
                                               .protocolId = options_.protocolId,
                                               .keys = handshake.keys,
                                               .timeout = handshake.timeout,
                                               .keepAlive = writeKeepAlive(index, options_.maxConnections),
                                               .drops = drops_},
                                  now);
    const auto id = std::bit_cast<SlotId>(handshake.serverNonce);
    slots_.emplace(id, ClientSlot{session, handshake.clientId, index, {}});
    routes_.add(*session, id);
    clientIds_.insert(handshake.clientId);
    session->sendKeepAlive(now, out);
    return session;
  }

  /// First closes a connection that nobody holds any more.
  static bool hasEnded(const ClientSlot& slot, DatagramSink& out) {
    if (slot.session.use_count() == 1) slot.session->close(out);
    return !slot.session->isOpen();
  }

  Slots::iterator release(Slots::iterator slot) {
    vacate(slot);
    clientIds_.erase(slot->second.clientId);
    freeIndices_.push_back(slot->second.index);
    return slots_.erase(slot);
  }

  // issueTicket() reads only these two, which is why any thread may call it.
  NetcodeServerOptions options_;
  const Time unixEpoch_;  // 1970 on the steady clock.

  const Key challengeKey_ = randomBytes<32>();
  std::uint64_t nextChallenge_ = 0;
  // A connection counts from 0 under the same key, so the two ranges never meet.
  std::uint64_t nextHandshakeSequence_ = std::uint64_t{1} << 63;
  Time nextSweep_;
  TicketHistory history_;
  std::unordered_map<Address, HalfOpen> halfOpen_;
  Slots slots_;
  Routes routes_;
  std::unordered_set<std::uint64_t> clientIds_;
  std::vector<std::uint32_t> freeIndices_;
  std::shared_ptr<DropCounts> drops_ = std::make_shared<DropCounts>();
};

NetcodeServer::NetcodeServer(NetcodeServerOptions options, Time now)
    : impl_(std::make_unique<Impl>(std::move(options), now)) {}
NetcodeServer::~NetcodeServer() = default;

Ticket NetcodeServer::issueTicket(const UserData& userData, Time now, std::optional<Address> tryFirst) const {
  return impl_->issueTicket(userData, now, tryFirst);
}

void NetcodeServer::setPublicAddresses(std::vector<Address> addresses) {
  impl_->setPublicAddresses(std::move(addresses));
}

std::optional<Accepted> NetcodeServer::receive(const Datagram& datagram, Time now, DatagramSink& out) {
  return impl_->receive(datagram, now, out);
}

void NetcodeServer::route(std::span<const Datagram> datagrams, Time now, std::vector<Datagram>& rest) {
  impl_->routes().deliverAll(datagrams, now, rest);
}

void NetcodeServer::expect(std::span<const Datagram> datagrams) { impl_->routes().expect(datagrams); }
void NetcodeServer::update(Time now, DatagramSink& out) { impl_->update(now, out); }
std::size_t NetcodeServer::connectionCount() const { return impl_->connectionCount(); }
std::size_t NetcodeServer::handshakeCount() const { return impl_->handshakeCount(); }
const DropCounts& NetcodeServer::drops() const { return impl_->drops(); }

}  // namespace matchwood::transport

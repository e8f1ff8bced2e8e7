// All that comes before a session: the JSON of a join, tickets, and both ends of NETCODE.
#include <sodium/crypto_aead_xchacha20poly1305.h>

#include "matchwood/protocol/join.hpp"
#include "matchwood/transport/netcode_client.hpp"
#include "netcode/packets.hpp"
#include "target.hpp"

namespace matchwood::fuzz {
namespace {

namespace netcode = transport::netcode;
using transport::Address;

enum class NetStep : std::uint8_t {
  Deliver,         ///< Tenths of a second pass, and each end gets what the other really sent.
  ToServer,        ///< A datagram from the client's address.
  FromStranger,    ///< The same from another.
  ToClient,        ///< A datagram from the server's address.
  SealedToServer,  ///< A `SealedHead` and content, sealed with the connection's key.
  SealedToClient,
  PrivateToken,  ///< Plaintext, sealed with the server's key and sent in a request.
  Ticket,        ///< The client starts again with it.
  JoinRequest,
  JoinReply,  ///< A status and a body.
  Last = JoinReply,
};

struct SealedHead {
  std::uint64_t sequence, type;
};

const Address serverAt = Address::v4({192, 0, 2, 1}, 7777);
const Address clientAt = Address::v4({192, 0, 2, 2}, 1000);

/// A server and a client, and between them someone who knows every key.
class Handshake final : public transport::DatagramSink {
 public:
  std::size_t depth = 0;
  Buffer transcript;  ///< What was really sent, as steps.

  void apply(NetStep step, Bytes data) {
    switch (step) {
      case NetStep::Deliver:
        return deliver(take<std::uint8_t>(data) * std::chrono::milliseconds{100});
      case NetStep::ToServer:
        return toServer(clientAt, data);
      case NetStep::FromStranger:
        return toServer(clientAt.withPort(1001), data);
      case NetStep::ToClient:
        return toClient(data);
      case NetStep::SealedToServer:
        return toServer(clientAt, sealed(data, &netcode::KeyPair::clientToServer));
      case NetStep::SealedToClient:
        return toClient(sealed(data, &netcode::KeyPair::serverToClient));
      case NetStep::PrivateToken:
        return toServer(clientAt, requestWith(take<netcode::PrivateTokenBytes>(data)));
      case NetStep::Ticket:
        return startClient(data);
      case NetStep::JoinRequest:
        return readRequest(textOf(data));
      case NetStep::JoinReply:
        return readReply(data);
    }
  }

  [[nodiscard]] Bytes ticket() const { return ticket_.bytes; }
  [[nodiscard]] netcode::PrivateTokenBytes privateToken() const {
    return writePrivateToken(*openPrivateToken(token_.sealed, options_.key));
  }

  void send(const transport::Datagram& datagram) override {
    expect(datagram.bytes.size() <= transport::maxDatagramBytes, "a datagram is within the limit");
    const bool up = datagram.from == clientAt;
    netcode::Request request;
    netcode::SealedPacket packet;
    if (netcode::isRequest(datagram.bytes) && !netcode::readRequest(datagram.bytes, request)) {
      salt_ = request.clientSalt;
    } else if (!up && !readPacket(datagram.bytes, netcode::Side::Client, packet) &&
               packet.head.type == netcode::PacketType::Challenge) {
      nonce_ = packet.head.serverNonce;
    }
    underWay_.emplace_back(up ? NetStep::ToServer : NetStep::ToClient, copyOf(datagram.bytes));
  }

 private:
  void deliver(transport::Duration wait) {
    now_ += wait;
    client_->update(now_, *this);
    for (const auto& connection : accepted_) connection->update(now_, *this);
    server_.update(now_, *this);
    for (const auto& [step, bytes] : std::exchange(underWay_, {})) {
      addStep(transcript, step, bytes);
      apply(step, bytes);
    }
    echo(*client_);
    for (const auto& connection : accepted_) echo(*connection);
  }

  void echo(transport::Connection& connection) {
    while (const auto payload = connection.receive()) {
      ++depth;
      // Sending throws on a size that no payload may have. Only one byte goes back, so the echo dies.
      connection.send(payload->bytes, now_, nowhere_);
      if (payload->bytes.size() > 1) connection.send(payload->bytes.first(1), now_, *this);
    }
  }

  void toServer(const Address& from, Bytes bytes) {
    const transport::Datagram datagram{from, serverAt, bytes};
    server_.expect({&datagram, 1});
    if (const auto accepted = server_.receive(datagram, now_, *this)) {
      accepted_.push_back(accepted->connection);
      ++depth;
    }
    expect(server_.connectionCount() <= options_.maxConnections, "connections are within their limit");
  }

  void toClient(Bytes bytes) { client_->deliver({serverAt, clientAt, bytes}, now_, *this); }

  [[nodiscard]] Buffer sealed(Bytes data, netcode::Key netcode::KeyPair::* key) const {
    const auto head = take<SealedHead>(data);
    netcode::PacketBuffer buffer;
    return copyOf(
        netcode::sealPacket({head.sequence, static_cast<netcode::PacketType>(head.type % 16), 0, nonce_},
                            data.first(std::min(data.size(), transport::maxPayloadBytes - sizeof nonce_)),
                            options_.protocolId, deriveKeys(token_.body.keys, salt_, nonce_).*key, buffer));
  }

  netcode::RequestBytes requestWith(const netcode::PrivateTokenBytes& plain) {
    netcode::SealedToken token = token_.sealed;
    std::array<std::uint8_t, netcode::version.size() + 16> associated{};
    transport::WireWriter out{associated};
    out.put(netcode::version);
    out.put(token.protocolId);
    out.put(token.expiry);
    crypto_aead_xchacha20poly1305_ietf_encrypt(
        token.bytes.data(), nullptr, plain.data(), plain.size() - netcode::tagBytes, associated.data(),
        associated.size(), nullptr, token.nonce.data(), options_.key.data());
    depth += openPrivateToken(token, options_.key) ? 1 : 0;
    return netcode::writeRequest({token, salt_});
  }

  void startClient(Bytes bytes) {
    client_->close(*this);
    client_.emplace(bytes, now_, clientAt);
    const auto token = netcode::readConnectToken(bytes);
    expect(token.has_value() == client_->isOpen(), "a client starts only with a ticket that reads");
    if (!token) return;
    const auto again = netcode::readConnectToken(writeConnectToken(*token));
    expect(again && again->body.addresses == token->body.addresses, "a ticket survives being written again");
    for (const Address& address : token->body.addresses) {
      expect(Address::parse(address.toString()) == address, "an address survives being text");
    }
  }

  void readRequest(std::string_view json) {
    const Outcome<JoinOptions> options = parseJoinOptions(json);
    if (!options) return expect(!toJson(options.error()).empty(), "an error can be sent");
    const Outcome<JoinOptions> again = parseJoinOptions(toJson(*options));
    expect(again && toJson(*again) == toJson(*options), "a request survives being written again");
    ++depth;
  }

  void readReply(Bytes data) {
    const int status = take<std::uint16_t>(data);
    const Outcome<JoinReply> reply = parseJoinReply(status, textOf(data));
    if (!reply) return expect(httpStatus(reply.error().code) >= 400, "an error has a known code");
    if (const auto bytes = transport::fromBase64(reply->ticket)) startClient(*bytes);
    ++depth;
  }

  Time now_ = startTime;
  Nowhere nowhere_;
  transport::NetcodeServerOptions options_{
      .publicAddresses = {serverAt, Address::parse("[2001:db8::1]:7777").value()},
      .maxConnections = 2,
      .maxTicketHistory = 4,
      .startDate = std::chrono::system_clock::time_point{std::chrono::hours{500'000}}};
  transport::NetcodeServer server_{options_, now_};
  transport::Ticket ticket_ = server_.issueTicket({}, now_);
  netcode::ConnectToken token_ = netcode::readConnectToken(ticket_.bytes).value();
  std::optional<transport::NetcodeClient> client_{std::in_place, ticket_.bytes, now_, clientAt};
  std::vector<std::shared_ptr<transport::Connection>> accepted_;
  std::vector<std::pair<NetStep, Buffer>> underWay_;
  netcode::Salt salt_{}, nonce_{};
};

void addDeliveries(Buffer& input, int count) {
  while (count-- > 0) addStep(input, NetStep::Deliver, std::array<std::uint8_t, 1>{1});
}

std::vector<Buffer> datagramSeeds() {
  using netcode::PacketType;
  Buffer session, ticket, token, request, reply;
  addDeliveries(session, 4);
  std::uint64_t sequence = 100;
  for (const NetStep step : {NetStep::SealedToServer, NetStep::SealedToClient}) {
    const PacketType asks = step == NetStep::SealedToServer ? PacketType::Probe : PacketType::ProbeReply;
    addStep(session, step, plainBytes(SealedHead{50, static_cast<std::uint64_t>(asks)}), Buffer(8, 7));
    for (const std::uint8_t head : {0x20, 0x21}) {
      addStep(session, step, plainBytes(SealedHead{head, static_cast<std::uint64_t>(PacketType::Piece)}),
              Buffer(500, head));
    }
  }
  for (const auto& [type, size] :
       {std::pair{PacketType::Payload, 30}, std::pair{PacketType::KeepAlive, 8},
        std::pair{PacketType::Payload, 600}, std::pair{PacketType::Disconnect, 0}}) {
    for (const NetStep step : {NetStep::SealedToServer, NetStep::SealedToClient}) {
      addStep(session, step, plainBytes(SealedHead{sequence += 90, static_cast<std::uint64_t>(type)}),
              Buffer(size, 7));
    }
    addDeliveries(session, 1);
  }

  (void)serverAt.hash();  // draws the process's seed
  rewindRandom();
  Handshake honest;
  for (int round = 0; round < 5; ++round) honest.apply(NetStep::Deliver, {});
  addStep(ticket, NetStep::Ticket, honest.ticket());
  addDeliveries(ticket, 4);
  addStep(token, NetStep::PrivateToken, honest.privateToken());
  addDeliveries(token, 4);
  addStep(request, NetStep::JoinRequest,
          bytesOf(toJson(JoinOptions{.match = "small",
                                     .mode = JoinMode::Create,
                                     .options = {{"map", "\"é\""}},
                                     .isPrivate = true,
                                     .partySize = 3,
                                     .name = "Zoë",
                                     .profile = {{"skin", "2"}},
                                     .transport = TransportKind::WebSocket})));
  addStep(request, NetStep::JoinReply, plainBytes(std::uint16_t{503}),
          bytesOf(toJson(ApiError{ErrorCode::Draining, "bye", std::chrono::seconds{2}})));
  addStep(reply, NetStep::JoinReply, plainBytes(std::uint16_t{200}),
          bytesOf(toJson(JoinReply{.matchId = "m", .ticket = transport::toBase64(honest.ticket())})));
  return {session, honest.transcript, ticket, token, request, reply};
}

std::size_t runDatagrams(Bytes input) {
  Handshake handshake;
  eachStep<NetStep>(input, [&](NetStep step, Bytes data) { handshake.apply(step, data); });
  return handshake.depth;
}

}  // namespace

const Target datagramsTarget{"datagrams", datagramSeeds, runDatagrams};

}  // namespace matchwood::fuzz

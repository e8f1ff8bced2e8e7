// One connection to a server, with its channel: envelopes in and out.
#pragma once

#include <utility>
#include <vector>

#include "matchwood/protocol/control.hpp"
#include "matchwood/protocol/envelope.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/protocol/schema_limit.hpp"
#include "matchwood/transport/message_stream.hpp"
#include "matchwood/transport/netcode_client.hpp"
#include "matchwood/transport/path_mtu.hpp"
#include "network.hpp"
#include "websocket_link.hpp"

namespace matchwood::client_detail {

using Instant = transport::Time;

/// The reliable messages of one seat, which one connection after another carries.
struct MessageStreams {
  /// Above any message with its copies of entities.
  static constexpr std::size_t maxMessageBytes = 256'000'000;

  std::uint32_t id = 0;
  std::optional<Instant> began;
  bool greeted = false;  ///< Whether they have brought the client into any match.
  transport::OutgoingMessages out;
  transport::IncomingMessages in{maxMessageBytes};
};

class ServerConnection {
 public:
  struct Packet {
    Envelope envelope;
    transport::Receipt receipt;
    Instant arrived;
    bool broken = false;  ///< The server's reliable messages cannot be read from here on.
  };

  /// Over UDP, or over a WebSocket. Each opens the network, and throws `std::runtime_error` if it cannot.
  ServerConnection(transport::Bytes ticket, Instant obtained, Network& network);
  ServerConnection(std::shared_ptr<WebSocketLink> socket, Network& network);
  ~ServerConnection();
  ServerConnection(const ServerConnection&) = delete;
  ServerConnection& operator=(const ServerConnection&) = delete;

  [[nodiscard]] transport::ConnectionState state() const { return link_->state(); }
  [[nodiscard]] bool isOpen() const { return link_->isOpen(); }
  /// Whether reliable messages are under way, and can still arrive.
  [[nodiscard]] bool isDelivering() const {
    return (channel_.queuedBytes() > 0 || (sending_ && streams_->out.isWaiting())) &&
           state() == transport::ConnectionState::Connected;
  }
  /// Such as "UDP to 192.0.2.1:7777: the peer fell silent".
  [[nodiscard]] std::string describeEnd() const;

  /// Over UDP: gives up on the handshake at each of the ticket's addresses within both of these.
  void limitHandshake(transport::Duration perAddress, transport::Duration inAll);
  /// Over a WebSocket, whose ticket does not tell it.
  void setTimeout(transport::Duration timeout) {
    if (socket_) socket_->setTimeout(timeout);
  }

  /// Takes in the datagrams that have arrived.
  void pump(Instant now);
  /// Fills `packet` with the next fresh one, which is valid until the next call. It is not yet acknowledged.
  bool receive(Packet& packet, std::uint64_t& malformed);
  void acknowledge(const Packet& packet) { channel_.acknowledge(packet.receipt.sequence); }
  /// Sends a packet then, even if there is nothing else to say.
  void acknowledgeAtNextFlush() { owesAck_ = true; }
  /// Says hello, for those streams.
  void greet(control::Hello hello, std::shared_ptr<MessageStreams> streams);
  /// Once the streams know from the server's welcome where to go on.
  void startSending() { sending_ = true; }
  /// The schema that came ahead of the welcome, if one did.
  [[nodiscard]] std::vector<std::uint8_t> takeSchema() { return std::exchange(schema_, {}); }
  [[nodiscard]] bool isMalformed() const { return schemaPieces_.malformed() || streams_->in.malformed(); }
  /// The next reliable message that the packets so far complete: the welcome, and then those of the stream.
  std::optional<transport::Bytes> nextMessage();
  bool sendUnreliable(transport::Bytes message) { return unreliable_.push(message); }

  /// Sends one packet, with the messages that fit, and gives its sequence.
  std::uint64_t sendPacket(Instant now, const EnvelopeHeader& header, transport::Bytes body);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Instant now, const EnvelopeHeader& header);
  void close(Instant now) { link_->close(network_->out(now)); }

  [[nodiscard]] const transport::LinkStats& linkStats() const { return channel_.stats(); }
  void addTraffic(transport::Traffic& total) const;
  void listMemory(MemoryList& out) const;

 private:
  /// Gives the channel enough of the stream for the next packet.
  void feed();

  std::optional<transport::NetcodeClient> netcode_;  // one of these two
  std::shared_ptr<WebSocketLink> socket_;
  transport::Connection* link_;  // whichever that is
  Network* network_;
  transport::Channel channel_;
  transport::PathMtu mtu_;
  UnreliableQueue unreliable_;
  bool owesAck_ = false;
  bool welcomed_ = false;
  transport::IncomingMessages schemaPieces_{maxSchemaBytes};
  std::vector<std::uint8_t> schema_;
  bool sending_ = false;
  EnvelopeReader reader_;
  EnvelopeWriter writer_;  // not the thread's, which is gone before a static client says goodbye
  std::shared_ptr<MessageStreams> streams_;
};

}  // namespace matchwood::client_detail

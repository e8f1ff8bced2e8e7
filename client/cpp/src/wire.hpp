// One connection to a server, with its channel: envelopes in and out.
#pragma once

#include <vector>

#include "matchwood/protocol/envelope.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/netcode_client.hpp"
#include "network.hpp"
#include "socket_link.hpp"

namespace matchwood::client_detail {

using Instant = transport::Time;

class Wire {
 public:
  struct Packet {
    Envelope envelope;
    transport::Receipt receipt;
    Instant arrived;
  };

  /// Over UDP, or over a WebSocket. Each opens the network, and throws `std::runtime_error` if it cannot.
  Wire(transport::Bytes ticket, Instant now, Network& network);
  Wire(std::shared_ptr<SocketLink> socket, Network& network);
  ~Wire();

  [[nodiscard]] transport::Connection& connection();
  /// Such as "UDP to 192.0.2.1:7777: the peer fell silent".
  [[nodiscard]] std::string describeEnd();

  /// Takes in the datagrams that have arrived.
  void pump(Instant now);
  /// Fills `packet` with the next fresh one, which is valid until the next call. It is not yet acknowledged.
  bool receive(Packet& packet, std::uint64_t& malformed);

  /// False when too much is waiting. With `type`, the message is among `unconfirmed` until it is
  /// acknowledged.
  bool sendReliable(transport::Bytes message, std::optional<std::uint16_t> type = {});
  /// The types of the messages that the server may not have, oldest first.
  std::vector<std::uint16_t> unconfirmed();

  /// Sends one packet, with the messages that fit, and gives its sequence.
  std::uint64_t sendPacket(Instant now, const EnvelopeHeader& header, transport::Bytes body);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Instant now, const EnvelopeHeader& header);
  void close(Instant now) { connection().close(network_->out(now)); }

  transport::Channel channel;
  UnreliableQueue unreliable;
  bool broken = false;  ///< The server's reliable messages cannot be read.

 private:
  struct Sent {
    std::uint64_t end;  // where it ends in the reliable stream
    std::uint16_t type;
  };
  void forgetConfirmed();

  std::optional<transport::NetcodeClient> netcode_;  // one of these two
  std::shared_ptr<SocketLink> socket_;
  Network* network_;
  bool owesAck_ = false;
  EnvelopeReader reader_;
  EnvelopeWriter writer_;  // not the thread's, which is gone before a static client says goodbye
  std::uint64_t reliableBytes_ = 0;
  std::vector<Sent> sent_;
};

}  // namespace matchwood::client_detail

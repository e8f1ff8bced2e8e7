// One connection to a server, with its channel: envelopes in and out.
#pragma once

#include "matchwood/protocol/envelope.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/netcode_client.hpp"
#include "network.hpp"

namespace matchwood::client_detail {

using Instant = transport::Time;

class Wire {
 public:
  struct Packet {
    Envelope envelope;
    transport::Receipt receipt;
    Instant arrived;
  };

  Wire(transport::Bytes ticket, Instant now, Network& network) : netcode(ticket, now), network_(&network) {}

  /// Takes in the datagrams that have arrived.
  void pump(Instant now);
  /// Fills `packet` with the next fresh one, which is valid until the next call. It is not yet acknowledged.
  bool receive(Packet& packet, std::uint64_t& malformed);

  /// Sends one packet, with the messages that fit, and gives its sequence.
  std::uint64_t sendPacket(Instant now, const EnvelopeHeader& header, transport::Bytes body);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Instant now, const EnvelopeHeader& header);
  void close(Instant now) { netcode.close(network_->out(now)); }

  transport::NetcodeClient netcode;
  transport::Channel channel;
  UnreliableQueue unreliable;
  bool broken = false;  ///< The server's reliable messages cannot be read.

 private:
  Network* network_;
  bool owesAck_ = false;
  EnvelopeReader reader_;
};

}  // namespace matchwood::client_detail

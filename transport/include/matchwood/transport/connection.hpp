// One peer, whatever carries its bytes. Payloads arrive whole, authentic and at most once, but may be
// lost or out of order; a Channel adds acks and reliable messages.
//
// One thread uses a connection at a time, while another may use its NetcodeServer. Each tick its owner does:
//
//   while (auto payload = connection.receive()) handle(payload->bytes);
//   connection.send(snapshot, now, out);
//   connection.update(now, out);
//   if (!connection.isOpen()) leave(connection.state());
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <matchwood/transport/datagram.hpp>

namespace matchwood::transport {

/// Every state after Connected is final. Those from Denied on, and Connecting, are a client's only.
enum class ConnectionState : std::uint8_t {
  Connecting,
  Connected,
  Closed,         ///< By close().
  ClosedByPeer,   ///< The peer said goodbye, and all that it sent before has been read.
  TimedOut,       ///< The peer fell silent.
  Denied,         ///< The server is full, or refused the ticket.
  Unreachable,    ///< No address in the ticket completed the handshake.
  TicketExpired,  ///< The ticket ran out during the handshake, or during a pause in it.
  BadTicket,      ///< The ticket is not a NETCODE 1.03 connect token.
  Forgotten,      ///< The server does not know the connection or the ticket, as after a restart.
};

/// A name in snake_case, fit for a metric label.
std::string_view name(ConnectionState state);
/// A phrase for people, such as "the peer fell silent".
std::string_view describe(ConnectionState state);

/// The most datagrams that one payload is cut into.
inline constexpr std::size_t maxPieces = 3;

struct Payload {
  Bytes bytes;  ///< Aligned to 8, and valid until the next receive().
  Time arrived;
};

class Connection {
 public:
  virtual ~Connection() = default;

  /// The next payload, in order of arrival.
  virtual std::optional<Payload> receive() = 0;
  /// Sends 1 to maxPayloadBytes, and throws on any other size. False if it cannot take a payload now.
  virtual bool send(Bytes payload, Time now, DatagramSink& out) = 0;
  /// The same in 2 to maxPieces datagrams, which the peer joins, for a path that loses large ones.
  virtual bool sendInPieces(Bytes payload, std::size_t /*pieces*/, Time now, DatagramSink& out) {
    return send(payload, now, out);
  }
  /// Keeps an idle connection alive and times out a silent one. Call it at least ten times a second.
  virtual void update(Time now, DatagramSink& out) = 0;
  /// In place of `update`, for an owner that cannot read just now: the peer's silence is not judged.
  virtual void keepAlive(Time /*now*/, DatagramSink& /*out*/) {}
  /// Tells the peer, and ends the connection at once. Does nothing if it has ended.
  virtual void close(DatagramSink& out) = 0;

  /// Whether a payload sent now would only wait behind earlier ones, so that a snapshot is better skipped.
  virtual bool backedUp(Time /*now*/) const { return false; }
  /// Where the peer is now, if it can move.
  virtual std::optional<Address> peerAddress() const { return std::nullopt; }
  virtual ConnectionState state() const = 0;
  /// All that was sent, and all that was received and authentic.
  virtual Traffic traffic() const = 0;

  /// Whether it is connecting or connected.
  bool isOpen() const { return state() <= ConnectionState::Connected; }
};

}  // namespace matchwood::transport

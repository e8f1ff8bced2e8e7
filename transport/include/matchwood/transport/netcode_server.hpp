// The server's side of NETCODE 1.03, free of I/O: it issues tickets, runs handshakes, routes
// datagrams to connections, whose owners open them, and follows clients to new addresses.
//
//   batch.drain(socket, [&](const Datagram& datagram) {
//     if (auto accepted = server.receive(datagram, now, out)) seat(*accepted);
//   });
//   server.update(now, out);
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <matchwood/transport/connection.hpp>
#include <matchwood/transport/drops.hpp>
#include <matchwood/transport/secrets.hpp>

namespace matchwood::transport {

inline constexpr std::size_t ticketBytes = 2048;

/// What the server writes into a ticket for itself. The client can neither read nor change it.
using UserData = std::array<std::uint8_t, 256>;

struct Ticket {
  std::uint64_t clientId = 0;  ///< Fresh for each ticket.
  Time expires;                ///< Less than a second past the lifetime, since tokens count whole seconds.
  std::array<std::uint8_t, ticketBytes> bytes{};
};

/// A finished handshake. From here on the holder calls the connection's receive() and update().
struct Accepted {
  std::shared_ptr<Connection> connection;  ///< Letting go of it closes it.
  std::uint64_t clientId = 0;
  Address address;
  UserData userData{};
};

struct NetcodeServerOptions {
  /// Where clients reach this server, in the order to try: 1 to 31 addresses.
  std::vector<Address> publicAddresses;
  /// Whether a valid ticket may connect; if not, the client is denied. Asked at every step of a
  /// handshake, last just before receive() returns the connection, so it should change nothing.
  std::function<bool(std::uint64_t clientId, const UserData&)> admit;
  std::uint32_t maxConnections = 16'384;
  /// Tickets remembered until they expire. It must cover the join rate times the lifetime.
  std::size_t maxTicketHistory = 65'536;
  std::chrono::seconds ticketLifetime{10};
  /// The silence that ends a connection or a handshake, on both sides.
  std::chrono::seconds timeout{5};
  std::uint64_t protocolId = 0x646f6f77'6863746d;  // "mtchwood"
  /// The date at construction. Expiry counts from it by the steady clock, so the wall clock may jump.
  std::chrono::system_clock::time_point startDate = std::chrono::system_clock::now();
  /// Seals tickets. A key used by two servers, or across a restart, lets a ticket connect twice.
  std::array<std::uint8_t, 32> key = randomBytes<32>();
};

class NetcodeServer {
 public:
  /// Throws std::invalid_argument, naming the option, if one is out of range.
  NetcodeServer(NetcodeServerOptions options, Time now);
  ~NetcodeServer();
  NetcodeServer(const NetcodeServer&) = delete;
  NetcodeServer& operator=(const NetcodeServer&) = delete;

  /// A ticket for one connection. `tryFirst` goes before the public addresses, for a server with several
  /// interfaces that knows which one this client reached. Safe from any thread at any time.
  Ticket issueTicket(const UserData& userData, Time now, std::optional<Address> tryFirst = {}) const;
  /// Replaces the option, while no other thread issues a ticket. Tickets that name none of these stop
  /// working.
  void setPublicAddresses(std::vector<Address> addresses);

  /// Routes a datagram to its connection's inbox or answers it; returns the connection it completes.
  std::optional<Accepted> receive(const Datagram& datagram, Time now, DatagramSink& out);
  /// Optional, and safe from any thread at any time: routes those that are for connections, and adds the
  /// others to `rest`, for receive().
  void route(std::span<const Datagram> datagrams, Time now, std::vector<Datagram>& rest);
  /// Optional: loads into the cache what receive() will need for a batch.
  void expect(std::span<const Datagram> datagrams);
  /// Forgets ended connections, stale handshakes and expired tickets. Cheap enough for every tick.
  void update(Time now, DatagramSink& out);

  /// Slots in use. An ended connection keeps its slot for up to a quarter of a second.
  std::size_t connectionCount() const;
  /// Handshakes under way.
  std::size_t handshakeCount() const;
  /// Drops by the server and by all its connections. Safe from any thread at any time.
  const DropCounts& drops() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace matchwood::transport

// The client's side of NETCODE 1.03, free of I/O: a Connection that starts from a ticket.
//
//   NetcodeClient client{ticket, now};
//   UdpSocket socket = UdpSocket::toReach(client.serverAddresses());
//   // each frame:
//   batch.drain(socket, [&](const Datagram& datagram) { client.deliver(datagram, now, socket); });
//   while (auto payload = client.receive()) handle(payload->bytes);
//   client.update(now, socket);
#pragma once

#include <memory>

#include <matchwood/transport/connection.hpp>
#include <matchwood/transport/drops.hpp>

namespace matchwood {
class MemoryList;
}

namespace matchwood::transport {

class NetcodeClient final : public Connection {
 public:
  /// The first update() starts the handshake. A ticket that cannot be read gives the state BadTicket.
  /// Its lifetime counts from `obtained`. `local` is the sender on the client's datagrams, which only a
  /// simulated network needs.
  NetcodeClient(Bytes ticket, Time obtained, const Address& local = {});
  ~NetcodeClient() override;
  NetcodeClient(const NetcodeClient&) = delete;
  NetcodeClient& operator=(const NetcodeClient&) = delete;

  /// Gives up on an address after this long without an answer, if that is less than the ticket's timeout.
  void setPatience(Duration patience);
  /// Takes a datagram from the network, and answers it if it is part of the handshake.
  void deliver(const Datagram& datagram, Time now, DatagramSink& out);

  std::optional<Payload> receive() override;
  bool send(Bytes payload, Time now, DatagramSink& out) override;
  bool sendInPieces(Bytes payload, std::size_t pieces, Time now, DatagramSink& out) override;
  void update(Time now, DatagramSink& out) override;
  void close(DatagramSink& out) override;
  ConnectionState state() const override;
  Traffic traffic() const override;

  /// The addresses in the ticket, in the order they are tried.
  std::span<const Address> serverAddresses() const;
  const DropCounts& drops() const;

 private:
  friend class matchwood::MemoryList;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace matchwood::transport

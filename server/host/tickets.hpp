// The right to a seat: a ticket for UDP or for a WebSocket, the handshake that redeems it, and the resume
// secret that earns another.
#pragma once

#include "host/seat_table.hpp"
#include "matchwood/transport/netcode_server.hpp"

namespace matchwood::hosting {

class Tickets {
 public:
  Tickets(HostContext& context, SeatTable& seats, EndedSeats& ended, Claims& claims);

  /// Replaces the seat's ticket, and takes the request's lease.
  JoinReply issue(Seat& seat, JoinRequest& request);
  Outcome<JoinReply> resume(JoinRequest& request);
  /// The seat that the join with that claim has got already, or null.
  [[nodiscard]] Seat* claimedBy(const std::string& claim) const;

  /// Routes a datagram to its connection, and seats the connection whose handshake it completes.
  void receive(const transport::Datagram& datagram);
  [[nodiscard]] bool connectSocket(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                                   const transport::Address& peer);
  [[nodiscard]] transport::NetcodeServer& netcode() { return netcode_; }

 private:
  std::string mint(std::uint64_t handle, std::optional<SeatTicket>& ticket, const JoinRequest& request);
  /// That of a seat, or of one that has ended. Null if it has none.
  [[nodiscard]] const SeatTicket* ticketOf(std::uint64_t handle) const;
  void connect(std::uint64_t handle, std::shared_ptr<transport::Connection> connection,
               const transport::Address& peer);
  [[nodiscard]] bool admits(std::uint64_t clientId, const transport::UserData& userData) const;

  HostContext& context_;
  SeatTable& seats_;
  EndedSeats& ended_;
  Claims& claims_;
  transport::NetcodeServer netcode_;
};

}  // namespace matchwood::hosting

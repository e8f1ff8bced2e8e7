// The right to a seat: a ticket for UDP or for a WebSocket, and the resume secret that earns another.
#include <cstring>

#include "host/hub.hpp"
#include "matchwood/transport/secrets.hpp"

namespace matchwood::hosting {

JoinReply describeSeat(const Seat& seat) {
  const MatchSetup& setup = seat.room->simulation.setup;
  return {.matchId = setup.id,
          .match = setup.type,
          .player = seat.player,
          .userId = seat.info.userId,
          .resume = seat.secret.text(setup.id),
          .code = setup.code};
}

JoinReply Hub::issueTicket(Seat& seat, JoinRequest& request) {
  std::string ticket = mintTicket(seat, request);
  seat.secret.rotate();
  seat.lease = std::move(request.lease);
  // A resume leaves the deadline alone, or asking for tickets would hold a seat for ever.
  if (seat.state == SeatState::Reserved && request.options.resume.empty()) {
    seat.expires = std::max(seat.expires, seat.ticketExpires);
  }
  seat.room->reviewAt(seat.ticketExpires);
  ++counts()[Count::Joins];

  JoinReply reply = describeSeat(seat);
  reply.ticket = std::move(ticket);
  return reply;
}

std::string Hub::mintTicket(Seat& seat, const JoinRequest& request) {
  const std::uint64_t handle = seat.secret.handle();
  // A WebSocket needs no session keys, so a proof is all of its ticket.
  if (request.options.transport == TransportKind::WebSocket) {
    seat.socketKey = randomSeatKey();
    seat.ticket = randomWord() | 1;
    seat.ticketExpires = context.now + context.options.ticketLifetime;
    return fleetTag + SeatProof{handle, *seat.socketKey}.text();
  }
  transport::UserData userData{};
  std::memcpy(userData.data(), &handle, sizeof handle);
  const transport::Ticket ticket = netcode.issueTicket(userData, context.now, request.tryFirst);
  seat.socketKey.reset();
  seat.ticket = ticket.clientId;
  seat.ticketExpires = ticket.expires;
  return transport::toBase64(ticket.bytes);
}

Seat* Hub::seatOfTicket(std::uint64_t clientId, const transport::UserData& userData) const {
  std::uint64_t handle = 0;
  std::memcpy(&handle, userData.data(), sizeof handle);
  Seat* seat = findSeat(handle);
  return seat && seat->ticket == clientId ? seat : nullptr;
}

Seat* Hub::seatOfSocketTicket(std::string_view text) const {
  if (!text.starts_with(fleetTag)) return nullptr;
  const std::optional<SeatProof> proof = SeatProof::parse(text.substr(fleetTag.size()));
  if (!proof) return nullptr;
  Seat* seat = findSeat(proof->handle);
  const bool usable = seat && seat->ticket != 0 && seat->socketKey && context.now < seat->ticketExpires;
  return usable && transport::constantTimeEqual(*seat->socketKey, proof->key) ? seat : nullptr;
}

Outcome<JoinReply> Hub::resumeSeat(JoinRequest& request) {
  if (const std::optional<SeatProof> proof = ResumeSecret::parse(request.options.resume)) {
    Seat* seat = findSeat(proof->handle);
    if (seat && seat->secret.accepts(proof->key)) return issueTicket(*seat, request);
  }
  return ApiError{ErrorCode::WrongCode,
                  "that resume secret fits no seat: the match has ended, the seat was given up, or a newer "
                  "secret replaced it"};
}

}  // namespace matchwood::hosting

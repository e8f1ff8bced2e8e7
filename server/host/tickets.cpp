#include "host/tickets.hpp"

#include <cstring>

namespace matchwood::hosting {

JoinReply describeSeat(const Seat& seat) {
  const MatchSetup& setup = seat.slot->setup;
  return {.matchId = setup.id,
          .match = setup.type,
          .player = seat.player,
          .userId = seat.info.userId,
          .resume = seat.session->secret().text(setup.id),
          .code = setup.code};
}

Tickets::Tickets(HostContext& context, SeatTable& seats, Claims& claims)
    : context_(context),
      seats_(seats),
      claims_(claims),
      netcode_({.publicAddresses = context.options.publicAddresses,
                .admit = std::bind_front(&Tickets::seatOf, this),
                // A seat can have a connection that is being replaced, or told goodbye, besides its own.
                .maxConnections = static_cast<std::uint32_t>(2 * context.options.maxPlayers + 64),
                .ticketLifetime = context.options.ticketLifetime,
                .timeout = context.options.connectionTimeout},
               context.now) {}

JoinReply Tickets::issue(Seat& seat, JoinRequest& request) {
  std::string ticket = mint(seat, request);
  seat.ticket->lease = std::move(request.lease);
  const std::string& claim = request.options.claim;
  seat.ticket->claim = claims_.add(claim.empty() ? claimOfTicket(ticket) : claim, seat.handle());
  seat.ticket->vouched = request.identity.has_value();
  seat.session->secret().rotate();
  // A resume leaves the deadline alone, or asking for tickets would hold a seat for ever.
  if (seat.state == SeatState::Reserved && request.options.resume.empty()) {
    seat.expires = std::max(seat.expires, seat.ticket->expires);
  }
  seat.slot->reviewAt(seat.ticket->expires);
  context_.count(Count::Joins);

  JoinReply reply = describeSeat(seat);
  reply.ticket = std::move(ticket);
  return reply;
}

std::string Tickets::mint(Seat& seat, const JoinRequest& request) {
  const std::uint64_t handle = seat.handle();
  // A WebSocket needs no session keys, so a proof is all of its ticket.
  if (request.options.transport == TransportKind::WebSocket) {
    seat.ticket = {.expires = context_.now + context_.options.ticketLifetime, .socketKey = randomSeatKey()};
    return context_.fleetTag + SeatProof{handle, *seat.ticket->socketKey}.text();
  }
  transport::UserData userData{};
  std::memcpy(userData.data(), &handle, sizeof handle);
  const transport::Ticket ticket = netcode_.issueTicket(userData, context_.now, request.tryFirst);
  seat.ticket = {ticket.clientId, ticket.expires};
  return transport::toBase64(ticket.bytes);
}

Outcome<JoinReply> Tickets::resume(JoinRequest& request) {
  if (const std::optional<SeatProof> proof = ResumeSecret::parse(request.options.resume)) {
    Seat* seat = seats_.find(proof->handle);
    if (seat && seat->session->secret().accepts(proof->key)) return issue(*seat, request);
  }
  return ApiError{ErrorCode::WrongCode,
                  "that resume secret fits no seat: the match has ended, the seat was given up, or a newer "
                  "secret replaced it"};
}

Seat* Tickets::claimedBy(const std::string& claim) const {
  if (claim.empty()) return nullptr;
  for (const std::uint64_t handle : claims_.seatsOf(claim)) {
    if (Seat* seat = seats_.find(handle)) return seat;
  }
  return nullptr;
}

Seat* Tickets::seatOf(std::uint64_t clientId, const transport::UserData& userData) const {
  std::uint64_t handle = 0;
  std::memcpy(&handle, userData.data(), sizeof handle);
  Seat* seat = seats_.find(handle);
  return seat && seat->ticket && !seat->ticket->socketKey && seat->ticket->clientId == clientId ? seat
                                                                                                : nullptr;
}

void Tickets::receive(const transport::Datagram& datagram) {
  if (auto accepted = netcode_.receive(datagram, context_.now, context_.sink)) {
    seats_.connect(*seatOf(accepted->clientId, accepted->userData), std::move(accepted->connection),
                   accepted->address);
  }
}

bool Tickets::connectSocket(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                            const transport::Address& peer) {
  if (!ticket.starts_with(context_.fleetTag)) return false;
  const std::optional<SeatProof> proof = SeatProof::parse(ticket.substr(context_.fleetTag.size()));
  Seat* seat = proof ? seats_.find(proof->handle) : nullptr;
  const bool usable = seat && seat->ticket && seat->ticket->socketKey && context_.now < seat->ticket->expires;
  if (!usable || !transport::constantTimeEqual(*seat->ticket->socketKey, proof->key)) return false;
  seats_.connect(*seat, std::move(connection), peer);
  return true;
}

}  // namespace matchwood::hosting

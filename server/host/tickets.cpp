#include "host/tickets.hpp"

#include <cstring>

namespace matchwood::hosting {
namespace {

std::uint64_t handleIn(const transport::UserData& userData) {
  std::uint64_t handle = 0;
  std::memcpy(&handle, userData.data(), sizeof handle);
  return handle;
}

}  // namespace

Tickets::Tickets(HostContext& context, SeatTable& seats, EndedSeats& ended, Claims& claims)
    : context_(context),
      seats_(seats),
      ended_(ended),
      claims_(claims),
      netcode_({.publicAddresses = context.options.publicAddresses,
                .admit = std::bind_front(&Tickets::admits, this),
                // A seat can have a connection that is being replaced, or told goodbye, besides its own.
                .maxConnections = static_cast<std::uint32_t>(2 * context.options.maxPlayers + 64),
                .ticketLifetime = context.options.ticketLifetime,
                .timeout = context.options.connectionTimeout},
               context.now) {}

JoinReply Tickets::issue(Seat& seat, JoinRequest& request) {
  std::string ticket = mint(seat.handle(), seat.ticket, request);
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
  seats_.note(seat);

  JoinReply reply = describeSeat(seat);
  reply.ticket = std::move(ticket);
  return reply;
}

std::string Tickets::mint(std::uint64_t handle, std::optional<SeatTicket>& ticket,
                          const JoinRequest& request) {
  // A WebSocket needs no session keys, so a proof is all of its ticket.
  if (request.options.transport == TransportKind::WebSocket) {
    ticket = {.expires = context_.now + context_.options.ticketLifetime, .socketKey = randomSeatKey()};
    return context_.fleetTag + SeatProof{handle, *ticket->socketKey}.text();
  }
  transport::UserData userData{};
  std::memcpy(userData.data(), &handle, sizeof handle);
  const transport::Ticket issued = netcode_.issueTicket(userData, context_.now, request.tryFirst);
  ticket = {issued.clientId, issued.expires};
  return transport::toBase64(issued.bytes);
}

Outcome<JoinReply> Tickets::resume(JoinRequest& request) {
  if (const std::optional<SeatProof> proof = ResumeSecret::parse(request.options.resume)) {
    Seat* seat = seats_.find(proof->handle);
    if (seat && seat->session->secret().accepts(proof->key)) return issue(*seat, request);
    EndedSeat* ended = ended_.find(proof->handle);
    if (ended && ended->session->secret().accepts(proof->key)) {
      JoinReply reply = ended->description;
      reply.ticket = mint(proof->handle, ended->ticket, request);
      return reply;
    }
    if (ended_.isExpected(proof->handle)) return retryLater(ErrorCode::Unavailable, "the match is busy");
    if (seat && seat->session->secret().wasReplaced(proof->key))
      return ApiError{ErrorCode::Conflict, replacedNotice};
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

const SeatTicket* Tickets::ticketOf(std::uint64_t handle) const {
  if (const Seat* seat = seats_.find(handle)) return seat->ticket ? &*seat->ticket : nullptr;
  const EndedSeat* ended = ended_.find(handle);
  return ended && ended->ticket ? &*ended->ticket : nullptr;
}

bool Tickets::admits(std::uint64_t clientId, const transport::UserData& userData) const {
  const SeatTicket* ticket = ticketOf(handleIn(userData));
  return ticket && !ticket->socketKey && ticket->clientId == clientId;
}

void Tickets::connect(std::uint64_t handle, std::shared_ptr<transport::Connection> connection,
                      const transport::Address& peer) {
  if (Seat* seat = seats_.find(handle)) return seats_.connect(*seat, std::move(connection), peer);
  seats_.connect(*ended_.find(handle), std::move(connection), peer);
}

void Tickets::receive(const transport::Datagram& datagram) {
  if (auto accepted = netcode_.receive(datagram, context_.now, context_.sink)) {
    connect(handleIn(accepted->userData), std::move(accepted->connection), accepted->address);
  }
}

bool Tickets::connectSocket(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                            const transport::Address& peer) {
  if (!ticket.starts_with(context_.fleetTag)) return false;
  const std::optional<SeatProof> proof = SeatProof::parse(ticket.substr(context_.fleetTag.size()));
  const SeatTicket* held = proof ? ticketOf(proof->handle) : nullptr;
  const bool usable = held && held->socketKey && context_.now < held->expires;
  if (!usable || !transport::constantTimeEqual(*held->socketKey, proof->key)) return false;
  connect(proof->handle, std::move(connection), peer);
  return true;
}

}  // namespace matchwood::hosting

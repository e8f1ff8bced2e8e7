// Seats that go to another match on the same connection, at a client's request or at the game's wish. A
// client's request is authenticated and answered as a join is.
#include "host/hub.hpp"
#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

constexpr double movesPerSecond = 1;
constexpr double moveBurst = 10;

}  // namespace

void Hub::startMove(Seat& seat) {
  PendingJoin pending{.movingSeat = seat.secret.handle(), .move = ++joinsNumbered_};
  seat.link->move = pending.move;
  Outcome<JoinOptions> options = parseJoinOptions(*std::exchange(seat.link->moveRequest, {}));
  if (!seat.link->moves.take(context.now, movesPerSecond, moveBurst)) {
    return answerJoin(pending, retryLater(ErrorCode::RateLimited, "too many moves"));
  }
  if (!options) return answerJoin(pending, options.error());
  pending.request.options = std::move(*options);
  if (const AdmitMove& admit = context.options.admitMove) {
    Outcome<Answer<JoinReply>> admitted = admit(seat.link->remote, pending.request, context.now);
    if (!admitted) return answerJoin(pending, admitted.error());
    pending.answer = std::move(*admitted);
  }
  join(std::move(pending));
}

Seat* Hub::movingSeat(const PendingJoin& pending) const {
  Seat* seat = findSeat(*pending.movingSeat);
  return seat && seat->link && seat->link->move == pending.move ? seat : nullptr;
}

Outcome<JoinReply> Hub::moveClient(Seat& seat, const JoinRequest& request, const Identity& identity) {
  const JoinOptions& options = request.options;
  PlayerInfo info = seat.info;
  if (!identity.userId.empty()) {
    if (!info.guest && info.userId != identity.userId) {
      return ApiError{ErrorCode::Unauthorized, "the credentials are another user's"};
    }
    info.userId = identity.userId;
    info.guest = false;
  }
  if (!identity.name.empty()) info.name = identity.name;
  if (info.guest && identity.name.empty() && !options.name.empty()) info.name = options.name;
  if (!options.profile.empty()) info.profile = options.profile;
  addProperties(info.data, identity.data);
  info.spectator = options.spectate;
  return moveSeats({&seat}, {.options = options,
                             .players = {std::move(info)},
                             .mayCreate = request.mayCreate,
                             .lease = request.lease,
                             .from = seat.room});
}

void Hub::grant(Room& room, wish::Move& move) {
  std::ranges::sort(move.players);
  std::vector<Seat*> seats;
  Applicant applicant{.options = move.where, .trusted = true, .from = &room};
  for (const PlayerId player : move.players) {
    Seat* seat = room.seatOf(player);
    if (!seat || (!seats.empty() && seats.back() == seat)) continue;
    seats.push_back(seat);
    PlayerInfo& info = applicant.players.emplace_back(seat->info);
    info.spectator = move.where.spectate;
    addProperties(info.data, move.data);
  }
  if (seats.empty()) return;
  const Outcome<JoinReply> moved = moveSeats(seats, std::move(applicant));
  if (moved) return;
  for (const Seat* seat : seats) {
    log(Severity::Info, room.id(), seat->player, "could not be moved: " + moved.error().message);
    room.record.events.emplace_back(record::MoveFailed{seat->player, moved.error().message});
  }
}

Outcome<JoinReply> Hub::moveSeats(const std::vector<Seat*>& seats, Applicant applicant) {
  if (const Outcome<> valid = check(applicant.options); !valid) return valid.error();
  if (!applicant.options.resume.empty())
    return ApiError{ErrorCode::BadRequest, "a move takes no resume secret"};
  const Outcome<Placement> placed = findPlace(applicant);
  if (!placed) return placed.error();

  Room& room = *placed->room;
  std::string party = arrangeParty(room, applicant);
  for (std::size_t index = 0; index < seats.size(); ++index) {
    PlayerInfo& info = applicant.players[index];
    addRosterData(room, info);
    if (Seat* reserved = ownSeat(info, [&](const Room& other) { return &other == &room; })) {
      release(*reserved, {EndReason::Replaced, {}});
    }
    transfer(*seats[index], room, std::move(info));
  }
  JoinReply reply = describeSeat(*seats.front());
  reply.party = std::move(party);
  reply.created = placed->created;
  return reply;
}

void Hub::transfer(Seat& seat, Room& to, PlayerInfo info) {
  seat.room->deliverLastMessages(seat);
  std::unique_ptr<Seat> owned = takeOut(seat, EndReason::Moved);
  seat.info = std::move(info);
  seat.resetsSeen.reset();
  if (!seat.link) seat.state = SeatState::Reserved;
  place(to, std::move(owned));
  if (seat.link) to.record.events.emplace_back(record::Join{seat.player, seat.info});
  to.reviewAt(context.now);
  ++counts()[Count::Moves];
}

}  // namespace matchwood::hosting

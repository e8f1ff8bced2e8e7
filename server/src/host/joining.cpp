// From a request to a ticket or a move, by way of the game's authentication.
#include "host/hub.hpp"
#include "host/log.hpp"
#include "match/whereabouts.hpp"

namespace matchwood::hosting {
namespace {

constexpr double movesPerSecond = 1;
constexpr double moveBurst = 10;

void addProperties(Properties& into, const Properties& more) {
  for (const auto& [key, value] : more) into[key] = value;
}

/// What the backend said when it made the roster has the last word.
void addRosterData(const Room& room, PlayerInfo& info) {
  const auto member = room.roster.find(info.userId);
  if (!info.guest && member != room.roster.end()) addProperties(info.data, member->second);
}

}  // namespace

void Hub::join(PendingJoin pending) {
  const JoinOptions& options = pending.request.options;
  if (const Outcome<> valid = check(options); !valid) return answerJoin(pending, valid.error());
  if (!options.resume.empty() && !pending.movingSeat) return answerJoin(pending, resumeSeat(pending.request));
  if (pending.request.onlyIfOpen && !hasOpenMatch(options))
    return answerJoin(pending,
                      ApiError{ErrorCode::NotFound, "no open match of \"" + options.match + "\" fits"});

  const auto& hook = context.game.declared().authenticate;
  if (pending.request.identity || !hook)
    return finishJoin(pending, pending.request.identity.value_or(Identity{}));
  if (pendingJoins.size() >= context.options.maxPendingJoins) {
    return answerJoin(pending, retryLater(ErrorCode::Overloaded, "too many joins wait for authentication"));
  }

  const std::uint64_t number = ++joinsNumbered_;
  pending.expires = context.now + context.options.authenticationTimeout;
  const bool atBarrier = pending.movingSeat.has_value();
  const PendingJoin& waiting = pendingJoins.emplace(number, std::move(pending)).first->second;
  try {
    const Whereabouts where{{}, 0, "(authentication)"};
    hook(waiting.request.options, AuthReply{[mailbox = mailbox_, number](Outcome<Identity> outcome) {
           const std::scoped_lock lock{mailbox->mutex};
           mailbox->answers.emplace_back(number, std::move(outcome));
         }});
  } catch (...) {
    log(Severity::Error, {}, "the authentication hook threw: " + describeError(std::current_exception()));
    if (auto failed = pendingJoins.extract(number)) {
      answerJoin(failed.mapped(), ApiError{ErrorCode::Internal, "authentication failed on the server"});
    }
  }
  if (!atBarrier) takeAuthentications();
}

void Hub::takeAuthentications() {
  decltype(mailbox_->answers) answers;
  {
    const std::scoped_lock lock{mailbox_->mutex};
    answers.swap(mailbox_->answers);
  }
  for (const auto& [number, outcome] : answers) {
    auto pending = pendingJoins.extract(number);
    if (!pending) continue;
    if (outcome) {
      finishJoin(pending.mapped(), *outcome);
    } else {
      answerJoin(pending.mapped(), outcome.error());
    }
  }
  while (!pendingJoins.empty() && pendingJoins.begin()->second.expires <= context.now) {
    auto pending = pendingJoins.extract(pendingJoins.begin());
    answerJoin(pending.mapped(), retryLater(ErrorCode::Unavailable, "authentication took too long"));
  }
}

void Hub::answerJoin(PendingJoin& pending, Outcome<JoinReply> outcome) {
  if (!outcome) ++totals.joinsRefused[outcome.error().code];
  if (!pending.movingSeat) return pending.answer(std::move(outcome));

  if (pending.answer) pending.answer(outcome);
  Seat* seat = movingSeat(pending);
  if (!seat) return;
  seat->link->moving = false;
  if (outcome) {
    seat->link->send(control::MoveResult{200, toJson(*outcome)});
  } else {
    const auto status = static_cast<std::uint16_t>(httpStatus(outcome.error().code));
    seat->link->send(control::MoveResult{status, toJson(outcome.error())});
  }
}

Seat* Hub::movingSeat(const PendingJoin& pending) const {
  const auto found = seatsByHandle.find(*pending.movingSeat);
  if (found == seatsByHandle.end()) return nullptr;
  const Link* link = found->second->link.get();
  return link && link->move == pending.move ? found->second : nullptr;
}

void Hub::finishJoin(PendingJoin& pending, const Identity& identity) {
  if (!pending.movingSeat) return answerJoin(pending, seatPlayer(pending.request, identity));
  Seat* seat = movingSeat(pending);
  if (!seat) return answerJoin(pending, ApiError{ErrorCode::Conflict, "the connection that asked is gone"});
  answerJoin(pending, moveClient(*seat, pending.request, identity));
}

Outcome<JoinReply> Hub::resumeSeat(JoinRequest& request) {
  const auto presented = ResumeSecret::parse(request.options.resume);
  const auto found = presented ? seatsByHandle.find(presented->handle) : seatsByHandle.end();
  if (found == seatsByHandle.end() || !found->second->secret.accepts(presented->key)) {
    return ApiError{ErrorCode::WrongCode,
                    "that resume secret fits no seat: the match has ended, the seat was given up, or a newer "
                    "secret replaced it"};
  }
  return issueTicket(*found->second, request);
}

Outcome<JoinReply> Hub::seatPlayer(JoinRequest& request, const Identity& identity) {
  const JoinOptions& options = request.options;
  const bool guest = identity.userId.empty();
  Applicant applicant{.options = options,
                      .players = {{.userId = guest ? "guest-" + randomId() : identity.userId,
                                   .name = identity.name.empty() ? options.name : identity.name,
                                   .profile = options.profile,
                                   .data = identity.data,
                                   .guest = guest,
                                   .spectator = options.spectate}},
                      .trusted = request.identity.has_value(),
                      .mayCreate = request.mayCreate,
                      .lease = request.lease};
  const Outcome<Placement> placed = findPlace(applicant);
  if (!placed) return placed.error();

  PlayerInfo& info = applicant.players.front();
  addRosterData(*placed->room, info);
  if (Seat* own = placed->own) {
    if (own->state == SeatState::Reserved) {
      if (own->info.name.empty()) own->info.name = info.name;
      own->info.profile = info.profile;
      addProperties(own->info.data, info.data);
    }
    JoinReply reply = issueTicket(*own, request);
    // The reply that had the party's code may have been lost.
    const std::vector<Party>& parties = placed->room->parties;
    const auto party = std::ranges::find(parties, own->info.party, &Party::number);
    if (party != parties.end()) reply.party = party->code;
    return reply;
  }
  std::string party = arrangeParty(*placed->room, applicant);
  const Instant expires = context.now + context.options.ticketLifetime;
  JoinReply reply = issueTicket(addSeat(*placed->room, std::move(info), expires), request);
  reply.party = std::move(party);
  reply.created = placed->created;
  return reply;
}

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

}  // namespace matchwood::hosting

// From a request to a seat, by way of the game's authentication.
#include "host/hub.hpp"
#include "host/log.hpp"
#include "match/whereabouts.hpp"

namespace matchwood::hosting {

void addProperties(Properties& into, const Properties& more) {
  for (const auto& [key, value] : more) into[key] = value;
}

void addRosterData(const Room& room, PlayerInfo& info) {
  const auto member = room.roster.find(info.userId);
  if (!info.guest && member != room.roster.end()) addProperties(info.data, member->second);
}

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

void Hub::finishJoin(PendingJoin& pending, const Identity& identity) {
  if (!pending.movingSeat) return answerJoin(pending, seatPlayer(pending.request, identity));
  Seat* seat = movingSeat(pending);
  if (!seat) return answerJoin(pending, ApiError{ErrorCode::Conflict, "the connection that asked is gone"});
  answerJoin(pending, moveClient(*seat, pending.request, identity));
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

}  // namespace matchwood::hosting

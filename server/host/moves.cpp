#include "host/moves.hpp"

#include <algorithm>

namespace matchwood::hosting {

void Moves::takeClientRequests(MatchSlot& slot) {
  for (const auto& seat : seats_.of(slot)) {
    std::optional<Session::MoveRequest> request = seat->session->takeMoveRequest();
    if (!request) continue;
    const Asker asker{seat->handle(), seat->session->clients()};
    if (!seat->session->mayMove(context_.now)) {
      answerClient(asker, retryLater(ErrorCode::RateLimited, "too many moves"));
      continue;
    }
    matches_.post(
        [this, asker, asked = std::move(*request)] { startForClient(asker, asked.from, asked.json); });
  }
}

Seat* Moves::seatOf(Asker asker) const {
  Seat* seat = seats_.find(asker.seat);
  return seat && seat->session->clients() == asker.client ? seat : nullptr;
}

void Moves::startForClient(Asker asker, const transport::Address& peer, const std::string& json) {
  Outcome<JoinOptions> options = parseJoinOptions(json);
  if (!options) return answerClient(asker, options.error());
  JoinRequest request{.options = *options};
  Outcome<Answer<JoinReply>> limits = Answer<JoinReply>{};
  if (context_.options.admitMove) limits = context_.options.admitMove(peer, request, context_.now);
  if (!limits) return answerClient(asker, limits.error());

  const auto answer = [this, asker, tellLimits = std::move(*limits)](const Outcome<JoinReply>& outcome) {
    if (tellLimits) tellLimits(outcome);
    answerClient(asker, outcome);
  };
  if (const Outcome<> valid = check(*options); !valid) return answer(valid.error());
  admission_.authenticator().ask(
      *options, [this, asker, answer, asked = std::move(request)](const Outcome<Identity>& identity) mutable {
        if (!identity) return answer(identity.error());
        placeClient(asker, std::move(asked), *identity, answer);
      });
}

void Moves::placeClient(Asker asker, JoinRequest request, const Identity& identity,
                        Answer<JoinReply> answer) {
  const Seat* seat = seatOf(asker);
  if (!seat) return answer(ApiError{ErrorCode::Conflict, "the client that asked is gone"});
  const JoinOptions& options = request.options;
  PlayerInfo info = seat->info;
  if (!identity.userId.empty()) {
    if (!info.guest && info.userId != identity.userId) {
      return answer(ApiError{ErrorCode::Unauthorized, "the credentials are another user's"});
    }
    info.userId = identity.userId;
    info.guest = false;
  }
  if (!identity.name.empty()) info.name = identity.name;
  if (info.guest && identity.name.empty() && !options.name.empty()) info.name = options.name;
  if (!options.profile.empty()) info.profile = options.profile;
  addProperties(info.data, identity.data);
  info.spectator = options.spectate;
  Applicant applicant{.options = options, .players = {std::move(info)}, .from = seat->slot->number};
  place({std::move(request), std::move(applicant), {asker.seat}, std::move(answer)});
}

void Moves::answerClient(Asker asker, const Outcome<JoinReply>& outcome) {
  if (!outcome) ++context_.stats.joinsRefused[outcome.error().code];
  const Seat* seat = seatOf(asker);
  if (!seat) return;
  const control::MoveResult result =
      outcome ? control::MoveResult{200, toJson(*outcome)}
              : control::MoveResult{static_cast<std::uint16_t>(httpStatus(outcome.error().code)),
                                    toJson(outcome.error())};
  matches_.change(*seat->slot,
                  [session = seat->session, result](HostedMatch*) { session->answerMove(result); });
}

void Moves::start(MatchSlot& slot, request::Move move) {
  std::ranges::sort(move.players);
  Application application{
      .applicant = {.options = std::move(move.where), .trusted = true, .from = slot.number}};
  for (const PlayerId player : move.players) {
    const Seat* seat = seats_.find(slot, player);
    if (!seat || (!application.movers.empty() && application.movers.back() == seat->handle())) continue;
    // A user who both plays and watches here would end the one seat by arriving with the other.
    const Seat* playing = seat->info.spectator && !seat->info.guest
                              ? seats_.findUser(slot, {.userId = seat->info.userId, .guest = false})
                              : nullptr;
    if (playing && std::ranges::binary_search(move.players, playing->player)) continue;
    application.movers.push_back(seat->handle());
    PlayerInfo& info = application.applicant.players.emplace_back(seat->info);
    info.spectator = application.applicant.options.spectate;
    addProperties(info.data, move.data);
  }
  if (application.movers.empty()) return;

  ++slot.departures;
  application.answer = [this, &slot, movers = application.movers](const Outcome<JoinReply>& outcome) {
    --slot.departures;
    matches_.rest(slot);
    for (const std::uint64_t handle : movers) {
      const Seat* seat = seats_.find(handle);
      if (outcome || !seat || seat->slot != &slot) continue;
      log(Severity::Info, slot.setup.id, seat->player, "could not be moved: " + outcome.error().message);
      matches_.note(slot, record::MoveFailed{seat->player, outcome.error().message});
    }
  };
  matches_.post([this, ready = std::move(application)]() mutable { place(std::move(ready)); });
}

void Moves::place(Application application) {
  const JoinOptions& options = application.applicant.options;
  if (const Outcome<> valid = check(options); !valid) return application.answer(valid.error());
  if (!options.resume.empty())
    return application.answer(ApiError{ErrorCode::BadRequest, "a move takes no resume secret"});
  admission_.place(std::move(application));
}

}  // namespace matchwood::hosting

#include "host/admission.hpp"

#include "host/passages.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::size_t maxKeyBytes = 256;

ApiError badRequest(std::string message) { return {ErrorCode::BadRequest, std::move(message)}; }

Outcome<> checkCreate(const CreateRequest& request, const MatchRules& rules) {
  if (Outcome<> valid = check({.match = request.match, .options = request.options}); !valid) return valid;
  if (request.roster.size() > rules.seats) {
    return badRequest("the roster is longer than the match's " + std::to_string(rules.seats) + " seats");
  }
  std::set<std::string_view> users;
  for (const Identity& member : request.roster) {
    if (member.userId.empty()) return badRequest("each member of the roster needs a user id");
    if (!users.insert(member.userId).second)
      return badRequest("the roster lists \"" + member.userId + "\" twice");
  }
  if (request.key.size() > maxKeyBytes) return badRequest("the key is longer than 256 bytes");
  if (request.timeout.count() < 1 || request.timeout > std::chrono::days{1}) {
    return badRequest("the timeout must be from 1 to 86400 seconds");
  }
  return {};
}

Applicant applicantOf(const JoinRequest& request, const Identity& identity) {
  const JoinOptions& options = request.options;
  const bool guest = identity.userId.empty();
  return {.options = options,
          .players = {{.userId = guest ? "guest-" + randomId() : identity.userId,
                       .name = identity.name.empty() ? options.name : identity.name,
                       .profile = options.profile,
                       .data = identity.data,
                       .guest = guest,
                       .spectator = options.spectate}},
          .trusted = request.identity.has_value()};
}

}  // namespace

Admission::Admission(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, SeatTable& seats,
                     Tickets& tickets, Leaves& leaves, Capacity& capacity, const Cadence& ticks,
                     const Restorer& restorer, Worlds& worlds, const Passages& passages)
    : context_(context),
      matches_(matches),
      matchmaker_(matchmaker),
      seats_(seats),
      tickets_(tickets),
      leaves_(leaves),
      capacity_(capacity),
      ticks_(ticks),
      restorer_(restorer),
      worlds_(worlds),
      passages_(passages),
      authenticator_(context) {}

void Admission::join(JoinRequest request, Answer<JoinReply> answer) {
  const JoinOptions options = request.options;
  if (const Outcome<> valid = check(options); !valid) return answer(valid.error());
  if (context_.parkDeadline) return answer(busyForNow("the server is restarting"));
  leaves_.take(options.leaves);
  if (std::optional<Outcome<JoinReply>> known = answerByClaim(request)) return answer(std::move(*known));
  if (!options.resume.empty()) return resume(std::move(request), std::move(answer));
  if (request.onlyIfOpen && !matchmaker_.hasRoomFor(options)) {
    return answer(ApiError{ErrorCode::NotFound, "no open match of \"" + options.match + "\" fits"});
  }
  const std::optional<Identity> vouched = request.identity;
  auto proceed = [this, asked = std::move(request),
                  done = std::move(answer)](const Outcome<Identity>& identity) mutable {
    if (!identity) return done(identity.error());
    Applicant applicant = applicantOf(asked, *identity);
    place({.request = std::move(asked), .applicant = std::move(applicant), .answer = std::move(done)});
  };
  if (vouched) return proceed(*vouched);
  authenticator_.ask(options, std::move(proceed));
}

bool Admission::park(MatchSlot& slot, Callback<void()> task) {
  if (parked_ >= context_.options.maxPendingJoins) return false;
  ++parked_;
  MatchTable::postAfterTurn(slot, [this, waiting = std::move(task)] {
    --parked_;
    waiting();
  });
  return true;
}

void Admission::resume(JoinRequest request, Answer<JoinReply> answer) {
  const std::optional<SeatProof> proof = ResumeSecret::parse(request.options.resume);
  const Seat* seat = proof ? seats_.find(proof->handle) : nullptr;
  MatchSlot* slot = seat ? seat->slot : matches_.withId(matchIdIn(request.options));
  if (slot && slot->isHeld()) {
    const auto again = [this, request, answer]() mutable { resume(std::move(request), std::move(answer)); };
    if (!park(*slot, again)) answer(busyForNow("the match is busy"));
    return;
  }
  Outcome<JoinReply> outcome = tickets_.resume(request);
  if (!outcome && outcome.error().code == ErrorCode::WrongCode && !seat) {
    if (const std::optional<ApiError> moved = passages_.forwardOf(request.options)) {
      outcome = *moved;
    } else if (restorer_.isRestarting() || context_.parkDeadline) {
      outcome = busyForNow("the server is restarting");
    }
  }
  answer(std::move(outcome));
}

std::optional<Outcome<JoinReply>> Admission::answerByClaim(JoinRequest& request) {
  const JoinOptions& options = request.options;
  if (leaves_.has(options.claim)) return ApiError{ErrorCode::Conflict, "the client has given up that join"};
  Seat* seat = options.resume.empty() ? tickets_.claimedBy(options.claim) : nullptr;
  if (!seat) return std::nullopt;
  // A claim never changes, so it must not do what only the newest resume secret may.
  if (isClaim(seat->claim, options.claim))
    return ApiError{ErrorCode::Conflict, "that join has connected already"};
  return reissue(*seat, request);
}

JoinReply Admission::reissue(Seat& seat, JoinRequest& request) {
  JoinReply reply = tickets_.issue(seat, request);
  reply.party = seats_.partyCodeOf(seat);  // the reply that had it may have been lost
  return reply;
}

void Admission::place(Application application) {
  Progress progress;
  while (std::holds_alternative<std::monostate>(progress)) progress = advance(application);
  if (auto* outcome = std::get_if<Outcome<JoinReply>>(&progress))
    return finish(application, std::move(*outcome));
  if (parked_ >= context_.options.maxPendingJoins) {
    return finish(application, retryLater(ErrorCode::Overloaded, "too many joins wait for busy matches"));
  }
  std::ignore = park(*std::get<MatchSlot*>(progress),
                     [this, parked = std::move(application)]() mutable { place(std::move(parked)); });
}

Admission::Progress Admission::wake(const std::string& id) {
  if (const Outcome<> open = capacity_.checkOpen(true); !open) return open.error();
  const Outcome<> room = capacity_.checkServerFor({}, 1, context_.game.matchType(worlds_.setupOf(id).type));
  if (!room) return room.error();
  const Outcome<MatchSlot*> woken = worlds_.wake(id);
  return woken ? Progress{*woken} : woken.error();
}

std::optional<Admission::Progress> Admission::findAbsent(const JoinOptions& options) {
  const std::string id = matchIdIn(options);
  if (id.empty() && options.code.empty()) return std::nullopt;
  if (const Listing* listing =
          id.empty() ? matchmaker_.withCode(normalizeCode(options.code)) : matchmaker_.withId(id))
    return listing->held ? std::optional<Progress>{matches_.find(listing->number)} : std::nullopt;
  if (const std::string* sleeper = worlds_.named(options)) return wake(*sleeper);
  if (const std::optional<ApiError> moved = passages_.forwardOf(options)) return *moved;
  return std::nullopt;
}

Admission::Progress Admission::advance(Application& application) {
  if (context_.parkDeadline) return busyForNow("the server is restarting");
  Applicant& applicant = application.applicant;
  if (applicant.from != MatchNumber::None) {
    if (!keepPresentMovers(application))
      return ApiError{ErrorCode::Conflict, "the player has left the match"};
    if (MatchSlot* from = matches_.find(applicant.from); from->inTurn() || from->isHeld()) return from;
    if (application.stillWanted && !application.stillWanted())
      return ApiError{ErrorCode::Conflict, "the move is no longer wanted"};
  } else if (std::optional<Outcome<JoinReply>> known = answerByClaim(application.request)) {
    return std::move(*known);
  }
  if (std::optional<Progress> absent = findAbsent(applicant.options)) {
    // A player that has a seat here cannot follow.
    const auto* outcome = std::get_if<Outcome<JoinReply>>(&*absent);
    if (!outcome || outcome->error().code != ErrorCode::Moved || applicant.from == MatchNumber::None)
      return std::move(*absent);
  }
  seats_.lookUp(applicant);
  const Outcome<Choice> choice = matchmaker_.choose(applicant);
  const bool searchedInVain = (choice ? !choice->match : !applicant.options.spectate) &&
                              !application.wokeOne && applicant.options.mode != JoinMode::Create &&
                              !applicant.options.isPrivate;
  if (searchedInVain && matchIdIn(applicant.options).empty() && applicant.options.code.empty()) {
    if (MatchSlot* held = heldWorldFor(applicant.options)) return held;
    if (const std::string* sleeper = worlds_.found(applicant.options))
      return application.wokeOne = true, wake(*sleeper);
  }
  if (!choice) return choice.error();
  if (choice->match && choice->match->held) return matches_.find(choice->match->number);
  // A seat that the user or its party holds is theirs even while the server drains.
  if (!choice->ownSeat && !applicant.partyHoldsSeat) {
    if (const Outcome<> room = checkRoom(application, *choice); !room) return room.error();
  }
  if (!choice->match) {
    // A game's own move must not wait: the match that it would wait for may be closing, and waiting for it.
    MatchSlot* young =
        applicant.trusted ? nullptr : capacity_.toMeasureFirst(holdersFor(application, 0), *choice->type);
    if (young) return young;
    if (const Outcome<> opened = openFor(application, *choice->type); !opened) return opened.error();
    return {};
  }

  MatchSlot& slot = *matches_.find(choice->match->number);
  if (choice->ownSeat || slot.admitsAll || application.admittedBy == slot.number) {
    return takeSeats(slot, *choice, application);
  }
  if (slot.inTurn()) return &slot;
  askGame(slot, application);
  if (slot.verdict() && slot.number == applicant.opened) return ApiError{ErrorCode::Internal, errorNotice};
  return {};
}

// Otherwise those who come while a world wakes would each get a new match.
MatchSlot* Admission::heldWorldFor(const JoinOptions& options) const {
  const MatchType* type = context_.game.matchType(options.match);
  if (!type || !type->rules.persistent) return nullptr;
  for (const auto& [number, listing] : matchmaker_.all()) {
    if (listing.held && listing.type == type && !listing.isPrivate() && listing.options == options.options)
      return matches_.find(number);
  }
  return nullptr;
}

bool Admission::keepPresentMovers(Application& application) const {
  std::vector<PlayerInfo>& players = application.applicant.players;
  for (auto index = std::ssize(players); index-- > 0;) {
    const Seat* seat = seats_.find(application.movers[index]);
    if (seat && seat->slot->number == application.applicant.from) continue;
    players.erase(players.begin() + index);
    application.movers.erase(application.movers.begin() + index);
  }
  return !players.empty();
}

Holders Admission::holdersFor(const Application& application, std::size_t player) const {
  const Seat* seat = application.movers.empty() ? nullptr : seats_.find(application.movers[player]);
  return holdersOf(seat && seat->source ? seat->source : application.request.source,
                   application.applicant.players[player]);
}

Outcome<> Admission::checkRoom(const Application& application, const Choice& choice) {
  const JoinOptions& options = application.applicant.options;
  const bool namesMatch = !options.code.empty() || !options.matchId.empty() || !options.party.empty();
  if (Outcome<> open = capacity_.checkOpen(namesMatch); !open) return open;
  // One player who is over its share must not spoil a move for the strangers that a game put it with.
  Outcome<> share;
  for (std::size_t player = 0; player < application.applicant.players.size(); ++player) {
    share = capacity_.checkShare(holdersFor(application, player), choice, application.applicant.from);
    if (share) break;
  }
  if (!share) return share;
  // What the match that was opened for it takes has been allowed for, and must not now shut its opener out.
  if (choice.match && choice.match->number == application.applicant.opened)
    return capacity_.checkSeats(choice.addedSeats);
  return capacity_.checkServerFor(holdersFor(application, 0), choice.addedSeats,
                                  choice.match ? nullptr : choice.type);
}

Outcome<> Admission::openFor(Application& application, const MatchType& type) {
  // Others took the seats of the first while this waited.
  if (application.applicant.opened != MatchNumber::None)
    return retryLater(ErrorCode::Unavailable, "the new match filled up or ended");
  if (!application.request.mayCreate)
    return retryLater(ErrorCode::RateLimited, "too many matches were created from here");
  const JoinOptions& options = application.applicant.options;
  Listing listing{.type = &type, .options = options.options, .wantedApart = options.mode == JoinMode::Create};
  MatchSlot& slot = add(std::move(listing), {}, options.isPrivate, holdersFor(application, 0));
  if (Outcome<> ready = setUp(slot); !ready) return ready;
  slot.emptyUntil = Instant::max();  // until the application is answered
  application.applicant.opened = slot.number;
  return {};
}

MatchSlot& Admission::add(Listing listing, Properties data, bool isPrivate, const Holders& opener) {
  listing.id = context_.fleetTag + randomId();
  while (isPrivate && (listing.code.empty() || matchmaker_.withCode(listing.code) ||
                       worlds_.named({.code = listing.code}))) {
    listing.code = normalizeCode(context_.fleetTag.substr(0, FleetPlace::codeTagLength)) + randomCode();
  }
  const Seed secret = context_.secrets.ofNextMatch();
  MatchSetup setup{listing.id,      listing.type->name,        secret.number(),
                   listing.options, std::move(data),           listing.code,
                   secret,          context_.secrets.ofRoot(), listing.key};
  return matches_.add(std::move(setup), std::move(listing), ticks_, opener);
}

Outcome<> Admission::setUp(MatchSlot& slot) {
  const std::exception_ptr error = matches_.setUp(slot);
  matches_.rest(slot);
  if (!error) {
    matches_.open(slot, ticks_);
    context_.count(Count::MatchesCreated);
    log(Severity::Info, slot.setup.id, "opened, of type \"" + slot.setup.type + '"');
    if (!slot.verdict()) return {};
    return retryLater(ErrorCode::Unavailable, slot.verdict()->message);
  }
  matches_.condemn(slot, {EndReason::Error, errorNotice});
  try {
    std::rethrow_exception(error);
  } catch (const JoinRefused& refusal) {
    return ApiError{ErrorCode::Refused, refusal.what()};
  } catch (...) {
    log(Severity::Error, slot.setup.id,
        "the set-up of \"" + slot.setup.type + "\" threw: " + describeError(error));
    return ApiError{ErrorCode::Internal, "the match could not be set up"};
  }
}

void Admission::askGame(MatchSlot& slot, Application& application) {
  std::optional<std::string> reason;
  const std::exception_ptr error = matches_.lend(slot, "(an admit hook)", [&] {
    for (const PlayerInfo& info : application.applicant.players) {
      if (!reason) reason = slot.match->simulation().refusalOf(info);
    }
  });
  matches_.rest(slot);
  if (error) {
    slot.match->noteFailure({PlayerId::None, "an admit hook threw: " + describeError(error)}, context_.now,
                            context_.stats.counts);
    application.applicant.refusals.emplace(slot.number, ApiError{ErrorCode::Refused, handlerFailedNotice});
  } else if (reason) {
    application.applicant.refusals.emplace(slot.number, ApiError{ErrorCode::Refused, std::move(*reason)});
  } else {
    application.admittedBy = slot.number;
  }
}

JoinReply Admission::takeSeats(MatchSlot& slot, const Choice& choice, Application& application) {
  std::vector<PlayerInfo>& players = application.applicant.players;
  // What the backend said when it made the roster has the last word.
  for (PlayerInfo& info : players) {
    const auto member = choice.match->roster.find(info.userId);
    if (!info.guest && member != choice.match->roster.end()) addProperties(info.data, member->second);
  }

  if (choice.ownSeat) {
    Seat& own = *seats_.findUser(slot, players.front());
    if (own.state == SeatState::Reserved) {
      if (own.info.name.empty()) own.info.name = players.front().name;
      own.info.profile = players.front().profile;
      addProperties(own.info.data, players.front().data);
    }
    return reissue(own, application.request);
  }

  std::string party = seats_.arrangeParty(slot, application.applicant, application.request.lease);
  for (std::size_t index = 0; index < application.movers.size(); ++index) {
    if (Seat* reserved = seats_.findUser(slot, players[index]))
      seats_.release(*reserved, {EndReason::Replaced, {}});
    seats_.transfer(*seats_.find(application.movers[index]), slot, std::move(players[index]),
                    application.request.source);
  }
  const Instant expires = context_.now + context_.options.ticketLifetime;
  JoinReply reply = application.movers.empty()
                        ? tickets_.issue(seats_.reserve(slot, std::move(players.front()), expires,
                                                        application.request.source),
                                         application.request)
                        : describeSeat(*seats_.find(application.movers.front()));
  reply.party = std::move(party);
  reply.created = slot.number == application.applicant.opened;
  return reply;
}

void Admission::finish(Application& application, Outcome<JoinReply> outcome) {
  MatchSlot* opened = matches_.find(application.applicant.opened);
  if (opened && opened->emptyUntil == Instant::max()) matches_.condemn(*opened, {EndReason::Empty, {}});
  application.answer(std::move(outcome));
}

Outcome<CreateReply> Admission::create(const CreateRequest& request) {
  const Outcome<const MatchType*> type = matchmaker_.typeNamed(request.match);
  if (!type) return type.error();
  if (const Outcome<> valid = checkCreate(request, (*type)->rules); !valid) return valid.error();
  const Listing* listed = matchmaker_.withKey(request.key);
  if (const std::string* sleeper = worlds_.withKey(request.key); listed || sleeper) {
    const MatchSetup& known = listed ? matches_.find(listed->number)->setup : worlds_.setupOf(*sleeper);
    if (known.type == request.match) return CreateReply{known.id, known.code, false};
    return ApiError{ErrorCode::Conflict, "that key belongs to a match of \"" + known.type + '"'};
  }
  if (const std::optional<ApiError> moved = passages_.forwardOfKey(request.key)) return *moved;
  if (context_.parkDeadline) return busyForNow("the server is restarting");
  const JournalStore* store = context_.options.journals;
  if (isWorld((*type)->rules, request.key) && store && !store->unusableWorld().empty()) {
    return ApiError{ErrorCode::Conflict,
                    "the file of the world " + store->unusableWorld() +
                        " cannot be read, and that key may be its: the server's log says more"};
  }
  if (const Outcome<> open = capacity_.checkOpen(); !open) return open.error();
  const Outcome<> room = capacity_.checkServerFor({}, std::max<std::size_t>(request.roster.size(), 1), *type);
  if (!room) return room.error();

  Listing listing{.type = *type, .key = request.key, .options = request.options, .fromBackend = true};
  for (const Identity& member : request.roster) listing.roster.emplace(member.userId, member.data);
  MatchSlot& slot = add(std::move(listing), request.data, request.isPrivate, {});
  const Instant until = context_.now + request.timeout;
  matches_.keepWhileEmpty(slot, std::max<Instant>(until, context_.now + slot.rules.keepWhenEmpty));
  for (const Identity& member : request.roster) {
    seats_.holdForRoster(
        slot, {.userId = member.userId, .name = member.name, .data = member.data, .guest = false}, until);
  }
  if (const Outcome<> ready = setUp(slot); !ready) return ready.error();
  return CreateReply{slot.setup.id, slot.setup.code, true};
}

}  // namespace matchwood::hosting

// Which match a request goes to. Nothing here takes a seat, but a placement holds until the next call.
#include "host/hub.hpp"
#include "host/log.hpp"
#include "match/whereabouts.hpp"

namespace matchwood::hosting {
namespace {

/// How many open matches may refuse a player before a new one is tried.
constexpr int maxRefusals = 8;
constexpr std::size_t maxKeyBytes = 256;

template <class Map>
Room* lookUp(const Map& rooms, const std::string& key) {
  const auto found = rooms.find(key);
  return found != rooms.end() ? found->second : nullptr;
}

ApiError badRequest(std::string message) { return {ErrorCode::BadRequest, std::move(message)}; }

Outcome<> checkRoster(const CreateRequest& request, const MatchRules& rules) {
  if (request.roster.size() > rules.seats) {
    return badRequest("the roster is longer than the match's " + std::to_string(rules.seats) + " seats");
  }
  std::set<std::string_view> users;
  for (const Identity& member : request.roster) {
    if (member.userId.empty()) return badRequest("each member of the roster needs a user id");
    if (!users.insert(member.userId).second)
      return badRequest("the roster lists \"" + member.userId + "\" twice");
  }
  return {};
}

}  // namespace

std::string poolKeyOf(const std::string& type, const Properties& options) {
  std::string key;
  const auto append = [&](const std::string& text) { key += std::to_string(text.size()) + ':' + text; };
  append(type);
  for (const auto& [name, value] : options) {
    append(name);
    append(value);
  }
  return key;
}

ApiError Hub::unknownType(const std::string& name) const {
  std::string message = "there is no match type \"" + name + "\"; the game has";
  for (const MatchType& type : context.game.matchTypes()) message += " \"" + type.name + "\",";
  message.pop_back();
  return {ErrorCode::UnknownMatchType, message};
}

Outcome<> Hub::checkCapacity(std::size_t newSeats) const {
  if (drainDeadline) return retryLater(ErrorCode::Draining, shutdownNotice);
  if (newSeats == 0) return {};
  if (seatCount() + newSeats > context.options.maxPlayers) {
    return retryLater(ErrorCode::ServerFull, "the server has no room for more players");
  }
  if (totals.load > context.options.maxLoad) {
    return retryLater(ErrorCode::Overloaded, "the server's ticks are nearly full");
  }
  if (jobs.outstanding() > context.options.maxJobs / 2) {
    return retryLater(ErrorCode::Overloaded, "the server has too many jobs waiting");
  }
  return {};
}

Seat* Hub::ownSeat(const PlayerInfo& info, const std::function<bool(const Room&)>& fits) const {
  if (info.guest) return nullptr;
  const auto [first, last] = seatsByUser.equal_range(info.userId);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second->info.spectator == info.spectator && fits(*entry.second->room);
  });
  return found != last ? found->second : nullptr;
}

bool Hub::hasOpenMatch(const JoinOptions& options) const {
  const std::string poolKey = poolKeyOf(options.match, options.options);
  if (options.spectate) {
    return std::ranges::any_of(rooms, [&](const auto& entry) {
      const Room& room = *entry.second;
      return room.poolKey == poolKey && !room.isPrivate() && room.spectatorCount < room.rules().spectators;
    });
  }
  const auto pool = pools.find(poolKey);
  return pool != pools.end() && std::ranges::any_of(pool->second, [&](const auto& entry) {
           return std::uint64_t{entry.second->seatsTaken()} + options.partySize <=
                  entry.second->rules().seats;
         });
}

Outcome<Placement> Hub::findPlace(const Applicant& applicant) {
  const JoinOptions& options = applicant.options;
  if (!options.party.empty()) {
    if (Room* room = lookUp(roomsByParty, options.party)) return placeIn(*room, applicant);
    return ApiError{ErrorCode::WrongCode, "that party holds no seat: it is complete, or waited too long"};
  }
  if (!options.code.empty()) {
    if (Room* room = lookUp(roomsByCode, normalizeCode(options.code))) return placeIn(*room, applicant);
    return ApiError{ErrorCode::WrongCode, "no match has that code"};
  }
  if (options.matchId.empty()) return placeByType(applicant);

  Room* room = findRoom(options.matchId);
  const PlayerInfo& info = applicant.players.front();
  const auto isIt = [room](const Room& other) { return &other == room; };
  if (room && (!room->isPrivate() || applicant.trusted || ownSeat(info, isIt) ||
               (!info.guest && room->roster.contains(info.userId)))) {
    return placeIn(*room, applicant);
  }
  return ApiError{ErrorCode::NotFound, "no match has that id"};
}

Outcome<Placement> Hub::placeByType(const Applicant& applicant) {
  const JoinOptions& options = applicant.options;
  const MatchType* type = context.game.matchType(options.match);
  if (!type) return unknownType(options.match);
  if (options.spectate && type->rules.spectators == 0) {
    return ApiError{ErrorCode::Refused, '"' + type->name + "\" takes no spectators"};
  }
  if (!options.spectate && applicant.seats() > type->rules.seats) {
    return badRequest("the party is larger than the " + std::to_string(type->rules.seats) + " seats of \"" +
                      type->name + '"');
  }
  if (options.mode == JoinMode::Create || options.isPrivate) return placeInNew(applicant, *type);

  const std::string poolKey = poolKeyOf(type->name, options.options);
  const auto fits = [&](const Room& room) {
    return &room != applicant.from && !room.isPrivate() && !room.verdict && room.poolKey == poolKey;
  };
  if (Seat* own = ownSeat(applicant.players.front(), fits)) return placeIn(*own->room, applicant);

  Outcome<Placement> last = ApiError{ErrorCode::NotFound, "no open match of \"" + type->name + "\" fits"};
  int refusals = 0;
  // Gives true when the search is over.
  const auto tryRoom = [&](Room& room) {
    if (!fits(room)) return false;
    Outcome<Placement> placed = placeIn(room, applicant);
    if (!placed && httpStatus(placed.error().code) == httpStatus(ErrorCode::MatchFull)) return false;
    last = std::move(placed);
    return last || last.error().retryAfter.count() > 0 || ++refusals == maxRefusals;
  };
  if (options.spectate) {
    for (const auto& [serial, room] : rooms) {
      if (!room->closing && tryRoom(*room)) break;
    }
  } else if (const auto pool = pools.find(poolKey); pool != pools.end()) {
    for (const auto& [serial, room] : pool->second) {
      if (tryRoom(*room)) break;
    }
  }
  if (last || options.spectate || options.mode == JoinMode::Join) return last;
  return placeInNew(applicant, *type);
}

Outcome<Placement> Hub::placeInNew(const Applicant& applicant, const MatchType& type) {
  const JoinOptions& options = applicant.options;
  if (options.spectate) return badRequest("a spectator cannot create a match");
  if (options.mode == JoinMode::Join)
    return badRequest(R"("private" creates a match: join one by its "code")");
  if (!type.rules.clientsMayCreate && !applicant.trusted) {
    return ApiError{ErrorCode::Refused,
                    "no match of \"" + type.name + "\" is open, and clients may not create one"};
  }
  const std::size_t leaving = applicant.from ? applicant.players.size() : 0;
  if (const Outcome<> room = checkCapacity(applicant.seats() - leaving); !room) return room.error();
  if (!applicant.mayCreate)
    return retryLater(ErrorCode::RateLimited, "too many matches were created from here");

  const Outcome<Room*> opened = openRoom(type, options.options, {}, options.isPrivate);
  if (!opened) return opened.error();
  if (const Outcome<> admitted = askGame(**opened, applicant); !admitted) {
    closeRoom(**opened, (*opened)->verdict.value_or(control::Ended{EndReason::Empty, {}}));
    return admitted.error();
  }
  return Placement{.room = *opened, .created = true};
}

Outcome<Placement> Hub::placeIn(Room& room, const Applicant& applicant) {
  if (&room == applicant.from) return ApiError{ErrorCode::Conflict, "the player is in that match already"};
  if (room.verdict) return ApiError{ErrorCode::NotFound, "the match has ended"};
  const bool spectate = applicant.options.spectate;
  std::uint32_t needed = applicant.seats();
  for (const PlayerInfo& info : applicant.players) {
    if (Seat* own = ownSeat(info, [&](const Room& other) { return &other == &room; })) {
      if (!applicant.from) return Placement{.room = &room, .own = own};
      if (own->state != SeatState::Reserved) {
        return ApiError{ErrorCode::Conflict, "the player has a seat in that match already"};
      }
      --needed;
    } else if (!spectate && !room.roster.empty() && (info.guest || !room.roster.contains(info.userId))) {
      return ApiError{ErrorCode::Refused, "the player is not on the match's roster"};
    }
  }
  if (!applicant.options.party.empty()) {
    if (applicant.seats() > 1) return badRequest("a party's members join one at a time");
    needed = 0;
  }

  if (needed > 0) {
    if (spectate && room.spectatorCount + needed > room.rules().spectators) {
      return ApiError{ErrorCode::MatchFull, "the match has no room for a spectator"};
    }
    if (!spectate && room.locked) return ApiError{ErrorCode::MatchLocked, "the match takes no new players"};
    if (!spectate && std::uint64_t{room.seatsTaken()} + needed > room.rules().seats) {
      return ApiError{ErrorCode::MatchFull,
                      needed > 1 ? "the match has too few free seats" : "the match is full"};
    }
    const std::size_t leaving = applicant.from ? std::min<std::size_t>(applicant.players.size(), needed) : 0;
    if (const Outcome<> capacity = checkCapacity(needed - leaving); !capacity) return capacity.error();
  }
  if (const Outcome<> admitted = askGame(room, applicant); !admitted) return admitted.error();
  return Placement{.room = &room};
}

Outcome<> Hub::askGame(Room& room, const Applicant& applicant) {
  const Whereabouts where{room.id(), room.simulation.tick, "(an admit hook)"};
  try {
    for (const PlayerInfo& info : applicant.players) {
      for (const auto& hook : room.simulation.admitHooks) {
        if (std::optional<std::string> reason = hook(info))
          return ApiError{ErrorCode::Refused, std::move(*reason)};
      }
    }
  } catch (...) {
    condemn(room, "an admit hook", std::current_exception());
    return ApiError{ErrorCode::Internal, errorNotice};
  }
  return {};
}

std::string Hub::arrangeParty(Room& room, Applicant& applicant) {
  std::uint32_t number = 0;
  std::string code;
  if (!applicant.options.party.empty()) {
    const auto party = std::ranges::find(room.parties, applicant.options.party, &Party::code);
    number = party->number;
    --partySeats;
    if (--party->seats == 0) {
      roomsByParty.erase(party->code);
      room.parties.erase(party);
    }
  } else if (applicant.seats() > 1) {
    number = ++room.partiesNumbered;
    if (const auto others = static_cast<std::uint32_t>(applicant.seats() - applicant.players.size())) {
      code = room.id() + '.' + randomId();
      room.parties.push_back(
          {code, number, others, context.now + context.options.partyTimeout, applicant.lease});
      room.reviewAt(room.parties.back().expires);
      roomsByParty.emplace(code, &room);
      partySeats += others;
    }
  }
  for (PlayerInfo& info : applicant.players) info.party = number;
  return code;
}

Outcome<CreateReply> Hub::create(const CreateRequest& request) {
  const MatchType* type = context.game.matchType(request.match);
  if (!type) return unknownType(request.match);
  if (const Outcome<> valid = check({.match = request.match, .options = request.options}); !valid) {
    return valid.error();
  }
  if (const Outcome<> valid = checkRoster(request, type->rules); !valid) return valid.error();
  if (request.key.size() > maxKeyBytes) return badRequest("the key is longer than 256 bytes");
  if (request.timeout.count() < 1 || request.timeout > std::chrono::days{1}) {
    return badRequest("the timeout must be from 1 to 86400 seconds");
  }
  if (const Room* known = lookUp(roomsByKey, request.key)) {
    if (&known->simulation.type != type) {
      return ApiError{ErrorCode::Conflict,
                      "that key belongs to a match of \"" + known->simulation.type.name + '"'};
    }
    return CreateReply{known->id(), known->simulation.setup.code, false};
  }

  const Outcome<> capacity = checkCapacity(std::max<std::size_t>(request.roster.size(), 1));
  if (!capacity) return capacity.error();
  const Outcome<Room*> opened = openRoom(*type, request.options, request.data, request.isPrivate);
  if (!opened) return opened.error();
  Room& room = **opened;
  room.key = request.key;
  if (!room.key.empty()) roomsByKey.emplace(room.key, &room);
  const Instant until = context.now + request.timeout;
  room.emptyUntil = std::max<Instant>(until, context.now + type->rules.keepWhenEmpty);
  for (const Identity& member : request.roster) {
    room.roster.emplace(member.userId, member.data);
    addSeat(room, {.userId = member.userId, .name = member.name, .data = member.data, .guest = false}, until);
  }
  updatePool(room);
  return CreateReply{room.id(), room.simulation.setup.code, true};
}

}  // namespace matchwood::hosting

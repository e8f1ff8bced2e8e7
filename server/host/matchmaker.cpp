#include "host/matchmaker.hpp"

#include <algorithm>
#include <cmath>

#include "session/secrets.hpp"

namespace matchwood::hosting {
namespace {

/// How many open matches may refuse a player before a new one is tried.
constexpr std::size_t maxRefusals = 8;

const Applicant::Held* heldIn(const Listing& match, const Applicant& applicant, std::size_t player) {
  const auto found = std::ranges::find_if(
      applicant.held, [&](const auto& held) { return held.match == match.number && held.player == player; });
  return found != applicant.held.end() ? &*found : nullptr;
}

bool isOnRoster(const Listing& match, const PlayerInfo& info) {
  return !info.guest && match.roster.contains(info.userId);
}

bool answersSearch(const Listing& match, const JoinOptions& options) {
  return !match.isPrivate() && match.type->name == options.match && match.options == options.options;
}

/// Players who move are counted already.
std::size_t addedSeats(const Applicant& applicant, std::size_t needed) {
  return needed - (applicant.from != MatchNumber::None ? std::min(applicant.players.size(), needed) : 0);
}

Outcome<Choice> chooseThis(const Listing& match, const Applicant& applicant) {
  if (match.number == applicant.from)
    return ApiError{ErrorCode::Conflict, "the player is in that match already"};
  if (const auto refusal = applicant.refusals.find(match.number); refusal != applicant.refusals.end()) {
    return refusal->second;
  }
  const bool spectate = applicant.options.spectate;
  std::uint32_t needed = applicant.seats();
  for (std::size_t player = 0; player < applicant.players.size(); ++player) {
    if (const Applicant::Held* held = heldIn(match, applicant, player)) {
      if (applicant.from == MatchNumber::None) return Choice{match.type, &match, 0, true};
      if (!held->reserved)
        return ApiError{ErrorCode::Conflict, "the player has a seat in that match already"};
      --needed;
    } else if (!spectate && !match.roster.empty() && !isOnRoster(match, applicant.players[player])) {
      return ApiError{ErrorCode::Refused, "the player is not on the match's roster"};
    }
  }
  if (!applicant.options.party.empty()) {
    if (applicant.seats() > 1) return ApiError{ErrorCode::BadRequest, "a party's members join one at a time"};
    if (applicant.partyHoldsSeat) needed = 0;
  }

  const MatchRules& rules = match.type->rules;
  if (needed > 0 && spectate && match.spectators + needed > rules.spectators) {
    return ApiError{ErrorCode::MatchFull, "the match has no room for a spectator"};
  }
  if (needed > 0 && !spectate) {
    if (match.locked) return ApiError{ErrorCode::MatchLocked, "the match takes no new players"};
    if (std::uint64_t{match.seatsTaken} + needed > rules.seats) {
      return ApiError{ErrorCode::MatchFull,
                      needed > 1 ? "the match has too few free seats" : "the match is full"};
    }
  }
  return Choice{match.type, &match, addedSeats(applicant, needed)};
}

Outcome<Choice> chooseNew(const MatchType& type, const Applicant& applicant) {
  if (applicant.options.spectate) return ApiError{ErrorCode::BadRequest, "a spectator cannot create a match"};
  if (applicant.options.mode == JoinMode::Join) {
    return ApiError{ErrorCode::BadRequest, R"("private" creates a match: join one by its "code")"};
  }
  if (!type.rules.clientsMayCreate && !applicant.trusted) {
    return ApiError{ErrorCode::Refused,
                    "no match of \"" + type.name + "\" is open, and clients may not create one"};
  }
  return Choice{&type, nullptr, addedSeats(applicant, applicant.seats())};
}

double meanRatingOf(const Applicant& applicant, const RatingRule& rule) {
  Ratings ratings;
  for (const PlayerInfo& player : applicant.players) ratings.tally(ratingOf(player, rule), 1);
  return *ratings.mean();
}

bool lacksRoom(const Outcome<Choice>& choice) {
  return !choice && httpStatus(choice.error().code) == httpStatus(ErrorCode::MatchFull);
}

}  // namespace

Outcome<Choice> Matchmaker::choose(const Applicant& applicant) const {
  const JoinOptions& options = applicant.options;
  if (const Listing* opened = find(applicant.opened)) {
    if (Outcome<Choice> choice = chooseThis(*opened, applicant); !lacksRoom(choice)) return choice;
  }
  if (!options.party.empty()) {
    if (const Listing* match = find(applicant.party)) return chooseThis(*match, applicant);
    return ApiError{ErrorCode::WrongCode, "that party holds no seat: it is complete, or waited too long"};
  }
  if (!options.code.empty()) {
    if (const Listing* match = withCode(normalizeCode(options.code))) return chooseThis(*match, applicant);
    return ApiError{ErrorCode::WrongCode, "no match has that code"};
  }
  if (options.matchId.empty()) return chooseByType(applicant);

  const Listing* match = withId(options.matchId);
  const bool invited = match && (applicant.trusted || heldIn(*match, applicant, 0) ||
                                 isOnRoster(*match, applicant.players.front()));
  if (!match || (match->isPrivate() && !invited))
    return ApiError{ErrorCode::NotFound, "no match has that id"};
  if (!invited && !reaches(*match, applicant))
    return ApiError{ErrorCode::Refused, "the match's rating is too far from the player's"};
  return chooseThis(*match, applicant);
}

bool Matchmaker::reaches(const Listing& match, const Applicant& applicant) const {
  const std::optional<double> mean = match.ratings.mean();
  return !mean || applicant.options.spectate ||
         std::abs(*mean - meanRatingOf(applicant, *match.type->rules.rating)) <= match.reach(now_);
}

template <class Visit>
bool Matchmaker::search(const JoinOptions& options, Visit visit) const {
  if (options.spectate) {
    return std::ranges::any_of(listings_, [&](const auto& entry) {
      return !entry.second.stalled && !entry.second.held && answersSearch(entry.second, options) &&
             visit(entry.second);
    });
  }
  const auto pool = pools_.find({options.match, options.options});
  return pool != pools_.end() &&
         std::ranges::any_of(pool->second, [&](const auto& entry) { return visit(*entry.second); });
}

template <class Visit>
void Matchmaker::searchFor(const Applicant& applicant, const MatchType& type, Visit visit) const {
  if (!type.rules.rating || applicant.options.spectate)
    return static_cast<void>(search(applicant.options, visit));
  const double own = meanRatingOf(applicant, *type.rules.rating);
  std::map<std::pair<double, MatchNumber>, const Listing*> byDistance;
  search(applicant.options, [&](const Listing& match) {
    const std::optional<double> mean = match.ratings.mean();
    const double distance = mean ? std::abs(*mean - own) : std::numeric_limits<double>::infinity();
    if (!mean || distance <= match.reach(now_)) byDistance.emplace(std::pair{distance, match.number}, &match);
    return false;
  });
  std::ignore = std::ranges::any_of(byDistance, [&](const auto& entry) { return visit(*entry.second); });
}

Outcome<Choice> Matchmaker::chooseByType(const Applicant& applicant) const {
  const JoinOptions& options = applicant.options;
  const Outcome<const MatchType*> named = typeNamed(options.match);
  if (!named) return named.error();
  const MatchType& type = **named;
  if (options.spectate && type.rules.spectators == 0) {
    return ApiError{ErrorCode::Refused, '"' + type.name + "\" takes no spectators"};
  }
  if (!options.spectate && applicant.seats() > type.rules.seats) {
    return ApiError{ErrorCode::BadRequest, "the party is larger than the " +
                                               std::to_string(type.rules.seats) + " seats of \"" + type.name +
                                               '"'};
  }
  if (options.mode == JoinMode::Create || options.isPrivate) return chooseNew(type, applicant);

  for (const Applicant::Held& held : applicant.held) {
    const Listing* match = held.player == 0 && held.match != applicant.from ? find(held.match) : nullptr;
    if (match && answersSearch(*match, options)) return chooseThis(*match, applicant);
  }

  Outcome<Choice> last = ApiError{ErrorCode::NotFound, "no open match of \"" + type.name + "\" fits"};
  std::size_t refusals = 0;
  searchFor(applicant, type, [&](const Listing& match) {
    Outcome<Choice> choice = chooseThis(match, applicant);
    if (lacksRoom(choice)) return false;
    last = std::move(choice);
    return last || ++refusals == maxRefusals;
  });
  if (last || options.spectate || options.mode == JoinMode::Join) return last;
  return chooseNew(type, applicant);
}

bool Matchmaker::hasRoomFor(const JoinOptions& options) const {
  return search(options, [&](const Listing& match) {
    const MatchRules& rules = match.type->rules;
    return options.spectate ? match.spectators < rules.spectators
                            : std::uint64_t{match.seatsTaken} + options.partySize <= rules.seats;
  });
}

Outcome<const MatchType*> Matchmaker::typeNamed(const std::string& name) const {
  if (const MatchType* type = game_.matchType(name)) return type;
  std::string message = "there is no match type \"" + name + "\"; the game has";
  for (const MatchType& type : game_.matchTypes()) message += " \"" + type.name + "\",";
  message.pop_back();
  return ApiError{ErrorCode::UnknownMatchType, message};
}

void Matchmaker::add(Listing listing) {
  const MatchNumber number = listing.number;
  const Listing& added = listings_.emplace(number, std::move(listing)).first->second;
  byId_.emplace(added.id, &added);
  if (added.isPrivate()) byCode_.emplace(added.code, &added);
  if (!added.key.empty()) byKey_.emplace(added.key, &added);
  updatePool(added);
}

void Matchmaker::remove(MatchNumber match) {
  update(match, [this](Listing& listing) {
    listing.locked = true;
    byId_.erase(listing.id);
    byCode_.erase(listing.code);
    byKey_.erase(listing.key);
  });
  listings_.erase(match);
}

void Matchmaker::updatePool(const Listing& listing) {
  std::pair key{listing.type->name, listing.options};
  if (listing.isOpen()) {
    pools_[std::move(key)].emplace(listing.number, &listing);
  } else if (const auto pool = pools_.find(key); pool != pools_.end()) {
    pool->second.erase(listing.number);
    if (pool->second.empty()) pools_.erase(pool);
  }
}

const Listing* Matchmaker::find(MatchNumber match) const {
  const auto found = listings_.find(match);
  return found != listings_.end() ? &found->second : nullptr;
}

const Listing* Matchmaker::lookUp(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found != index.end() ? found->second : nullptr;
}

}  // namespace matchwood::hosting

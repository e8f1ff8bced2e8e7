// Which match a request goes to. It sees a summary of each match, and takes no seat.
#pragma once

#include <map>
#include <unordered_map>

#include "host/ratings.hpp"

namespace matchwood::hosting {

/// All that matchmaking knows of a match.
struct Listing {
  MatchNumber number;
  const MatchType* type;
  std::string id;
  std::string code;  ///< Of a private match.
  std::string key;   ///< The backend's name for it.
  Properties options;
  std::map<std::string, Properties> roster;  ///< If it has one, each user's trusted data.
  bool fromBackend = false;
  /// Its creator insisted on a new match, and it has yet to have enough players.
  bool wantedApart = false;

  std::uint32_t seatsTaken = 0;  ///< With those held for parties.
  std::uint32_t spectators = 0;
  Ratings ratings;                    ///< Of its seats, if its type has a rule for them.
  std::optional<Instant> shortSince;  ///< While it has players, and not enough.
  bool locked = false;
  bool stalled = false;   ///< Its turn has lasted so long that a search passes it over.
  bool held = false;      ///< It is being restored, or stands still for a move.
  bool jobsHang = false;  ///< It could load and save nothing for a newcomer, so a search passes it over.

  [[nodiscard]] bool isPrivate() const { return !code.empty(); }
  /// How many players it waits for.
  [[nodiscard]] std::uint32_t enough() const {
    return type->rules.merge == MergeRule::WhileOpen ? type->rules.seats : type->rules.minPlayers;
  }
  /// How far from its mean rating it takes players.
  [[nodiscard]] double reach(Instant now) const {
    return reachAfter(now - shortSince.value_or(now), *type->rules.rating);
  }
  /// Whether a search may send anyone here.
  [[nodiscard]] bool isOpen() const {
    return !isPrivate() && roster.empty() && !locked && !stalled && !held && !jobsHang &&
           seatsTaken < type->rules.seats;
  }
};

/// The id of the match that a request names by a resume secret, a party or that id itself; otherwise empty.
inline std::string matchIdIn(const JoinOptions& options) {
  for (const std::string* secret : {&options.resume, &options.party}) {
    if (!secret->empty()) return secret->substr(0, secret->rfind('.'));
  }
  return options.code.empty() ? options.matchId : "";
}

/// Someone who wants seats.
struct Applicant {
  /// A seat that one of the players has already.
  struct Held {
    std::size_t player;
    MatchNumber match;
    bool reserved;
  };

  JoinOptions options;
  std::vector<PlayerInfo> players;  ///< One, unless a game moves several together.
  bool trusted = false;
  MatchNumber from{};   ///< For a move.
  MatchNumber party{};  ///< Where the party that it names has a place for it.
  bool partyHoldsSeat = false;
  MatchNumber opened{};  ///< The match that was opened for it.
  std::vector<Held> held;
  std::map<MatchNumber, ApiError> refusals;  ///< By the games that have been asked.

  [[nodiscard]] std::uint32_t seats() const {
    return std::max(options.partySize, static_cast<std::uint32_t>(players.size()));
  }
};

struct Choice {
  const MatchType* type;
  const Listing* match;    ///< Null for a new one.
  std::size_t addedSeats;  ///< How many more the server would hold.
  bool ownSeat = false;    ///< The user goes back to the seat that it has there.
};

class Matchmaker {
 public:
  /// The open matches of one type and options, oldest first.
  using Pool = std::map<MatchNumber, const Listing*>;
  using Pools = std::map<std::pair<std::string, Properties>, Pool>;

  explicit Matchmaker(const HostContext& context) : game_(context.game), now_(context.now) {}

  void add(Listing listing);
  /// Does nothing if it is gone, like `update`.
  void remove(MatchNumber match);
  /// `change(Listing&)` may set the members from `seatsTaken` on.
  template <class Change>
  void update(MatchNumber match, Change change) {
    const auto found = listings_.find(match);
    if (found == listings_.end()) return;
    Listing& listing = found->second;
    change(listing);
    if (listing.seatsTaken >= listing.enough()) listing.wantedApart = false;
    const bool isShort = listing.ratings.mean() && listing.seatsTaken < listing.enough();
    listing.shortSince = isShort ? std::optional{listing.shortSince.value_or(now_)} : std::nullopt;
    updatePool(listing);
  }

  [[nodiscard]] Outcome<Choice> choose(const Applicant& applicant) const;
  /// Whether a match of that type and options has room.
  [[nodiscard]] bool hasRoomFor(const JoinOptions& options) const;
  [[nodiscard]] Outcome<const MatchType*> typeNamed(const std::string& name) const;

  /// Oldest first.
  [[nodiscard]] const std::map<MatchNumber, Listing>& all() const { return listings_; }
  [[nodiscard]] const Pools& pools() const { return pools_; }
  /// Each gives null when there is none.
  [[nodiscard]] const Listing* find(MatchNumber match) const;
  [[nodiscard]] const Listing* withId(std::string_view id) const { return lookUp(byId_, id); }
  [[nodiscard]] const Listing* withCode(std::string_view code) const { return lookUp(byCode_, code); }
  [[nodiscard]] const Listing* withKey(std::string_view key) const { return lookUp(byKey_, key); }

 private:
  using Index = std::unordered_map<std::string_view, const Listing*>;

  static const Listing* lookUp(const Index& index, std::string_view name);
  void updatePool(const Listing& listing);
  /// Calls `visit(const Listing&)` for the public matches that a search goes through, until it gives true.
  template <class Visit>
  bool search(const JoinOptions& options, Visit visit) const;
  [[nodiscard]] Outcome<Choice> chooseByType(const Applicant& applicant) const;
  /// Those that a search may try, best first: by rating, or else by age.
  template <class Visit>
  void searchFor(const Applicant& applicant, const MatchType& type, Visit visit) const;
  /// Whether a match's rating, if it has one, lets in someone who is not invited.
  [[nodiscard]] bool reaches(const Listing& match, const Applicant& applicant) const;

  const Game& game_;
  const Instant& now_;
  std::map<MatchNumber, Listing> listings_;
  Index byId_, byCode_, byKey_;
  Pools pools_;
};

}  // namespace matchwood::hosting

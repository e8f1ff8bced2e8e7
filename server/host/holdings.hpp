// Who holds what of the server. A holder is an address or a signed-in user, and a seat counts for both.
//
// A match belongs to its players' holders, in proportion to their seats, so whoever opened one that strangers
// have filled holds little of it. While it has no player it belongs to whoever opened it or left it last. A
// backend's match belongs to nobody.
#pragma once

#include "host/costs.hpp"

namespace matchwood::hosting {

/// Such as "address 192.0.2.1" and "user ann". Empty for those who have no limits.
using Holders = std::vector<std::string>;
Holders holdersOf(const std::optional<transport::Address>& source, const PlayerInfo& info);

struct Holding {
  std::size_t seats = 0;  ///< With spectators.
  double matches = 0;
  Cost cost;
};

class Holdings {
 public:
  explicit Holdings(const Costs& costs) : costs_(costs) {}

  void addMatch(MatchNumber match, const Holders& opener, bool fromBackend);
  /// It must have no seats.
  void removeMatch(MatchNumber match);
  void addSeat(MatchNumber match, const Holders& holders, bool spectator);
  void removeSeat(MatchNumber match, const Holders& holders, bool spectator);

  [[nodiscard]] std::size_t seatsOf(const std::string& holder) const;
  [[nodiscard]] Holding of(const std::string& holder) const;
  /// From 0 to 1.
  [[nodiscard]] double partOf(const std::string& holder, MatchNumber match) const;
  /// Those in which nobody else plays, oldest first.
  [[nodiscard]] std::vector<MatchNumber> ownMatches(const std::string& holder) const;
  [[nodiscard]] Holders all() const;

 private:
  struct Account {
    std::size_t seats = 0;
    std::map<MatchNumber, std::uint32_t> players;  // 0 in a match that it keeps
  };
  struct Occupancy {
    std::uint32_t players = 0;
    Holders keepers;  // while it has none
    bool fromBackend = false;
  };

  void setKeepers(MatchNumber match, const Holders& keepers);
  void forgetIfEmpty(const std::string& holder);
  [[nodiscard]] double part(MatchNumber match, std::uint32_t players) const;

  const Costs& costs_;
  std::map<std::string, Account> accounts_;
  std::unordered_map<MatchNumber, Occupancy> matches_;
};

}  // namespace matchwood::hosting

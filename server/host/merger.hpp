// Brings together players who wait in separate matches of one pool, by moving some of them in with the
// others.
//
// `MatchRules::merge` says which matches wait. One that a search would pass over never does: a private,
// rostered, locked or full one. A backend's match, and one that was made on purpose, take players in and give
// none up. In a type with ratings, those who wait go to the nearest open match that they reach, or that
// reaches them, even if it has enough players.
#pragma once

#include "host/admission.hpp"

namespace matchwood::hosting {

class Merger {
 public:
  Merger(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, SeatTable& seats,
         Admission& admission)
      : context_(context), matches_(matches), matchmaker_(matchmaker), seats_(seats), admission_(admission) {}

  /// Each tick. It posts the moves.
  void update();

 private:
  /// The seats of a party, or one seat.
  using Group = std::vector<const Seat*>;
  /// A match that waits, as it will be after the moves that have been planned so far.
  struct Waiting {
    MatchSlot* slot;
    const Listing* listing;
    bool mayGive;
    std::uint32_t taken;

    /// The higher takes players in, where both could.
    [[nodiscard]] auto rank() const {
      return std::tuple{!mayGive, taken, ~static_cast<std::uint64_t>(slot->number)};
    }
  };

  [[nodiscard]] bool waits(const MatchSlot& slot) const;
  [[nodiscard]] bool mayGive(const MatchSlot& slot) const;
  void mergeAmong(std::vector<Waiting> matches);
  /// Takes the open matches too that do not wait.
  void mergeByRating(std::vector<Waiting> matches);
  [[nodiscard]] bool isRefused(const Waiting& from, const Waiting& to) const;
  /// False if nobody can go.
  bool give(Waiting& from, Waiting& to);
  /// All of the match's players if they fit, or else some who are enough for the other to play, or else
  /// nobody.
  [[nodiscard]] std::vector<Group> chooseMovers(const MatchSlot& from, const Waiting& to) const;
  void move(MatchSlot& from, const Group& group, const Listing& to);
  void sendSpectatorsAfter(MatchSlot& from, MatchNumber to);

  HostContext& context_;
  MatchTable& matches_;
  Matchmaker& matchmaker_;
  SeatTable& seats_;
  Admission& admission_;
  Instant nextLook_;
  std::map<MatchNumber, Instant> waitingSince_;
  std::map<std::pair<MatchNumber, MatchNumber>, Instant> refusedUntil_;  // by the matches from and to
};

}  // namespace matchwood::hosting

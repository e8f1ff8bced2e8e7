// Whether there is room for more: on the server, and within the share of it that one address or user may
// hold.
//
// A match can grow costly after it was let in. So when the server stays full and others suffer for it, the
// newest matches of whoever is over their share are closed.
#pragma once

#include "host/seat_table.hpp"

namespace matchwood::hosting {

class Capacity {
 public:
  Capacity(HostContext& context, MatchTable& matches, const SeatTable& seats, const Jobs& jobs,
           const Costs& costs, const Holdings& holdings)
      : context_(context),
        matches_(matches),
        seats_(seats),
        jobs_(jobs),
        costs_(costs),
        holdings_(holdings) {}

  /// Whether a drain keeps a newcomer out.
  [[nodiscard]] Outcome<> checkOpen(bool namesMatch = false) const;
  /// Whether the server has that many more seats, however busy it is.
  [[nodiscard]] Outcome<> checkSeats(std::size_t addedSeats) const;
  /// For that many more seats, in a new match if `opens` names its type.
  [[nodiscard]] Outcome<> checkServer(std::size_t addedSeats, const MatchType* opens = nullptr) const;
  /// The same, for somebody who is then turned away.
  [[nodiscard]] Outcome<> checkServerFor(const Holders& holders, std::size_t addedSeats,
                                         const MatchType* opens);
  /// `from` is the match that a move leaves.
  [[nodiscard]] Outcome<> checkShare(const Holders& holders, const Choice& choice, MatchNumber from) const;
  /// A match whose next ticks will tell what `type` costs, if these have opened several without that being
  /// known; otherwise null.
  [[nodiscard]] MatchSlot* toMeasureFirst(const Holders& holders, const MatchType& type) const;

  /// Each tick: closes matches as said above.
  void update();

 private:
  /// Each gives what there would be too much of, or null.
  [[nodiscard]] const char* excess(const std::string& holder, const Choice& choice, MatchNumber from) const;
  [[nodiscard]] const char* excessCost(const Cost& held, const Cost& added) const;
  void reclaimFrom(const std::string& holder, double Cost::* kind);

  HostContext& context_;
  MatchTable& matches_;
  const SeatTable& seats_;
  const Jobs& jobs_;
  const Costs& costs_;
  const Holdings& holdings_;
  std::optional<Instant> fullSince_;
  std::set<std::string> turnedAway_;  // since then: two addresses at most, and "" for one without limits
};

}  // namespace matchwood::hosting

// Joins that their clients have given up. What such a join holds is freed, and since requests overtake each
// other, it is remembered for a while and refused if it arrives after all.
#pragma once

#include <deque>
#include <set>

#include "host/seat_table.hpp"

namespace matchwood::hosting {

class Leaves {
 public:
  Leaves(HostContext& context, MatchTable& matches, SeatTable& seats, const Claims& claims)
      : context_(context), matches_(matches), seats_(seats), claims_(claims) {}

  /// Gives the number of seats freed.
  std::size_t take(std::span<const JoinClaim> leaves);
  [[nodiscard]] bool has(const std::string& claim) const { return hasDigest(digestOfSecret(claim)); }
  [[nodiscard]] bool hasDigest(const std::string& digest) const { return given_.contains(digest); }

 private:
  using Given = std::set<std::string>;

  void remember(const std::string& claim);
  /// False if the seat stays, because more than this join has a right to it.
  bool giveUp(Seat& seat, const std::string& claim);

  HostContext& context_;
  MatchTable& matches_;
  SeatTable& seats_;
  const Claims& claims_;
  Given given_;
  std::deque<std::pair<Instant, Given::iterator>> oldestFirst_;
};

}  // namespace matchwood::hosting

// All of a match's cache tuning. With thousands of matches, little of one is still cached from its last tick,
// and following its pointers waits for memory one line at a time. So about once a second a match lists where
// they lead, and each tick fetches that list while it opens packets. Nothing else depends on this.
#pragma once

#include "matchwood/support/prefetch.hpp"
#include "session/visit.hpp"

namespace matchwood::hosting {

class HostedMatch;
class MatchTable;

class Prefetcher {
 public:
  /// After each tick.
  void learn(HostedMatch& match);
  /// Before the packets of `visits[index]` are opened.
  void fetchAhead(std::span<const Visit> visits, std::size_t index, bool snapshot) const;

  /// With the host's lock held, before a turn: for the matches whose turns follow it.
  static void expectTurns(const MatchTable& matches);
  /// In a large match, whose snapshots do not fit in the cache: these are sent theirs next.
  static void expectSending(std::span<const Visit> visits);

 private:
  Footprint visits_, scene_, snapshot_;
};

}  // namespace matchwood::hosting

// What ticks when. The root and each match have deadlines of their own, and no barrier joins them.
//
// The root ticks first, and normally while no match is in a turn. It goes on without a match that is late,
// unless the two share state. Then it waits and catches up afterwards, while the other matches tick on. When
// its code first touches a match, it may have to wait in mid-tick, and does so without the host's lock.
#pragma once

#include "host/match_life.hpp"

namespace matchwood::hosting {

class Halts;

class TickScheduler {
 public:
  /// It keeps `ticks`, the root's deadlines.
  TickScheduler(HostContext& context, Trunk& trunk, MatchTable& matches, MatchLife& life, Costs& costs,
                Cadence& ticks, Halts& halts, HostJournal& journal);

  /// False unless the root's tick is due.
  bool beginTick();
  /// Runs the tick of the match that is due first. False if there is none.
  bool runTurn(transport::DatagramSink& sink);
  [[nodiscard]] bool turnIsDue() const;
  /// Reviews the matches that rest, and runs all that follows from that.
  void settle();

  [[nodiscard]] Instant nextDeadline() const;
  const TickReport& takeReport();

 private:
  /// Whether every turn under way has lasted so long that the root need not wait for it.
  [[nodiscard]] bool onlyLateTurns() const;
  [[nodiscard]] bool rootMayRun() const { return onlyLateTurns() && !trunk_.blocked() && !trunk_.waiting(); }
  void runRoot();
  [[nodiscard]] bool waitsForRoot(const MatchSlot& slot) const;
  void noteFailure(const SceneFailure& failure);
  void pace(MatchSlot& slot, Instant started);
  void measure(MatchSlot& slot, Instant due, Instant started, Instant ended);
  void watchJournal(MatchSlot& slot);
  void enqueue(MatchSlot& slot);

  HostContext& context_;
  Trunk& trunk_;
  MatchTable& matches_;
  MatchLife& life_;
  Costs& costs_;
  Cadence& ticks_;
  Halts& halts_;
  HostJournal& journal_;
  const Trunk::FailureHandler onFailure_;
  std::uint64_t rootTicksOwed_ = 0;
  transport::Duration clockOffset_{};  // from the options' clock to the times that the host is given

  // Since the root's last tick.
  Instant tickStart_;
  transport::Duration longestWait_{}, busy_{};
  TickReport gathering_, report_;
};

}  // namespace matchwood::hosting

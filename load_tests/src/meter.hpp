// Measures one client while it plays, and adds what it finds to its group's totals.
#pragma once

#include <matchwood/support/prefetch.hpp>

#include "totals.hpp"

namespace matchwood::load {

/// A snapshot that is this much later than its match's pace and a simulated link explain shows a stall.
inline constexpr std::chrono::seconds stallLength{2};

class Meter {
 public:
  /// Without `timed`, arrival times are too coarse to use, and it only counts.
  Meter(const Client& client, Totals& totals, bool timed, const transport::LinkConditions& link);

  void beginStay(transport::Time now);
  /// The wait that ends in a lost connection counts as that, and not as a stall too. Its gap lasts until the
  /// next snapshot, or `endOutage`.
  void endStay(transport::Time now, bool connectionLost = false);
  void endOutage(transport::Time now);
  void inputSent(std::uint64_t number, transport::Time due);
  void snapshotCame(const SnapshotInfo& snapshot);
  /// Adds what the client has counted since the last time.
  void collect(transport::Time now);
  [[nodiscard]] bool playing() const { return playing_; }
  void listMemory(MemoryList& out) const { out.addLists(unacknowledged_); }

 private:
  struct SentInput {
    std::uint64_t number;
    transport::Time due;
  };

  void judgeWait(transport::Duration wait);
  void addGrowth(Count count, std::uint64_t total);

  const Client& client_;
  Totals& totals_;
  double lossesInARow_;  // the most that the simulated link will cause
  Seconds linkDelay_;    // the most that it adds to a wait
  bool timed_;
  bool playing_ = false;
  std::optional<std::uint64_t> lastTick_;
  transport::Time lastArrival_, collected_;
  std::optional<transport::Time> outageBegan_;  // the last arrival before a connection was lost
  std::vector<SentInput> unacknowledged_;       // a few, mostly
  decltype(Totals::counts) seen_{};
};

}  // namespace matchwood::load

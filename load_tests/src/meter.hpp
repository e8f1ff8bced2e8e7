// Measures one client while it plays, and adds what it finds to its group's totals.
#pragma once

#include <deque>

#include "totals.hpp"

namespace matchwood::load {

class Meter {
 public:
  /// Without `timed`, arrival times are too coarse to use, and it only counts.
  Meter(const Client& client, Totals& totals, bool timed) : client_{client}, totals_{totals}, timed_{timed} {}

  void beginStay(transport::Time now);
  void endStay(transport::Time now);
  void inputSent(std::uint64_t number, transport::Time due);
  void snapshotCame(const SnapshotInfo& snapshot);
  /// Adds what the client has counted since the last time.
  void collect(transport::Time now);
  [[nodiscard]] bool playing() const { return playing_; }

 private:
  struct SentInput {
    std::uint64_t number;
    transport::Time due;
  };

  void addGrowth(Count count, std::uint64_t total);

  const Client& client_;
  Totals& totals_;
  bool timed_;
  bool playing_ = false;
  std::optional<std::uint64_t> lastTick_;
  transport::Time lastArrival_, collected_;
  std::deque<SentInput> unacknowledged_;
  decltype(Totals::counts) seen_{};
};

}  // namespace matchwood::load

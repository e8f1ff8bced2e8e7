// Which of the server's ticks to show now: as late as snapshots nearly always allow, and never going back.
//
// Times are in ticks of the client's match clock. A snapshot's *need* is its arrival time minus the tick at
// which it was expected, one interval after the snapshot before. A lag of that need and one interval would
// just have bridged the wait. That one number covers latency, jitter, loss and drift.
//
// A *backlog* is what was held up by a pause or a stalled stream, and then comes all at once. It says nothing
// about the snapshots to come.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace matchwood::client_detail {

class Timeline {
 public:
  struct Settings {
    double ticksPerSecond = 60;
    double snapshotInterval = 1;
    double extraDelay = 0;
    double maxExtrapolation = 0;
  };

  Timeline() = default;
  explicit Timeline(const Settings& settings) : settings_(settings), longestGap_(settings.snapshotInterval) {}

  /// How the match runs from now on.
  void expect(double snapshotInterval, double pace);

  void arrived(std::uint64_t tick, double now);
  void advance(double now);
  /// Goes to the newest snapshot and stays there, since no more will come.
  void finish();

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] double tick() const { return tick_; }
  [[nodiscard]] double newest() const { return newest_; }
  [[nodiscard]] bool starved() const { return starved_; }

 private:
  Settings settings_;
  double longestGap_ = 1;  // that the intervals since the newest snapshot allow before the next
  double pace_ = 1;
  std::array<double, 128> needs_{};
  std::size_t count_ = 0;
  double wantedLag_ = 0, lag_ = 0;
  double now_ = 0, newest_ = 0, tick_ = 0;
  double lastArrival_ = 0;
  double backlogLateness_ = 0;  // of its first snapshot, while there may be one
  bool started_ = false;
  bool stretching_ = false;  // the lag, to a longer interval
  bool starved_ = false;
};

}  // namespace matchwood::client_detail

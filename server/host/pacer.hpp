// When a match's ticks are due, and what it gives up when it cannot keep up: first snapshots, then speed.
//
// It judges windows of half a second. One bad window is a hiccup, and changes nothing. Each further one in a
// row costs a step, and steps come back while there is room for them.
#pragma once

#include "host/hosted_match.hpp"

namespace matchwood::hosting {

/// Deadlines at a steady period. They count from the first, so they do not drift.
class Cadence {
 public:
  struct Taken {
    transport::Duration lateness;  ///< From when the tick was due, before any was skipped.
    std::uint64_t skipped;         ///< Deadlines given up, being too far behind to catch up with.
  };

  Cadence(Instant first, transport::Duration period) : due_(first), period_(period) {}

  [[nodiscard]] Instant due() const { return due_; }
  [[nodiscard]] transport::Duration period() const { return period_; }
  /// For a tick that starts now.
  Taken take(Instant now);
  /// Its first deadline from that time on, past or future.
  [[nodiscard]] Instant firstFrom(Instant time) const;

 private:
  Instant due_;
  transport::Duration period_;
};

class Pacer {
 public:
  /// `ticks` has the game's timestep and the match's first deadline.
  Pacer(Cadence ticks, std::uint32_t snapshotInterval);

  /// For a tick that starts now. Ticks that a slower pace leaves out count as skipped. `load` is the
  /// server's.
  Cadence::Taken begin(Instant now, double load);
  void end(transport::Duration cost, TickWork work);

  [[nodiscard]] Instant due() const { return cadence_.due(); }
  [[nodiscard]] Rate rate() const { return rate_; }
  [[nodiscard]] bool degraded() const { return rate_ != Rate{usualInterval_}; }
  /// For how long its own cost has kept it below a quarter of real time.
  [[nodiscard]] transport::Duration crawled() const { return crawled_; }

 private:
  struct Window {
    Instant start;
    std::uint32_t ticks = 0, snapshots = 0;
    transport::Duration cost{}, costWithSnapshots{};
    bool skipped = false;

    /// The share of its cost that went into snapshots.
    [[nodiscard]] double snapshotShare() const;
  };

  void judge(Instant now, bool late, double load);
  void stepDown(double achieved);
  void stepUp(double busy, double load);

  Cadence cadence_;
  Rate rate_;
  Window window_;
  Cadence usual_;  // kept for its phase, which all matches at full pace share
  std::uint32_t usualInterval_;
  std::uint32_t badWindows_ = 0, goodWindows_ = 0;
  std::uint32_t goodWindowsNeeded_ = 1;  // doubles with each relapse, so that it does not flap
  bool steppedUp_ = false;
  double ticksLost_ = 0;
  transport::Duration crawled_{};
};

}  // namespace matchwood::hosting

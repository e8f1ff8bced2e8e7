// A match's timers. They count the ticks in which its systems run, so a replay fires them alike.
#pragma once

#include <map>
#include <set>

#include "matchwood/protocol/type_registry.hpp"
#include "matchwood/server/match.hpp"

namespace matchwood::hosting {

class Timers {
 public:
  static constexpr std::size_t maxWaiting = 1'000'000;

  struct Task {
    Callback<void()> work;
    std::source_location where;
    // What `work` stands for, if the game gave data in place of a function.
    const RegisteredType* type = nullptr;
    std::shared_ptr<const void> data;
  };
  struct Timing {
    TimerId id = TimerId::None;
    std::uint64_t start = 0;
    double ticks = 1;
    std::uint64_t round = 0;  ///< From 1, and 0 for one that does not repeat.
    std::uint64_t due = 0;
  };
  struct Timer {
    std::shared_ptr<Task> task;  // shared, so that it can cancel itself
    Timing timing;
  };

  /// Throws `std::invalid_argument` for a time that is no use, and `std::length_error` past `maxWaiting`.
  TimerId add(double ticks, bool repeats, Task task);
  bool cancel(TimerId id);
  [[nodiscard]] TimerId newest() const { return TimerId{added_}; }
  void cancelAfter(TimerId id);

  void advance() { ++now_; }
  [[nodiscard]] bool hasDue() const { return !order_.empty() && order_.begin()->first <= now_; }
  /// Runs the one that has been due longest, or of those the oldest.
  void runNext();

  // Checkpoints. A set-up makes its timers again, so of those only the timing is kept.

  struct Image {
    std::uint64_t now = 0, added = 0;
    std::vector<Timing> madeBySetUp;  ///< As they were when it ended.
    std::vector<Timing> leftOfSetUp;
  };

  /// Later timers get ids that no set-up reaches, however many a new build's makes.
  void endSetUp();
  [[nodiscard]] static bool isOfSetUp(TimerId id) { return id < TimerId{lastOfSetUps}; }
  [[nodiscard]] const std::map<TimerId, Timer>& all() const { return timers_; }
  [[nodiscard]] Image image() const;
  /// These two throw `CheckpointError`. The first leaves only the set-up's timers, and the second adds
  /// another.
  void restore(const Image& image);
  void restore(const Timing& timing, Task task);

 private:
  static constexpr std::uint64_t lastOfSetUps = std::uint64_t{1} << 32U;

  void schedule(Timing& timing) const;
  void insert(Timer timer);

  std::map<TimerId, Timer> timers_;
  std::set<std::pair<std::uint64_t, TimerId>> order_;
  std::uint64_t now_ = 0;
  std::uint64_t added_ = 0;
  std::vector<Timing> madeBySetUp_;
};

}  // namespace matchwood::hosting

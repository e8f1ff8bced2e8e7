// A match's timers. They count the ticks in which its systems run, so a replay fires them alike.
#pragma once

#include <map>
#include <set>

#include "matchwood/server/match.hpp"

namespace matchwood::hosting {

class Timers {
 public:
  static constexpr std::size_t maxWaiting = 1'000'000;

  /// Throws `std::invalid_argument` for a time that is no use, and `std::length_error` past `maxWaiting`.
  TimerId add(double ticks, bool repeats, Callback<void()> work);
  bool cancel(TimerId id);
  [[nodiscard]] TimerId newest() const { return TimerId{added_}; }
  void cancelAfter(TimerId id);

  void advance() { ++now_; }
  [[nodiscard]] bool hasDue() const { return !order_.empty() && order_.begin()->first <= now_; }
  /// Runs the one that has been due longest, or of those the oldest.
  void runNext();

 private:
  struct Timer {
    std::shared_ptr<Callback<void()>> work;  // shared, so that it can cancel itself
    std::uint64_t start;
    double ticks;
    std::uint64_t round;  // from 1, and 0 for one that does not repeat
    std::uint64_t due = 0;
  };

  void schedule(TimerId id, Timer& timer);

  std::map<TimerId, Timer> timers_;
  std::set<std::pair<std::uint64_t, TimerId>> order_;
  std::uint64_t now_ = 0;
  std::uint64_t added_ = 0;
};

}  // namespace matchwood::hosting

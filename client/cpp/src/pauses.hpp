// The gaps between a client's polls, as during a level load. The client's own patience does not run out in
// one, though the server's does.
#pragma once

#include <optional>

#include "matchwood/transport/bytes.hpp"

namespace matchwood::client_detail {

class Pauses {
 public:
  /// At the start of each poll.
  void poll(transport::Time now) {
    first_ = !now_;
    before_ = now_.value_or(now);
    now_ = now;
    if (now - before_ <= longestAwakeGap) return;
    asleep_ += now - before_ - longestAwakeGap;
    interrupted_ = true;
  }

  /// The time of this poll, on a clock that stands still in a pause. It is for deadlines.
  [[nodiscard]] transport::Time awake() const { return now_.value_or(transport::Time{}) - asleep_; }
  /// Since the poll before this one.
  [[nodiscard]] transport::Duration gap() const { return now_.value_or(before_) - before_; }
  /// Notes that a ticket has come, and gives the earliest time at which it may have.
  transport::Time ticketCame() {
    // Nothing tells how long the first poll was in coming.
    interrupted_ = interrupted_ || first_;
    return before_;
  }

  void beginJoin() {
    interrupted_ = false;
    restartsLeft_ = maxRestarts;
  }
  /// Whether a pause may be to blame if the join fails.
  [[nodiscard]] bool interruptedJoin() const { return interrupted_ && restartsLeft_ > 0; }
  void restartJoin() {
    interrupted_ = false;
    --restartsLeft_;
  }

 private:
  static constexpr std::chrono::seconds longestAwakeGap{1};
  /// So that a join ends even for a game whose every gap is a pause.
  static constexpr int maxRestarts = 8;

  std::optional<transport::Time> now_;
  transport::Time before_;
  transport::Duration asleep_{};
  bool first_ = false;
  bool interrupted_ = false;
  int restartsLeft_ = 0;
};

}  // namespace matchwood::client_detail

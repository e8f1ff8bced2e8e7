// What one player keeps across connections and matches: the resume secret, inputs, the message streams, and
// what it has used of its rate limits.
//
// The match that the player visits uses all but the secret during its turns. The host uses it between them.
#pragma once

#include "session/input_buffer.hpp"
#include "session/link.hpp"
#include "session/secrets.hpp"

namespace matchwood::hosting {

/// A token bucket that starts full.
class Allowance {
 public:
  bool take(Instant now, double perSecond, double burst) {
    used_ = std::max(0.0, used_ - perSecond * std::chrono::duration<double>(now - last_).count());
    last_ = now;
    if (used_ + 1 > burst) return false;
    ++used_;
    return true;
  }

 private:
  double used_ = 0;
  Instant last_;
};

class Session {
 public:
  [[nodiscard]] ResumeSecret& secret() { return secret_; }

  /// Null while the player is not connected.
  [[nodiscard]] Link* link() const { return link_.get(); }
  /// Gives the link that it had. A move that was asked for on that one is forgotten.
  std::unique_ptr<Link> replaceLink(std::unique_ptr<Link> link) {
    moveRequest_.reset();
    moving_ = false;
    return std::exchange(link_, std::move(link));
  }

  /// Null for a spectator, and in a game without input.
  [[nodiscard]] InputBuffer* inputs() { return inputs_ ? &*inputs_ : nullptr; }
  /// A client numbers its inputs afresh after each greeting.
  void restartInputs(const InputType* type, std::uint32_t ticksPerSecond) {
    inputs_.reset();
    if (type) inputs_.emplace(*type, ticksPerSecond);
  }

  /// Counts one message of that type against its limit.
  [[nodiscard]] bool maySend(std::uint16_t type, const MessageOptions& options, Instant now) {
    if (type >= messageAllowances_.size()) messageAllowances_.resize(type + 1U);
    return messageAllowances_[type].take(now, options.perSecond, options.burst);
  }

  // A client's own request for another match. It has one at a time.

  /// False if the last has not been answered.
  [[nodiscard]] bool askToMove(std::string request) {
    if (std::exchange(moving_, true)) return false;
    moveRequest_ = std::move(request);
    return true;
  }
  [[nodiscard]] std::optional<std::string> takeMoveRequest() { return std::exchange(moveRequest_, {}); }
  [[nodiscard]] bool mayMove(Instant now) { return moves_.take(now, movesPerSecond, moveBurst); }
  void answerMove(const control::MoveResult& result) {
    moving_ = false;
    link_->send(result);
  }

  /// What the client's replica is known to hold.
  struct ReplicaMarks {
    std::uint64_t lastEpoch = 0;  ///< Of its last visit.
    /// How often its match's ids had started anew when it last confirmed an epoch.
    std::optional<std::uint64_t> resets;
  };
  [[nodiscard]] ReplicaMarks& replica() { return replica_; }

 private:
  friend class Prefetcher;
  static constexpr double movesPerSecond = 1;
  static constexpr double moveBurst = 10;

  std::unique_ptr<Link> link_;
  std::optional<InputBuffer> inputs_;
  ReplicaMarks replica_;
  std::vector<Allowance> messageAllowances_;
  Allowance moves_;
  bool moving_ = false;
  std::optional<std::string> moveRequest_;
  ResumeSecret secret_;
};

}  // namespace matchwood::hosting

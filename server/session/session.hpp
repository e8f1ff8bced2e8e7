// What one player keeps across connections and matches: the resume secret, inputs, the message streams, and
// what it has used of its rate limits.
//
// The match that the player visits uses all but the secret during its turns. The host uses it between them.
#pragma once

#include <mutex>

#include "session/input_buffer.hpp"
#include "session/link.hpp"
#include "session/rate_limits.hpp"
#include "session/secrets.hpp"

namespace matchwood::hosting {

/// The players of a match whose sessions have something to note. Several threads may add at once.
class ChangedSessions {
 public:
  void add(PlayerId player) {
    const std::scoped_lock lock{mutex_};
    players_.insert(std::ranges::upper_bound(players_, player), player);
  }
  [[nodiscard]] std::span<const PlayerId> players() const { return players_; }
  void clear() { players_.clear(); }

 private:
  std::vector<PlayerId> players_;
  std::mutex mutex_;
};

class Session {
 public:
  Session();
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] ResumeSecret& secret() { return secret_; }

  /// Null while the player is not connected.
  [[nodiscard]] Link* link() const { return link_.get(); }
  /// Welcomes the client on a new link. Gives the one that it had.
  std::unique_ptr<Link> connect(std::unique_ptr<Link> link, Welcome welcome);
  void disconnect() { link_.reset(); }
  void take(const control::Hello& hello, Instant now);

  /// For sending: the link is told that there may be more.
  [[nodiscard]] MessageStreams& mail() {
    if (link_) link_->wake();
    return streams_;
  }
  [[nodiscard]] MessageStreams& streams() { return streams_; }
  [[nodiscard]] MessageLimits& limits() { return limits_; }
  void noteRequest(std::uint16_t number) { lastRequest_ = number; }

  /// Null for a spectator, and in a game without input.
  [[nodiscard]] InputBuffer* inputs() { return inputs_ ? &*inputs_ : nullptr; }
  /// A client numbers its inputs afresh after each greeting.
  void restartInputs(const InputType* type, std::uint32_t ticksPerSecond) {
    if (type) {
      inputs_.emplace(*type, ticksPerSecond);
    } else {
      inputs_.reset();
    }
  }

  // A client's own request for another match. It has one at a time.

  struct MoveRequest {
    std::string json;
    transport::Address from;
  };
  /// False if the last has not been answered.
  [[nodiscard]] bool askToMove(std::string request);
  [[nodiscard]] std::optional<MoveRequest> takeMoveRequest() { return std::exchange(moveRequest_, {}); }
  [[nodiscard]] bool mayMove(Instant now) { return moves_.take(now, movesPerSecond, moveBurst); }
  void answerMove(const control::MoveResult& result) {
    moving_ = false;
    mail().send(result);
  }
  /// Counts the clients that have had the seat. Any thread may read it.
  [[nodiscard]] std::uint32_t clients() const { return clients_.load(std::memory_order_relaxed); }

  /// What the client's replica is known to hold.
  struct ReplicaMarks {
    std::uint64_t lastEpoch = 0;  ///< Of its last visit, or of its last note.
    /// How often its match's scene had been reset when it last confirmed an epoch.
    std::optional<std::uint64_t> resets;
  };
  [[nodiscard]] ReplicaMarks& replica() { return replica_; }

  // For a journal.
  /// From now on it adds `player` to that list, if there is one, whenever it has something new to note.
  void follow(ChangedSessions* changed, PlayerId player);
  void touch() {
    if (changed_ && !std::exchange(isListed_, true)) changed_->add(player_);
  }
  /// What has changed since the last note. The first is `whole` too.
  [[nodiscard]] std::unique_ptr<notes::SessionT> takeNote(bool whole = false);
  void stopNotes();
  void restore(const notes::SessionT& note);
  /// As `MessageStreams` has it.
  void finishRestoring(std::span<const std::optional<std::uint16_t>> types, const control::Status& filler);

 private:
  friend class Prefetcher;
  static constexpr double movesPerSecond = 1;
  static constexpr double moveBurst = 10;

  std::unique_ptr<Link> link_;
  std::optional<InputBuffer> inputs_;
  ReplicaMarks replica_;
  MessageStreams streams_;
  MessageLimits limits_;
  Allowance moves_;
  std::uint16_t lastRequest_ = 0;
  std::atomic<std::uint32_t> clients_ = 0;
  bool hasHello_ = false;
  bool moving_ = false;
  std::optional<MoveRequest> moveRequest_;
  ResumeSecret secret_;
  std::unique_ptr<notes::SessionT> note_;
  ChangedSessions* changed_ = nullptr;
  PlayerId player_ = PlayerId::None;
  bool isListed_ = false;
};

}  // namespace matchwood::hosting

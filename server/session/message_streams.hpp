// One player's reliable messages in both directions, across its connections and matches. This decides what
// may pass what, and what a new connection is sent again.
#pragma once

#include "matchwood/protocol/control.hpp"
#include "matchwood/replication/interest.hpp"
#include "matchwood/transport/message_stream.hpp"

namespace matchwood::hosting {

namespace notes {
struct SessionT;
}

class MessageStreams {
 public:
  /// Beyond this much from one tick, or waiting of one type, messages are a transfer, which later ones may
  /// pass.
  static constexpr std::size_t transferAfterBytes = 64'000;
  static constexpr std::size_t maxQueuedBytes = 256'000'000;

  /// Once the queue has overflowed, only the end is still sent. A game's topics are its message types.
  void send(transport::StreamMessage message, std::uint64_t tick);
  void send(const control::Message& message);
  /// A match's `first` greeting comes after all that the match before it sent, and before all of its own.
  /// That of a later connection takes its place if it still waits, and otherwise goes ahead of all else.
  void greet(control::Joined joined, bool first);
  /// The client has shown that it has the newest greeting.
  void confirmGreeting() { missed_ = false; }
  /// The player has left a match, at that tick and with that budget.
  void leaveMatch(std::uint64_t tick, std::size_t budget);
  [[nodiscard]] std::size_t lastBudget() const { return lastBudget_; }
  void end(control::Ended notice);
  /// After the end: drops all that waits before it.
  void keepOnlyTheEnd();

  /// The next connection starts. Unless it is the first, nothing is sent until its `Hello`.
  void connect();
  /// True if it is another client than before.
  bool take(const control::Hello& hello);
  [[nodiscard]] bool isFlowing() const { return flowing_; }

  /// Gives the channel enough for its next packet. Unless `all`, it stops at the newest greeting.
  void feed(transport::Channel& channel, bool all, std::size_t transferWindow);
  [[nodiscard]] transport::OutgoingMessages& out() { return out_; }
  [[nodiscard]] transport::IncomingMessages& in() { return in_; }
  [[nodiscard]] bool overflowed() const { return overflowed_; }

  // For a journal.
  /// A message of the stream, without the secrets that control messages have.
  [[nodiscard]] static std::string withoutSecrets(const transport::StreamMessage& message);
  void noteCounts(notes::SessionT& note) const;
  void restore(const notes::SessionT& note);
  /// After the last note. `types` has the new number of each type of message, if they have changed.
  void finishRestoring(std::span<const std::optional<std::uint16_t>> types, const control::Status& filler);

 private:
  static constexpr std::uint32_t controlTopic = 1U << 16;
  static constexpr std::uint32_t greetingTopic = controlTopic + 1;

  transport::OutgoingMessages out_;
  transport::IncomingMessages in_{0};  // clients send no transfers
  std::optional<std::uint32_t> clientsStream_;
  control::Ended notice_;
  std::size_t lastBudget_ = defaultBudget;
  std::uint64_t tick_ = 0, transferBegan_ = 0;
  std::size_t bytesInTick_ = 0;
  bool hasConnected_ = false;
  bool flowing_ = false;
  bool transferIsStale_ = false;  // too long to wait for, and not sent for the parting
  bool missed_ = false;
  bool overflowed_ = false;
  bool ended_ = false;
};

}  // namespace matchwood::hosting

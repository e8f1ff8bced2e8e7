// Messages that arrive once, over one channel after another. Each end counts the whole messages that it has
// had. When a connection is replaced, it tells that count to the other, which goes on from there.
//
//   out.push(message);
//   while (channel.unsentBytes() < room && out.feed(channel)) {}
//   while (auto bytes = channel.nextMessage()) if (auto whole = in.take(*bytes)) handle(*whole);
//   ...
//   out.rewind(positionOfThePeer);  // before feeding a new channel
#pragma once

#include <functional>
#include <list>
#include <map>

#include <matchwood/transport/channel.hpp>

namespace matchwood::transport {

/// How much of a stream has been received.
struct StreamPosition {
  std::uint64_t messages = 0;
  std::uint32_t partialBytes = 0;  ///< Of a message that is coming in pieces.
};

struct StreamMessage {
  Bytes bytes;              ///< Not empty, and the first is below 0xf0.
  std::uint32_t topic = 0;  ///< Messages of one topic never pass each other.
  /// What keeps the bytes, for a large message that goes to many. Without it they are copied.
  std::shared_ptr<const void> owner;
};

/// One change to an `OutgoingMessages`. Between two of them its messages leave in a fixed order, so the steps
/// are all that is needed to build it again.
struct StreamStep {
  /// Files store these numbers.
  enum class Kind : std::uint8_t {
    Clear,  ///< Empties it, with `number` messages confirmed.
    Push,
    PushTransfer,
    PushBarrier,
    ReplaceOrLead,
    DropTransfers,
    DropBefore,
    DropAllButLast,
    Rewind,
    Restart,
    Keep,          ///< Adds a message that waits, as a transfer if `number` has bit 0 and a barrier if bit 1.
    KeepInFlight,  ///< The same for one that has been fed.
    AssumeFed,
  };
  Kind kind;
  StreamMessage message;
  std::uint64_t number = 0;
  std::uint64_t fed = 0, confirmed = 0;  ///< How many messages were, just before it.
};
using StreamWatcher = std::function<void(const StreamStep&)>;

/// Messages leave in the order they were pushed, except that they may pass a transfer: messages that take so
/// long that they are sent in pieces, whenever nothing else waits.
class OutgoingMessages {
 public:
  OutgoingMessages() = default;
  OutgoingMessages(OutgoingMessages&&) = default;
  OutgoingMessages& operator=(OutgoingMessages&&) = default;

  /// Goes ahead of the transfers, and takes along a few small ones of its topic that are among them. If there
  /// is more of its topic there, it goes behind them.
  void push(StreamMessage message);
  void pushTransfer(StreamMessage message);
  /// Nothing that was pushed before arrives after it, and nothing that is pushed later arrives before.
  void pushBarrier(StreamMessage message);
  /// Takes the place of the last barrier of its topic that waits, or else goes first.
  void replaceOrLead(StreamMessage message);

  // Each forgets messages that wait. Two say whether there were any.

  bool dropTransfers();
  /// Those before the last barrier of a topic.
  void dropBefore(std::uint32_t topic);
  /// All but the last.
  bool dropAllButLast();

  /// Moves one message or piece into the channel. False if none waits. All that follows waits behind what the
  /// channel holds, so a transfer goes on only while that is less than `transferWindow`.
  bool feed(Channel& channel, std::size_t transferWindow = SIZE_MAX);
  /// Forgets the messages that the channel has delivered.
  void confirm(const Channel& channel);
  /// Starts on a new channel, with what the peer lacks. False if the position is not one of this stream's, as
  /// after `restart`.
  bool rewind(StreamPosition peer);
  /// The same for a peer that has had none of this stream. What an earlier one may have had is not repeated.
  void restart(std::uint64_t peersCount);

  // For a stream that outlives its process.
  /// Tells `watcher` the steps that build it as it is now, and then each further one. It may be empty.
  void watch(StreamWatcher watcher);
  void apply(const StreamStep& step);
  /// After the last step: the peer may have had any of it, and `rewind` will tell.
  void assumeFed();
  [[nodiscard]] std::uint64_t fed() const { return confirmed_ + sent_.size(); }

  [[nodiscard]] bool isWaiting() const { return !waiting_.empty() || !transfers_.empty(); }
  /// Whether a barrier of that topic has yet to be fed.
  [[nodiscard]] bool isWaiting(std::uint32_t topic) const;
  /// Of all that waits or is unconfirmed.
  [[nodiscard]] std::size_t queuedBytes() const { return queuedBytes_; }
  [[nodiscard]] std::size_t queuedBytes(std::uint32_t topic) const;
  [[nodiscard]] bool hasTransfer() const { return !transfers_.empty(); }
  /// Those messages, in order. Their bytes are valid until the next change.
  [[nodiscard]] std::vector<StreamMessage> queued() const;

 private:
  struct Entry : StreamMessage {
    std::vector<std::uint8_t> copy;
    bool inTransfer = false;
    bool isBarrier = false;
    std::size_t fedBytes = 0;
    std::uint64_t channelEnd = 0;

    [[nodiscard]] bool goesInPieces() const;
  };
  using Entries = std::list<Entry>;

  void tell(StreamStep::Kind kind, const StreamMessage& message = {}, std::uint64_t number = 0) const;
  /// As if the next had been fed whole. False if none waits.
  bool passNext();
  bool eraseTransfers();
  Entry& append(Entries& to, StreamMessage message);
  void erase(Entries& from, Entries::iterator first, Entries::iterator last);
  [[nodiscard]] Entries::iterator lastBarrier(std::uint32_t topic);
  void leaveTransfers(const Entry& entry);
  void send(Channel& channel, Bytes bytes);

  Entries sent_, waiting_, transfers_;
  Entries spare_;  // so that a steady flow of small messages allocates nothing
  std::map<std::uint32_t, std::size_t> transferBytes_, topicBytes_;  // by topic
  std::uint64_t confirmed_ = 0;                                      // the count before the first of `sent_`
  std::uint64_t channelBytes_ = 0;                                   // fed to the present channel
  std::size_t queuedBytes_ = 0;
  StreamWatcher watcher_;
};

class IncomingMessages {
 public:
  /// Pieces are malformed once they come to more than `maxTransferBytes` for one message.
  explicit IncomingMessages(std::size_t maxTransferBytes, std::uint64_t received = 0)
      : messages_(received), maxTransferBytes_(maxTransferBytes) {}

  /// Takes a message of the channel's, and gives the stream's message that it completes. That is valid until
  /// the next call.
  std::optional<Bytes> take(Bytes bytes);
  /// For a sender that has restarted.
  void dropPartial() { partial_ = {}; }

  [[nodiscard]] StreamPosition position() const {
    return {messages_, static_cast<std::uint32_t>(partial_.size())};
  }
  /// Whether the peer has sent a piece that does not fit.
  [[nodiscard]] bool malformed() const { return malformed_; }

 private:
  std::uint64_t messages_ = 0;
  std::vector<std::uint8_t> partial_, whole_;
  std::size_t maxTransferBytes_;
  bool malformed_ = false;
};

}  // namespace matchwood::transport

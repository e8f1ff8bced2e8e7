// One client's connection with its channel: envelopes in and out. It outlives a match, and moves with a seat.
#pragma once

#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/connection.hpp"
#include "matchwood/transport/path_mtu.hpp"
#include "session/message_streams.hpp"
#include "session/meter.hpp"
#include "session/scratch.hpp"
#include "session/welcome.hpp"

namespace matchwood::hosting {

class Link {
 public:
  struct Packet {
    Envelope envelope;
    transport::Receipt receipt;
  };

  Link(std::shared_ptr<transport::Connection> connection, const transport::Address& address,
       const transport::ChannelOptions& options, Instant now);

  /// Fills `packet` with the next fresh one, which is valid until this thread reads another.
  bool receive(Scratch& scratch, Packet& packet);
  /// The connection's first message, once.
  std::optional<control::Hello> takeHello();
  /// Those of the stream, which follow it.
  std::optional<transport::Bytes> nextMessage() { return mayHaveMessages_ ? readMessage() : std::nullopt; }
  /// Once the seat is gone: messages are no longer acknowledged, so the client knows that they were not
  /// taken.
  void stopListening() { listening_ = false; }

  /// The streams that it sends and receives from now on, or null.
  void carry(MessageStreams* streams);
  /// They may have more to send.
  void wake() { sendingReliable_ = true; }
  /// Earns bytes for reliable messages at `rate` a second, of which snapshots take up to half. Unless `all`,
  /// nothing after the newest greeting is sent.
  void allow(std::size_t rate, Instant now, bool all);
  /// The bytes that messages have taken since the last call.
  [[nodiscard]] std::size_t takeMessageBytes() { return std::exchange(messageBytes_, 0); }
  /// Goes before the streams. `isFirst` is for the seat's first connection.
  void welcome(Welcome welcome, bool isFirst);
  /// Queues a message outside the streams, for this connection alone. It need not wait for the budget.
  void sendAlone(const control::Message& message);
  [[nodiscard]] bool sendUnreliable(transport::Bytes message) { return unreliable_.push(message); }

  /// Sends one packet: with the viewer's next snapshot if one is given, and the messages that fit.
  void sendPacket(Scratch& scratch, Instant now, const EnvelopeHeader& header, Viewer* viewer,
                  Meter* meter = nullptr);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Scratch& scratch, Instant now, const EnvelopeHeader& header);

  /// Whether the client has stopped taking what it is sent.
  [[nodiscard]] bool stalled(Instant now, transport::Duration patience) const {
    return now - lastAcked_ > patience;
  }
  /// Whether `flush` has more to do than keeping the connection alive.
  [[nodiscard]] bool busy() const { return owesAck_ || sendingReliable_ || !unreliable_.empty(); }
  [[nodiscard]] bool isSendingReliable() const { return sendingReliable_; }
  [[nodiscard]] bool delivered() const {
    return channel_.queuedBytes() == 0 && !welcome_ &&
           (!streams_ || (streams_->isFlowing() && !streams_->out().isWaiting()));
  }
  [[nodiscard]] const transport::LinkStats& stats() const { return channel_.stats(); }
  [[nodiscard]] transport::Duration ping() const { return channel_.ping(); }
  LinkSample sample(Scratch& scratch);
  [[nodiscard]] transport::Connection& connection() const { return *connection_; }
  [[nodiscard]] const transport::Address& remote() const { return remote_; }

  /// Takes the client's first message.
  void take(const control::Hello& hello);
  [[nodiscard]] bool predicts() const { return predicts_; }
  /// Why the client must go, if it must.
  [[nodiscard]] const std::optional<control::Ended>& fault() const { return fault_; }

 private:
  friend class Prefetcher;

  std::optional<transport::Bytes> readMessage();
  void feed();
  /// What the channel holds now need not wait for the budget.
  void payForQueue();
  /// Whether a packet now would carry reliable bytes.
  bool reliableDue(Instant now);

  std::shared_ptr<transport::Connection> connection_;
  transport::Channel channel_;
  transport::PathMtu mtu_;
  Instant lastAcked_, lastSent_;
  bool owesAck_ = false;
  bool sendingReliable_ = false;  // saves asking the channel, which is seldom in the cache
  bool mayHaveMessages_ = false;
  bool awaitsHello_ = true;
  bool listening_ = true;
  bool sendsAll_ = false;
  std::size_t messageBytes_ = 0;
  std::uint64_t lossesCounted_ = 0;
  UnreliableQueue unreliable_;
  MessageStreams* streams_ = nullptr;
  double credit_ = 0;         // for reliable bytes
  double snapshotShare_ = 0;  // what snapshots may still take from it
  Instant lastAllowed_;
  std::size_t transferWindow_ = 0;
  bool predicts_ = false;
  std::optional<control::Ended> fault_;
  transport::Address remote_;
  std::unique_ptr<SlowWelcome> welcome_;  // while it is under way
};

}  // namespace matchwood::hosting

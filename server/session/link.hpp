// One client's connection with its channel: envelopes in and out. It outlives a match, and moves with a seat.
#pragma once

#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/connection.hpp"
#include "matchwood/transport/path_mtu.hpp"
#include "session/scratch.hpp"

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
  std::optional<transport::Bytes> nextMessage() {
    if (!mayHaveMessages_) return std::nullopt;
    auto message = channel_.nextMessage();
    mayHaveMessages_ = message.has_value();
    return message;
  }

  /// Queues a message. A reliable one for which there is no room makes the link `stalled`.
  void send(const control::Message& message);
  void sendReliable(transport::Bytes message);
  [[nodiscard]] bool sendUnreliable(transport::Bytes message) { return unreliable_.push(message); }

  /// Sends one packet: with the viewer's next snapshot if one is given, and the messages that fit.
  void sendPacket(Scratch& scratch, Instant now, const EnvelopeHeader& header, Viewer* viewer);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Scratch& scratch, Instant now, const EnvelopeHeader& header);

  /// Whether the client has stopped taking what it is sent.
  [[nodiscard]] bool stalled(Instant now, transport::Duration patience) const {
    return overflowed_ || now - lastAcked_ > patience;
  }
  /// Whether `flush` has more to do than keeping the connection alive.
  [[nodiscard]] bool busy() const { return owesAck_ || sendingReliable_ || !unreliable_.empty(); }
  [[nodiscard]] bool delivered() const { return channel_.queuedBytes() == 0; }
  [[nodiscard]] const transport::LinkStats& stats() const { return channel_.stats(); }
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

  std::shared_ptr<transport::Connection> connection_;
  transport::Channel channel_;
  transport::PathMtu mtu_;
  Instant lastAcked_, lastSent_;
  bool overflowed_ = false;
  bool owesAck_ = false;
  bool sendingReliable_ = false;  // saves asking the channel, which is seldom in the cache
  bool mayHaveMessages_ = false;
  std::uint64_t lossesCounted_ = 0;
  UnreliableQueue unreliable_;
  bool predicts_ = false;
  std::optional<control::Ended> fault_;
  transport::Address remote_;
};

}  // namespace matchwood::hosting

// One client's connection with its channel: envelopes in and out. It outlives a match, and moves with a seat.
#pragma once

#include "host/input_buffer.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/replication/viewer.hpp"
#include "matchwood/transport/channel.hpp"
#include "matchwood/transport/connection.hpp"

namespace matchwood::hosting {

using Instant = transport::Time;

class Room;

/// What one thread needs during a tick, and what it gathers for the end of it.
struct alignas(64) Worker {
  transport::DatagramSink* sink = nullptr;
  Counts counts;
  std::size_t roomsRun = 0;
  std::vector<Room*> needReview;
  std::vector<MatchSample> matchSamples;
  std::vector<LinkSample> linkSamples;
  EnvelopeWriter writer;
  EnvelopeReader reader;
  std::array<std::uint8_t, maxPageBytes> reliable{};
  std::vector<std::uint8_t> message;
  std::vector<Word> words;
  std::vector<std::span<const std::byte>> memory;
};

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

class Link {
 public:
  struct Packet {
    Envelope envelope;
    transport::Receipt receipt;
  };

  Link(std::shared_ptr<transport::Connection> connection, const transport::Address& address,
       const transport::ChannelOptions& options, Instant now);

  /// Fills `packet` with the next fresh one, which is valid until the worker reads another.
  bool receive(Worker& worker, Packet& packet);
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
  void sendPacket(Worker& worker, Instant now, const EnvelopeHeader& header, Viewer* viewer);
  /// Sends whatever else is due, and keeps the connection alive.
  void flush(Worker& worker, Instant now, const EnvelopeHeader& header);

  /// Whether the client has stopped taking what it is sent.
  [[nodiscard]] bool stalled(Instant now, transport::Duration patience) const {
    return overflowed_ || now - lastAcked_ > patience;
  }
  /// Whether `flush` has more to do than keeping the connection alive.
  [[nodiscard]] bool busy() const { return owesAck_ || sendingReliable_ || !unreliable_.empty(); }
  void listMemory(std::vector<std::span<const std::byte>>& out) const {
    out.push_back(std::as_bytes(std::span{this, 1}));
    connection_->listMemory(out);
    channel_.listMemory(out);
  }
  [[nodiscard]] bool delivered() const { return channel_.queuedBytes() == 0; }
  [[nodiscard]] const transport::LinkStats& stats() const { return channel_.stats(); }
  LinkSample sample(Worker& worker);
  [[nodiscard]] transport::Connection& connection() const { return *connection_; }

 private:
  std::shared_ptr<transport::Connection> connection_;
  transport::Channel channel_;
  Instant lastAcked_, lastSent_;
  bool overflowed_ = false;
  bool owesAck_ = false;
  bool sendingReliable_ = false;  // saves asking the channel, which is seldom in the cache
  bool mayHaveMessages_ = false;
  std::uint64_t lossesCounted_ = 0;
  UnreliableQueue unreliable_;

 public:
  bool predicts = false;
  bool moving = false;                  ///< A move is waiting for its answer.
  std::uint64_t move = 0;               ///< The hub's number for it.
  std::optional<control::Ended> fault;  ///< Why the client must go.
  std::optional<std::string> moveRequest;
  Allowance moves;
  std::vector<Allowance> messageAllowances;
  transport::Address remote;
};

}  // namespace matchwood::hosting

// Acks, link estimates and reliable ordered messages for one connection. The channel sends nothing
// itself: the caller carries its header and its reliable bytes in packets of the caller's own format.
//
//   const OutgoingPacket packet = channel.beginPacket(now);   // to send
//   const std::size_t used = channel.writeReliable(room);
//
//   const Receipt receipt = channel.receive(header, arrived);  // on arrival
//   if (receipt.status != PacketStatus::Fresh) return;
//   for (std::uint64_t sequence : receipt.acked()) promoteBaseline(sequence);
//   if (isFatal(channel.readReliable(receipt.sequence, reliableBytes))) return disconnect();
//   if (decodeAndStore(snapshot)) channel.acknowledge(receipt.sequence);
//   while (auto message = channel.nextMessage()) handle(*message);
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include <matchwood/transport/bytes.hpp>

namespace matchwood {
class MemoryList;
}

namespace matchwood::transport {

inline constexpr std::size_t maxMessageBytes = std::size_t{256} * 1024;
/// How many packets back a channel remembers, in each direction. Older ones are never reported as acked.
inline constexpr std::size_t packetHistory = 256;

/// Bit i of ackBits acknowledges packet ack - i, so ackBits is zero until something is acknowledged.
struct PacketHeader {
  std::uint16_t sequence = 0;
  std::uint16_t ack = 0;
  std::uint16_t ackBits = 0;
  /// How long packet `ack` waited for this one, in the code of docs/transport.md, or 0 if that is not told.
  /// Only `Channel::ping()` uses it, so a format may leave it out.
  std::uint8_t ackDelay = 0;
};

struct OutgoingPacket {
  std::uint64_t sequence = 0;  ///< Counts from 1, so 0 can stand for "none".
  PacketHeader header;
};

enum class PacketStatus : std::uint8_t {
  Fresh,      ///< Not seen before. Any other packet should be dropped whole.
  Duplicate,  ///< Seen before.
  TooOld,     ///< Further back than packetHistory.
  FalseAck,   ///< It acknowledges a packet that was never sent.
};

/// What a received header told.
struct Receipt {
  PacketStatus status = PacketStatus::Fresh;
  std::uint64_t sequence = 0;  ///< The packet's own, as its sender counts.
  bool newest = false;         ///< Whether no later packet has arrived.
  std::size_t ackedCount = 0;
  std::array<std::uint64_t, 16> ackedSequences;

  /// Our packets that it acknowledges for the first time, oldest first.
  std::span<const std::uint64_t> acked() const { return {ackedSequences.data(), ackedCount}; }
};

enum class SendStatus : std::uint8_t {
  Queued,
  TooLarge,   ///< Over ChannelOptions::maxSendBytes.
  QueueFull,  ///< The peer is not keeping up. Nothing was queued.
};

enum class ReadStatus : std::uint8_t {
  Stored,
  NoRoom,     ///< Too much is unread. The packet will not be acknowledged, so its data will come again.
  Malformed,  ///< The peer broke the format. Final.
  TooLarge,   ///< The peer began a message over ChannelOptions::maxReceiveBytes. Final.
};

/// Whether no more messages can come, so that the connection should be closed.
constexpr bool isFatal(ReadStatus status) { return status >= ReadStatus::Malformed; }

struct ChannelOptions {
  std::size_t maxSendBytes = maxMessageBytes;        ///< The largest message to send.
  std::size_t maxReceiveBytes = maxMessageBytes;     ///< The largest message to accept.
  std::size_t maxQueuedBytes = 4 * maxMessageBytes;  ///< Unacknowledged messages, with 4 B more for each.
};

/// Times are zero until the first ack, and include the peer's wait for its next packet.
struct LinkStats {
  Duration roundTrip{};     ///< Smoothed.
  Duration minRoundTrip{};  ///< The least of the last 10 to 20 s.
  Duration jitter{};        ///< The round trip's mean deviation.
  double loss = 0;          ///< The share of about the last 64 packets that went unacknowledged.
  std::uint64_t packetsSent = 0;
  std::uint64_t packetsAcked = 0;
  std::uint64_t packetsLost = 0;  ///< Not acknowledged in time.
};

class Channel {
 public:
  /// Throws std::invalid_argument, naming the option, if one is out of range.
  explicit Channel(const ChannelOptions& options = {});
  ~Channel();
  Channel(Channel&&) noexcept;
  Channel& operator=(Channel&&) noexcept;

  /// Numbers the next packet and gives its header.
  OutgoingPacket beginPacket(Time now);
  /// Puts reliable data that is due into the packet just begun. Returns the bytes used: 0, or 7 and up.
  std::size_t writeReliable(MutableBytes room);
  /// Whether a packet begun now would get reliable data. True for at most 32 KiB per round trip.
  bool reliableDue(Time now) const;
  /// Whether more has been acknowledged than the next header can tell. After a burst, send packets,
  /// empty ones if need be, until this is false.
  bool acksOverdue() const;

  /// Takes a packet's header. This does not acknowledge the packet.
  Receipt receive(const PacketHeader& header, Time arrived);
  /// Takes what writeReliable() put in a fresh packet. Never acknowledge a packet without this.
  ReadStatus readReliable(std::uint64_t sequence, Bytes bytes);
  /// Lets later headers tell the peer that this packet was received and kept.
  void acknowledge(std::uint64_t sequence);

  /// Queues a message, to arrive once and in order.
  [[nodiscard]] SendStatus sendMessage(Bytes message);
  /// The next whole message: aligned to 8, and valid until the next nextMessage() or readReliable().
  std::optional<Bytes> nextMessage();
  /// Bytes that the peer has yet to acknowledge; 0 once it has every message.
  std::size_t queuedBytes() const;
  /// Those of them that have been in no packet yet.
  std::size_t unsentBytes() const;

  const LinkStats& stats() const;
  /// The network's own round trip: the least of the last second or two, without the waits that the peer told.
  Duration ping() const;

 private:
  friend class matchwood::MemoryList;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood::transport

// A game's messages on the wire, in little-endian bytes:
//
//   kind (1)   type (2)   epoch (2)   tick (4)   request (2, unless plain)   sent (4, from a client)
//   the packed value, or a reason   copies of the entities that it names (from the server)
#pragma once

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

inline constexpr std::size_t maxUnreliableMessageBytes = 1000;
inline constexpr std::size_t maxReliableMessageBytes = 250'000;
inline constexpr std::size_t maxMessageHeaderBytes = 15;
/// The order of the Exp-Golomb code of the id that an entity's copy starts with.
inline constexpr unsigned copyIdOrder = 10;
/// A copy leaves out any larger component.
inline constexpr std::size_t maxCopiedBytes = 1200;

/// The first byte of every message.
enum class MessageKind : std::uint8_t {
  Control,  ///< See control.hpp.
  Plain,
  Request,
  Answer,
  Refusal,  ///< Of a request, or of a reliable message, whose type it carries.
};

struct MessageHeader {
  MessageKind kind = MessageKind::Plain;
  std::uint16_t type = 0;  ///< In the schema's messages.
  std::uint16_t epoch = 0;
  std::uint32_t tick = 0;
  std::uint16_t request = 0;  ///< From 1.
  /// When a client sent it, in milliseconds on any clock of its own. Rate limits go by this.
  std::optional<std::uint32_t> sentMs;
};

struct GameMessage {
  MessageHeader header;
  std::span<const std::uint8_t> payload;
};

/// Each writes a whole message into `buffer`, which grows as needed, and gives its bytes.
std::span<std::uint8_t> writeMessage(const MessageHeader& header, const TypeInfo& type, ValueAt value,
                                     std::vector<std::uint8_t>& buffer);
std::span<std::uint8_t> writeRefusal(const MessageHeader& header, std::string_view reason,
                                     std::vector<std::uint8_t>& buffer);
/// Readdresses a written message, so that one packing serves many clients.
void setEpoch(std::span<std::uint8_t> message, std::uint16_t epoch);

/// Nothing for a control message, or for bytes that are no message.
std::optional<GameMessage> readMessage(std::span<const std::uint8_t> bytes);

/// Messages that wait for an envelope's `unreliable` part, where each follows its length in two bytes.
class UnreliableQueue {
 public:
  static constexpr std::size_t maxBytes = 16'384;

  /// False when the queue is full.
  [[nodiscard]] bool push(std::span<const std::uint8_t> message);
  [[nodiscard]] bool empty() const { return taken_ == bytes_.size(); }
  /// As many whole messages as fit, valid until the next `push`.
  std::span<const std::uint8_t> take(std::size_t room);

  /// Splits the first message off a received part. Nothing at its end, or where it is cut short.
  static std::optional<std::span<const std::uint8_t>> next(std::span<const std::uint8_t>& part);

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t taken_ = 0;
};

}  // namespace matchwood

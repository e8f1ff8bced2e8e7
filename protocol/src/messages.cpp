#include "matchwood/protocol/messages.hpp"

#include "matchwood/protocol/packing.hpp"

namespace matchwood {
namespace {

constexpr std::uint8_t hasSentTime = 0x40;  // added to the kind
constexpr std::size_t epochOffset = 3;
constexpr std::size_t unreliableLengthBytes = 2;
constexpr std::size_t maxReasonBytes = 1000;

BitWriter beginMessage(const MessageHeader& header, std::size_t payloadBytes,
                       std::vector<std::uint8_t>& buffer) {
  buffer.resize(std::max(buffer.size(), maxMessageHeaderBytes + payloadBytes));
  BitWriter out{buffer};
  out.write(static_cast<std::uint8_t>(header.kind) | (header.sentMs ? hasSentTime : 0U), 8);
  out.write(header.type, 16);
  out.write(header.epoch, 16);
  out.write(header.tick, 32);
  if (header.kind != MessageKind::Plain) out.write(header.request, 16);
  if (header.sentMs) out.write(*header.sentMs, 32);
  return out;
}

}  // namespace

std::span<std::uint8_t> writeMessage(const MessageHeader& header, const TypeInfo& type, ValueAt value,
                                     std::vector<std::uint8_t>& buffer) {
  BitWriter out = beginMessage(header, (packedBits(type.root, value) + 7) / 8, buffer);
  pack(type.root, value, out);
  return std::span{buffer}.first(out.finish().size());
}

std::span<std::uint8_t> writeRefusal(const MessageHeader& header, std::string_view reason,
                                     std::vector<std::uint8_t>& buffer) {
  std::size_t size = std::min(reason.size(), maxReasonBytes);
  while (size > 0 && size < reason.size() && (reason[size] & 0xc0) == 0x80) --size;  // not within a character
  BitWriter out = beginMessage(header, size, buffer);
  for (const unsigned char byte : reason.substr(0, size)) out.write(byte, 8);
  return std::span{buffer}.first(out.finish().size());
}

void setEpoch(std::span<std::uint8_t> message, std::uint16_t epoch) {
  std::memcpy(&message[epochOffset], &epoch, sizeof epoch);
}

std::optional<GameMessage> readMessage(std::span<const std::uint8_t> bytes) {
  BitReader in{bytes};
  MessageHeader header;
  const std::uint32_t first = in.read(8);
  header.kind = static_cast<MessageKind>(first & ~hasSentTime);
  header.type = static_cast<std::uint16_t>(in.read(16));
  header.epoch = static_cast<std::uint16_t>(in.read(16));
  header.tick = in.read(32);
  if (header.kind != MessageKind::Plain) header.request = static_cast<std::uint16_t>(in.read(16));
  if ((first & hasSentTime) != 0) header.sentMs = in.read(32);
  if (in.failed() || header.kind == MessageKind::Control || header.kind > MessageKind::Refusal) {
    return std::nullopt;
  }
  return GameMessage{header, bytes.last(in.bitsLeft() / 8)};
}

bool UnreliableQueue::push(std::span<const std::uint8_t> message) {
  if (empty()) {
    bytes_.clear();
    taken_ = 0;
  }
  if (message.size() > maxMessageHeaderBytes + maxUnreliableMessageBytes) return false;
  if (bytes_.size() + unreliableLengthBytes + message.size() > maxBytes) return false;
  bytes_.push_back(static_cast<std::uint8_t>(message.size()));
  bytes_.push_back(static_cast<std::uint8_t>(message.size() >> 8));
  bytes_.insert(bytes_.end(), message.begin(), message.end());
  return true;
}

std::span<const std::uint8_t> UnreliableQueue::take(std::size_t room) {
  const std::span<const std::uint8_t> waiting = std::span{bytes_}.subspan(taken_);
  const std::span<const std::uint8_t> fitting = waiting.first(std::min(room, waiting.size()));
  std::span<const std::uint8_t> rest = fitting;
  while (next(rest)) {
  }
  taken_ += fitting.size() - rest.size();
  return fitting.first(fitting.size() - rest.size());
}

std::optional<std::span<const std::uint8_t>> UnreliableQueue::next(std::span<const std::uint8_t>& part) {
  if (part.size() < unreliableLengthBytes) return std::nullopt;
  const std::size_t size = part[0] | std::size_t{part[1]} << 8;
  if (part.size() < unreliableLengthBytes + size) return std::nullopt;
  const auto message = part.subspan(unreliableLengthBytes, size);
  part = part.subspan(unreliableLengthBytes + size);
  return message;
}

}  // namespace matchwood

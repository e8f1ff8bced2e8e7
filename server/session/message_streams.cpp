#include "session/message_streams.hpp"

#include "matchwood/protocol/envelope.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::uint32_t controlTopic = 1U << 16;
constexpr std::uint32_t greetingTopic = controlTopic + 1;

}  // namespace

void MessageStreams::send(transport::StreamMessage message, std::uint64_t tick) {
  overflowed_ = overflowed_ || out_.queuedBytes() + message.bytes.size() > maxQueuedBytes;
  if (overflowed_) return;
  if (std::exchange(tick_, tick) != tick) bytesInTick_ = 0;
  bytesInTick_ += message.bytes.size();
  if (bytesInTick_ > transferAfterBytes) return out_.pushTransfer(std::move(message));
  out_.push(std::move(message));
}

void MessageStreams::send(const control::Message& message) {
  out_.push({control::encode(message), controlTopic});
}

void MessageStreams::greet(control::Joined joined, bool first) {
  // It stays set until a client is known to have had such a greeting.
  joined.missedMessages = changedHands_;
  if (!first) return out_.replaceOrLead({control::encode(joined), greetingTopic});
  bytesInTick_ = 0;
  out_.pushBarrier({control::encode(joined), greetingTopic});
}

void MessageStreams::end(const control::Ended& notice) {
  // Someone who is thrown out is not kept waiting for a level.
  const bool thrownOut = notice.reason == EndReason::Kicked || notice.reason == EndReason::BadData;
  if (thrownOut) out_.dropTransfers();
  out_.pushBarrier({control::encode(notice), controlTopic});
  if (overflowed_) out_.dropAllButLast();
}

void MessageStreams::connect() { flowing_ = !std::exchange(hasConnected_, true); }

bool MessageStreams::take(const control::Hello& hello) {
  const bool same = std::exchange(clientsStream_, hello.stream).value_or(hello.stream) == hello.stream;
  if (std::exchange(flowing_, true) || (same && out_.rewind({hello.received, hello.partial}))) return false;
  out_.restart(hello.received);
  out_.dropBefore(greetingTopic);
  changedHands_ = true;
  return true;
}

void MessageStreams::feed(transport::Channel& channel, bool all, std::size_t transferWindow) {
  if (!flowing_) return;
  out_.confirm(channel);
  while (channel.unsentBytes() < maxEnvelopeBytes && (all || out_.isWaiting(greetingTopic)) &&
         out_.feed(channel, transferWindow)) {
  }
}

}  // namespace matchwood::hosting

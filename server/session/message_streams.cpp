#include "session/message_streams.hpp"

#include "matchwood/protocol/envelope.hpp"

namespace matchwood::hosting {
namespace {

/// For how long a move waits for a transfer.
constexpr std::size_t transferPatienceSeconds = 5;

}  // namespace

void MessageStreams::send(transport::StreamMessage message, std::uint64_t tick) {
  overflowed_ = overflowed_ || out_.queuedBytes() + message.bytes.size() > maxQueuedBytes;
  if (overflowed_) return;
  if (std::exchange(tick_, tick) != tick) bytesInTick_ = 0;
  bytesInTick_ += message.bytes.size();
  if (bytesInTick_ <= transferAfterBytes &&
      (out_.queuedBytes() <= transferAfterBytes || out_.queuedBytes(message.topic) <= transferAfterBytes)) {
    return out_.push(std::move(message));
  }
  bytesInTick_ += transferAfterBytes;  // so the rest of this tick follows it
  if (!out_.hasTransfer()) transferBegan_ = tick;
  out_.pushTransfer(std::move(message));
}

void MessageStreams::send(const control::Message& message) {
  out_.push({control::encode(message), controlTopic});
}

void MessageStreams::greet(control::Joined joined, bool first) {
  // An earlier greeting that still waits has already said whether anything before it was dropped.
  if (first && std::exchange(transferIsStale_, false) && !out_.isWaiting(greetingTopic))
    missed_ |= out_.dropTransfers();
  // It stays set until a client is known to have had such a greeting.
  joined.missedMessages = missed_;
  if (!first) return out_.replaceOrLead({control::encode(joined), greetingTopic});
  bytesInTick_ = 0;
  out_.pushBarrier({control::encode(joined), greetingTopic});
}

void MessageStreams::leaveMatch(std::uint64_t tick, std::size_t budget) {
  lastBudget_ = budget;
  // A close takes one more tick than the one that asked for it.
  transferIsStale_ = out_.queuedBytes() / transferPatienceSeconds > budget && tick > transferBegan_ + 1;
}

void MessageStreams::end(control::Ended notice) {
  if (std::exchange(ended_, true)) return;
  notice_ = std::move(notice);
  // Someone who is thrown out is not kept waiting at all, and a game that ends its match is heard out.
  const bool thrownOut = notice_.reason == EndReason::Kicked || notice_.reason == EndReason::BadData;
  if (thrownOut || (transferIsStale_ && notice_.reason != EndReason::Finished))
    notice_.missedMessages = out_.dropTransfers();
  out_.pushBarrier({control::encode(notice_), controlTopic});
  if (overflowed_) keepOnlyTheEnd();
}

void MessageStreams::keepOnlyTheEnd() {
  if (!out_.dropAllButLast()) return;
  notice_.missedMessages = true;
  out_.replaceOrLead({control::encode(notice_), controlTopic});
}

void MessageStreams::connect() { flowing_ = !std::exchange(hasConnected_, true); }

bool MessageStreams::take(const control::Hello& hello) {
  const bool same = std::exchange(clientsStream_, hello.stream).value_or(hello.stream) == hello.stream;
  if (std::exchange(flowing_, true) || (same && out_.rewind({hello.received, hello.partial}))) return false;
  out_.restart(hello.received);
  out_.dropBefore(greetingTopic);
  missed_ = true;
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

#include <matchwood/transport/channel.hpp>

#include <bit>

#include "channel/link_estimator.hpp"
#include "channel/ping.hpp"
#include "channel/received_packets.hpp"
#include "channel/reliable_receiver.hpp"
#include "channel/reliable_sender.hpp"
#include "channel/sent_packets.hpp"
#include "matchwood/support/prefetch.hpp"
#include "require.hpp"

namespace matchwood::transport {

struct Channel::State {
  explicit State(const ChannelOptions& given) : options(given), incoming(given.maxReceiveBytes) {}

  /// Counts toward loss the packets whose ack has come, is long overdue, or could no longer be noticed.
  void judgeSentPackets(Time now) {
    const Duration patience = 2 * link.ackTimeout();
    while (judged < sent.newest()) {
      const bool acked = sent.isAcked(judged + 1);
      const bool leaving = sent.newest() - judged == packetHistory;
      if (!acked && !leaving && sent.ageOf(judged + 1, now) < patience) break;
      link.onJudged(acked);
      ++judged;
    }
  }

  void takeAcks(std::uint64_t ack, std::uint16_t bits, Time arrived, Receipt& receipt) {
    for (int back = std::bit_width(bits) - 1; back >= 0; --back) {
      const std::uint64_t sequence = ack - back;
      if ((bits >> back & 1) == 0 || !sent.holds(sequence) || sent.isAcked(sequence)) continue;
      sent.markAcked(sequence);
      link.onAcked();
      outgoing.onAcked(sequence);
      receipt.ackedSequences[receipt.ackedCount++] = sequence;
    }
    // Older acks waited for later packets, and say less about the link.
    if (receipt.ackedCount > 0 && receipt.acked().back() > newestAcked) {
      newestAcked = receipt.acked().back();
      link.onRoundTrip(sent.ageOf(newestAcked, arrived), arrived);
    }
  }

  ChannelOptions options;
  ReliableReceiver incoming;
  ReliableSender outgoing;
  ReceivedPackets received;
  LinkEstimator link;
  Ping ping;
  Time packetBegun;
  std::uint64_t newestAcked = 0;
  std::uint64_t judged = 0;  // Every packet up to this one has counted toward loss.
  SentPackets sent;
};

Channel::Channel(const ChannelOptions& options) : state_(std::make_unique<State>(options)) {
  require(options.maxSendBytes <= maxMessageBytes, "maxSendBytes must be at most 262,144");
  require(options.maxReceiveBytes <= maxMessageBytes, "maxReceiveBytes must be at most 262,144");
  require(options.maxQueuedBytes >= options.maxSendBytes + lengthPrefixBytes,
          "maxQueuedBytes must be at least 4 more than maxSendBytes");
}

Channel::~Channel() = default;
Channel::Channel(Channel&&) noexcept = default;
Channel& Channel::operator=(Channel&&) noexcept = default;

OutgoingPacket Channel::beginPacket(Time now) {
  State& state = *state_;
  state.judgeSentPackets(now);
  state.link.onSent(now);
  state.packetBegun = now;
  OutgoingPacket packet{state.sent.add(now), {}};
  packet.header.sequence = static_cast<std::uint16_t>(packet.sequence);
  state.received.writeAcks(packet.header);
  if (packet.header.ackBits != 0 && packet.header.ack == static_cast<std::uint16_t>(state.received.newest()))
    packet.header.ackDelay = state.ping.tell(now);
  return packet;
}

std::size_t Channel::writeReliable(MutableBytes room) {
  State& state = *state_;
  if (state.outgoing.queuedBytes() == 0) return 0;
  require(state.sent.newest() > 0, "call beginPacket() before writeReliable()");
  const Time now = state.packetBegun;
  return state.outgoing.write(room, {state.sent.newest(), now}, now - state.link.resendTimeout(now));
}

bool Channel::reliableDue(Time now) const {
  return queuedBytes() > 0 && state_->outgoing.isDue(now - state_->link.resendTimeout(now));
}

bool Channel::acksOverdue() const { return state_->received.overdue(); }

Receipt Channel::receive(const PacketHeader& header, Time arrived) {
  State& state = *state_;
  const std::int64_t sequence = widenSequence(header.sequence, state.received.newest());
  Receipt receipt;
  receipt.status = state.received.statusOf(sequence);
  if (receipt.status != PacketStatus::Fresh) return receipt;

  const std::int64_t ack = widenSequence(header.ack, state.sent.newest());
  const std::int64_t oldestAck = ack + 1 - static_cast<int>(std::bit_width(header.ackBits));
  if (header.ackBits != 0 && (oldestAck < 1 || ack > static_cast<std::int64_t>(state.sent.newest()))) {
    receipt.status = PacketStatus::FalseAck;
    return receipt;
  }
  receipt.sequence = sequence;
  receipt.newest = receipt.sequence > state.received.newest();
  state.received.add(receipt.sequence);
  if (receipt.newest) state.ping.onNewest(arrived);
  if ((header.ackBits & 1U) != 0 && state.sent.holds(ack))
    state.ping.onAck(state.sent.ageOf(ack, arrived), header.ackDelay, arrived);
  state.takeAcks(ack, header.ackBits, arrived, receipt);
  return receipt;
}

ReadStatus Channel::readReliable(std::uint64_t sequence, Bytes bytes) {
  const ReadStatus status = state_->incoming.read(bytes);
  if (status != ReadStatus::Stored) state_->received.bar(sequence);
  return status;
}

void Channel::acknowledge(std::uint64_t sequence) { state_->received.acknowledge(sequence); }

SendStatus Channel::sendMessage(Bytes message) {
  if (message.size() > state_->options.maxSendBytes) return SendStatus::TooLarge;
  if (queuedBytes() + lengthPrefixBytes + message.size() > state_->options.maxQueuedBytes)
    return SendStatus::QueueFull;
  state_->outgoing.queue(message);
  return SendStatus::Queued;
}

std::optional<Bytes> Channel::nextMessage() { return state_->incoming.nextMessage(); }
std::size_t Channel::queuedBytes() const { return state_->outgoing.queuedBytes(); }
std::size_t Channel::unsentBytes() const { return state_->outgoing.unsentBytes(); }

const LinkStats& Channel::stats() const { return state_->link.stats(); }
Duration Channel::ping() const { return state_->ping.value(); }

}  // namespace matchwood::transport

void matchwood::MemoryList::addExchanges(const transport::Channel& channel) {
  const auto& sent = channel.state_->sent;
  const std::span times = sent.times();
  addBetween(channel.state_.get(), times.data());
  const std::size_t first = (sent.newest() - 4) % times.size();
  add(&times[first], std::min<std::size_t>(36, times.size() - first));
}

// Acks and the reliable stream, from a peer that is past the encryption.
#include "matchwood/transport/channel.hpp"

#include "target.hpp"

namespace matchwood::fuzz {
namespace {

using transport::Channel;
using transport::PacketHeader;

enum class ChannelStep : std::uint8_t {
  Receive,  ///< A header and reliable bytes.
  Read,     ///< Takes the whole messages.
  Queue,    ///< A message of this size.
  Send,     ///< A packet with this much room, after this many milliseconds.
  Last = Send,
};

constexpr transport::ChannelOptions channelLimits{
    .maxSendBytes = 60'000, .maxReceiveBytes = 2000, .maxQueuedBytes = 100'000};

/// The header, then the reliable bytes.
Buffer packetOf(Channel& channel, std::size_t room, Time now) {
  Buffer packet = copyOf(plainBytes(channel.beginPacket(now).header));
  Buffer reliable(room % transport::maxPayloadBytes);
  const std::size_t used = channel.writeReliable(reliable);
  expect(used <= reliable.size(), "reliable bytes fit their room");
  packet.insert(packet.end(), reliable.begin(), reliable.begin() + static_cast<std::ptrdiff_t>(used));
  return packet;
}

class ChannelEnd {
 public:
  std::size_t messages = 0;
  Buffer sent;  ///< The last packet.

  void apply(ChannelStep step, Bytes data) {
    switch (step) {
      case ChannelStep::Receive:
        return receive(data);
      case ChannelStep::Read:
        return read();
      case ChannelStep::Queue:
        (void)channel_.sendMessage(Buffer(take<std::uint16_t>(data), 1));
        return expect(channel_.queuedBytes() <= channelLimits.maxQueuedBytes,
                      "the queue is within its limit");
      case ChannelStep::Send:
        return send(data);
    }
  }

 private:
  void receive(Bytes data) {
    const transport::Receipt receipt = channel_.receive(take<PacketHeader>(data), now_);
    if (receipt.status != transport::PacketStatus::Fresh) return;
    for (const std::uint64_t sequence : receipt.acked()) {
      expect(sequence >= 1 && sequence <= acked_.size() && !acked_[sequence - 1],
             "only a packet that was sent is acknowledged, and once");
      acked_[sequence - 1] = true;
    }
    const bool fatal = isFatal(channel_.readReliable(receipt.sequence, data));
    expect(fatal || !broken_, "a broken stream stays broken");
    broken_ = fatal;
    channel_.acknowledge(receipt.sequence);
    received_ += data.size();
  }

  void read() {
    while (const std::optional<Bytes> message = channel_.nextMessage()) {
      expect(copyOf(*message).size() <= channelLimits.maxReceiveBytes, "a message is within the limit");
      expect(reinterpret_cast<std::uintptr_t>(message->data()) % 8 == 0, "a message is aligned");
      delivered_ += message->size();
      expect(delivered_ <= received_, "no more is delivered than was received");
      ++messages;
    }
  }

  void send(Bytes data) {
    const auto room = take<std::uint16_t>(data);
    now_ += std::chrono::milliseconds{take<std::uint16_t>(data)};
    // The owner of a channel sends until neither is true, so that must come about.
    int burst = 0;
    do {
      sent = packetOf(channel_, burst == 0 ? room : 1100, now_);
      acked_.push_back(false);
      expect(++burst < 300, "a burst of packets ends");
    } while (channel_.acksOverdue() || (room == 0 && channel_.reliableDue(now_)));
    expect(channel_.stats().loss >= 0 && channel_.stats().loss <= 1, "loss is a share");
  }

  Channel channel_{channelLimits};
  Time now_ = startTime;
  std::vector<bool> acked_;
  std::size_t received_ = 0, delivered_ = 0;
  bool broken_ = false;
};

/// An honest peer's packets, with every third lost if `lossy`.
Buffer channelSeed(std::uint16_t room, bool lossy) {
  Buffer input;
  ChannelEnd end;
  const auto play = [&](ChannelStep step, Bytes data) {
    addStep(input, step, data);
    end.apply(step, data);
  };
  Channel peer;
  Time now = startTime;
  play(ChannelStep::Queue, plainBytes(static_cast<std::uint16_t>(room * 8)));
  for (std::uint8_t round = 0; round < 12; ++round) {
    now += std::chrono::milliseconds{90};
    (void)peer.sendMessage(Buffer(round * room / 12, round));
    const Buffer packet = packetOf(peer, room, now);
    if (!lossy || round % 3 != 1) play(ChannelStep::Receive, packet);
    play(ChannelStep::Read, {});
    play(ChannelStep::Send, plainBytes(std::array<std::uint16_t, 2>{room, 90}));
    Bytes answer = end.sent;
    if (!lossy || round % 3 != 2) peer.acknowledge(peer.receive(take<PacketHeader>(answer), now).sequence);
  }
  return input;
}

std::vector<Buffer> channelSeeds() {
  return {channelSeed(20, false), channelSeed(40, true), channelSeed(400, true)};
}

std::size_t runChannel(Bytes input) {
  ChannelEnd end;
  eachStep<ChannelStep>(input, [&](ChannelStep step, Bytes data) { end.apply(step, data); });
  return end.messages;
}

}  // namespace

const Target channelTarget{"channel", channelSeeds, runChannel};

}  // namespace matchwood::fuzz

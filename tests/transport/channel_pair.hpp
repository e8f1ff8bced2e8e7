// Two channels that talk over simulated links, in the least packet format: the header, then reliable bytes.
#pragma once

#include <cstring>

#include "transport/fixtures.hpp"

namespace matchwood::transport::test {

struct ChannelPeer {
  void send(Time now) {
    std::array<std::uint8_t, maxPayloadBytes> packet;
    const PacketHeader header = channel.beginPacket(now).header;
    std::memcpy(packet.data(), &header, sizeof header);
    const std::size_t used = channel.writeReliable(MutableBytes{packet}.subspan(sizeof header, room));
    reliableBytesSent += used;
    link.at(now).send({{}, {}, Bytes{packet}.first(sizeof header + used)});
  }

  void receive(LinkSimulator& from, Time now) {
    while (auto datagram = from.receive(now)) {
      PacketHeader header;
      std::memcpy(static_cast<void*>(&header), datagram->bytes.data(), sizeof header);
      const Receipt receipt = channel.receive(header, now);
      ASSERT_NE(receipt.status, PacketStatus::FalseAck);
      if (receipt.status != PacketStatus::Fresh) continue;
      acked.insert(acked.end(), receipt.acked().begin(), receipt.acked().end());
      ASSERT_FALSE(isFatal(channel.readReliable(receipt.sequence, datagram->bytes.subspan(sizeof header))));
      channel.acknowledge(receipt.sequence);
      received.push_back(receipt.sequence);
    }
    while (auto message = reads ? channel.nextMessage() : std::nullopt) {
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(message->data()) % 8, 0U);
      messages.push_back(copyOf(*message));
    }
  }

  Channel channel;
  LinkSimulator link;  // What this peer sends.
  std::size_t room = 1100;
  bool reads = true;
  std::size_t reliableBytesSent = 0;
  Buffers messages;
  std::vector<std::uint64_t> received, acked;
};

struct ChannelPair {
  explicit ChannelPair(const LinkConditions& conditions = {}, std::uint64_t seed = 1) {
    a.link = LinkSimulator{conditions, 2 * seed};
    b.link = LinkSimulator{conditions, 2 * seed + 1};
  }

  /// Each peer sends a packet, and more while its channel asks.
  void step(Duration interval = 10ms) {
    now += interval;
    for (auto [peer, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
      peer->receive(other->link, now);
      int burst = 0;
      do peer->send(now);
      while ((peer->channel.reliableDue(now) || peer->channel.acksOverdue()) && ++burst < 64);
    }
  }

  void run(Duration duration) {
    for (const Time end = now + duration; now < end;) step();
  }

  /// How long it takes until b holds this many messages, up to `limit`.
  Duration runUntilReceived(std::size_t count, Duration limit) {
    const Time start = now;
    while (b.messages.size() < count && now - start < limit) step();
    return now - start;
  }

  Time now{1h};
  ChannelPeer a, b;
};

}  // namespace matchwood::transport::test

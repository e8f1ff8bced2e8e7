#include <numeric>
#include <set>

#include "transport/channel_pair.hpp"

namespace matchwood::transport::test {

using Sequences = std::vector<std::uint64_t>;

class Acks : public testing::Test {
 protected:
  /// Sends a packet from a to b, which does not acknowledge it yet.
  std::uint64_t carry() { return b.receive(a.beginPacket(now).header, now).sequence; }
  /// Sends a packet from b to a, and gives what it newly acknowledged.
  Sequences answer() {
    const Receipt receipt = a.receive(b.beginPacket(now).header, now);
    EXPECT_EQ(receipt.status, PacketStatus::Fresh);
    return {receipt.acked().begin(), receipt.acked().end()};
  }

  Time now;
  Channel a, b;
};

TEST_F(Acks, OnlyWhatTheReceiverKeptIsReportedAndOnlyOnce) {
  EXPECT_EQ(answer(), Sequences{});
  for (int i = 0; i < 4; ++i) carry();
  EXPECT_EQ(answer(), Sequences{});
  b.acknowledge(3);
  b.acknowledge(1);
  b.acknowledge(5);  // Never received
  EXPECT_EQ(answer(), (Sequences{1, 3}));
  EXPECT_EQ(answer(), Sequences{});
}

TEST_F(Acks, ALostHeaderIsMadeUpForByTheNext) {
  b.acknowledge(carry());
  b.beginPacket(now);
  b.acknowledge(carry());
  EXPECT_EQ(answer(), (Sequences{1, 2}));
}

TEST_F(Acks, DuplicateLateAndAncientPacketsAreToldApart) {
  const PacketHeader first = a.beginPacket(now).header;
  const PacketHeader second = a.beginPacket(now).header;
  EXPECT_TRUE(b.receive(a.beginPacket(now).header, now).newest);
  const Receipt late = b.receive(second, now);
  EXPECT_EQ(late.status, PacketStatus::Fresh);
  EXPECT_FALSE(late.newest);
  EXPECT_EQ(b.receive(second, now).status, PacketStatus::Duplicate);
  while (carry() <= packetHistory) continue;
  EXPECT_EQ(b.receive(first, now).status, PacketStatus::TooOld);
}

TEST_F(Acks, AnAckForAPacketNeverSentRefusesTheWholeHeader) {
  EXPECT_EQ(a.receive({1, 0, 1}, now).status, PacketStatus::FalseAck);
  carry();
  carry();
  for (const PacketHeader lie : {PacketHeader{1, 3, 0b111}, {1, 2, 0b111}, {1, 30'000, 1}, {1, 65'535, 1}}) {
    const Receipt receipt = a.receive(lie, now);
    EXPECT_EQ(receipt.status, PacketStatus::FalseAck);
    EXPECT_TRUE(receipt.acked().empty());
  }
  EXPECT_EQ(a.receive({1, 2, 0b11}, now).acked().size(), 2U);
}

TEST_F(Acks, ABurstIsAcknowledgedWholeNewestFirst) {
  for (int i = 0; i < 100; ++i) b.acknowledge(carry());
  Sequences acked = answer();
  EXPECT_EQ(acked.back(), 100U);
  for (int extra = 0; b.acksOverdue(); ++extra) {
    ASSERT_LT(extra, 6);
    const Sequences more = answer();
    acked.insert(acked.begin(), more.begin(), more.end());
  }
  Sequences all(100);
  std::iota(all.begin(), all.end(), 1);
  EXPECT_EQ(acked, all);
}

TEST_F(Acks, AnOldAckIsNotTakenForANewOneWhenSequencesWrap) {
  b.acknowledge(carry());
  EXPECT_EQ(answer(), Sequences{1});
  for (std::uint64_t sequence = 2; sequence < 70'000; ++sequence) {
    ASSERT_EQ(carry(), sequence);
    if (sequence % 50 == 0) {
      ASSERT_EQ(answer(), Sequences{});
    }
  }
  b.acknowledge(carry());
  EXPECT_EQ(answer(), Sequences{70'000});
}

TEST(AcksOverABadLink, AreNeverFalseOrRepeated) {
  ChannelPair pair{{.delay = 50ms, .jitter = 40ms, .loss = 0.5, .duplication = 0.2, .reordering = 0.2}};
  pair.run(50s);
  const std::set<std::uint64_t> received{pair.b.received.begin(), pair.b.received.end()};
  const std::set<std::uint64_t> acked{pair.a.acked.begin(), pair.a.acked.end()};
  EXPECT_EQ(received.size(), pair.b.received.size());
  EXPECT_EQ(acked.size(), pair.a.acked.size());
  EXPECT_TRUE(std::ranges::includes(received, acked));
  EXPECT_GT(acked.size(), received.size() * 95 / 100);
}

TEST(LinkStats, ASteadyLinkShowsItsRoundTripAndNothingElse) {
  ChannelPair pair{{.delay = 50ms}};
  pair.run(2s);
  const LinkStats& stats = pair.a.channel.stats();
  EXPECT_EQ(stats.roundTrip, 100ms);
  EXPECT_EQ(stats.minRoundTrip, 100ms);
  EXPECT_EQ(stats.jitter, 0ms);
  EXPECT_EQ(stats.loss, 0);
  EXPECT_EQ(stats.packetsLost, 0U);
}

TEST(Ping, LeavesOutHowLongEachAckWaited) {
  for (const Duration wait : {0ms, 1ms, 33ms, 127ms, 128ms, 131ms, 500ms, 636ms}) {
    Channel server, client;
    Time now{1h};
    const auto exchangeFor = [&](Duration time, Duration oneWay) {
      for (const Time end = now + time; now < end;) {
        const PacketHeader down = server.beginPacket(now).header;
        client.acknowledge(client.receive(down, now += oneWay).sequence);
        const PacketHeader up = client.beginPacket(now += wait).header;
        server.receive(up, now += oneWay);
      }
    };
    EXPECT_EQ(server.ping(), 0ms);
    const Duration untold = wait == 131ms ? 3ms : 0ms;
    for (const Duration oneWay : {5ms, 60ms, 2ms}) {
      exchangeFor(4s, oneWay);
      EXPECT_EQ(server.ping(), 2 * oneWay + untold) << wait / 1ms;
    }
  }
}

TEST(Ping, IsNeverNegativeWhateverThePeerClaims) {
  Channel server;
  const Time now{1h};
  server.beginPacket(now);
  server.receive({.sequence = 1, .ack = 1, .ackBits = 1, .ackDelay = 255}, now + 10ms);
  EXPECT_EQ(server.ping(), 0ms);
}

TEST(LinkStats, JitterAndLossAreEstimated) {
  ChannelPair pair{{.delay = 50ms, .jitter = 20ms, .loss = 0.2}};
  pair.run(30s);
  const LinkStats& stats = pair.a.channel.stats();
  EXPECT_NEAR(stats.roundTrip / 1ms, 105, 20);
  EXPECT_NEAR(stats.minRoundTrip / 1ms, 75, 15);
  EXPECT_NEAR(stats.jitter / 1ms, 15, 12);
  EXPECT_NEAR(stats.loss, 0.2, 0.1);
  EXPECT_NEAR(static_cast<double>(stats.packetsLost) / stats.packetsSent, 0.2, 0.02);
}

TEST(LinkStats, FollowABlackoutAndALongerRoute) {
  ChannelPair pair{{.delay = 10ms}};
  const LinkStats& stats = pair.a.channel.stats();
  pair.run(1s);
  pair.a.link.blackout(pair.now, pair.now + 3s);
  pair.run(3s);
  EXPECT_GT(stats.loss, 0.9);
  pair.a.link.setConditions({.delay = 190ms});
  pair.run(21s);
  EXPECT_LT(stats.loss, 0.01);
  EXPECT_EQ(stats.minRoundTrip, 200ms);
}

}  // namespace matchwood::transport::test

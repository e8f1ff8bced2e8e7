#include <random>

#include "transport/channel_pair.hpp"

namespace matchwood::transport::test {

TEST(Reliable, MessagesArriveOnceAndInOrderInAnyRoomOverAnyLink) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    std::mt19937 random{seed};
    ChannelPair pair{
        {.delay = 40ms, .jitter = 30ms, .loss = 0.1 * (seed % 6), .duplication = 0.1, .reordering = 0.1},
        seed};
    pair.a.link.blackout(pair.now + 1s, pair.now + 2s);
    Buffers sent;
    for (int step = 0; step < 10'000 && pair.b.messages.size() < 100; ++step) {
      if (sent.size() < 100 && random() % 3 == 0) {
        sent.push_back(pattern(random() % (random() % 10 == 0 ? 20'000 : 20), random()));
        ASSERT_EQ(pair.a.channel.sendMessage(sent.back()), SendStatus::Queued);
      }
      pair.a.room = random() % (random() % 4 == 0 ? 20 : 1100);
      pair.b.reads = random() % 4 == 0;
      pair.step();
    }
    ASSERT_TRUE(pair.b.messages == sent) << "seed " << seed;
    pair.a.room = 1100;  // The last may be too small to send anything again.
    pair.run(3s);
    EXPECT_EQ(pair.a.channel.queuedBytes(), 0U) << "seed " << seed;
  }
}

TEST(Reliable, TheWireFormatIsAsDocumented) {
  Channel channel;
  ASSERT_EQ(channel.sendMessage(Buffer{'h', 'i'}), SendStatus::Queued);
  EXPECT_EQ(channel.beginPacket({}).header.sequence, 1);
  Buffer room(100);
  room.resize(channel.writeReliable(room));
  EXPECT_EQ(room, (Buffer{0, 0, 0, 0, 6, 0, 2, 0, 0, 0, 'h', 'i'}));
}

TEST(Reliable, ALargeMessageAfter70000PacketsIsPromptAndSentOnce) {
  ChannelPair pair{{.delay = 50ms}};
  for (int i = 0; i < 70'000; ++i) pair.step();
  ASSERT_EQ(pair.a.channel.sendMessage(pattern(50'000)), SendStatus::Queued);
  EXPECT_LE(pair.runUntilReceived(1, 10s), 200ms);
  EXPECT_TRUE(pair.b.messages == Buffers{pattern(50'000)});
  pair.run(1s);
  EXPECT_LT(pair.a.reliableBytesSent, 50'500U);
}

TEST(Reliable, TheLargestMessageCrossesALossyLinkInSeconds) {
  ChannelPair pair{{.delay = 50ms, .jitter = 20ms, .loss = 0.05}};
  ASSERT_EQ(pair.a.channel.sendMessage(pattern(maxMessageBytes)), SendStatus::Queued);
  EXPECT_LE(pair.runUntilReceived(1, 10s), 3s);
  EXPECT_TRUE(pair.b.messages == Buffers{pattern(maxMessageBytes)});
  EXPECT_LT(pair.a.reliableBytesSent, maxMessageBytes * 13 / 10);
}

TEST(Reliable, TheStreamMovesInTheLeastRoom) {
  ChannelPair pair;
  pair.a.link.blackout(pair.now, pair.now + 15ms);
  ASSERT_EQ(pair.a.channel.sendMessage(pattern(1000)), SendStatus::Queued);
  pair.step();
  pair.a.room = 7;
  pair.runUntilReceived(1, 30s);
  EXPECT_EQ(pair.b.messages, Buffers{pattern(1000)});
}

TEST(Reliable, ARoundTripLongerThanTheFirstTimeoutStillWorks) {
  ChannelPair pair{{.delay = 700ms}};
  ASSERT_EQ(pair.a.channel.sendMessage(pattern(100'000)), SendStatus::Queued);
  EXPECT_LE(pair.runUntilReceived(1, 30s), 7s);
}

TEST(Reliable, ASenderRefusesWhatIsOverItsBounds) {
  Channel channel{{.maxSendBytes = 100, .maxQueuedBytes = 208}};
  EXPECT_EQ(channel.sendMessage(pattern(101)), SendStatus::TooLarge);
  EXPECT_EQ(channel.sendMessage(pattern(100)), SendStatus::Queued);
  EXPECT_EQ(channel.sendMessage(pattern(100)), SendStatus::Queued);
  EXPECT_EQ(channel.sendMessage({}), SendStatus::QueueFull);
  EXPECT_EQ(channel.queuedBytes(), 208U);
  EXPECT_THROW(Channel({.maxReceiveBytes = maxMessageBytes + 1}), std::invalid_argument);
}

TEST(Reliable, ResendsSlowDownForAPeerThatAcknowledgesNothing) {
  ChannelPair pair;
  pair.run(1s);
  pair.b.link.blackout(pair.now, Time::max());
  ASSERT_EQ(pair.a.channel.sendMessage(pattern(200'000)), SendStatus::Queued);
  pair.run(3s);
  const std::size_t before = pair.a.reliableBytesSent;
  pair.run(10s);
  EXPECT_NEAR(pair.a.reliableBytesSent - before, 330'000, 35'000);
}

TEST(Reliable, AReceiverThatStopsReadingHoldsTheSenderBackAndLosesNothing) {
  ChannelPair pair;
  pair.b.channel = Channel{{.maxReceiveBytes = 1000}};
  pair.b.reads = false;
  Buffers sent;
  for (int i = 0; i < 200; ++i)
    ASSERT_EQ(pair.a.channel.sendMessage(sent.emplace_back(pattern(996, i))), SendStatus::Queued);
  pair.run(2s);
  EXPECT_GT(pair.a.channel.queuedBytes(), 166'000U);
  pair.b.reads = true;
  pair.runUntilReceived(200, 5s);
  EXPECT_TRUE(pair.b.messages == sent);
}

TEST(Reliable, AMessageOverTheLimitIsRefusedAtItsLength) {
  Channel channel{{.maxReceiveBytes = 255}};
  EXPECT_EQ(channel.readReliable(1, segment(0, {1, 0, 0, 0, 42, 0, 1})), ReadStatus::Stored);
  EXPECT_EQ(channel.readReliable(2, segment(7, {0, 0})), ReadStatus::TooLarge);
  EXPECT_EQ(channel.readReliable(3, {}), ReadStatus::TooLarge);
  EXPECT_EQ(copyOf(channel.nextMessage().value()), Buffer{42});
  EXPECT_FALSE(channel.nextMessage());
}

TEST(Reliable, BrokenSegmentsAreFatal) {
  Buffer cutShort = segment(0, {1, 2, 3});
  cutShort.pop_back();
  for (const Buffer& bytes : {Buffer{1, 2, 3}, cutShort, segment(0, {}), segment(32 * 1024, {1})}) {
    EXPECT_EQ(Channel{}.readReliable(1, bytes), ReadStatus::Malformed);
  }
}

TEST(Reliable, ALengthCannotBeRewrittenOnceChecked) {
  Channel channel{{.maxReceiveBytes = 10}};
  EXPECT_EQ(channel.readReliable(1, segment(0, {2, 0, 0, 0, 7})), ReadStatus::Stored);
  EXPECT_EQ(channel.readReliable(2, segment(0, {255, 255, 255, 255, 0, 8})), ReadStatus::Stored);
  EXPECT_EQ(copyOf(channel.nextMessage().value()), (Buffer{7, 8}));
}

TEST(Reliable, APacketWhoseDataFoundNoRoomIsNotAcknowledged) {
  Channel channel;
  for (std::uint16_t sequence = 1; sequence <= 129; ++sequence) {
    channel.receive({sequence, 0, 0}, {});
    channel.acknowledge(sequence);
    EXPECT_EQ(channel.readReliable(sequence, segment(2 * sequence, {0})),
              sequence <= 128 ? ReadStatus::Stored : ReadStatus::NoRoom);
    channel.acknowledge(sequence);
  }
  EXPECT_EQ(channel.beginPacket({}).header.ack, 128);
}

TEST(Reliable, RandomSegmentsNeverYieldAMessageOverTheLimit) {
  std::mt19937 random{5};
  std::size_t messages = 0;
  for (int round = 0; round < 200; ++round) {
    Channel channel{{.maxReceiveBytes = 300}};
    for (std::uint32_t i = 0; i < 100; ++i) {
      Buffer bytes(1 + random() % 40);
      bytes[random() % bytes.size()] = random() % 8 == 0 ? random() % 16 : 0;
      channel.readReliable(i, segment(4 * i + random() % 100 - 50, bytes));
      while (auto message = channel.nextMessage()) {
        ASSERT_LE(copyOf(*message).size(), 300U);
        ++messages;
      }
    }
  }
  EXPECT_GT(messages, 1000U);
}

}  // namespace matchwood::transport::test

#include <matchwood/transport/message_stream.hpp>

#include <random>

#include "transport/channel_pair.hpp"

namespace matchwood::transport::test {
namespace {

/// Its first byte is its topic, and the rest depends on its number.
StreamMessage numbered(std::uint8_t topic, std::uint32_t number, std::size_t size) {
  std::vector<std::uint8_t> bytes(size, topic);
  std::minstd_rand random{number + 1};
  for (std::size_t at = 1; at < size; ++at) bytes[at] = static_cast<std::uint8_t>(random());
  const auto owner = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  return {*owner, topic, owner};
}

TEST(MessageStream, EachTopicArrivesOnceAndInOrderHoweverOftenTheChannelIsReplaced) {
  constexpr LinkConditions bad{.delay = 20ms, .jitter = 10ms, .loss = 0.1, .reordering = 0.1};
  for (std::uint32_t seed = 1; seed <= 40; ++seed) {
    std::minstd_rand random{seed};
    OutgoingMessages out;
    IncomingMessages in{100'000};
    std::optional<ChannelPair> pair{std::in_place, bad, seed};
    std::array<Buffers, 3> sent, received;
    for (std::uint32_t step = 0; step < 300 || out.queuedBytes() > 0; ++step) {
      ASSERT_LT(step, 20'000U) << "seed " << seed;
      if (step < 300 && random() % 4 == 0) {
        const bool large = random() % 8 == 0;
        StreamMessage message = numbered(random() % 3, step, 5 + random() % (large ? 40'000 : 200));
        const auto kept = random() % 2 == 0 ? std::exchange(message.owner, nullptr) : nullptr;
        sent.at(message.topic).push_back(copyOf(message.bytes));
        large ? out.pushTransfer(message) : random() % 20 == 0 ? out.pushBarrier(message) : out.push(message);
      }
      if (random() % 25 == 0) {
        pair.emplace(bad, random());
        ASSERT_TRUE(out.rewind(in.position())) << "seed " << seed;
      }
      while (pair->a.channel.unsentBytes() < 4000 && out.feed(pair->a.channel)) {
      }
      pair->step();
      out.confirm(pair->a.channel);
      for (const auto& bytes : std::exchange(pair->b.messages, {})) {
        if (const std::optional<Bytes> whole = in.take(bytes))
          received.at(whole->front()).push_back(copyOf(*whole));
      }
    }
    EXPECT_TRUE(received == sent) << "seed " << seed;
  }
}

TEST(MessageStream, APositionThatItNeverReachedIsRefused) {
  OutgoingMessages out;
  Channel channel;
  out.push(numbered(0, 0, 10));
  out.push(numbered(0, 1, 10));
  ASSERT_TRUE(out.feed(channel));
  EXPECT_FALSE(out.rewind({2}));
  EXPECT_TRUE(out.rewind({1}));
  EXPECT_FALSE(out.rewind({0}));
  EXPECT_EQ(out.queuedBytes(), 10U);
}

TEST(MessageStream, APieceThatLeavesAGapOrPassesTheLimitIsMalformed) {
  using Piece = std::vector<std::uint8_t>;
  for (const Piece& second : {Piece{0xf1, 3, 0, 0, 0, 1}, Piece{0xf1, 2, 0, 0, 0, 1, 1, 1}, Piece{0xf1, 2}}) {
    IncomingMessages in{4};
    EXPECT_FALSE(in.take(Piece{0xf0, 0, 0, 0, 0, 1, 1}));
    EXPECT_FALSE(in.malformed());
    EXPECT_FALSE(in.take(second));
    EXPECT_TRUE(in.malformed());
  }
}

}  // namespace
}  // namespace matchwood::transport::test

// A schema that is too large for a welcome.
#include "host/dots.hpp"
#include "support/many_types.hpp"

namespace dots {
namespace {

class LargeSchema : public DotsTest {
 protected:
  LargeSchema() { many_types::declareUnused(game, many_types::most); }

  mw::Client& playing(mw::Client& client, const mw::JoinOptions& where) {
    client.join(where);
    EXPECT_TRUE(server().runUntil([&] { return client.replica().entities().size() == 1; }, 20s));
    EXPECT_EQ(client.state(), ClientState::Playing);
    return client;
  }
  std::size_t schemaBytes() const { return mw::encodeSchema(game.schema()).size(); }
};

TEST_F(LargeSchema, ComesWholeOverABadLinkAndNotAgainAtAResume) {
  mw::Client& client = server().addClient();
  server().setLink(client, {.delay = 50ms, .jitter = 20ms, .loss = 0.1});
  const auto start = server().now();
  playing(client, {.match = "dots"});
  RecordProperty("join_ms", (server().now() - start) / 1ms);
  RecordProperty("schema_bytes", schemaBytes());
  ASSERT_GT(schemaBytes(), 1'000'000U);
  EXPECT_EQ(mw::encodeSchema(*client.schema()), mw::encodeSchema(game.schema()));

  const std::uint64_t before = client.stats().traffic.bytesReceived;
  EXPECT_LT(before, schemaBytes() * 3 / 2);
  server().blackout(client, 12s);
  ASSERT_TRUE(server().runUntil([&] { return client.stats().resumes == 1; }, 30s));
  server().run(1s);
  EXPECT_EQ(client.state(), ClientState::Playing);
  EXPECT_LT(client.stats().traffic.bytesReceived - before, 10'000U);
}

TEST_F(LargeSchema, GoesToANewClientThatTakesOverTheSeat) {
  mw::Client& first = playing(server().addClient(), {.match = "dots"});
  const std::string secret = first.session().resume;
  first.disconnect();
  mw::Client& second =
      playing(server().addClient({.transport = mw::TransportKind::WebSocket}), {.resume = secret});
  EXPECT_TRUE(second.session().resumed);
  EXPECT_EQ(second.schema()->components.size(), game.components().size());
}

TEST_F(LargeSchema, ComesAgainToAClientThatHasHadMessagesButNoLongerHasIt) {
  mw::Client& client = playing(server().addClient(), {.match = "dots"});
  client.disconnect();
  client.join({.resume = client.session().resume});
  EXPECT_TRUE(server().runUntil([&] { return client.stats().resumes == 1; }, 20s));
  EXPECT_FALSE(client.session().missedMessages);
}

TEST_F(LargeSchema, StartsAgainWhenTheConnectionIsLostHalfWay) {
  mw::Client& client = server().addClient();
  server().setLink(client, {.delay = 50ms});
  client.join({.match = "dots"});
  const std::size_t half = schemaBytes() / 2;
  ASSERT_TRUE(server().runUntil([&] { return client.stats().traffic.bytesReceived > half; }));
  ASSERT_EQ(client.schema(), nullptr);
  server().blackout(client, 11s);
  EXPECT_TRUE(server().runUntil([&] { return client.replica().entities().size() == 1; }, 30s));
}

TEST_F(LargeSchema, DoesNotKeepAPlayerFromLearningThatItWasKicked) {
  addType("strict", {},
          [](mw::Match& match) { match.onJoin([](mw::Player& player) { player.kick("no"); }); });
  mw::Client& client = server().addClient();
  server().setLink(client, {.delay = 50ms});
  client.join({.match = "strict"});
  ASSERT_TRUE(server().runUntil([&] { return client.state() == ClientState::Ended; }, 20s));
  EXPECT_EQ(client.ending().reason, EndReason::Kicked);
}

}  // namespace
}  // namespace dots

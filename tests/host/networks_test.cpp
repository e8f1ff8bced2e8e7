// Pauses, new addresses, blocked UDP and narrow paths.
#include "host/dots.hpp"

namespace dots {
namespace {

using mw::TransportKind;
using mw::transport::Duration;
using Ms = std::chrono::milliseconds;

class Networks : public DotsTest {
 protected:
  Networks() { options.link = {.delay = 30ms}; }

  /// Whether the client plays, and shows a tick that the match had not reached when this was called.
  [[nodiscard]] bool isLiveWithin(const mw::Client& client, Duration limit) {
    const mw::transport::Time start = server().now();
    return server().runUntil(
        [&] {
          const mw::Match* match = host().find(client.session().matchId);
          return client.state() == ClientState::Playing && match && client.lastSnapshot().arrived > start &&
                 client.lastSnapshot().tick + 20 > match->tick() && match->player(client.session().player) &&
                 match->player(client.session().player)->connected();
        },
        limit);
  }

  void pause(const mw::Client& client, Duration duration) {
    server().freeze(client);
    server().run(duration);
    server().freeze(client, false);
  }

  /// A match of dots that never stand still.
  void addCrowd(int movers, const mw::MatchRules& rules = {}) {
    addType("dots", rules, [movers](mw::Match& match) {
      for (int made = 0; made < movers; ++made) match.world().spawn(Position{});
      match.world().registerSystem("shake", [random = mw::Random{1}](mw::Query<Position> all) mutable {
        all.each([&](Position& at) { at.y = static_cast<float>(random() % 100'000) / 100; });
      });
    });
  }

  double bytesInASecondOf(const mw::Client& client, std::chrono::seconds span = 1s) {
    const std::uint64_t before = client.stats().traffic.bytesReceived;
    server().run(span);
    return static_cast<double>(client.stats().traffic.bytesReceived - before) /
           static_cast<double>(span.count());
  }
};

struct EitherTransport : Networks, ::testing::WithParamInterface<TransportKind> {
  mw::Client& newClient() { return addClient({.transport = GetParam()}); }
  mw::Client& playing() { return server().join(newClient(), {.match = "dots", .name = "ann"}); }
};

INSTANTIATE_TEST_SUITE_P(Pauses, EitherTransport,
                         ::testing::Values(TransportKind::Udp, TransportKind::WebSocket),
                         [](const auto& each) {
                           return each.param == TransportKind::Udp ? "Udp" : "WebSocket";
                         });

TEST_P(EitherTransport, APlayerIsBackWithinASecondOfAPauseOfAnyLength) {
  mw::Client& ann = playing();
  for (const Ms length :
       {300ms, 2000ms, 4800ms, 4950ms, 4990ms, 5000ms, 5100ms, 8000ms, 31'000ms, 34'000ms}) {
    const std::uint64_t resumes = ann.stats().resumes;
    pause(ann, length);
    ASSERT_TRUE(isLiveWithin(ann, 1s)) << length.count();
    server().run(500ms);
    EXPECT_EQ(ann.state(), ClientState::Playing) << length.count();
    if (length < 4900ms) {
      EXPECT_EQ(ann.stats().resumes, resumes);
    }
  }
  EXPECT_EQ(ann.transportInUse(), GetParam());
  EXPECT_EQ(std::ranges::count(events, "join ann"), 1);
}

TEST_P(EitherTransport, APauseEndsAtOnceThoughTheServersGoodbyeWasLost) {
  mw::Client& ann = playing();
  server().freeze(ann);
  server().run(4s);
  server().changeAddress(ann);
  pause(ann, 4s);
  EXPECT_TRUE(isLiveWithin(ann, 1s));
}

TEST_P(EitherTransport, APausePastTheGracePeriodEndsAtOnceWithItsReason) {
  mw::Client& ann = playing();
  pause(ann, 10min);
  EXPECT_EQ(endOf(ann, 1s), "expired");
}

TEST_P(EitherTransport, AJoinGoesOnAfterAPauseAtAnyMoment) {
  addType("dots", {.seats = 1});
  for (const Ms length : {3000ms, 4950ms, 8000ms, 9950ms, 10'500ms, 31'000ms, 60'000ms}) {
    for (Ms moment = 0ms; moment < 300ms; moment += 17ms) {
      mw::Client& ann = newClient();
      ann.join({.match = "dots"});
      server().run(moment);
      const bool greeted = ann.state() == ClientState::Playing;
      if (!greeted || length < 35s) {
        pause(ann, length);
        // A greeting that waited in the socket is of a seat that has since expired.
        const bool live = isLiveWithin(ann, 2s);
        ASSERT_TRUE(live || (length > 35s && ann.ending().reason == EndReason::Expired))
            << length.count() << " ms at " << moment.count() << " ms: " << ann.ending().message;
        EXPECT_EQ(ann.transportInUse(), GetParam());
      }
      server().removeClient(ann);
      server().run(100ms);
    }
  }
}

TEST_P(EitherTransport, AResumeGoesOnAfterAPauseAtAnyMoment) {
  mw::Client& ann = playing();
  for (const Ms length : {3000ms, 8000ms, 12'000ms, 28'000ms}) {
    for (Ms moment = 0ms; moment < 300ms; moment += 17ms) {
      pause(ann, 5500ms);
      server().run(moment);
      pause(ann, length);
      ASSERT_TRUE(isLiveWithin(ann, 2s)) << length.count() << " ms at " << moment.count() << " ms";
    }
  }
  EXPECT_EQ(ann.transportInUse(), GetParam());
}

TEST_P(EitherTransport, AGameThatPollsOnceInTwoSecondsJoinsAndStays) {
  options.frame = 2s;
  mw::Client& ann = playing();
  server().run(30s);
  EXPECT_EQ(ann.state(), ClientState::Playing);
  EXPECT_EQ(events, Strings{"join ann"});
}

TEST_P(EitherTransport, TheClientsTimeoutIsTheServers) {
  for (const std::chrono::seconds timeout : {2s, 20s}) {
    running.reset();
    options.host.connectionTimeout = timeout;
    mw::Client& ann = playing();
    server().blackout(ann, 1min);
    server().run(timeout - 200ms);
    EXPECT_EQ(ann.state(), ClientState::Playing);
    EXPECT_TRUE(reaches(ann, ClientState::Resuming, 400ms));
  }
}

TEST_P(EitherTransport, AStallOfTheServerBringsNoResumes) {
  std::vector<mw::Client*> clients;
  clients.reserve(8);
  for (int made = 0; made < 8; ++made) clients.push_back(&playing());
  for (const Ms length : {400ms, 1500ms, 4500ms}) {
    server().stall(length);
    server().run(length);
    for (const mw::Client* client : clients) EXPECT_TRUE(isLiveWithin(*client, 1s));
  }
  EXPECT_EQ(count(Count::Joins), 8U);
  EXPECT_EQ(count(Count::Drops), 0U);
}

TEST_F(Networks, ANewPortOrAddressCostsUnderASecondAndNoMessage) {
  options.link = badLink;
  int sent = 0, heard = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Chat>([](mw::Player& player, const Chat& chat) { player.send(chat); });
  });
  mw::Client& ann = join("ann");
  ann.onMessage<Chat>([&](const Chat& chat) { EXPECT_EQ(chat.text, std::to_string(heard++)); });
  ann.onTick([&](std::uint64_t number, bool) {
    if (number % 12 == 0 && sent < 150) ann.send(Chat{std::to_string(sent++)});
  });
  for (int round = 0; round < 12; ++round) {
    const std::string before = host().inspect(ann.session().matchId)->players[0].address;
    round % 2 == 0 ? server().changePort(ann) : server().changeAddress(ann);
    EXPECT_TRUE(isLiveWithin(ann, 950ms));
    EXPECT_NE(host().inspect(ann.session().matchId)->players[0].address, before);
    server().run(3s);
  }
  EXPECT_EQ(heard, 150);
  EXPECT_EQ(events, Strings{"join ann"});
}

TEST_F(Networks, ANewAddressAtAnyMomentOfAJoinStillLeadsToTheMatch) {
  for (Ms moment = 0ms; moment < 300ms; moment += 17ms) {
    mw::Client& ann = addClient();
    ann.join({.match = "dots"});
    server().run(moment);
    server().changeAddress(ann);
    EXPECT_TRUE(isLiveWithin(ann, 3s)) << moment.count();
    server().removeClient(ann);
  }
}

TEST_F(Networks, WhereUdpIsBlockedAJoinGoesOnOverAWebSocket) {
  for (const int direction : {0, 1, 2}) {
    mw::Client& ann = addClient({.autoResume = direction != 2});
    if (direction == 0) server().uplink(ann).setConditions({.loss = 1});
    if (direction == 1) server().downlink(ann).setConditions({.loss = 1});
    if (direction == 2) server().blockUdp(ann);
    ann.join({.match = "dots"});
    EXPECT_TRUE(isLiveWithin(ann, 2600ms)) << direction;
    EXPECT_EQ(ann.transportInUse(), TransportKind::WebSocket);
  }
  EXPECT_EQ(host().stats().players, 3U);
  EXPECT_EQ(host().stats().reserved, 0U);
}

TEST_F(Networks, WhenUdpIsBlockedMidMatchThePlayerResumesOverAWebSocketUntilItsNextJoin) {
  for (const bool up : {true, false}) {
    mw::Client& ann = join("ann");
    const mw::PlayerId player = ann.session().player;
    server().run(5s);
    (up ? server().uplink(ann) : server().downlink(ann)).setConditions({.loss = 1});
    ASSERT_TRUE(reaches(ann, ClientState::Resuming, 5300ms));
    EXPECT_TRUE(isLiveWithin(ann, 3s));
    EXPECT_EQ(ann.session().player, player);

    pause(ann, 8s);
    EXPECT_TRUE(isLiveWithin(ann, 1s));
    EXPECT_EQ(ann.transportInUse(), TransportKind::WebSocket);
    server().setLink(ann, {});
    server().join(ann, {.match = "dots"});
    EXPECT_EQ(ann.transportInUse(), TransportKind::Udp);
  }
}

TEST_F(Networks, AnOutageDuringTheHandshakeIsNotTakenForBlockedUdp) {
  mw::Client& ann = addClient();
  ann.join({.match = "dots"});
  ASSERT_TRUE(server().runUntil([&] { return !ann.joinReply().resume.empty(); }));
  server().blackout(ann, 4s);
  EXPECT_TRUE(isLiveWithin(ann, 5500ms));
  EXPECT_EQ(ann.transportInUse(), TransportKind::Udp);
}

TEST_F(Networks, WithoutTheFallbackAJoinFailsAndNamesUdp) {
  mw::Client& ann = addClient({.webSocketFallback = false});
  server().blockUdp(ann);
  ann.join({.match = "dots"});
  EXPECT_EQ(endOf(ann, 20s), "join_failed");
  EXPECT_TRUE(ann.ending().message.starts_with("UDP to 192.0.2.1:7777")) << ann.ending().message;
}

TEST_F(Networks, PlayGoesOnOverUdpWhenLargePacketsVanishFromTheStartOrMidMatch) {
  addCrowd(1000);
  for (const std::size_t mtu : {1200, 576}) {
    for (const bool midMatch : {false, true}) {
      if (mtu == 576 && !midMatch) continue;
      mw::Client& ann = addClient();
      if (midMatch) server().join(ann, {.match = "dots"});
      server().setLink(ann, {.delay = 30ms, .mtu = mtu});
      if (!midMatch) ann.join({.match = "dots"});
      server().run(3s);
      EXPECT_TRUE(ann.replica().synced());
      EXPECT_GT(bytesInASecondOf(ann, 2s), 55'000) << mtu;
      EXPECT_EQ(ann.transportInUse(), TransportKind::Udp);
      server().removeClient(ann);
    }
  }
  EXPECT_EQ(count(Count::Resumes) + count(Count::MalformedPackets), 0U);
}

TEST_F(Networks, ALargeMessageCrossesANarrowPathInEitherDirection) {
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Chat>([](mw::Player& player, const Chat& chat) { player.send(chat); });
  });
  for (const std::size_t size : {1150, 50'000}) {
    for (const bool up : {true, false}) {
      mw::Client& ann = join("ann");
      const auto echoed = std::make_shared<std::size_t>();
      ann.onMessage<Chat>([echoed](const Chat& chat) { *echoed = chat.text.size(); });
      (up ? server().uplink(ann) : server().downlink(ann)).setConditions({.delay = 30ms, .mtu = 1200});
      ann.send(Chat{std::string(size, 'x')});
      EXPECT_TRUE(server().runUntil([&] { return *echoed == size; }, 4s)) << size << (up ? " up" : " down");
    }
  }
  EXPECT_EQ(count(Count::Resumes), 0U);
}

TEST_F(Networks, APathTooNarrowForTheHandshakeLeadsToAWebSocket) {
  addCrowd(1000);
  mw::Client& ann = addClient({.link = mw::transport::LinkConditions{.mtu = 1000}});
  server().join(ann, {.match = "dots"});
  EXPECT_EQ(ann.transportInUse(), TransportKind::WebSocket);
}

TEST_F(Networks, TheSendRateIsFullWithinThreeSecondsOfALongerRouteAnOutageOrAPause) {
  addCrowd(1000);
  options.link = {.delay = 20ms};
  const std::vector<std::function<void(mw::Client&)>> troubles{
      [&](mw::Client& client) { server().setLink(client, {.delay = 120ms}); },
      [&](mw::Client& client) { server().setLink(client, {.delay = 120ms, .jitter = 20ms, .loss = 0.02}); },
      [&](mw::Client& client) { server().setLink(client, {.delay = 140ms}); },
      [&](mw::Client& client) { pause(client, 4s); },
      [&](mw::Client& client) {
        server().blackout(client, 4s);
        server().run(4s);
      },
      [&](mw::Client&) {
        server().stall(2s);
        server().run(2s);
      }};
  for (std::size_t trouble = 0; trouble < troubles.size(); ++trouble) {
    mw::Client& ann = join("ann");
    server().run(2s);
    const double full = bytesInASecondOf(ann);
    ASSERT_GT(full, 60'000);
    troubles[trouble](ann);
    server().run(3s);
    for (int second = 0; second < 3; ++second)
      EXPECT_GT(bytesInASecondOf(ann), 0.9 * full) << "trouble " << trouble << ", second " << second;
    server().removeClient(ann);
  }
}

TEST(SlowGame, OfTwoTicksASecondGetsAllOfItsBudget) {
  mw::Game game{"slow", {.ticksPerSecond = 2}};
  game.replicate<Position>("position", positionFields);
  game.match("slow", {.budget = 20'000}, [](mw::Match& match) {
    for (int made = 0; made < 10'000; ++made) match.world().spawn(Position{});
    match.world().registerSystem("shake", [random = mw::Random{1}](mw::Query<Position> all) mutable {
      all.each([&](Position& at) { at.y = static_cast<float>(random() % 100'000) / 100; });
    });
  });
  TestServer server{game, {.link = {.delay = 30ms}, .frame = 16ms}};
  const mw::Client& ann = server.join({.match = "slow"});
  server.run(5s);
  const std::uint64_t before = ann.stats().traffic.bytesReceived;
  server.run(30s);
  EXPECT_NEAR((ann.stats().traffic.bytesReceived - before) / 30.0, 20'000, 1000);
}

}  // namespace
}  // namespace dots

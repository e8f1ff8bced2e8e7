#include "host/dots.hpp"

namespace dots {
namespace {

using Clients = DotsTest;

TEST_F(Clients, ReportEachStateAndCanJoinAgainAfterLeaving) {
  mw::Client& ann = addClient();
  std::vector<ClientState> states;
  ann.onState([&](ClientState state) { states.push_back(state); });
  server().join(ann, {.match = "dots"});
  ann.leave();
  server().run(100ms);
  EXPECT_TRUE(ann.replica().entities().empty());
  EXPECT_EQ(host().stats().matches, 0U);
  server().join(ann, {.match = "dots"});
  EXPECT_EQ(ann.replica().entities().size(), 1U);
  EXPECT_EQ(states, (std::vector{ClientState::Joining, ClientState::Playing, ClientState::Ended,
                                 ClientState::Joining, ClientState::Playing}));
}

TEST_F(Clients, LeaveWhenDestroyedEvenBehindASimulatedLink) {
  mw::Client& ann = server().join(addClient({.link = {{.delay = 100ms}}}), {.match = "dots", .name = "ann"});
  server().run(1s);
  EXPECT_GE(ann.linkStats().roundTrip, 200ms);
  server().removeClient(ann);
  server().run(100ms);
  EXPECT_EQ(events.back(), "left ann");
}

TEST_F(Clients, HearOfMessagesThatTheyCouldNotDeliverAfterLeaving) {
  mw::Client& ann = server().join(addClient(), {.match = "dots"});
  std::vector<std::string> lost;
  ann.onRefused([&](const std::string& message, const std::string& /*reason*/) { lost.push_back(message); });
  server().blackout(ann, 3s);
  ann.send(Chat{});
  ann.join({.match = "dots"});
  server().run(2500ms);
  EXPECT_EQ(lost, std::vector<std::string>{"chat"});
}

TEST_F(Clients, MayLeaveOrRejoinFromAnyCallback) {
  addType("dots", {},
          [](mw::Match& match) { match.onJoin([](mw::Player& player) { player.send(Chat{}); }); });
  for (int place = 0; place < 12; ++place) {
    mw::Client& ann = addClient();
    const bool rejoins = place >= 6;
    const auto act = [&ann, place, rejoins, done = std::make_shared<bool>()](int here) {
      if (here != place % 6 || std::exchange(*done, true)) return;
      rejoins ? ann.join({.match = "dots"}) : ann.leave();
    };
    ann.onJoined([=](const auto&) { act(0); });
    ann.onState([=](ClientState state) { act(state == ClientState::Playing ? 1 : -1); });
    ann.onMessage<Chat>([=](const Chat&) { act(2); });
    ann.onTick([=](std::uint64_t, bool) { act(3); });
    ann.onSnapshot([=](const auto&) { act(4); });
    ann.replica().onSpawn([=](const auto&) { act(5); });
    ann.join({.match = "dots"});
    server().run(1s);
    EXPECT_EQ(ann.state(), rejoins ? ClientState::Playing : ClientState::Ended) << place;
    EXPECT_EQ(ann.replica().entities().size(), rejoins ? 1U : 0U) << place;
    server().removeClient(ann);
  }
  EXPECT_EQ(count(Count::Connects), 18U);
}

TEST_F(Clients, ThatDoNotDecodeCostTheServerTheSame) {
  addType("dots", {.seats = 1});
  mw::Client& reader = join("reader");
  mw::Client& bot = server().join(addClient({.decode = false}), {.match = "dots"});
  reader.setInput(Steer{1});
  bot.setInput(Steer{1});
  server().run(5s);
  const auto received = [](const mw::Client& client) { return client.stats().traffic.bytesReceived; };
  const std::uint64_t readerBefore = received(reader), botBefore = received(bot);
  server().run(10s);
  EXPECT_NEAR(received(bot) - botBefore, received(reader) - readerBefore, 100);
  EXPECT_TRUE(bot.replica().entities().empty());
}

TEST_F(Clients, ReachTheNewestEpochWhenTheSceneIsReplacedTwiceWhileJoining) {
  options.link = {.delay = 60ms, .jitter = 40ms, .loss = 0.1, .reordering = 0.3};
  mw::World& world = server().matchOf(join("first")).world();
  for (auto moment = 200ms; moment < 900ms; moment += 50ms) {
    mw::Client& ann = addClient();
    ann.join({.match = "dots"});
    server().run(moment);
    for (const std::size_t size : {5, 300}) {
      world.reset(mw::RemovalReason::SceneReplace);
      world.spawnMany(size, Position{});
      server().run(60ms);
    }
    server().run(3s);
    EXPECT_EQ(ann.replica().entities().size(), world.entityCount()) << moment.count();
    EXPECT_EQ(ann.replica().stats().desyncs, 0U);
    server().removeClient(ann);
  }
  EXPECT_EQ(count(Count::Drops), 0U);
}

TEST_F(Clients, StreamALargeMatchInWithinTheirBudget) {
  options.link = badLink;
  addType("dots", {.budget = 20'000}, [](mw::Match& match) {
    for (int index = 0; index < 10'000; ++index)
      match.world().spawn(Position{index * 7.0F, index % 1000 * 1.0F});
  });
  const auto start = server().now();
  mw::Client& ann = join("ann");
  const double seconds = std::chrono::duration<double>(server().now() - start).count();
  EXPECT_EQ(ann.replica().entities().size(), 10'001U);
  EXPECT_LT(ann.stats().traffic.bytesReceived / seconds, 21'000);
}

TEST_F(Clients, ReadMatchWideState) {
  struct Score {
    int red = 0;
  };
  const mw::Fields<Score> fields{mw::field("red", &Score::red)};
  game.replicateState<Score>("score", fields);
  addType("dots", {}, [](mw::Match& match) { match.world().bindResource(Score{3}); });
  declareMore = [&](mw::Client& client) { client.replica().replicate<Score>("score", fields); };
  EXPECT_EQ(join("ann").replica().state().get<Score>().red, 3);
}

TEST_F(Clients, BuiltBeforeAFieldWasAddedKeepWorking) {
  struct OldPosition {
    float x = 0;
  };
  struct OldSteer {
    float dx = 0;
  };
  mw::Client& old = server().addClient();
  old.replica().replicate<OldPosition>("position", {mw::field("x", &OldPosition::x)});
  old.input<OldSteer>({mw::field("dx", &OldSteer::dx)});
  server().join(old, {.match = "dots"});
  old.setInput(OldSteer{1});
  server().matchOf(old).sendToAll(Chat{"a message that it never heard of"});
  server().run(1s);
  EXPECT_GT(old.replica().entities().front()->get<OldPosition>().x, 150);
  EXPECT_EQ(old.stats().malformed, 0U);
}

TEST_F(Clients, ThatDoNotFitAreToldTheDifferenceAndFreeTheirSeat) {
  struct NewSteer {
    float dz = 0;
  };
  struct Wave {};
  mw::Client &newInput = server().addClient(), &newMessage = server().addClient(), &newProtocol = addClient();
  newInput.input<NewSteer>({mw::field("dz", &NewSteer::dz)});
  newMessage.message<Wave>("wave");
  newInput.join({.match = "dots"});
  newMessage.join({.match = "dots"});
  newProtocol.join({.match = "dots", .protocol = mw::protocolVersion + 1});
  for (const mw::Client* client : {&newInput, &newMessage, &newProtocol})
    EXPECT_EQ(endOf(*client), "incompatible");
  EXPECT_NE(newInput.ending().message.find("input.dz"), std::string::npos);
  EXPECT_EQ(newMessage.ending().message, R"(the message "wave" is declared here, and the server lacks it)");
  EXPECT_EQ(newProtocol.ending().message, "the client speaks protocol 3 and the server speaks protocol 2");
  server().run(200ms);
  EXPECT_EQ(host().stats().matches, 0U);
}

TEST_F(Clients, SayWhyAJoinFailed) {
  mw::Client& ann = addClient();
  ann.join({.match = "chess"});
  EXPECT_EQ(endOf(ann), "join_failed");
  EXPECT_EQ(ann.ending().error->code, ErrorCode::UnknownMatchType);

  ann.connect("not a ticket");
  EXPECT_EQ(endOf(ann), "join_failed");

  ann.join({.match = "dots"});
  server().blockUdp(ann);
  server().run(100ms);
  server().blackout(ann, 1h);
  EXPECT_EQ(endOf(ann, 11s), "join_failed");
  EXPECT_TRUE(ann.ending().message.starts_with("UDP to 192.0.2.1:7777: ")) << ann.ending().message;
}

}  // namespace
}  // namespace dots

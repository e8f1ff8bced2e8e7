#include "host/dots.hpp"

namespace dots {
namespace {

using Resume = DotsTest;

TEST_F(Resume, AfterABlackoutTheReplicaIsReconciledWithoutDuplicates) {
  options.link = badLink;
  mw::Client& ann = join("ann");
  mw::World& world = server().matchOf(ann).world();
  const mw::Entity doomed = world.spawn(Position{1, 1});
  world.spawn(Position{2, 2});
  server().run(1s);
  std::vector<float> spawned, despawned;
  ann.replica().onSpawn(
      [&](const mw::ReplicaEntity& entity) { spawned.push_back(entity.get<Position>().x); });
  ann.replica().onDespawn([&](const mw::ReplicaEntity& entity, mw::DespawnReason) {
    despawned.push_back(entity.get<Position>().x);
  });
  const std::string secret = ann.session().resume;
  const std::string address = host().inspect(ann.session().matchId)->players[0].address;

  server().blackout(ann, 10s);
  ASSERT_TRUE(reaches(ann, ClientState::Resuming));
  EXPECT_EQ(ann.replica().entities().size(), 3U);
  world.despawn(doomed);
  world.spawn(Position{3, 3});
  ASSERT_TRUE(reaches(ann, ClientState::Playing));
  ann.setInput(Steer{1});
  server().run(1s);

  EXPECT_EQ(spawned, std::vector{3.0F});
  EXPECT_EQ(despawned, std::vector{1.0F});
  EXPECT_GT(shownX(ann, ann), 130);
  EXPECT_EQ(events, (Strings{"join ann", "drop ann", "resume ann"}));
  EXPECT_NE(host().inspect(ann.session().matchId)->players[0].address, address);
  EXPECT_EQ(refusal({.resume = secret}), "wrong_code") << "the old secret should have been rotated out";
  EXPECT_FALSE(logged(secret.substr(secret.find('.') + 1)));
}

TEST_F(Resume, TheClientIsToldWhichReliableMessagesAnExpiredSeatLeftUnconfirmed) {
  Strings heard, unconfirmed;
  addType("dots", {.grace = 1s}, [&](mw::Match& match) {
    match.onMessage<Chat>([&](mw::Player&, const Chat& chat) { heard.push_back(chat.text); });
  });
  mw::Client& ann = join("ann");
  ann.onRefused([&](const std::string& message, const std::string&) { unconfirmed.push_back(message); });
  ann.send(Chat{"before"});
  server().run(200ms);
  server().blackout(ann, 7s);
  ann.send(Chat{"lost"});
  ann.send(Chat{std::string(5000, 'x')});
  EXPECT_EQ(endOf(ann), "expired");
  EXPECT_EQ(unconfirmed, (Strings{"chat", "chat"}));
  EXPECT_EQ(heard, Strings{"before"});
}

TEST_F(Resume, AfterAResetDuringTheDropTheReplicaStartsAnew) {
  mw::Client& ann = join("ann");
  server().run(1s);
  std::vector<mw::DespawnReason> reasons;
  ann.replica().onDespawn([&](const mw::ReplicaEntity&, mw::DespawnReason why) { reasons.push_back(why); });
  server().blackout(ann, 8s);
  server().run(1s);
  server().matchOf(ann).world().reset(mw::RemovalReason::SceneReplace);
  server().playerOf(ann).spawn(Position{5, 5});
  server().run(9s);
  EXPECT_EQ(reasons, std::vector{mw::DespawnReason::Reset});
  EXPECT_EQ(shownX(ann, ann), 5);
}

TEST_F(Resume, AWrongSecretHarmsNothingAndAnUnusedSeatExpires) {
  mw::Client& ann = join("ann");
  const std::string secret = ann.session().resume;
  std::string wrong = secret;
  wrong[wrong.size() - 3] = wrong[wrong.size() - 3] == 'A' ? 'B' : 'A';
  ann.disconnect();
  server().run(6s);
  EXPECT_EQ(refusal({.resume = wrong}), "wrong_code");
  EXPECT_EQ(refusal({.resume = "rubbish"}), "wrong_code");
  EXPECT_EQ(refusal({.resume = secret}), "ok");

  server().run(28s);
  EXPECT_EQ(host().stats().dropped, 1U);
  server().run(2s);
  EXPECT_EQ(events, (Strings{"join ann", "drop ann", "expired ann"}));
  EXPECT_EQ(host().stats().matches, 0U);
}

TEST_F(Resume, WorksForADropAtAnyMomentOfTheFirstSecond) {
  options.link = {.delay = 30ms};
  addType("dots", {.seats = 1});
  for (auto moment = 80ms; moment < 1s; moment += moment < 400ms ? 20ms : 200ms) {
    events.clear();
    mw::Client& ann = addClient();
    ann.join({.match = "dots", .name = "ann"});
    server().run(moment);
    server().blackout(ann, 7s);
    server().run(13s);
    if (std::ranges::count(events, "join ann") == 0) continue;  // it never got as far as the match
    ASSERT_EQ(ann.state(), ClientState::Playing) << moment.count() << " ms: " << ann.ending().message;
    EXPECT_EQ(ann.replica().entities().size(), 1U);
    EXPECT_EQ(std::ranges::count(events, "join ann"), 1);
  }
  EXPECT_GE(count(Count::Resumes), 10U);
}

TEST_F(Resume, SurvivesTheLossOfTheRepliesThatCarryTheNewSecret) {
  mw::Client& ann = join("ann");
  server().loseHttpReplies(ann, 3);
  server().blackout(ann, 6s);
  server().run(10s);
  EXPECT_EQ(count(Count::Joins), 5U);
  EXPECT_EQ(ann.state(), ClientState::Playing);
  EXPECT_EQ(ann.stats().resumes, 1U);
}

TEST_F(Resume, AnExportedSecretBringsARestartedClientBack) {
  mw::Client& before = join("ann");
  xOf(before) = 321;
  const std::string secret = before.session().resume;
  before.disconnect();
  server().removeClient(before);
  mw::Client& after = server().join(addClient(), {.resume = secret});
  EXPECT_TRUE(after.session().resumed);
  EXPECT_EQ(shownX(after, after), 321);
}

TEST_F(Resume, AClientThatStaysAwayTooLongEndsWithTheReason) {
  addType("dots", {.grace = 2s});
  mw::Client& ann = join("ann");
  mw::Client& bob = join("bob");
  server().blackout(ann, 9s);
  EXPECT_EQ(endOf(ann, 20s), "expired");
  EXPECT_EQ(ann.ending().error->code, ErrorCode::WrongCode);
  EXPECT_TRUE(ann.replica().entities().empty());
  EXPECT_EQ(bob.replica().entities().size(), 1U);
}

TEST_F(Resume, KeepsTheTeamAndTheFocus) {
  addType("dots", {}, [](mw::Match& match) {
    match.setInterest<Position>({.radius = 10});
    match.world().spawn(Position{900, 900}, mw::Team{mw::TeamId{2}}, mw::Visibility{mw::Audience::Team});
    const mw::Entity camera = match.world().spawn(Position{901, 900});
    match.onJoin([camera](mw::Player& player) {
      player.setTeam(mw::TeamId{2});
      player.setFocus(camera);
    });
  });
  mw::Client& ann = join("ann");
  EXPECT_EQ(ann.replica().entities().size(), 3U);
  server().blackout(ann, 6s);
  server().run(9s);
  EXPECT_EQ(ann.stats().resumes, 1U);
  EXPECT_EQ(ann.replica().entities().size(), 3U);
}

TEST_F(Resume, AClientThatHearsNothingDropsAndNobodyElseNotices) {
  addType("dots", {}, [](mw::Match& match) {
    match.world().registerSystem([](mw::Match& self) { self.sendToAll(Chat{std::string(500, 'x')}); });
  });
  mw::Client& deaf =
      server().join(addClient({.webSocketFallback = false}), {.match = "dots", .name = "deaf"});
  mw::Client& bob = join("bob");
  int heard = 0;
  bob.onMessage<Chat>([&](const Chat&) { ++heard; });
  server().downlink(deaf).blackout(server().now(), server().now() + 1h);
  server().tick(660);
  EXPECT_EQ(std::ranges::count(events, "drop deaf"), 1);
  EXPECT_NEAR(heard, 660, 3);
  EXPECT_GE(bob.lastSnapshot().tick + 6, server().matchOf(bob).tick())
      << "messages must not starve snapshots";
}

}  // namespace
}  // namespace dots

// Each of the game's features, as its players meet it.
#include <matchwood/server/recording.hpp>

#include "outpost/rig.hpp"

namespace outpost {
namespace {

int levelSeenBy(const Screen& screen, int x, int z) {
  return screen.client.replica().state().get<Terrain>().levels.at(x, z);
}

TEST(Survivors, DashAndJumpAsTheyPredict) {
  Rig rig;
  const auto [ann, bob, cat, dan] = rig.joinFour();
  rig.put(*ann, 97, 120);
  rig.server.run(2s);
  const auto before = ann->prediction.stats().corrections;
  ann->client.setInput(Controls{.z = 1, .jump = true, .dash = true});
  rig.server.run(1s);
  ann->client.setInput(Controls{});
  rig.server.run(1s);
  EXPECT_NEAR(rig.placeOf(rig.survivor(*ann)).z, 120 + 0.2 * dashSpeed + 0.8 * walkSpeed, 0.2);
  EXPECT_LE(ann->prediction.stats().corrections - before, 1U);
}

struct Fights : ::testing::Test, Rig {
  Fights() {
    enemy = (join("ann"), all<Enemy>().front());
    for (const char* name : {"bob", "cat", "dan"}) join(name);
    for (const mw::Entity other : all<Enemy>()) {
      if (other != enemy) world().despawn(other);
    }
    for (int x = 60; x < 100; ++x) {
      for (int z = 100; z < 156; ++z) world().get<Terrain>().levels.at(x, z) = 3;
    }
  }
  /// Ann fires at what she sees, for that long.
  void shoot(mw::transport::Duration time) {
    std::ignore = server.runUntil(
        [&] {
          const auto* seen = screens[0].view.find(idOf(enemy));
          const mw::Vec3 from = shown(screens[0], idOf(survivor(screens[0]))).at,
                         to = seen ? seen->get<Body>().at : from;
          screens[0].client.setInput(Controls{.aim = std::atan2(to.x - from.x, to.z - from.z),
                                              .pitch = std::atan2(to.y - 0.3F - from.y, distance(from, to)),
                                              .fire = true});
          return !world().alive(enemy);
        },
        time);
    screens[0].client.setInput(Controls{});
  }
  mw::Entity enemy;
};

TEST_F(Fights, ShotsHitARunningEnemyWhereItWasSeenAndItLeavesASalve) {
  put(screens[0], 90, 128);
  put(screens[1], 70, 140);
  put(enemy, 70, 120);
  server.run(1s);
  shoot(900ms);
  EXPECT_FALSE(world().alive(enemy));
  server.run(1s);
  EXPECT_EQ(carried(screens[0], Item::Salve), 1);
  EXPECT_EQ(ask(screens[0], Heal{}), "A salve would not help now");
  world().get<Health>(survivor(screens[0])).points = 10;
  EXPECT_EQ(ask(screens[0], Heal{}), "ok");
  EXPECT_EQ(screens[0].self()->get<Health>().points, fullHealth);
  EXPECT_EQ(carried(screens[0], Item::Salve), 0);
  server.run(20s);
  EXPECT_EQ(all<Enemy>().size(), 1U);
}

TEST_F(Fights, APassengerShootsFromWhereItSeesItself) {
  for (const int seat : {1, 2}) {
    Screen& rider = screens[2 - seat];
    put(rider, 94, 128);
    ASSERT_EQ(ask(rider, Board{rider.nearest<Truck>()->handle(), seat}), "ok");
  }
  put(enemy, 62, 140);
  screens[1].client.setInput(Controls{.z = 1});
  server.run(1500ms);
  shoot(900ms);
  EXPECT_GT(world().get<Truck>(all<Truck>().front()).speed, 9);
  EXPECT_FALSE(world().alive(enemy));
}

TEST_F(Fights, AWallStopsShots) {
  put(screens[0], 90, 128.5F);
  put(enemy, 70, 128.5F);
  world().get<Terrain>().levels.at(80, 128) = 6;
  server.run(1s);
  shoot(1s);
  EXPECT_EQ(world().get<Health>(enemy).points, fullHealth);
}

TEST_F(Fights, OneWhoIsBittenGoesDownAndComesBackInCamp) {
  Screen& ann = screens[0];
  put(ann, 70, 128);
  put(enemy, 73, 128);
  ASSERT_TRUE(server.runUntil([&] { return ann.self()->get<Walker>().down; }));
  ann.client.setInput(Controls{.x = 1});
  EXPECT_EQ(ask(ann, Shape{70, 128}), "That is out of reach");
  EXPECT_NEAR(ann.self()->get<Body>().at.x, 70, 0.01);
  const std::uint64_t backAt = ann.self()->get<Survivor>().backAt;
  ASSERT_TRUE(server.runUntil([&] { return !ann.self()->get<Walker>().down; }));
  EXPECT_NEAR(ann.self()->tick(), backAt, 6);
  EXPECT_NEAR(ann.self()->get<Body>().at.x, 100, 3);
  EXPECT_EQ(ann.self()->get<Health>().points, fullHealth);
}

TEST(Terrains, AreDugAndBuiltOnForAllToSee) {
  Rig rig;
  const auto [ann, bob, cat, dan] = rig.joinFour();
  rig.put(*ann, 100, 125);
  EXPECT_EQ(rig.ask(*ann, Shape{102, 125, true}), "There is none in the backpack");
  for (const char* answer : {"ok", "ok", "That is bedrock"}) EXPECT_EQ(rig.ask(*ann, Shape{98, 125}), answer);
  for (int stone = 0; stone < 2; ++stone) EXPECT_EQ(rig.ask(*ann, Shape{102, 125, true}), "ok");
  EXPECT_EQ(rig.ask(*ann, Shape{255, 255}), "That is out of reach");
  EXPECT_EQ(levelSeenBy(*bob, 98, 125), 1);
  EXPECT_EQ(levelSeenBy(rig.join("late"), 102, 125), 5);
  rig.put(*ann, 100, 125.5F);
  ann->client.setInput(Controls{.x = 1});
  rig.server.run(1s);
  EXPECT_NEAR(rig.placeOf(rig.survivor(*ann)).x, 102, 0.1);
}

TEST(Signs, ArePutUpRewrittenAndTakenDown) {
  Rig rig;
  const auto [ann, bob, cat, dan] = rig.joinFour();
  rig.put(*ann, 100, 125);
  rig.put(*bob, 101, 125);
  EXPECT_EQ(rig.ask(*ann, Write{}), "No sign is in reach");
  rig.ask(*ann, Write{"Keep out"});
  EXPECT_EQ(cat->nearest<Sign>()->get<Sign>().text, "Keep out");
  rig.ask(*bob, Write{"Welcome"});
  EXPECT_EQ(cat->nearest<Sign>()->get<Sign>().author, "bob");
  rig.ask(*ann, Write{});
  EXPECT_EQ(cat->nearest<Sign>(), nullptr);
}

std::vector<std::string> plansSeenBy(const Screen& screen) {
  std::vector<std::string> texts;
  screen.client.replica().each<Plan>(
      [&](const mw::ReplicaEntity&, const Plan& plan) { texts.push_back(plan.text); });
  return texts;
}

TEST(Squads, KeepTheirPlansFromOthersAndFromThoseWhoComeLater) {
  Rig rig;
  const auto [ann, bob, cat, dan] = rig.joinFour();
  Screen& eve = rig.join("eve");
  rig.ask(*ann, Propose{{"At dawn"}});
  rig.ask(eve, Propose{{"At dusk"}});
  EXPECT_THAT(plansSeenBy(*dan), ::testing::ElementsAre("At dawn"));
  EXPECT_THAT(plansSeenBy(eve), ::testing::ElementsAre("At dusk"));
  eve.client.leave();
  rig.server.run(1s);
  EXPECT_THAT(plansSeenBy(rig.join("fay")), ::testing::ElementsAre(""));
}

TEST(Squads, KeepAPartyTogether) {
  Rig rig;
  for (const char* name : {"ann", "bob", "cat"}) rig.join(name);
  const Screen& dan = rig.join("dan", {.match = "outpost", .partySize = 2});
  const Screen& eve = rig.join("eve", {.party = dan.client.joinReply().party});
  EXPECT_EQ(dan.self()->get<Survivor>().squad, 2);
  EXPECT_EQ(eve.self()->get<Survivor>().squad, 2);
  EXPECT_EQ(rig.join("fay").self()->get<Survivor>().squad, 1);
}

TEST(Queueing, BotsKeepAPlayerCompanyUntilOneOfAnotherRatingIsInReach) {
  Rig rig;
  Screen& ann = rig.join("ann", {.match = "outpost", .credentials = "1000"});
  rig.ask(ann, Propose{{"East", {112, 0, 120}}});
  rig.server.run(4s);
  ASSERT_EQ(rig.all<Survivor>().size(), 4U);
  for (const mw::Entity each : rig.all<Survivor>()) {
    EXPECT_EQ(distance(rig.placeOf(each), {112, 0, 120}) < 6, each != rig.survivor(ann));
  }
  Screen& bob = rig.join("bob", {.match = "outpost", .credentials = "1250"});
  rig.server.run(3s);
  EXPECT_EQ(rig.server.host().matches().size(), 2U);
  rig.server.run(4s);
  ASSERT_EQ(rig.server.host().matches().size(), 1U);
  EXPECT_EQ(rig.server.host().matches().at(0).bots, 2U);
  EXPECT_EQ(bob.client.session().matchId, ann.client.session().matchId);
  EXPECT_NE(bob.view.find(bob.self()->id()), nullptr);
}

struct Weather {
  int rain = 3;
};

TEST(Worlds, SurviveAKillANewBuildAndSleep) {
  e2e::TempFolder folder;
  std::optional<mw::Game> next;
  Rig rig{1, folder.path("state")};
  next = Rig::trustingGame(rig.services);
  next->replicateState<Weather>("weather", {mw::field("rain", &Weather::rain)});
  const std::string id = rig.createWorld();
  Screen& ann = rig.join("ann");
  rig.ask(ann, Write{"Home"});
  rig.ask(ann, Shape{100, 128});
  ann.client.setInput(Controls{.x = -1, .z = 0.25F, .fire = true});
  rig.server.run(4s);

  for (const mw::testing::Restart& how : {mw::testing::Restart{}, {.planned = true, .into = &*next}}) {
    rig.server.restart(how);
    EXPECT_EQ(rig.ask(ann, Propose{{"Still here"}}), "ok");
    EXPECT_EQ(rig.all<Survivor>().size(), 4U);
  }
  ann.client.leave();
  ASSERT_TRUE(
      e2e::eventually([&] { return rig.server.run(200ms), rig.server.host().stats().sleepingWorlds == 1; }));
  rig.server.restart();
  const Screen& again = rig.join("ann");
  rig.server.run(500ms);
  EXPECT_EQ(again.client.session().matchId, id);
  EXPECT_EQ(again.nearest<Sign>()->get<Sign>().text, "Home");
  EXPECT_EQ(levelSeenBy(again, 100, 128), 2);
  EXPECT_EQ(carried(again, Item::Stone), 1);
  EXPECT_THAT(rig.server.log(), ::testing::Not(HasSubstr("checkpoint")));
}

TEST(Recordings, ReplayBotsRidersAndJobsAlike) {
  e2e::TempFolder folder;
  Services services;
  const mw::Game game = makeGame(services);
  {
    mw::Recordings recordings{game, {folder.path("recordings")}};
    mw::testing::TestOptions options{.link = {.delay = 50ms}};
    options.host.record = std::bind_front(&mw::Recordings::start, &recordings);
    mw::testing::TestServer server{game, options};
    Screen ann{server.addClient()};
    server.join(ann.client, {.match = "outpost"});
    ann.client.ask<Done>(Shape{100, 128}, [](const auto&) {});
    ann.client.setInput(Controls{.x = 1, .fire = true});
    server.run(4s);
    server.join({.match = "outpost"});
    server.run(4s);
  }
  const auto report = mw::replayFile(game, *std::filesystem::directory_iterator{folder.path("recordings")});
  EXPECT_EQ(report.result, mw::ReplayReport::Result::Agreed) << describe(report);
}

}  // namespace
}  // namespace outpost

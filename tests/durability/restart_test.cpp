// What players keep through a restart.
#include "durability/rig.hpp"

namespace bank {
namespace {

class EachType : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Restart, EachType, testing::Values("bank", "vault"));

TEST_P(EachType, NothingIsLostRepeatedOrUndoneWhereverItIsKilled) {
  const char* wanted = std::getenv("MATCHWOOD_SEEDS");
  for (std::uint64_t seed = 1; seed <= (wanted ? std::stoull(wanted) : 2); ++seed) {
    Rig rig{{}, {.seed = seed, .link = {.delay = 30ms, .jitter = 10ms, .loss = 0.05}}};
    mw::Random random{seed};
    for (int player = 0; player < 3; ++player) rig.join({.match = GetParam()});
    for (int restart = 0; restart < 12; ++restart) {
      for (std::int64_t ticks = random.integer(0, random.chance(0.3) ? 3 : 200); ticks > 0; --ticks) {
        for (Customer& customer : rig.customers) {
          if (random.chance(0.1)) customer.deposit();
        }
        rig.server.tick();
      }
      rig.server.restart(
          {.planned = random.chance(0.3), .down = std::chrono::milliseconds{random.integer(0, 800)}});
    }
    ASSERT_TRUE(rig.allPlayOn()) << "seed " << seed << '\n' << rig.server.log();
    EXPECT_EQ(rig.server.host().stats().matches, 1U);
  }
}

TEST_P(EachType, AKillAtEachStepOfAJoinLosesNeitherTheSeatNorItsFirstMessage) {
  for (int ticks = 1; ticks < 14; ++ticks) {
    Rig rig{{}, {.link = {.delay = 10ms}}};
    Customer& ann = rig.customers.emplace_back(rig.server.addClient());
    ann.client.join({.match = GetParam()});
    ASSERT_TRUE(rig.server.runUntil([&] { return !ann.client.session().resume.empty(); }));
    rig.server.tick(ticks - 1);
    rig.server.restart();
    ASSERT_TRUE(rig.server.runUntil([&] { return ann.receipts == 1; })) << ticks;
    ASSERT_TRUE(rig.allPlayOn()) << ticks;
    EXPECT_EQ(rig.server.matchOf(ann.client).players().size(), 1U);
  }
}

TEST_P(EachType, IdsCodesKeysRostersAndLocksAreAsTheyWere) {
  Rig rig{{.more = [](mw::Match& match) {
    match.onCommand("lock", [&](const std::string&) { return match.lock(), ""; });
  }}};
  const mw::CreateRequest create{
      .match = GetParam(), .key = "final", .isPrivate = true, .roster = {{"ann"}, {"bob"}}};
  const mw::CreateReply made = *rig.server.host().create(create, rig.server.now());
  const Customer& cat = rig.join({.match = GetParam(), .isPrivate = true});
  const Customer& dan = rig.join({.match = GetParam()});
  rig.server.host().command(dan.client.session().matchId, "lock", "", [](const auto&) {});
  rig.server.tick(3);
  for (const bool planned : {false, true}) {
    rig.server.restart({.planned = planned});
    const mw::CreateReply again = *rig.server.host().create(create, rig.server.now());
    EXPECT_EQ(std::tie(again.matchId, again.code, again.created), std::tuple(made.matchId, made.code, false));
    EXPECT_EQ(rig.server.reserve({.options = {.code = cat.client.session().code}})->matchId,
              cat.client.session().matchId);
    EXPECT_EQ(rig.server.reserve(asUser("eve", {.matchId = made.matchId})).error().code,
              mw::ErrorCode::Refused);
    EXPECT_EQ(rig.server.reserve(asUser("bob", {.matchId = made.matchId}))->player, mw::PlayerId{2});
    EXPECT_EQ(rig.server.reserve({.options = {.matchId = dan.client.session().matchId}}).error().code,
              mw::ErrorCode::MatchLocked);
    EXPECT_TRUE(rig.allPlayOn());
  }
}

TEST(Restart, AMessageThatComesBeforeTheFirstSnapshotStillNamesItsEntity) {
  for (const int ticks : {1, 20, 40}) {
    Rig rig{
        {.snapshotInterval = 60, .more = [](mw::Match& match) { match.world().unregisterSystem("count"); }}};
    rig.join({.match = "vault"});
    ASSERT_TRUE(rig.allPlayOn());
    rig.server.tick(ticks);
    rig.server.restart({.planned = true});
    EXPECT_TRUE(rig.allPlayOn()) << ticks;
  }
}

TEST(Restart, TheGameHearsOfADropOnlyIfTheClientIsNotBackInTime) {
  std::string heard;
  Rig rig{{.more = [&](mw::Match& match) {
    match.onDrop([&](mw::Player& player) { heard += " drop " + player.name(); });
    match.onResume([&](mw::Player& player) { heard += " resume " + player.name(); });
  }}};
  rig.join({.match = "bank", .name = "ann"});
  const Customer& bob = rig.join({.match = "bank", .name = "bob"});
  rig.server.freeze(bob.client);
  rig.server.restart({.down = 20s});
  rig.server.run(24s);
  EXPECT_EQ(heard, "");
  rig.server.run(3s);
  rig.server.freeze(bob.client, false);
  EXPECT_TRUE(rig.allPlayOn());
  EXPECT_EQ(heard, " drop bob resume bob");
}

TEST(Restart, APausedMatchStaysPausedAndAKickedPlayerIsTold) {
  Rig rig;
  const Customer& ann = rig.join({.match = "bank"});
  const Customer& bob = rig.join({.match = "bank"});
  const std::string id = ann.client.session().matchId;
  rig.server.blackout(bob.client, 1s);
  ASSERT_TRUE(rig.server.host().kick(id, bob.client.session().player, "cheating"));
  ASSERT_TRUE(rig.server.host().pause(id));
  rig.server.restart();
  EXPECT_EQ(rig.awaitEnd(bob).message, "cheating");
  EXPECT_EQ(ann.client.matchState(), mw::MatchState::Paused);
  EXPECT_EQ(rig.server.matchOf(ann.client).players().size(), 1U);
  ASSERT_TRUE(rig.server.host().resume(id));
  rig.customers.back().fault = "";
  rig.customers.front().deposit();
  EXPECT_TRUE(rig.server.runUntil([&] { return ann.isPaidUp(); }));
}

TEST(Restart, APlayerWhoIsMovedIsInExactlyOneMatchAndACommandIsToldOnce) {
  for (int ticks = 0; ticks < 5; ++ticks) {
    Rig rig{{.more = [](mw::Match& match) {
      match.onCommand("send", [&](const std::string& to) {
        match.tell(to, "gift");
        return match.players().back()->moveTo({.matchId = to}), "";
      });
      match.onCommand("gift",
                      [&](const std::string&) { return match.world().get<Clock>().ticks += 1'000'000, ""; });
    }}};
    const std::string from = rig.server.join({.match = "bank"}).session().matchId;
    const mw::Client& bob = rig.server.join({.match = "bank"});
    const mw::Client& cat = rig.server.join({.match = "vault"});
    rig.server.host().command(from, "send", cat.session().matchId, [](const auto&) {});
    rig.server.tick(1 + ticks);
    rig.server.restart();
    ASSERT_TRUE(rig.server.runUntil([&] {
      return bob.state() == mw::ClientState::Playing && bob.session().match == "vault";
    })) << ticks;
    rig.server.run(1s);
    EXPECT_EQ(rig.server.host().find(from)->players().size(), 1U);
    EXPECT_EQ(rig.server.matchOf(cat).players().size(), 2U);
    EXPECT_EQ(rig.server.matchOf(cat).world().get<Clock>().ticks / 1'000'000, 1) << ticks;
  }
}

TEST(Restart, AMatchThatGoesOtherwiseEndsWithAReasonAndTheOthersGoOn) {
  int outside = 0;
  Rig rig{{.more = [&](mw::Match& match) {
    if (match.option("cheats").empty()) return;
    match.world().registerSystem("cheat",
                                 [&](Clock& clock) { clock.ticks += match.tick() == 20 ? ++outside : 0; });
  }}};
  Customer cheat{rig.server.addClient()};
  rig.server.join(cheat.client, {.match = "bank", .options = {{"cheats", "yes"}}});
  rig.join({.match = "bank"});
  rig.server.run(400ms);
  rig.server.restart();
  EXPECT_EQ(rig.awaitEnd(cheat).reason, mw::EndReason::Error);
  EXPECT_THAT(rig.server.log(), HasSubstr("it has gone otherwise than before, in: clock"));
  EXPECT_EQ(rig.count(mw::Count::MatchesNotRestored), 1U);
  EXPECT_TRUE(rig.allPlayOn());
  EXPECT_TRUE(e2e::eventually([&] { return rig.filesIn("kept").size() == 1; }));
}

TEST(Restart, AnOldMatchReplaysOnlyWhatFollowsItsLastCheckpoint) {
  int replayed = 0;
  Rig rig{{.more = [&](mw::Match& match) {
    match.world().registerSystem("tally", [&] { replayed += match.replaying() ? 1 : 0; });
  }}};
  rig.join({.match = "vault"});
  rig.server.run(31s);
  ASSERT_EQ(rig.count(mw::Count::Checkpoints), 1U);
  ASSERT_TRUE(e2e::eventually([&] {
    return rig.filesIn("journals").size() == 1 && rig.filesIn("journals")[0].stem().string().ends_with("-2");
  }));
  rig.server.restart();
  EXPECT_TRUE(rig.allPlayOn());
  EXPECT_THAT(replayed, testing::AllOf(testing::Gt(0), testing::Lt(120)));
}

TEST(Restart, AMatchThatWouldTakeLongToRestoreIsLoggedOnceAndCounted) {
  Rig* slow = nullptr;
  Rig rig{{.more = [&](mw::Match& match) {
    match.world().registerSystem("toil", [&] { slow->server.spend(5ms); });
  }}};
  slow = &rig;
  for (const char* type : {"bank", "vault"}) rig.join({.match = type});
  rig.server.run(30s);
  EXPECT_EQ(rig.count(mw::Count::MatchesSlowToRestore), 0U);
  rig.server.run(20s);
  EXPECT_EQ(rig.count(mw::Count::MatchesSlowToRestore), 1U);
  EXPECT_THAT(rig.server.log(), HasSubstr("would take over 10 s to restore: give its type checkpoints"));
}

TEST(NewBuild, AMatchWithCheckpointsGoesOnUnderNewRulesAndAnotherEnds) {
  const mw::Game next = makeGame({.hasBonus = true, .ticksPerTick = 1000});
  for (const bool planned : {true, false}) {
    Rig rig;
    Customer plain{rig.server.addClient()};
    rig.server.join(plain.client, {.match = "bank"});
    const Customer& ann = rig.join({.match = "vault"});
    ASSERT_TRUE(rig.allPlayOn());
    rig.server.run(100ms);
    rig.server.restart({.planned = planned, .into = &next});
    EXPECT_EQ(rig.awaitEnd(plain).reason, mw::EndReason::Error);
    rig.server.run(1s);
    // Receipts carry copies of accounts, so any that the old build had not seen confirmed counts as missed.
    rig.customers.front().fault = "";
    EXPECT_TRUE(rig.allPlayOn());
    EXPECT_GT(rig.server.matchOf(ann.client).world().get<Clock>().ticks, 10'000);
    rig.server.restart();
    EXPECT_TRUE(rig.allPlayOn());
  }
}

TEST(NewBuild, WhileWatchingAMatchWithoutCheckpointsStartsAgainWithItsPlayers) {
  const mw::Game next = makeGame({.ticksPerTick = 1000});
  Rig rig;
  const mw::Client& ann = rig.server.join({.match = "bank", .isPrivate = true, .name = "ann"});
  const mw::control::Joined before = ann.session();
  rig.server.run(5s);
  rig.server.restart({.planned = true, .into = &next, .watching = true});
  ASSERT_TRUE(rig.server.runUntil([&] {
    return ann.state() == mw::ClientState::Playing &&
           ann.stats().resumes + ann.session().epoch > before.epoch + 9;
  }));
  EXPECT_EQ(std::tie(ann.session().matchId, ann.session().code, ann.session().player),
            std::tie(before.matchId, before.code, before.player));
  EXPECT_EQ(rig.server.playerOf(ann).name(), "ann");
  const mw::Match& match = rig.server.matchOf(ann);
  EXPECT_EQ(match.world().get<Clock>().ticks, 1000 * match.tick());
  EXPECT_LT(match.tick(), 200U);
}

}  // namespace
}  // namespace bank

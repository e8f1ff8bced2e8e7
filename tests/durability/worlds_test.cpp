// Persistent worlds.
#include "durability/rig.hpp"

namespace bank {
namespace {

struct Worlds : testing::Test {
  /// The disk keeps real time.
  bool fallsAsleep() {
    return e2e::eventually([&] { return rig.server.run(200ms), rig.server.host().stats().matches == 0; }) &&
           rig.server.host().stats().sleepingWorlds == 1;
  }
  int clockOf(const mw::Client& client) { return rig.server.matchOf(client).world().get<Clock>().ticks; }

  int closes = 0;
  std::vector<std::string> jobs;
  Rig rig{{.more = [this](mw::Match& match) {
    match.onLeave([&match, this](mw::Player&) {
      match.startJob([this](const mw::JobId& job) { jobs.push_back(job.text); });
    });
    match.onClose([this](mw::EndReason) { ++closes; });
    match.onCommand("raise",
                    [&](const std::string&) { return match.world().get<Clock>().ticks += 1'000'000, ""; });
    match.world().registerSystem("break", [this] {
      if (std::exchange(breaks, false)) throw std::runtime_error{"broken"};
    });
  }}};
  bool breaks = false;
  const mw::CreateRequest create{.match = "realm", .key = "north", .timeout = 1s};
  const std::string id = rig.server.host().create(create, rig.server.now())->matchId;

  void SetUp() override {
    rig.server.host().command(id, "raise", "", [](const auto&) {});
  }
};

TEST_F(Worlds, AnEmptyOneSleepsAndAJoinByIdOrByTypeWakesIt) {
  for (const mw::JoinOptions& options : {mw::JoinOptions{.matchId = id}, mw::JoinOptions{.match = "realm"}}) {
    ASSERT_TRUE(fallsAsleep());
    rig.server.restart();
    EXPECT_EQ(rig.server.host().create(create, rig.server.now())->matchId, id);
    mw::Client& ann = rig.server.addClient();
    ann.join(options);
    mw::Client& bob = rig.server.join(options);
    ASSERT_TRUE(rig.server.runUntil([&] { return ann.state() == mw::ClientState::Playing; }));
    EXPECT_EQ(std::pair(ann.session().matchId, bob.session().matchId), std::pair(id, id));
    EXPECT_GT(clockOf(ann), 1'000'000);
    ann.leave();
    bob.leave();
  }
  EXPECT_EQ(closes, 0);
}

TEST_F(Worlds, AShutdownSendsItsPlayersAwayAndPutsItToSleep) {
  const Customer& ann = rig.join({.matchId = id});
  rig.server.host().closeNow();
  EXPECT_EQ(rig.awaitEnd(ann).reason, mw::EndReason::Shutdown);
  ASSERT_TRUE(fallsAsleep());
  rig.server.restart();
  const mw::Client& bob = rig.server.join({.matchId = id});
  EXPECT_GT(clockOf(bob), 1'000'000);
  EXPECT_EQ(rig.server.matchOf(bob).players().size(), 1U);
  EXPECT_EQ(bob.session().player, mw::PlayerId{2});
}

TEST_F(Worlds, AnErrorTakesItBackToItsLastCheckpointWithoutItsPlayers) {
  const Customer& ann = rig.join({.matchId = id});
  rig.server.run(31s);
  ASSERT_TRUE(e2e::eventually(
      [&] { return std::filesystem::exists(rig.folder.path("state/worlds/" + id + ".mwrec")); }));
  rig.server.restart({.planned = true});
  ASSERT_TRUE(rig.allPlayOn());
  breaks = true;
  EXPECT_EQ(rig.awaitEnd(ann).reason, mw::EndReason::Error);
  const mw::Client& bob = rig.server.join({.matchId = id});
  EXPECT_GT(clockOf(bob), 1'001'800);
  EXPECT_EQ(rig.server.matchOf(bob).players().size(), 1U);
}

TEST_F(Worlds, ANewOneHasAFileAtOnceAndItsJobsGetNewIdsEachTimeItFallsBack) {
  ASSERT_TRUE(e2e::eventually([&] {
    return rig.server.tick(),
           rig.filesIn("worlds").size() == 1 && rig.filesIn("worlds")[0].extension() == ".mwrec";
  }));
  ASSERT_EQ(rig.count(mw::Count::Checkpoints), 1U);
  for (int life = 0; life < 3; ++life) {
    const Customer& ann = rig.join({.matchId = id});
    breaks = true;
    EXPECT_EQ(rig.awaitEnd(ann).reason, mw::EndReason::Error);
    rig.server.tick(5);
  }
  EXPECT_GE(jobs.size(), 3U);
  EXPECT_EQ(std::set(jobs.begin(), jobs.end()).size(), jobs.size());
}

TEST_F(Worlds, OneThatFailsWhileItsFirstCheckpointIsWrittenWakesFromIt) {
  ASSERT_TRUE(rig.server.runUntil([&] { return rig.count(mw::Count::Checkpoints) == 1; }));
  breaks = true;
  ASSERT_TRUE(rig.server.runUntil([&] { return rig.server.host().stats().matches == 0; }));
  EXPECT_EQ(rig.server.host().stats().sleepingWorlds, 1U);
  EXPECT_EQ(rig.join({.matchId = id}).client.session().matchId, id);
}

TEST_F(Worlds, AFileThatCannotBeReadStopsNewWorldsAndNothingElse) {
  ASSERT_TRUE(fallsAsleep());
  rig.join({.match = "bank"});
  rig.server.restart({.meanwhile = [&] { std::filesystem::resize_file(rig.filesIn("worlds").at(0), 0); }});
  EXPECT_TRUE(rig.allPlayOn());
  EXPECT_THAT(rig.server.host().create(create, rig.server.now()).error().message,
              HasSubstr(id + " cannot be read"));
}

TEST_F(Worlds, ClosingOneDeletesItEvenIfItSleeps) {
  ASSERT_TRUE(fallsAsleep());
  rig.server.host().betweenTurns(id, [&] { EXPECT_TRUE(rig.server.host().close(id)); });
  rig.server.run(1s);
  rig.server.restart({.planned = true});
  EXPECT_THAT(rig.filesIn("worlds"), testing::IsEmpty());
  EXPECT_TRUE(rig.server.host().create(create, rig.server.now())->created);
}

}  // namespace
}  // namespace bank

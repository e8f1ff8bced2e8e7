// A real server in which one match is held up, until the test lets it go.
#include <gmock/gmock.h>

#include <csignal>
#include <future>

#include "e2e/support/server.hpp"

namespace e2e {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Strings with(Strings flags, const std::string& more) {
  flags.push_back(more);
  return flags;
}

mw::JoinOptions stallingAt(const std::string& place) {
  return {.match = "stalling", .options = {{"at", place}}};
}

/// With one worker unless told otherwise, and a bystander in another match.
struct Stalling {
  explicit Stalling(const Strings& flags = {"--workers=1"})
      : server{MATCHWOOD_BINARY_DIR "/tests/bin/stalling-server", with(flags, "--max-load=1000")} {}

  void gate(const std::string& state) { server.command(bystander.matchId(), "gate", state); }
  int count(const std::string& name) {
    return std::stoi(server.command(bystander.matchId(), "count", name).text("result"));
  }
  /// Polls the bystander and these players until `done`.
  bool playUntil(std::initializer_list<Player*> players, const std::function<bool()>& done) {
    return bystander.playUntil([&] {
      for (Player* player : players) player->playFor(1ms);
      return done();
    });
  }
  bool holds(int matches, std::initializer_list<Player*> players = {}) {
    return playUntil(players, [&] { return count("held") == matches; });
  }
  std::unique_ptr<Player> beginJoin(const mw::JoinOptions& options) const {
    auto player = std::make_unique<Player>(mw::ClientOptions{.url = server.api.url});
    player->join(options);
    return player;
  }

  Server server;
  Player bystander{server, {.match = "steady"}};
};

TEST(Isolation, WhereverAMatchIsHeldUpOthersPlayAndJoinOnOneWorker) {
  Stalling rig;
  for (const std::string place : {"set-up", "admit", "join", "system", "rule", "close", "teardown"}) {
    SCOPED_TRACE(place);
    const bool atEnd = place == "close" || place == "teardown";
    rig.gate("shut");
    const auto victim = rig.beginJoin(stallingAt(place));
    if (atEnd) {
      victim->awaitPlay();
      victim->leave();
    }
    ASSERT_TRUE(rig.holds(1, {victim.get()}));
    EXPECT_TRUE(rig.bystander.stillPlays());
    EXPECT_TRUE(Player(rig.server, {.match = "steady", .mode = mw::JoinMode::Create}).stillPlays());
    EXPECT_EQ(rig.server.admin.get("/healthz").status, 200);
    rig.gate("open");
    ASSERT_TRUE(rig.holds(0));
    if (!atEnd) victim->awaitPlay();
    // Until its match has gone, the next shutting of the gate could hold that one too.
    victim->leave();
    ASSERT_TRUE(rig.playUntil({victim.get()}, [&] { return rig.count("closes") == rig.count("set-ups"); }));
  }
}

TEST(Isolation, MoreMatchesThanWorkersCanBeHeldUpAtOnce) {
  Stalling rig{{"--workers=2"}};
  for (int count = 0; count < 5; ++count) {
    ASSERT_EQ(rig.server.backend.post("/v1/matches", R"({"match": "stalling", "options": {"at": "system"}})")
                  .status,
              200);
  }
  rig.gate("shut");
  ASSERT_TRUE(rig.holds(5));
  EXPECT_TRUE(rig.bystander.stillPlays());
  rig.gate("open");
  rig.server.signal(SIGINT);
  EXPECT_EQ(rig.server.wait(), 0);
}

TEST(Isolation, PlayersWhoJoinDuringASlowSetUpStillMeet) {
  Stalling rig;
  rig.gate("shut");
  const auto ann = rig.beginJoin(stallingAt("set-up")), bob = rig.beginJoin(stallingAt("set-up"));
  ASSERT_TRUE(rig.playUntil({ann.get(), bob.get()},
                            [&] { return rig.server.metric("matchwood_pending_joins") == 1; }));
  rig.gate("open");
  ann->awaitPlay();
  bob->awaitPlay();
  EXPECT_EQ(ann->matchId(), bob->matchId());
  EXPECT_EQ(rig.count("set-ups"), 1);
}

TEST(Isolation, TheClientsOfAHeldMatchStayConnectedAndWhatWasAskedOfItFollows) {
  Stalling rig{{"--workers=1", "--connection-timeout=2s"}};
  Player ann{rig.server, stallingAt("system")}, bob{rig.server, stallingAt("system")};
  Player web{{.url = rig.server.api.url, .transport = mw::TransportKind::WebSocket}};
  web.join(stallingAt("system"));
  web.awaitPlay();
  const std::string path = "/v1/matches/" + ann.matchId();
  rig.gate("shut");
  ASSERT_TRUE(rig.holds(1));

  EXPECT_EQ(rig.server.admin.post(path + "/pause", "{}").status, 200);
  EXPECT_EQ(rig.server.admin.call("DELETE", path + "/players/2").status, 200);
  auto detail = std::async([&] { return rig.server.admin.get(path); });
  const auto until = std::chrono::steady_clock::now() + 4500ms;
  rig.playUntil({&ann, &bob, &web}, [&] { return std::chrono::steady_clock::now() > until; });
  const Answer search = rig.server.api.post(
      "/v1/join", R"({"match": "stalling", "options": {"at": "system"}, "mode": "join"})");
  EXPECT_EQ(search.status, 404) << "new players go elsewhere";
  rig.gate("open");

  EXPECT_EQ(detail.get().text("state"), "paused");
  EXPECT_EQ(bob.awaitEnd().reason, mw::EndReason::Kicked);
  for (Player* player : {&ann, &web}) {
    EXPECT_TRUE(player->playUntil([&] { return player->matchState() == mw::MatchState::Paused; }));
    EXPECT_EQ(player->stats().resumes, 0U);
  }
}

TEST(Isolation, AClosingMatchKeepsThePlayersThatItMovesUntilTheirNextCanBeAsked) {
  Stalling rig;
  Player ann{rig.server, stallingAt("system")};
  Player bob{rig.server, {.match = "steady", .mode = mw::JoinMode::Create}};
  rig.gate("shut");
  ASSERT_TRUE(rig.holds(1));
  rig.server.command(bob.matchId(), "evacuate", ann.matchId());
  ASSERT_TRUE(rig.server.reaches("matchwood_pending_joins", 1));
  rig.gate("open");
  EXPECT_TRUE(bob.playUntil([&] { return bob.matchId() == ann.matchId(); }));
  EXPECT_TRUE(bob.stillPlays());
}

TEST(Isolation, TheRootTicksOnBesideAHeldMatch) {
  Stalling rig{{"--workers=1", "--root=counts"}};
  Player ann{rig.server, stallingAt("system")};
  rig.gate("shut");
  ASSERT_TRUE(rig.holds(1));
  const int before = rig.count("root ticks");
  EXPECT_TRUE(rig.playUntil({}, [&] { return rig.count("root ticks") > before + 10; }));
  rig.gate("open");
}

TEST(Isolation, ARootThatTouchesMatchesWaitsForAHeldOneAndCatchesUp) {
  Stalling rig{{"--workers=2", "--root=touches"}};
  Player ann{rig.server, stallingAt("system")};
  rig.gate("shut");
  ASSERT_TRUE(rig.holds(1));
  const int before = rig.count("root ticks");
  const std::uint64_t tick = rig.bystander.lastSnapshot().tick;
  EXPECT_TRUE(rig.playUntil({&ann}, [&] { return rig.bystander.lastSnapshot().tick > tick + 60; }));
  EXPECT_EQ(rig.count("root ticks"), before);
  rig.gate("open");
  EXPECT_TRUE(rig.playUntil({&ann}, [&] {
    const double served = rig.server.metric("matchwood_ticks_total");
    return rig.count("root ticks") >= served;
  }));
  EXPECT_EQ(rig.count("torn reads"), 0);
}

TEST(Isolation, OthersPlayJoinAndReadTheRootWhileItsFirstTouchWaitsForAHeldMatch) {
  for (const std::string workers : {"--workers=1", "--workers=2"}) {
    Stalling rig{{workers, "--root=pounces", "--hang-timeout=0"}};
    Player ann{rig.server, stallingAt("system")};
    rig.gate("shut");
    ASSERT_TRUE(rig.holds(1));
    Player reader{rig.server,
                  {.match = "steady", .mode = mw::JoinMode::Create, .options = {{"reads", "map"}}}};
    const std::uint64_t tick = reader.lastSnapshot().tick;
    EXPECT_TRUE(rig.playUntil({&ann, &reader}, [&] { return reader.lastSnapshot().tick > tick + 30; }));
    EXPECT_EQ(rig.count("touches"), 0);
    rig.gate("open");
    EXPECT_TRUE(rig.playUntil({&ann, &reader}, [&] { return rig.count("touches") == 1; }));
    EXPECT_EQ(rig.count("torn reads"), 0);
    EXPECT_TRUE(ann.stillPlays());
  }
}

TEST(Isolation, AFirstTouchGoesOnWithoutAMatchThatHangs) {
  Stalling rig{{"--workers=1", "--root=pounces", "--hang-timeout=1s"}};
  Player ann{rig.server, stallingAt("system")};
  rig.gate("shut");
  EXPECT_EQ(ann.awaitEnd().reason, mw::EndReason::Error);
  EXPECT_TRUE(rig.playUntil({}, [&] { return rig.count("touches") > 0; }));
  EXPECT_EQ(rig.count("torn reads"), 0);
  EXPECT_THAT(rig.server.output(), testing::Not(HasSubstr("of the root world threw")));
  rig.gate("open");
}

TEST(Isolation, AnEndlessLoopEndsItsMatchAndThenTheServerDrains) {
  Stalling rig{{"--workers=1", "--hang-timeout=1s", "--root=touches"}};
  Player ann{rig.server, stallingAt("system")};
  rig.gate("shut");
  EXPECT_EQ(ann.awaitEnd().reason, mw::EndReason::Error);
  EXPECT_TRUE(rig.server.says("match=" + ann.matchId() + R"( hung: the system "dawdle" has not returned)"));
  EXPECT_TRUE(rig.server.says("A match hung"));
  EXPECT_TRUE(rig.server.reaches("matchwood_matches_hung_total", 1));
  const int before = rig.count("root ticks");

  EXPECT_TRUE(rig.playUntil({}, [&] { return rig.server.admin.get("/readyz").status == 503; }));
  EXPECT_GT(rig.count("root ticks"), before);
  EXPECT_TRUE(rig.bystander.stillPlays());
  rig.bystander.leave();
  rig.bystander.playFor(100ms);
  EXPECT_EQ(rig.server.wait(), 1);
}

TEST(Isolation, AHungMatchThatComesBackRunsItsHooksAndTheServerGoesOn) {
  for (const std::string place : {"rule", "join"}) {
    Stalling rig{{"--workers=1", "--hang-timeout=500ms"}};
    rig.gate("shut");
    const auto ann = rig.beginJoin(stallingAt(place));
    EXPECT_EQ(ann->awaitEnd().reason, mw::EndReason::Error);
    rig.gate("open");
    EXPECT_THAT(rig.server.output(), HasSubstr(place == "rule" ? "hung: a snapshot" : "hung: a hook"));
    EXPECT_TRUE(rig.playUntil({}, [&] { return rig.count("closes") == 1; }));
    rig.server.signal(SIGINT);
    rig.bystander.awaitEnd();
    EXPECT_EQ(rig.server.wait(), 0);
  }
}

}  // namespace
}  // namespace e2e

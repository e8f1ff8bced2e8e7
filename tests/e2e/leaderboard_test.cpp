#include <gmock/gmock.h>
#include <sqlite3.h>

#include <csignal>

#include "e2e/support/server.hpp"

namespace e2e {
namespace {

struct Leaderboard : testing::Test {
  Leaderboard() {
    sqlite3_open(file.c_str(), &database);
    sqlite3_busy_timeout(database, 10'000);
  }
  ~Leaderboard() override { sqlite3_close(database); }

  /// The first column of the last row.
  std::string query(const std::string& sql) const {
    std::string result;
    const auto keep = [](void* into, int /*columns*/, char** values, char** /*names*/) {
      *static_cast<std::string*>(into) = values[0];
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), keep, &result, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    return result;
  }

  void playAndScore() {
    server.emplace(fragileProgram, Strings{"--leaderboard", file, "--drain-timeout=100ms"});
    ann.emplace(*server, mw::JoinOptions{.match = "fragile", .name = "Ann'); --", .credentials = "ann"});
    ASSERT_EQ(server->command(ann->matchId(), "score", "42").status, 200);
  }

  [[nodiscard]] std::string best() const {
    return query("SELECT score || ' ' || name FROM leaderboard LIMIT 1");
  }
  bool saved() {
    return ann->playUntil([this] { return best() == "42 Ann'); --"; });
  }

  TempFolder folder;
  std::string file = folder.path("scores.db");
  sqlite3* database = nullptr;
  std::optional<Server> server;
  std::optional<Player> ann;
};

TEST_F(Leaderboard, AScoreSurvivesALeave) {
  playAndScore();
  ann->leave();
  EXPECT_TRUE(saved());
}

TEST_F(Leaderboard, AScoreSurvivesAnExceptionInItsMatch) {
  playAndScore();
  server->command(ann->matchId(), "sabotage", "throw");
  EXPECT_TRUE(saved());
}

TEST_F(Leaderboard, AScoreSurvivesCtrlC) {
  playAndScore();
  server->signal(SIGINT);
  EXPECT_TRUE(saved());
  EXPECT_EQ(server->wait(), 0);
}

TEST_F(Leaderboard, ASlowDiskHoldsUpNoTickAndSigtermWaitsForIt) {
  playAndScore();
  Player bystander{*server, {.match = "arena"}};
  query("BEGIN IMMEDIATE");  // keeps every other writer waiting
  ann->leave();
  ASSERT_TRUE(ann->playUntil([&] { return server->metric("matchwood_jobs") == 1; }));
  EXPECT_TRUE(bystander.stillPlays());

  server->signal(SIGTERM);
  bystander.awaitEnd();
  bystander.playFor(std::chrono::milliseconds{500});
  EXPECT_TRUE(server->says("Jobs to wait for: "));
  EXPECT_TRUE(server->running());
  query("COMMIT");
  EXPECT_EQ(server->wait(), 0);
  EXPECT_TRUE(saved());
}

TEST_F(Leaderboard, AScoreThatTheFileRefusesIsLoggedAndTheNextIsSaved) {
  playAndScore();
  query(
      "CREATE TRIGGER picky BEFORE INSERT ON results WHEN new.user_id = 'bob' BEGIN SELECT raise(ABORT, 'not "
      "him'); END");
  Player bob{*server, {.match = "fragile", .credentials = "bob"}};
  bob.leave();
  ASSERT_TRUE(ann->playUntil([&] {
    return bob.poll(std::chrono::steady_clock::now()), server->metric("matchwood_jobs_failed_total") == 1;
  }));
  EXPECT_TRUE(server->says("not him, so these scores were not saved: bob=0"));
  ann->leave();
  EXPECT_TRUE(saved());
}

TEST_F(Leaderboard, AFileOfFormatOneIsAddedTo) {
  query(readFile(MATCHWOOD_SOURCE_DIR "/tests/e2e/fixtures/leaderboard-1.sql"));
  playAndScore();
  server->signal(SIGTERM);
  ann->awaitEnd();
  EXPECT_EQ(server->wait(), 0);
  EXPECT_EQ(best(), "142 Ann'); --");
}

TEST_F(Leaderboard, AnyOtherFileStopsStartUpAndIsLeftAlone) {
  query("CREATE TABLE other (x); PRAGMA user_version = 3");
  const std::pair<std::string, const char*> cases[] = {
      {file, "its format is 3"}, {folder.write("notes.txt", "Some notes"), "not a database"}};
  for (const auto& [path, cause] : cases) {
    const std::string before = readFile(path);
    Process arena{{arenaProgram, "--udp-port=0", "--http-port=0", "--admin-port=0", "--leaderboard", path}};
    EXPECT_EQ(arena.wait(), 1);
    EXPECT_THAT(arena.output(), testing::HasSubstr(cause));
    EXPECT_EQ(readFile(path), before);
  }
}

}  // namespace
}  // namespace e2e

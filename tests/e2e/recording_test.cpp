#include <gmock/gmock.h>

#include <csignal>

#include "e2e/support/server.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

struct Recorded : testing::Test {
  /// Empty until it is written.
  [[nodiscard]] std::string file() const {
    for (const auto& entry : std::filesystem::directory_iterator{folder.path("new")}) return entry.path();
    return {};
  }

  void sabotage(const Server& server, const std::string& kind) {
    server.command(server.api.post("/v1/join", R"({"match": "fragile"})").text("match_id"), "sabotage", kind);
  }

  TempFolder folder;
  std::string flag = "--record=" + folder.path("new");
};

TEST_F(Recorded, AMatchReplaysInItsOwnGameOnly) {
  Server server{arenaProgram, {flag, "--drain-timeout=0s"}};
  Player player{server, {.match = "arena"}};
  EXPECT_TRUE(player.stillPlays());
  server.signal(SIGTERM);
  player.awaitEnd();
  EXPECT_EQ(server.wait(), 0);
  EXPECT_THAT(file(), testing::EndsWith(player.matchId() + ".mwrec"));

  Process replay{{arenaProgram, "replay", file(), "--log-level=error"}};
  EXPECT_EQ(replay.wait(), 0);
  EXPECT_THAT(replay.output(), testing::ContainsRegex("Every hash agrees, in [0-9]+ ticks\n"));

  Process other{{fragileProgram, "replay", file()}};
  EXPECT_EQ(other.wait(), 2);
  EXPECT_THAT(other.output(), HasSubstr(R"(a recording of the game "arena")"));
}

TEST_F(Recorded, AnExceptionComesBack) {
  Server server{fragileProgram, {flag}};
  sabotage(server, "throw");
  EXPECT_TRUE(server.says("sabotaged"));
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  Process replay{{fragileProgram, "replay", file()}};
  EXPECT_EQ(replay.wait(), 3);
  EXPECT_THAT(replay.output(), HasSubstr(R"(threw "sabotaged", and the recorded match failed there too)"));
}

TEST_F(Recorded, ACrashComesBackAtTheSameTick) {
  Server server{fragileProgram, {flag}};
  sabotage(server, "crash");
  const int exitCode = server.wait();
  const auto place = [](const std::string& log) {
    const std::size_t start = log.find("The server crashed");
    return log.substr(start, log.find('\n', start) - start);
  };
  Process replay{{fragileProgram, "replay", file()}};
  EXPECT_EQ(replay.wait(), exitCode);
  EXPECT_EQ(place(replay.output()), place(server.output()));
}

TEST_F(Recorded, AKilledServersFileReplaysUpToItsLastWrite) {
  Server server{arenaProgram, {flag}};
  Player player{server, {.match = "arena"}};
  EXPECT_TRUE(player.playUntil([&] { return !file().empty() && std::filesystem::file_size(file()) > 4096; }));
  server.signal(SIGKILL);
  server.wait();
  Process replay{{arenaProgram, "replay", file()}};
  EXPECT_EQ(replay.wait(), 0);
  EXPECT_THAT(replay.output(), HasSubstr("cut short"));
}

}  // namespace
}  // namespace e2e

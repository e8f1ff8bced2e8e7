#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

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

  /// The path of the newest recording, once it has a mark of that kind.
  static std::string awaitMark(const Server& server, const std::string& event, int& tick) {
    std::string path;
    EXPECT_TRUE(eventually([&] {
      const Json listed = server.admin.get("/v1/recordings").json()["recordings"];
      if (listed.empty()) return false;
      path = "/v1/recordings/" + listed[0]["name"].get<std::string>();
      const Json overview = server.admin.get(path).json();
      for (const Json& mark : overview.value("marks", Json::array())) {
        if (mark["event"] == event) return tick = mark["tick"], overview["last_tick"] > tick;
      }
      return false;
    }));
    return path + "/ticks/";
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

TEST_F(Recorded, TheDebuggerShowsAnyTickAsTheMatchHadItInAnyOrder) {
  const Server server{fragileProgram, {flag}};
  Player ann{server, {.match = "fragile", .name = "Ann"}};
  EXPECT_TRUE(ann.stillPlays());
  const Json live = server.admin.get("/v1/matches/" + ann.matchId() + "/map").json();
  server.command(ann.matchId(), "score", "77");
  int scored = 0;
  const std::string ticks = awaitMark(server, "command", scored);
  const auto at = [&](int tick, const std::string& rest = "") {
    return server.admin.get(ticks + std::to_string(tick) + rest);
  };
  const auto score = [&](int tick) {
    return at(tick, "/entities?owner=1&component=pilot")
        .json()["entities"][0]["components"]["pilot"]["score"];
  };

  EXPECT_EQ(score(scored), 77);
  EXPECT_EQ(score(scored - 1), 0);
  EXPECT_EQ(at(live["tick"], "/map").json(), live);
  const Json tick = at(scored).json();
  EXPECT_EQ(tick["events"].back(), (Json{{"event", "command"}, {"name", "score"}, {"text", "77"}}));
  EXPECT_EQ(tick["total_events"], tick["events"].size());
  EXPECT_EQ(tick["players"][0]["name"], "Ann");
  EXPECT_EQ(tick["differs"], nullptr);
  EXPECT_EQ(at(scored, "/entities?player=1&owner=1").json()["entities"][0]["sight"]["reason"], "owner");
  EXPECT_EQ(at(scored, "/entities?player=2").status, 404);
  EXPECT_EQ(at(scored + 1).json()["differs"], nullptr);
  EXPECT_EQ(at(0).json()["players"].size(), 0U);
  EXPECT_EQ(at(99'999'999).status, 404);

  std::ofstream{folder.path("outside.mwrec")} << readFile(file());
  EXPECT_EQ(server.admin.get("/v1/recordings/..%2Foutside.mwrec").status, 404);
  std::ofstream{folder.path("new") + "/notes.mwrec"} << "not a recording";
  EXPECT_THAT(server.admin.get("/v1/recordings/notes.mwrec").text("message"),
              HasSubstr("not a Matchwood recording"));
}

TEST_F(Recorded, ARecordingThatThrowsCrashesOrHangsHarmsNoMatchInTheDebugger) {
  for (const auto& [kind, cause] :
       {std::pair{"throw", "sabotaged"}, {"crash", "misbehave"}, {"hang", "misbehave"}}) {
    std::filesystem::remove_all(folder.path("new"));
    {
      Server first{fragileProgram, {flag}};
      sabotage(first, kind);
      int tick = 0;
      kind == std::string{"crash"} ? void(first.wait()) : void(awaitMark(first, "command", tick));
      first.signal(SIGKILL);
    }
    const Server server{fragileProgram, {flag, "--hang-timeout=3s"}};
    int tick = 0;
    const std::string ticks = awaitMark(server, "command", tick);
    const std::string match = server.backend.post("/v1/matches", R"({"match": "arena"})").text("match_id");
    const Answer fatal = server.admin.get(ticks + std::to_string(tick + 1));
    EXPECT_THAT(fatal.text(fatal.status == 200 ? "error" : "message"), HasSubstr(cause)) << kind;
    EXPECT_EQ(server.admin.get(ticks + std::to_string(tick)).json()["error"], nullptr) << kind;
    EXPECT_EQ(server.admin.get("/v1/matches/" + match).status, 200) << kind;
  }
}

TEST_F(Recorded, TheLastTickOfAMatchThatThrewIsTheOneThatDid) {
  Server server{fragileProgram, {flag}};
  sabotage(server, "throw");
  int tick = 0;
  const std::string ticks = awaitMark(server, "command", tick);
  Json overview;
  EXPECT_TRUE(eventually([&] {
    overview = server.admin.get(ticks.substr(0, ticks.rfind("/ticks/"))).json();
    return overview["complete"].get<bool>();
  }));
  EXPECT_EQ(overview["marks"].back(), (Json{{"event", "close"}, {"text", "error"}, {"tick", tick + 1}}));
  EXPECT_THAT(server.admin.get(ticks + overview["last_tick"].dump()).text("error"), HasSubstr("sabotaged"));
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

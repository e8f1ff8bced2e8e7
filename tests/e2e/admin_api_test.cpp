#include <gmock/gmock.h>

#include <csignal>

#include "e2e/support/openapi.hpp"
#include "e2e/support/server.hpp"
#include "support/missing.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

TEST(AdminApi, EveryOperationWorksAndAnswersAsItsOpenApiFileSays) {
  const TempFolder state;
  const Server server{fragileProgram,
                      {"--state=" + state.path("state"), "--record=" + state.path("recordings")}},
      other{fragileProgram};
  OpenApi spec{"admin.json"};
  Player ann{server, {.match = "fragile", .name = "<b>\"Ann\"</b>"}};
  Player bo{server, {.match = "fragile"}};
  const Strings match{ann.matchId()};
  const Strings annsSeat{ann.matchId(), std::to_string(static_cast<int>(ann.session().player))};
  const auto call = [&](const char* operation, const Strings& parts = {}, const std::string& body = "") {
    return spec.call(server.admin, operation, parts, body);
  };

  for (const char* probe : {"health", "readiness", "metrics"})
    EXPECT_EQ(spec.call({server.admin.url}, probe).status, 200);
  EXPECT_EQ(call("listMatches").json()["matches"][0]["players"], 2);
  EXPECT_GE(call("inspectMatch", match).json()["entities"], 82);
  EXPECT_EQ(call("stats").json()["ticks_per_second"], 60);
  EXPECT_GE(call("listEntities", match).json()["entities"].size(), 82U);
  EXPECT_GE(call("mapMatch", match).json()["total"], 82);
  EXPECT_EQ(call("listPlayers", match).json()["players"].size(), 2U);
  EXPECT_EQ(call("inspectPlayer", annsSeat).text("name"), "<b>\"Ann\"</b>");
  EXPECT_EQ(call("commandMatch", match, R"({"name": "score", "argument": "12"})").text("result"), "12");

  const std::string asAnn = "?player=" + annsSeat[1];
  const Json own = spec.call(server.admin, "listEntities", match, "", asAnn + "&owner=" + annsSeat[1])
                       .json()["entities"][0];
  EXPECT_EQ(own["sight"]["reason"], "owner");
  EXPECT_EQ(own["id"], call("inspectPlayer", annsSeat).json()["entity"]);
  EXPECT_EQ(ann.replica().find(own["net_id"].get<mw::NetId>())->owner(), ann.session().player);
  EXPECT_EQ(spec.call(server.admin, "listEntities", match, "", "?net_id=" + own["net_id"].dump())
                .json()["entities"][0]["id"],
            own["id"]);
  EXPECT_EQ(spec.call(server.admin, "mapMatch", match, "", asAnn).json()["groups"][0]["seen"][0], true);
  EXPECT_EQ(spec.call(server.admin, "mapMatch", match, "", asAnn + "&seen=false").json()["total"], 0);
  EXPECT_EQ(spec.call(server.admin, "mapMatch", match, "", "?seen=false").status, 400);
  EXPECT_THAT(spec.call(server.admin, "listEntities", match, "", "?playr=1").text("message"),
              HasSubstr("playr"));
  EXPECT_EQ(spec.call(server.admin, "mapMatch", match, "", "?player=99").status, 404);
  const Json profile = spec.call(server.admin, "profileMatch", match, "", "?ms=100").json();
  EXPECT_EQ(profile["components"][0]["name"], "position");
  EXPECT_THAT(profile["components"][0]["fields"][0]["name"], testing::AnyOf("x", "y"));
  EXPECT_EQ(spec.call(server.admin, "findPlayers", {}, "", "?search=aNN").json()["players"][0]["match_id"],
            match[0]);

  Json listed;
  ASSERT_TRUE(eventually([&] {
    listed = call("listRecordings").json()["recordings"];
    return !listed.empty() && call("inspectRecording", {listed[0]["name"]}).json().value("last_tick", 0) > 5;
  }));
  for (const char* operation : {"inspectTick", "listRecordedEntities", "mapRecording"})
    EXPECT_EQ(call(operation, {listed[0]["name"], "5"}).json()["tick"], 5);

  call("pauseMatch", match);
  EXPECT_TRUE(ann.playUntil([&] { return ann.matchState() == mw::MatchState::Paused; }));
  call("resumeMatch", match);
  EXPECT_TRUE(ann.playUntil([&] { return ann.matchState() == mw::MatchState::Running; }));

  EXPECT_EQ(call("inspectPlayer", {ann.matchId(), "99"}).status, 404);
  EXPECT_EQ(call("kickPlayer", {ann.matchId(), "first"}).status, 400);
  EXPECT_EQ(call("commandMatch", match, R"({"name": "dance"})").status, 404);

  call("kickPlayer", annsSeat, R"({"reason": "Be nice"})");
  EXPECT_EQ(ann.awaitEnd().message, "Be nice");
  call("closeMatch", match);
  EXPECT_EQ(call("inspectMatch", match).status, 404);
  EXPECT_EQ(bo.awaitEnd().reason, mw::EndReason::Closed);

  const Strings arena{server.backend.post("/v1/matches", R"({"match": "arena"})").text("match_id")};
  const std::string to = Json{{"to", other.api.url}}.dump();
  EXPECT_EQ(call("moveMatch", arena, to).text("to"), other.api.url);
  EXPECT_EQ(call("moveMatch", arena, to).status, 410);
  EXPECT_THAT(spec.untried, testing::IsEmpty());
}

TEST(AdminApi, FindsPlayersInAnyCaseAndScriptWithWholeNamesFirst) {
  const Server server;
  for (const char* name : {"Sam Two", "sam", "Саша", "100% <Sam>"})
    ASSERT_EQ(server.api.post("/v1/join", Json{{"match", "arena"}, {"mode", "create"}, {"name", name}}.dump())
                  .status,
              200);
  const auto found = [&](const std::string& query) {
    const Json answer = server.admin.get("/v1/players?search=" + query).json();
    Strings names;
    for (const Json& player : answer.at("players")) names.push_back(player["name"]);
    return names;
  };
  EXPECT_EQ(found("%20SAM%20"), (Strings{"sam", "Sam Two", "100% <Sam>"}));
  EXPECT_EQ(found("sam&offset=1&limit=1"), Strings{"Sam Two"});
  EXPECT_EQ(found("%D1%81%D0%90%D1%88"), Strings{"Саша"});
  EXPECT_EQ(found("%25"), Strings{"100% <Sam>"});
  EXPECT_EQ(found(".*"), Strings{});
  EXPECT_EQ(server.admin.get("/v1/players").status, 400);
}

TEST(AdminApi, WithoutItsTokenShowsAndChangesNothing) {
  const Server server;
  Player player{server, {.match = "arena"}};
  const Http nobody{server.admin.url};
  for (const Http& caller :
       {nobody, nobody.with("Authorization: Bearer "), nobody.with("Authorization: Bearer " + apiKey)}) {
    EXPECT_EQ(caller.get("/v1/matches").status, 401);
    EXPECT_EQ(caller.call("DELETE", "/v1/matches/" + player.matchId()).status, 401);
  }
  EXPECT_TRUE(player.stillPlays());
}

TEST(AdminApi, AGeneratedTokenGoesToAPrivateFileAndNotToTheLog) {
  namespace fs = std::filesystem;
  Server server{arenaProgram, {}, {}};
  fs::path file;
  for (const auto& entry : fs::directory_iterator{server.folder.path()}) {
    if (entry.path().filename() != "output") file = entry;
  }
  EXPECT_THAT(server.output(), HasSubstr("The admin token is in " + file.string()));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  const std::string token = readFile(file).substr(0, 32);
  EXPECT_EQ(Http{server.admin.url}.with("Authorization: Bearer " + token).get("/v1/matches").status, 200);
  EXPECT_EQ(server.api.with("Authorization: Bearer ").post("/v1/matches", R"({"match": "arena"})").status,
            401);

  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_THAT(server.output(), Not(HasSubstr(token)));
  EXPECT_FALSE(fs::exists(file));
}

TEST(Metrics, CountPlayWithoutGrowingWithIt) {
  const Server server;
  const auto lines = [&] { return std::ranges::count(server.admin.get("/metrics").body, '\n'); };
  const auto idle = lines();
  Player player{server, {.match = "arena"}};
  EXPECT_TRUE(player.playUntil([&] { return server.metric("matchwood_round_trip_seconds_count") > 0; }));
  EXPECT_EQ(server.metric("matchwood_players"), 1);
  EXPECT_GT(server.metric("matchwood_tick_lateness_seconds_count"), 0);
  EXPECT_GT(server.metric("matchwood_udp_bytes_total{direction=\"sent\"}"), 1000);
  EXPECT_EQ(lines(), idle);
}

TEST(Metrics, PassPromtool) {
  const Server server;
  const Player player{server, {.match = "arena"}};
  ASSERT_TRUE(server.reaches("matchwood_players", 1));
  const std::string file = server.folder.write("metrics", server.admin.get("/metrics").body);
  Process promtool{{"sh", "-c", "promtool check metrics <\"$0\"", file}};
  if (promtool.wait() == 127) END_AS_MISSING("promtool is in Debian's package prometheus");
  EXPECT_EQ(promtool.wait(), 0) << promtool.output();
}

TEST(Log, InJsonEachLineParsesAndCarriesItsIdsButNoSecret) {
  Server server{fragileProgram, {"--log-format=json", "--log-level=debug"}};
  Player player{server, {.match = "arena", .name = "a \"name\""}};
  server.signal(SIGINT);
  player.awaitEnd();
  ASSERT_EQ(server.wait(), 0);

  bool namesThePlayer = false;
  std::istringstream lines{server.output()};
  for (std::string line; std::getline(lines, line);) {
    const Json event = Json::parse(line);
    namesThePlayer |= event.value("match", "") == player.matchId() && event.contains("player");
  }
  EXPECT_TRUE(namesThePlayer) << server.output();
  for (const std::string& secret : {adminToken, apiKey, player.session().resume})
    EXPECT_THAT(server.output(), Not(HasSubstr(secret)));
}

}  // namespace
}  // namespace e2e

#include <gmock/gmock.h>
#include <unistd.h>

#include <future>
#include <matchwood/transport/secrets.hpp>

#include "e2e/support/openapi.hpp"
#include "e2e/support/server.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

const std::string joinArena = R"({"match": "arena"})";

struct PublicApi : testing::Test {
  Server& start(const Strings& flags = {}) { return server.emplace(fragileProgram, flags); }
  Answer join(const std::string& body) { return spec.call(server->api, "join", {}, body); }
  /// As a proxy on this machine passes it on.
  Answer joinFrom(const std::string& address, const std::string& body = joinArena) {
    return spec.call(server->api.with("X-Forwarded-For: " + address), "join", {}, body);
  }

  std::optional<Server> server;
  OpenApi spec{"public.json"};
};

TEST_F(PublicApi, EveryOperationAnswersAsItsOpenApiFileSays) {
  start();
  const Answer seat = join(R"({"match": "arena", "mode": "create", "options": {"map": "dunes", "level": 3},
      "party_size": 2, "name": "Ann", "profile": {"hat": true}, "credentials": "ann", "protocol": 2})");
  ASSERT_EQ(seat.status, 200) << seat.body;
  EXPECT_EQ(mw::transport::fromBase64(seat.text("ticket")).value().size(), 2048U);
  EXPECT_EQ(join(Json{{"party", seat.text("party")}}.dump()).text("match_id"), seat.text("match_id"));
  EXPECT_EQ(join(Json{{"match_id", seat.text("match_id")}, {"spectate", true}}.dump()).status, 200);
  EXPECT_EQ(join(Json{{"resume", seat.text("resume")}}.dump()).json()["player"], seat.json()["player"]);
  const Answer hidden = join(R"({"match": "arena", "private": true})");
  EXPECT_EQ(join(Json{{"code", hidden.text("code")}}.dump()).text("match_id"), hidden.text("match_id"));

  const auto listed = [&](const std::string& query) {
    return spec.call(server->api, "listMatches", {}, "", query).json()["matches"];
  };
  EXPECT_EQ(listed("").size(), 1U);
  EXPECT_EQ(listed("?match=arena&options.level=3&limit=5").at(0)["id"], seat.text("match_id"));
  EXPECT_EQ(listed("?options.map=harbour").size(), 0U);

  const std::string created =
      spec.call(server->backend, "createMatch", {}, R"({"match": "arena", "private": true})")
          .text("match_id");
  EXPECT_EQ(spec.call(server->backend, "issueTicket", {},
                      Json{{"match_id", created}, {"player", {{"user_id", "bo"}}}}.dump())
                .text("user_id"),
            "bo");
  ASSERT_TRUE(server->reaches("matchwood_matches", 3));
  EXPECT_EQ(spec.call(server->api, "status").text("game"), "fragile");
  EXPECT_EQ(spec.call(server->api, "report").status, 401);
  EXPECT_EQ(spec.call(server->backend, "report").json()["open_matches"].size(), 1U);
  const std::string leaves = R"("leaves": [{"claim": "the-claim-of-a-test"}]})";
  EXPECT_EQ(join(R"({"match": "duel", "claim": "the-claim-of-a-test"})").status, 200);
  EXPECT_EQ(spec.call(server->api, "leave", {}, '{' + leaves).json()["freed"], 1);
  EXPECT_EQ(join(R"({"match": "duel", )" + leaves).status, 200);
  EXPECT_EQ(spec.call(server->api, "openSocket").status, 426);
  for (const char* step : {"beginArrival", "continueArrival", "commitArrival", "endArrival"})
    EXPECT_EQ(spec.call(server->api, step, {"move1"}).status, 401);
  EXPECT_EQ(spec.call(server->backend, "beginArrival", {"move1"}, "no summary").status, 409);
  EXPECT_EQ(spec.call(server->backend, "continueArrival", {"move1"}, "no journal").status, 404);
  EXPECT_EQ(spec.call(server->backend, "commitArrival", {"move1"}).json()["taken"], false);
  EXPECT_EQ(spec.call(server->backend, "endArrival", {"move1"}).status, 200);
  EXPECT_EQ(spec.call(server->backend, "depart", {}, R"({"to": "http://127.0.0.1:1"})").status, 404);
  // tests/durability and tests/fleet make real moves, and tests/client_ts opens real sockets.
  EXPECT_THAT(spec.untried, testing::ElementsAre("beginArrival", "continueArrival", "depart", "openSocket"));
}

TEST_F(PublicApi, ABadRequestGetsA4xxThatNamesTheCauseAndDisturbsNoMatch) {
  Player player{start(), {.match = "arena"}};
  const std::tuple<std::string, long, const char*> cases[] = {
      {"{", 400, "JSON"},
      {"", 400, "JSON"},
      {"{}", 400, "match"},
      {R"({"match": 7})", 400, "match"},
      {R"({"mtach": "arena"})", 400, "mtach"},
      {R"({"match": "arena", "protocol": 999})", 400, "999"},
      {std::string(60'000, '['), 400, ""},
      {std::string(70'000, ' '), 413, "65536 bytes"},
      {R"({"match": "chess"})", 404, "chess"},
      {R"({"code": "AAAAAAAA"})", 404, "code"},
      {R"({"match": "arena", "credentials": "impostor"})", 401, "Unknown user"}};
  for (const auto& [body, status, cause] : cases) {
    const Answer answer = join(body);
    EXPECT_EQ(answer.status, status) << answer.body;
    EXPECT_THAT(answer.text("message"), HasSubstr(cause));
  }
  EXPECT_THAT(spec.call(server->api, "listMatches", {}, "", "?limit=many").text("message"),
              HasSubstr("limit"));
  EXPECT_TRUE(player.stillPlays());
}

TEST_F(PublicApi, ABackendCreatesAMatchOnceAndSeatsItsRoster) {
  start();
  const std::string create =
      R"({"match": "arena", "key": "final", "options": {"map": "dunes"}, "data": {"prize": 5},
      "timeout_seconds": 30, "roster": [{"user_id": "ann", "name": "Ann", "data": {"rank": 9}}]})";
  EXPECT_EQ(spec.call(server->api, "createMatch", {}, create).status, 401);
  EXPECT_EQ(
      spec.call(server->api.with("Authorization: Bearer " + adminToken), "issueTicket", {}, "{}").status,
      401);
  const std::string id = spec.call(server->backend, "createMatch", {}, create).text("match_id");
  EXPECT_EQ(spec.call(server->backend, "createMatch", {}, create).text("match_id"), id);

  const auto ticketFor = [&](const char* user) {
    return spec.call(server->backend, "issueTicket", {},
                     Json{{"match_id", id}, {"player", {{"user_id", user}}}}.dump());
  };
  EXPECT_EQ(ticketFor("stranger").status / 100, 4);
  EXPECT_THAT(ticketFor("").text("message"), HasSubstr("player.user_id"));
  Player ann{{.url = server->api.url}};
  ann.connect(ticketFor("ann").text("ticket"));
  ann.awaitPlay();
  EXPECT_EQ(server->admin.get("/v1/matches/" + id).json()["participants"][0]["data"]["rank"], "9");
}

TEST_F(PublicApi, AFullServerAnswers503WithRetryAfter) {
  start({"--max-matches=1", "--max-players=2"});
  EXPECT_EQ(join(joinArena).status, 200);
  const Answer noMatch = join(R"({"match": "fragile"})");
  EXPECT_EQ(join(joinArena).status, 200);
  for (const Answer& answer : {noMatch, join(joinArena)}) {
    EXPECT_EQ(answer.status, 503);
    EXPECT_GT(std::stoi(answer.headers.at("retry-after")), 0);
  }
}

TEST_F(PublicApi, JoinsAreLimitedPerSourceExceptForDirectLoopbackAndTheApiKey) {
  start({"--source-joins=1", "--source-lookups=1"});
  EXPECT_EQ(joinFrom("192.0.2.1").status, 200);
  const Answer refused = joinFrom("192.0.2.2");  // the proxy is not declared, so both count as it
  EXPECT_EQ(refused.status, 429);
  EXPECT_GT(std::stoi(refused.headers.at("retry-after")), 0);
  EXPECT_EQ(join(joinArena).status, 200);
  EXPECT_EQ(server->backend.with("X-Forwarded-For: 192.0.2.1").post("/v1/join", joinArena).status, 200);

  const Http proxied = server->api.with("Forwarded: for=192.0.2.1");
  EXPECT_EQ(proxied.get("/v1/status").status, 200);
  EXPECT_EQ(spec.call(proxied, "listMatches").status, 429);
  EXPECT_EQ(server->metric("matchwood_http_requests_limited_total"), 2);
}

TEST_F(PublicApi, UnusedTicketsAreLimitedPerIPv6PrefixUntilOneIsUsed) {
  start({"--trusted-proxies=127.0.0.1", "--source-tickets=1"});
  const Answer seat = joinFrom("2001:db8::1");
  EXPECT_THAT(joinFrom("2001:db8::2").text("message"), HasSubstr("unused tickets"));
  EXPECT_EQ(joinFrom("2001:db8:0:1::1").status, 200);
  Player player{{.url = server->api.url}};
  player.connect(seat.text("ticket"));
  player.awaitPlay();
  EXPECT_EQ(joinFrom("2001:db8::2").status, 200);
}

TEST_F(PublicApi, OnlyWrongCodesAndRealCreationsCountTowardsTheirLimits) {
  start({"--trusted-proxies=127.0.0.1", "--source-wrong-codes=1", "--source-creates=2"});
  const std::string byCode =
      Json{{"code", joinFrom("192.0.2.1", R"({"match": "arena", "private": true})").text("code")}}.dump();
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(joinFrom("192.0.2.1", byCode).status, 200);
    EXPECT_EQ(joinFrom("192.0.2.1").status, 200);
  }
  EXPECT_EQ(joinFrom("192.0.2.1", R"({"match": "fragile"})").status, 429);
  EXPECT_EQ(joinFrom("192.0.2.1", R"({"code": "AAAAAAAA"})").status, 404);
  EXPECT_THAT(joinFrom("192.0.2.1", byCode).text("message"), HasSubstr("wrong codes"));
  EXPECT_EQ(joinFrom("192.0.2.2", byCode).status, 200);
}

TEST_F(PublicApi, OneAddressThatOpensFortyFrontiersIsRefusedAndOthersPlay) {
  // The default 0.3 of a worker, as a share of a load that a busy test machine does not reach.
  start({"--trusted-proxies=127.0.0.1", "--workers=1", "--max-load=1000", "--source-share=0.0003",
         "--max-memory-mb=10000000"});
  const std::string frontier = R"({"match": "frontier", "private": true})";
  std::map<long, int> statuses;
  for (int count = 0; count < 40; ++count) ++statuses[joinFrom("192.0.2.1", frontier).status];
  EXPECT_GT(statuses[200], 0);
  EXPECT_GT(statuses[429], 0);
  EXPECT_EQ(statuses[200] + statuses[429], 40);
  EXPECT_EQ(joinFrom("192.0.2.2", frontier).status, 200);
  EXPECT_TRUE(Player(*server, {.match = "arena"}).stillPlays());
}

TEST_F(PublicApi, FortyPlayersBehindOneAddressJoinByOneCodeAtOnce) {
  start({"--trusted-proxies=127.0.0.1"});
  const std::string code = joinFrom("192.0.2.1", R"({"match": "frontier", "private": true})").text("code");
  const Http home = server->api.with("X-Forwarded-For: 192.0.2.1");
  std::vector<std::future<Answer>> joins;
  while (joins.size() < 40)
    joins.push_back(
        std::async(std::launch::async, [&] { return home.post("/v1/join", Json{{"code", code}}.dump()); }));
  for (auto& each : joins) EXPECT_EQ(each.get().status, 200);
}

TEST_F(PublicApi, AServerPastItsMemoryRefusesNewcomers) {
  start({"--max-memory-mb=1"});
  const Answer refused = join(joinArena);
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.text("message"), HasSubstr("memory"));
  EXPECT_EQ(server->metric("matchwood_memory_limit_bytes"), 1e6);
}

TEST_F(PublicApi, AMoveCountsTowardsTheSameLimitsAsAJoin) {
  start({"--trusted-proxies=127.0.0.1", "--source-wrong-codes=1", "--source-creates=1"});
  Player player{*server, {.match = "arena"}};
  const auto move = [&](const mw::JoinOptions& where) {
    std::string error;
    player.move(where, [&](const auto& moved) { error = moved ? "none" : name(moved.error().code); });
    player.playUntil([&] { return !error.empty(); });
    return error;
  };
  EXPECT_EQ(move({.match = "fragile"}), "rate_limited");
  EXPECT_EQ(move({.code = "AAAAAAAA"}), "wrong_code");
  EXPECT_EQ(move({.code = "AAAAAAAA"}), "rate_limited");
  EXPECT_EQ(join(R"({"code": "AAAAAAAA"})").status, 429);
  EXPECT_EQ(move({.matchId = joinFrom("192.0.2.1", R"({"match": "fragile"})").text("match_id")}), "none");
}

TEST_F(PublicApi, AWebSocketThroughAProxyHasItsPlayersAddress) {
  start({"--trusted-proxies=127.0.0.1"});
  const Answer seat = joinFrom("192.0.2.1", R"({"match": "arena", "transport": "ws"})");
  const int descriptor = server->beginRequest(
      "GET /v1/socket HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
      "X-Forwarded-For: 192.0.2.1\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: matchwood, ticket." +
      seat.text("ticket") + "\r\n\r\n");
  EXPECT_TRUE(server->reaches("matchwood_connects_total", 1));
  EXPECT_THAT(server->admin.get("/v1/matches/" + seat.text("match_id") + "/players/1").text("address"),
              HasSubstr("192.0.2.1"));
  close(descriptor);
}

TEST_F(PublicApi, OnlyItsOwnAndTheListedOriginsMayCallIt) {
  start({"--origins=https://play.test"});
  EXPECT_EQ(server->api.with("Origin: " + server->api.url).post("/v1/join", joinArena).status, 200);
  EXPECT_EQ(spec.call(server->api.with("Origin: https://other.test"), "join", {}, joinArena).status, 403);
  const Http page = server->api.with("Origin: https://play.test");
  EXPECT_EQ(page.call("OPTIONS", "/v1/join").headers["access-control-allow-headers"], "Content-Type");
  EXPECT_EQ(page.post("/v1/join", "{").headers["access-control-allow-origin"], "https://play.test");
}

TEST_F(PublicApi, ByDefaultAPageFromElsewhereCanTakeBackItsSeatAndGetNoOther) {
  start({});
  const Json seat = server->api.post("/v1/join", joinArena).json();
  const Http page = server->api.with("Origin: https://before.test");
  EXPECT_EQ(page.call("OPTIONS", "/v1/join").status, 204);
  auto resumed = page.post("/v1/join", Json{{"protocol", 2}, {"resume", seat["resume"]}}.dump());
  EXPECT_EQ(resumed.status, 200);
  EXPECT_EQ(resumed.headers["access-control-allow-origin"], "https://before.test");
  EXPECT_EQ(page.post("/v1/join", joinArena).status, 403);
  EXPECT_EQ(page.call("GET", "/v1/matches").status, 403);
}

}  // namespace
}  // namespace e2e

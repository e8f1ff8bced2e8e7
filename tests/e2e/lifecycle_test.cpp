#include <gmock/gmock.h>

#include <csignal>

#include "e2e/support/server.hpp"
#include "support/missing.hpp"

namespace e2e {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

void expectOneLine(const Strings& command, int exitCode, const std::string& cause) {
  Process process{command};
  EXPECT_EQ(process.wait(), exitCode);
  EXPECT_THAT(process.output(), HasSubstr(cause));
  EXPECT_EQ(std::ranges::count(process.output(), '\n'), 1) << process.output();
}

Strings arenaOnFreePorts(const std::string& flag, const std::string& another = "--workers=1") {
  return {arenaProgram, "--udp-port=0", "--http-port=0", "--admin-port=0", flag, another};
}

std::string portOf(const Http& http) { return http.url.substr(http.url.rfind(':') + 1); }

TEST(StartUp, ABadFlagOrAPortInUseIsOneClearLine) {
  const Server first;
  expectOneLine({arenaProgram, "--speed"}, 2, "--speed");
  expectOneLine({arenaProgram, "--udp-port", "x"}, 2, "--udp-port must be a whole number");
  expectOneLine(arenaOnFreePorts("--udp-port=" + std::to_string(first.udp.port())), 1, "in use");
  expectOneLine(arenaOnFreePorts("--http-port=" + portOf(first.api)), 1,
                "the public API cannot listen on 127.0.0.1:" + portOf(first.api));
  expectOneLine(arenaOnFreePorts("--admin-port=" + portOf(first.admin)), 1, "Address already in use");
  const std::string junk = first.folder.write("junk.pem", "junk");
  expectOneLine(arenaOnFreePorts("--tls-cert=" + junk, "--tls-key=" + junk), 1, "are not a PEM certificate");
  expectOneLine(arenaOnFreePorts("--tls-cert=" + junk, "--tls-key=" + junk + ".gone"), 1,
                "junk.pem.gone: No such file");
}

TEST(StartUp, PlayersJoinOverHttpsAndOnlyIfTheyTrustTheCertificate) {
  const TempFolder tls;
  Process openssl{{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                   "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                   tls.path("key.pem"), "-out", tls.path("cert.pem")}};
  ASSERT_EQ(openssl.wait(), 0) << openssl.output();
  const Server server{arenaProgram, {"--tls-cert", tls.path("cert.pem"), "--tls-key", tls.path("key.pem")}};
  ASSERT_THAT(server.api.url, testing::StartsWith("https://"));

  Process load{{loadProgram, "--url", server.api.url, "--ca-file", tls.path("cert.pem"), "--clients=4",
                "--duration=1.5s"}};
  EXPECT_EQ(load.wait(), 0) << load.output();
  EXPECT_THAT(server.api.get("/v1/status").body, HasSubstr("certificate"));
  EXPECT_EQ(Http{"http://127.0.0.1:" + portOf(server.api)}.get("/v1/status").status, 0);
}

TEST(StartUp, PlayersJoinOverIPv6) {
  if (readFile("/proc/net/if_inet6").find(" lo") == std::string::npos)
    END_AS_MISSING("loopback has no IPv6 address");
  const Server server{arenaProgram, {"--bind=::1", "--admin-bind=::1"}};
  const Player player{server, {.match = "arena"}};
  EXPECT_THAT(server.admin.get("/v1/matches/" + player.matchId() + "/players").body, HasSubstr("[::1]:"));
}

TEST(Drain, WithNoPlayersExitsAtOnce) {
  Server server{minimalProgram, {"--drain-timeout=1h"}};
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
}

TEST(Drain, RefusesNewPlayersAllowsAResumeAndLetsTheMatchFinish) {
  Server server{fragileProgram, {"--drain-timeout=1h"}};
  Player player{server, {.match = "fragile"}};
  server.signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return server.admin.get("/readyz").status == 503; }));
  EXPECT_EQ(server.admin.get("/healthz").status, 200);
  EXPECT_EQ(server.api.post("/v1/join", R"({"match": "fragile"})").text("error"), "draining");

  player.disconnect();
  Player restarted{server, {.resume = player.session().resume}};
  EXPECT_EQ(restarted.session().player, player.session().player);
  server.command(player.matchId(), "finish", "Well played");
  EXPECT_EQ(restarted.awaitEnd().message, "Well played");
  EXPECT_EQ(server.wait(), 0);
}

TEST(Drain, AtItsDeadlineTellsWhoeverIsLeft) {
  Server server{arenaProgram, {"--drain-timeout=300ms"}};
  Player player{server, {.match = "arena"}};
  server.signal(SIGTERM);
  EXPECT_EQ(player.awaitEnd().reason, mw::EndReason::Shutdown);
  EXPECT_EQ(server.wait(), 0);
}

TEST(Drain, ASecondSignalClosesNow) {
  Server server{arenaProgram, {"--drain-timeout=1h"}};
  Player player{server, {.match = "arena"}};
  server.signal(SIGTERM);
  ASSERT_TRUE(server.says("Draining"));
  EXPECT_TRUE(player.stillPlays());
  server.signal(SIGTERM);
  EXPECT_EQ(player.awaitEnd().reason, mw::EndReason::Shutdown);
  EXPECT_EQ(server.wait(), 0);
}

TEST(Retries, ASignedInPlayerLeavesAndJoinsAgainOverEitherTransport) {
  const Server server{fragileProgram};
  for (const auto transport : {mw::TransportKind::Udp, mw::TransportKind::WebSocket}) {
    Player player{{.url = server.api.url, .transport = transport}};
    for (int count = 0; count < 20; ++count) {
      player.leave();
      player.join({.match = "greeter", .credentials = "ann"});
      // Every other time, it is cancelled somewhere on the way.
      if (count % 2 == 0) player.playFor(std::chrono::milliseconds{2 * count});
      if (count % 2 == 0) player.join({.match = "greeter", .credentials = "ann"});
      player.awaitPlay();
      ASSERT_FALSE(player.session().resumed);
    }
    EXPECT_EQ(server.admin.get("/v1/matches").json()["matches"].size(), 1U);
    player.setLink({.loss = 1});
    player.leave();
    EXPECT_TRUE(player.playUntil([&] { return server.metric("matchwood_matches") == 0; }));
  }
  EXPECT_EQ(server.metric("matchwood_drops_total"), 0);
}

/// HTTP that gets no answer while it is cut.
struct CuttableHttp final : mw::Http {
  struct Unanswered final : mw::HttpCall {
    std::optional<mw::HttpResponse> poll(mw::transport::Time /*now*/) override {
      return mw::HttpResponse{0, "cut off"};
    }
  };

  std::unique_ptr<mw::HttpCall> post(const std::string& url, std::string json) override {
    return cut ? std::make_unique<Unanswered>() : real->post(url, std::move(json));
  }

  bool cut = false;
  std::shared_ptr<mw::Http> real = mw::makeCurlHttp();
};

TEST(Resume, AfterATenSecondBlackoutThePlayerGoesOnWithNothingSpawnedTwice) {
  const Server server;
  const auto http = std::make_shared<CuttableHttp>();
  Player player{{.url = server.api.url, .http = http}};
  std::map<mw::NetId, int> spawns;
  player.replica().onSpawn([&](const mw::ReplicaEntity& entity) { ++spawns[entity.id()]; });
  player.join({.match = "arena"});
  player.awaitPlay();
  const mw::control::Joined before = player.session();

  http->cut = true;
  player.setLink({.loss = 1});
  player.playFor(10s);
  EXPECT_EQ(player.state(), mw::ClientState::Resuming);
  EXPECT_EQ(server.metric("matchwood_held_seats{state=\"dropped\"}"), 1);
  http->cut = false;
  player.setLink({});
  player.awaitPlay();

  EXPECT_TRUE(player.stillPlays());
  EXPECT_EQ(player.matchId(), before.matchId);
  EXPECT_EQ(player.session().player, before.player);
  EXPECT_NE(player.session().resume, before.resume);
  EXPECT_THAT(spawns, testing::Each(testing::Pair(testing::_, 1)));
  EXPECT_EQ(player.replica().stats().desyncs, 0U);
}

}  // namespace
}  // namespace e2e

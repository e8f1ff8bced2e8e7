#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>

#include "e2e/support/server.hpp"

namespace e2e {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

#ifdef MATCHWOOD_THREAD_SANITIZER
constexpr bool overflowsAreReported = false;  // the process dies of one before any handler runs
#else
constexpr bool overflowsAreReported = true;
#endif

/// Starts a match that is about to go wrong, and returns its id.
std::string sabotage(const Server& server, const std::string& kind) {
  std::string id = server.api.post("/v1/join", R"({"match": "fragile"})").text("match_id");
  server.command(id, "sabotage", kind);
  return id;
}

TEST(Faults, AMatchThatThrowsEndsAloneAndOnlyTheLogHasTheDetails) {
  const Server server{fragileProgram};
  Player victim{server, {.match = "fragile"}};
  Player bystander{server, {.match = "arena"}};
  server.command(victim.matchId(), "sabotage", "throw");
  EXPECT_EQ(victim.awaitEnd().reason, mw::EndReason::Error);
  EXPECT_THAT(victim.ending().message, Not(HasSubstr("sabotaged")));
  EXPECT_TRUE(server.says("sabotaged"));
  EXPECT_TRUE(bystander.stillPlays());
}

TEST(Faults, ACrashNamesTheMatchTickSystemAndStack) {
  for (const std::string kind : {"crash", "overflow"}) {
    if (kind == "overflow" && !overflowsAreReported) continue;
    Server server{fragileProgram};
    const std::string id = sabotage(server, kind);
    EXPECT_NE(server.wait(), 0);
    EXPECT_THAT(server.output(),
                HasSubstr("The server crashed cause=\"SIGSEGV\" match=\"" + id + "\" tick="));
    EXPECT_THAT(server.output(), HasSubstr("system=\"misbehave\""));
    EXPECT_THAT(server.output(),
                testing::ContainsRegex("at .*fragile-server 0x[0-9a-f]+ _Z[0-9](misbehave|recurse)"));
  }
}

TEST(Faults, AJobThatHangsIsNamedAndStopsNoShutdown) {
  Server server{fragileProgram, {"--job-timeout=500ms"}};
  const std::string id = server.api.post("/v1/join", R"({"match": "fragile"})").text("match_id");
  server.command(id, "hang a job", "");
  EXPECT_TRUE(server.reaches("matchwood_hung_jobs", 1));
  EXPECT_TRUE(server.says("match=" + id + " a job hung: the job from fragile_server.cpp:"));
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 1);
  EXPECT_THAT(server.output(), HasSubstr("Jobs given up"));
}

TEST(Faults, ACrashBetweenTicksOrInAJobNamesItsMatchToo) {
  for (const std::string place : {"a hook, at the close", "an admit hook", "a job", "a job's stack"}) {
    if (place.ends_with("stack") && !overflowsAreReported) continue;
    Server server{fragileProgram};
    const std::string id = server.api.post("/v1/join", R"({"match": "fragile"})").text("match_id");
    server.command(id, "mine", place);
    Player second{{.url = server.api.url}};
    second.join({.matchId = id});
    second.playUntil([&] { return second.state() != mw::ClientState::Joining; });
    if (place.ends_with("close")) server.signal(SIGINT);
    EXPECT_NE(server.wait(), 0);
    EXPECT_THAT(server.output(),
                testing::ContainsRegex("crashed .* match=\"" + id + "\" tick=[1-9][0-9]* system=\"." +
                                       place.substr(0, place.find('\''))));
  }
}

TEST(Faults, AHangOutsideAnyMatchFailsHealthzAndThenEndsTheProcessWithAReport) {
  Server server{fragileProgram, {"--hang-timeout=3s"}};
  Player player{{.url = server.api.url}};
  player.join({.match = "arena", .credentials = "hang"});
  EXPECT_TRUE(player.playUntil([&] { return server.admin.get("/healthz").status == 503; }));
  EXPECT_EQ(server.admin.get("/metrics").status, 200);
  EXPECT_EQ(server.wait(), 128 + SIGABRT);
  EXPECT_THAT(server.output(), testing::ContainsRegex("The server hung .* system=\".authentication"));
}

TEST(Faults, AMatchThatHangsIsReportedWithItsSystemAndStack) {
  Server server{fragileProgram, {"--hang-timeout=1s", "--log-format=json"}};
  const std::string id = sabotage(server, "hang");
  EXPECT_EQ(server.wait(), 1);

  const std::string log = server.output();
  const std::size_t start = log.rfind('{', log.find("A match hung"));
  const Json report = Json::parse(log.substr(start, log.find('\n', start) - start));
  EXPECT_EQ(report["match"], id);
  EXPECT_EQ(report["system"], "misbehave");
  EXPECT_TRUE(report["tick"].is_number());
  EXPECT_THAT(report["stack"].dump(), HasSubstr("misbehave"));
}

TEST(Faults, AProcessThatWasStoppedIsNotTakenForHung) {
  Server server{arenaProgram, {"--hang-timeout=1s"}};
  Player player{server, {.match = "arena"}};
  server.signal(SIGSTOP);
  player.playFor(1500ms);
  server.signal(SIGCONT);
  EXPECT_TRUE(player.stillPlays());
  EXPECT_TRUE(server.running());
}

TEST(Faults, ALogThatNobodyReadsStopsNeitherTicksNorTheExit) {
  const TempFolder folder;
  const std::string pipe = folder.path("log");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int descriptor = open(pipe.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  Process server{
      {"sh", "-c",
       "exec \"$0\" --udp-port=0 --http-port=0 --admin-port=0 --log-level=debug --max-load=1000 2>\"$1\"",
       arenaProgram, pipe}};
  std::string log;
  ASSERT_TRUE(eventually([&] {
    for (char letter = 0; read(descriptor, &letter, 1) == 1;) log += letter;
    return log.find(" workers=") != std::string::npos;
  }));
  for (const std::string filler(512, '.'); write(descriptor, filler.data(), filler.size()) > 0;) {
  }

  const std::size_t url = log.find("http://");
  Player player{{.url = log.substr(url, log.find(' ', url) - url)}};
  player.join({.match = "arena"});
  player.awaitPlay();
  EXPECT_TRUE(player.stillPlays());
  server.signal(SIGINT);
  player.awaitEnd();
  EXPECT_EQ(server.wait(), 0);
  close(descriptor);
}

/// A UDP socket that remembers the last datagram it sent.
struct RecordingIo final : mw::DatagramIo {
  void open(std::span<const mw::transport::Address> servers) override { real->open(servers); }
  void drain(mw::transport::DatagramSink& into) override { real->drain(into); }
  void send(const mw::transport::Datagram& datagram) override {
    last.assign(datagram.bytes.begin(), datagram.bytes.end());
    real->send(datagram);
  }

  std::vector<std::uint8_t> last;
  std::unique_ptr<mw::DatagramIo> real = mw::makeUdpIo();
};

TEST(Faults, GarbageTruncatedReplayedAndForgedDatagramsAreDroppedAndCounted) {
  const Server server;
  const auto io = std::make_shared<RecordingIo>();
  Player player{{.url = server.api.url, .io = io}};
  player.join({.match = "arena"});
  player.awaitPlay();
  ASSERT_TRUE(player.stillPlays());

  std::vector<std::uint8_t> forged = io->last;
  forged[1] += 100;  // a sequence that has not been used
  const std::pair<std::string, std::vector<std::uint8_t>> cases[] = {
      {"garbage", std::vector<std::uint8_t>(300, 0xff)},
      {"truncated", {io->last.begin(), io->last.begin() + 10}},
      {"replayed", io->last},
      {"forged", forged}};
  for (const auto& [cause, bytes] : cases) {
    io->real->send({.to = server.udp, .bytes = bytes});
    EXPECT_TRUE(server.reaches("matchwood_datagrams_dropped_total{cause=\"" + cause + "\"}", 1)) << cause;
  }
  EXPECT_TRUE(player.stillPlays());
  EXPECT_EQ(player.stats().resumes + player.replica().stats().desyncs, 0U);
}

TEST(Faults, AnHttpClientThatDripsItsRequestIsDisconnectedButAWebSocketStays) {
  const Server server{arenaProgram, {"--http-timeout=1s"}};
  Player player{{.url = server.api.url, .transport = mw::TransportKind::WebSocket}};
  player.join({.match = "arena"});
  player.awaitPlay();
  std::vector<int> dripping;
  for (const std::string_view start :
       {"GET /", "POST /v1/join HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n",
        "GET /v1/status HTTP/1.1\r\nHost: a\r\n\r\nGET /"}) {
    dripping.push_back(server.beginRequest(start));
  }
  for (int round = 0; round < 100 && !dripping.empty(); ++round) {
    player.playFor(100ms);
    std::erase_if(dripping, [](int descriptor) {
      return send(descriptor, "a", 1, MSG_NOSIGNAL) < 0 && close(descriptor) == 0;
    });
  }
  EXPECT_THAT(dripping, testing::IsEmpty());
  EXPECT_TRUE(player.stillPlays());
  EXPECT_EQ(player.stats().resumes, 0U);
}

TEST(Faults, StalledHttpClientsHoldUpNobodyAndAreDisconnected) {
  const Server server{arenaProgram, {"--http-threads=1", "--http-timeout=1s"}};
  std::vector<int> stalled;
  for (const std::string_view start :
       {"", "POST /v1/jo", "POST /v1/join HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{"}) {
    stalled.push_back(server.beginRequest(start));
  }
  Player player{server, {.match = "arena"}};
  for (const int descriptor : stalled) {
    char byte = 0;
    EXPECT_TRUE(player.playUntil([&] { return recv(descriptor, &byte, 1, MSG_DONTWAIT) == 0; }));
    close(descriptor);
  }
  EXPECT_TRUE(player.stillPlays());
}

TEST(Faults, PublicConnectionsLeaveDescriptorsForProbesAndFiles) {
  const TempFolder recordings;
  const Server server{arenaProgram, {"--http-timeout=1m", "--record=" + recordings.path()}};
  const rlimit few{128, 128};
  ASSERT_EQ(prlimit(server.id(), RLIMIT_NOFILE, &few, nullptr), 0);
  // Several threads accept, so which connections get in is a race, and it takes many to lose that race.
  std::vector<int> idle;
  const auto closeIfRefused = [](int descriptor) {
    char byte = 0;
    return recv(descriptor, &byte, 1, MSG_DONTWAIT) == 0 && close(descriptor) == 0;
  };
  for (int round = 0; round < 10; ++round) {
    while (idle.size() < 400) idle.push_back(server.beginRequest(""));
    ASSERT_TRUE(eventually([&] {
      std::erase_if(idle, closeIfRefused);
      return idle.size() <= 128 - 64;
    })) << idle.size();
  }
  ASSERT_THAT(idle, Not(testing::IsEmpty()));

  EXPECT_EQ(server.admin.get("/metrics").status, 200);
  const std::string_view join =
      "POST /v1/join HTTP/1.1\r\nHost: a\r\nContent-Length: 17\r\n\r\n{\"match\":\"arena\"}";
  ASSERT_EQ(send(idle.front(), join.data(), join.size(), MSG_NOSIGNAL), std::ssize(join));
  EXPECT_TRUE(eventually([&] { return !std::filesystem::is_empty(recordings.path()); }));
  for (const int descriptor : idle) close(descriptor);
}

}  // namespace
}  // namespace e2e

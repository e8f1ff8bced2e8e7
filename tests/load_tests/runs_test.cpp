// Scenarios against a real server. Times are only bounded from below, which holds on a busy machine too.
#include <gmock/gmock.h>

#include <csignal>
#include <matchwood/load/run.hpp>
#include <matchwood/transport/udp_socket.hpp>
#include <thread>

#include "bot_socket.hpp"
#include "e2e/support/server.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

double measured(const Report& report, const std::string& path) { return report.measures.at(path).value(); }

Plan planFrom(const e2e::Server& server, const std::string& scenario) {
  return readScenario(server.folder.write("scenario.toml", "format = 1\n" + scenario),
                      {.url = server.api.url});
}

TEST(BotSocket, KnowsWhenADatagramCameHoweverLateItIsRead) {
  auto server = transport::UdpSocket::listen(*transport::Address::parse("127.0.0.1:0"));
  BotSocket socket{std::nullopt, 1};
  socket.open({&server.localAddress(), 1});
  std::this_thread::sleep_for(200ms);  // the kernel turns its stamps on in the background
  const std::uint8_t byte = 1;
  socket.send({.to = server.localAddress(), .bytes = {&byte, 1}});
  const transport::Time before = std::chrono::steady_clock::now();
  ASSERT_TRUE(server.waitReadable(before + 5s));
  transport::ReceiveBatch{}.drain(
      server, [&](const transport::Datagram& got) { server.send({got.to, got.from, got.bytes}); });
  const transport::Time after = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(200ms);
  std::vector<transport::Time> arrivals;
  socket.replay(std::chrono::steady_clock::now(), [&](transport::Time at) { arrivals.push_back(at); });
  ASSERT_EQ(arrivals.size(), 1);
  EXPECT_GT(arrivals[0], before - 100ms);
  EXPECT_LT(arrivals[0], after + 100ms);
}

TEST(Run, GroupsPlayTheirOwnMatchesTalkAndChurnOnSeveralThreads) {
  const e2e::Server server;
  Plan plan = readScenario(MATCHWOOD_SOURCE_DIR "/tests/load_tests/fixtures/format-1.toml");
  plan.url = server.api.url;
  plan.threads = 2;
  const Report report = run(plan);
  EXPECT_TRUE(report.passed()) << report.summary();
  EXPECT_EQ(measured(report, "clients.joined"), 8);
  EXPECT_GT(measured(report, "groups.talkers.messages.received"), 0);
  EXPECT_GE(measured(report, "groups.talkers.input_ack_ms.p50"), 30);
  EXPECT_GT(measured(report, "groups.flaky.clients.resumes"), 0);
  EXPECT_EQ(measured(report, "groups.talkers.churn.drops"), 0);
  EXPECT_EQ(measured(report, "bots.threads"), 2);
  EXPECT_TRUE(server.reaches("matchwood_matches", 0)) << "bots that were away left their seats held";
}

TEST(Run, AJoinThatOutlastsTheRunIsSeenThrough) {
  const e2e::Server server;
  const Report report =
      run(planFrom(server, "stages = [{spike = '50ms', to = 2}]\n[[groups]]\nlink.rtt = '200ms'"));
  EXPECT_EQ(measured(report, "clients.joined"), 2);
  EXPECT_GT(measured(report, "join_ms.p50"), 400);
}

TEST(Run, MeasuresTheLossOfItsLinkAndBotsThatLeaveComeBack) {
  const e2e::Server server;
  const Report report = run(planFrom(server, R"(clients = 32
      duration = "2s"
      [[groups]]
      link.loss = "20%"
      [[groups]]
      churn = {leave_after = "500ms", away = 0})"));
  EXPECT_NEAR(measured(report, "groups.group1.loss_percent.down"), 20, 8);
  EXPECT_NEAR(measured(report, "groups.group1.loss_percent.up"), 20, 10);
  EXPECT_GE(measured(report, "groups.group2.clients.rejoins"), 16);
  EXPECT_EQ(measured(report, "clients.joined"), 32);
}

TEST(Run, AStalledServerCannotHideItsLatency) {
  const e2e::Server server;
  int seconds = 0;
  const auto stallOnce = [&](const Sample& /*sample*/) {
    if (++seconds != 1) return;
    server.signal(SIGSTOP);
    std::this_thread::sleep_for(1s);
    server.signal(SIGCONT);
  };
  const Report report = run(planFrom(server, "stages = [{ramp = '3s', to = 30}]"), {.onProgress = stallOnce});
  // A third of the joins were due during the stall, and so were a third of the inputs.
  EXPECT_GT(measured(report, "join_ms.p95"), 600);
  EXPECT_GT(measured(report, "input_ack_ms.p95"), 500);
  EXPECT_GT(measured(report, "snapshot_gap_ms.max"), 900);
}

TEST(Run, SaysWhenTheBotsThemselvesCannotKeepUp) {
  const e2e::Server server;
  const auto dawdle = [](Client& client, std::size_t /*index*/) {
    client.onSnapshot([](const SnapshotInfo& snapshot) {
      if (snapshot.tick % 8 < 2) std::this_thread::sleep_for(25ms);
    });
  };
  const Report report = run({.url = server.api.url, .clients = 4, .duration = 1s, .onClient = dawdle});
  EXPECT_TRUE(report.saturated());
  EXPECT_THAT(report.summary(), HasSubstr("The bots were saturated"));
}

TEST(Run, AMistakeThatOnlyTheSchemaRevealsNamesItsLineToo) {
  const e2e::Server server;
  for (const char* line :
       {"input.haeding = 1", "input.stop = 'yes'", "messages = [{name = 'shout', every = '1h'}]"}) {
    const Plan plan = planFrom(server, std::string{"clients = 1\n[[groups]]\n"} + line);
    EXPECT_THAT([&] { run(plan); },
                testing::ThrowsMessage<std::invalid_argument>(HasSubstr("scenario.toml:4: ")));
  }
}

TEST(Run, AGamesOwnBotPlaysAndRecordsItsOwnMeasure) {
  const e2e::Server server;
  const std::string program = MATCHWOOD_BINARY_DIR "/bin/arena-load";
  e2e::Process bots{
      {program, "--url", server.api.url, "--duration=1500ms", "--threshold=custom.rival_distance.p50>0"}};
  EXPECT_EQ(bots.wait(), 0) << bots.output();
}

TEST(Run, FlagsOverrideAScenarioAndTheSearchFindsWhereAThresholdBreaks) {
  const e2e::Server server;
  const std::string scenario = server.folder.write("s.toml",
                                                   "format = 1\nclients = 900\nduration = '1h'\nthresholds = "
                                                   "['clients.joined<1', 'tick_lateness_ms.p99<9999']");
  const std::string json = server.folder.path("r.json"), page = server.folder.path("r.html");
  e2e::Process bots{{e2e::loadProgram, "--clients=2", "--duration=100ms", scenario, "--url", server.api.url,
                     "--threshold=clients.joined<4", "--threshold=snapshots.verified>=0", "--find-capacity",
                     "--json", json, "--html", page}};
  ASSERT_EQ(bots.wait(), 0) << bots.output();
  EXPECT_EQ(e2e::Json::parse(e2e::readFile(json))["capacity"]["clients"], 3);
  // On a busy machine the bots are saturated, and the figure is a lower bound.
  EXPECT_THAT(e2e::readFile(page), testing::ContainsRegex("Capacity: (at least )?3 clients[.;]"));
}

TEST(Run, TheFlagsForALinkShowInWhatIsMeasuredOnBothTransports) {
  const e2e::Server server;
  const auto botsOver = [&](const char* transport) {
    return e2e::Process{{e2e::loadProgram, "--url", server.api.url, "--transport", transport, "--duration=1s",
                         "--rtt=100ms", "--jitter=10ms", "--loss=20%", "--threshold=rtt_ms.p50>80",
                         "--threshold=loss_percent.down>10"}};
  };
  e2e::Process datagrams = botsOver("udp"), streams = botsOver("ws");
  EXPECT_EQ(datagrams.wait(), 0) << datagrams.output();
  EXPECT_EQ(streams.wait(), 0) << streams.output();
}

TEST(Run, TwoSignalsAtOnceStillGiveAReportWhichHasNotPassed) {
  const e2e::Server server;
  const std::string json = server.folder.path("r.json");
  e2e::Process bots{
      {e2e::loadProgram, "--url", server.api.url, "--clients=1", "--duration=1h", "--json", json}};
  ASSERT_TRUE(bots.says("1 bots"));
  for (const int number : {SIGINT, SIGTERM, SIGINT, SIGTERM}) {
    bots.signal(number);
    std::this_thread::sleep_for(2ms);
  }
  ASSERT_EQ(bots.wait(), 130) << bots.output();
  EXPECT_EQ(e2e::Json::parse(e2e::readFile(json))["passed"], false);
}

TEST(Run, AReportOverwritesNeitherAScenarioNorTheOtherReport) {
  const e2e::TempFolder folder;
  const std::string scenario = folder.write("s.toml", "format = 1"), report = folder.path("report");
  const std::string nowhere = "--url=file:";
  EXPECT_EQ((e2e::Process{{e2e::loadProgram, nowhere, "--html", scenario}}.wait()), 2);
  EXPECT_EQ(e2e::readFile(scenario), "format = 1");
  EXPECT_EQ((e2e::Process{{e2e::loadProgram, nowhere, "--html", report, "--json", report}}.wait()), 2);
}

TEST(Run, RaisesTheLimitOnOpenFilesOrExplainsIt) {
  const e2e::Server server;
  const auto underLimit = [&](const std::string& limit) {
    return e2e::Strings{"/bin/sh",
                        "-c",
                        "ulimit " + limit + " 150 && exec \"$@\"",
                        "sh",
                        e2e::loadProgram,
                        "--url",
                        server.api.url,
                        "--clients=160",
                        "--duration=0",
                        "--verify=0%",
                        "--threshold=snapshots.verified>=0"};
  };
  e2e::Process raised{underLimit("-Sn")};
  EXPECT_EQ(raised.wait(), 0) << raised.output();
  e2e::Process refused{underLimit("-n")};
  EXPECT_EQ(refused.wait(), 1);
  EXPECT_THAT(refused.output(), HasSubstr("raise `ulimit -Hn`"));
}

}  // namespace
}  // namespace matchwood::load

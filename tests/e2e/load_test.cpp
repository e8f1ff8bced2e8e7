#include <gmock/gmock.h>

#include <csignal>
#include <matchwood/load/run.hpp>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replicator.hpp>
#include <thread>

#include "e2e/support/server.hpp"

namespace e2e {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct LoadRun : Process {
  LoadRun(const Server& server, const Strings& flags, const Strings& environment = {})
      : Process{commandFor(server, flags), environment}, file{server.folder.path("load.json")} {}

  static Strings commandFor(const Server& server, Strings flags) {
    flags.insert(flags.begin(),
                 {loadProgram, "--url", server.api.url, "--json", server.folder.path("load.json")});
    return flags;
  }
  [[nodiscard]] Json report() const { return Json::parse(readFile(file)); }

  std::string file;
};

TEST(Load, BotsOnABadNetworkAllJoinAndNeverDesync) {
  const Server server;
  LoadRun run{
      server,
      {"--match=arena", "--clients=32", "--duration=3s", "--rtt=100ms", "--jitter=20ms", "--loss=5%"}};
  ASSERT_EQ(run.wait(), 0) << run.output();
  const Json report = run.report();
  EXPECT_EQ(report["clients"]["joined"], 32);
  EXPECT_EQ(report["desyncs"], 0);
  EXPECT_GE(report["snapshots"]["verified"], 32);
  EXPECT_GT(report["rtt_ms"]["p50"], 90);
  EXPECT_GT(report["tick_lateness_ms"]["p99"], 0);
  EXPECT_THAT(run.output(), HasSubstr("32 bots in 2 matches"));
}

TEST(Load, AServerThatWasStoppedFailsTheRunAndShowsHowLateItWasAndWhatItSkipped) {
  const Server server;
  LoadRun run{server, {"--clients=2", "--duration=6s"}};
  ASSERT_TRUE(server.reaches("matchwood_players", 2));
  server.signal(SIGSTOP);
  std::this_thread::sleep_for(3s);
  server.signal(SIGCONT);
  ASSERT_EQ(run.wait(), 99) << run.output();
  EXPECT_THAT(run.output(), HasSubstr("BREACHED stalls<1"));
  EXPECT_THAT(run.output(), HasSubstr("The server stalled: 2 waits"));

  const Json report = run.report();
  EXPECT_GT(report["tick_lateness_ms"]["max"], 2900);
  EXPECT_GT(report["skipped_ticks"], 170);
  const Json stats = server.admin.get("/v1/stats").json();
  EXPECT_GT(stats["tick_lateness"]["buckets"].back()[0], 2900);
  EXPECT_GT(stats["skipped_ticks"], 170);
  EXPECT_GT(server.metric("matchwood_ticks_skipped_total"), 170);
  EXPECT_GT(server.metric("matchwood_tick_lateness_seconds_sum"), 2.9);
}

TEST(Load, AnArenaClientStaysWithinItsBandwidth) {
  const Server server;
  LoadRun near{server, {"--clients=16", "--duration=3s", "--threshold=down_bytes_per_client_second<=3400"}};
  EXPECT_EQ(near.wait(), 0) << near.output();
  EXPECT_GT(near.report()["down_bytes_per_client_second"], 1500);
  EXPECT_TRUE(server.reaches("matchwood_matches", 0)) << "the bots left their seats held";
  LoadRun far{
      server,
      {"--clients=16", "--duration=3s", "--rtt=100ms", "--threshold=down_bytes_per_client_second<=4800"}};
  EXPECT_EQ(far.wait(), 0) << far.output();
}

TEST(Load, ABreachedThresholdExits99AndSoDoesARunThatCheckedNothing) {
  const Server server{minimalProgram};
  LoadRun run{server, {"--clients=2", "--duration=1200ms", "--verify=0%", "--threshold", "clients.joined>2"}};
  EXPECT_EQ(run.wait(), 99);
  EXPECT_THAT(run.output(), HasSubstr("BREACHED clients.joined>2"));
  EXPECT_THAT(run.output(), HasSubstr("BREACHED snapshots.verified>0"));
  EXPECT_GT(run.report()["snapshots"]["received"], 0);
}

TEST(Load, WhenEveryJoinFailsItSaysWhy) {
  const Server server;
  LoadRun run{server, {"--match=chess", "--clients=3", "--duration=1h"}};
  EXPECT_EQ(run.wait(), 99);
  EXPECT_THAT(run.output(), HasSubstr("3 x \"unknown_match_type: "));
  EXPECT_EQ(run.report()["clients"]["failed"], 3);
}

TEST(Load, ARunThatCannotStartSaysWhyWithAnotherCode) {
  Server server;
  const std::pair<const char*, const char*> cases[] = {
      {"--loss=5", "--loss must be from 0% to 100%"},
      {"--duration=10", "--duration must be a duration with its unit"},
      {"--threshold=speed<1", "names no measure"},
      {"--clients=0", "--clients"}};
  for (const auto& [flag, cause] : cases) {
    LoadRun run{server, {flag}};
    EXPECT_EQ(run.wait(), 2);
    EXPECT_THAT(run.output(), HasSubstr(cause));
  }
  server.signal(SIGTERM);
  ASSERT_EQ(server.wait(), 0);
  LoadRun run{server, {}};
  EXPECT_EQ(run.wait(), 1);
  EXPECT_THAT(run.output(), HasSubstr("no answer from " + server.api.url));
}

TEST(Load, CtrlCStillReports) {
  const Server server{minimalProgram, {"--trusted-proxies=127.0.0.1", "--source-joins=1"}};
  LoadRun run{server, {"--clients=2", "--duration=1h"}, {"MATCHWOOD_API_KEY=" + apiKey}};
  ASSERT_TRUE(run.says("2 bots"));
  run.signal(SIGINT);
  EXPECT_EQ(run.wait(), 130);
  EXPECT_EQ(run.report()["clients"]["joined"], 2);
}

TEST(Load, BotsWhoLoseTheirMatchFailTheRun) {
  const Server server;
  LoadRun run{server, {"--clients=2", "--duration=1h"}};
  ASSERT_TRUE(run.says("2 bots"));
  server.signal(SIGINT);
  EXPECT_EQ(run.wait(), 99);
  EXPECT_THAT(run.output(), HasSubstr("2 x \"shutdown"));
  EXPECT_TRUE(run.report().at("entities_per_client").is_null());
}

struct Dot {
  float x = 50, y = 50;
};

/// Overwrites what a client of `minimal` holds for its newest tick, with its dot somewhere else.
void corrupt(mw::Client& client) {
  mw::GameTypes types;
  types.replicate<Dot>("position", {mw::field("x", &Dot::x).range(0, 200).step(0.01),
                                    mw::field("y", &Dot::y).range(0, 200).step(0.01)});
  mw::World world;
  mw::Replicator replicator{world, types};
  mw::Viewer& viewer = replicator.addViewer({.player = client.session().player});
  world.spawn(Dot{}, mw::Owner{client.session().player});
  mw::Replica& replica = client.replica();
  replicator.capture(replica.tick());
  viewer.prepare({});
  const mw::EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(replica.epoch()),
                                  .tick = static_cast<std::uint32_t>(replica.tick())};
  ASSERT_EQ(replica.apply(header, viewer.writeSnapshot(1).pages), mw::ApplyResult::Stored);
}

TEST(Load, ACorruptedReplicaIsReportedAsADesync) {
  const Server server{minimalProgram};
  const auto corruptUntilCaught = [](mw::Client& client, std::size_t /*index*/) {
    client.onSnapshot([&client](const mw::SnapshotInfo& /*snapshot*/) {
      if (client.replica().stats().desyncs == 0) corrupt(client);
    });
  };
  const auto report = mw::load::run(
      {.url = server.api.url, .clients = 1, .duration = 2500ms, .onClient = corruptUntilCaught});
  EXPECT_FALSE(report.passed());
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED desyncs<1"));
  EXPECT_TRUE(server.reaches("matchwood_resyncs_total", 1));
}

}  // namespace
}  // namespace e2e

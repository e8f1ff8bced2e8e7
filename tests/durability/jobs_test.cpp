// Jobs that a restart cuts short.
#include "durability/rig.hpp"

namespace bank {
namespace {

using testing::ElementsAre;

TEST(RestartedJobs, OneThatWasUnderWayRunsWithItsIdAndAFinishedOneDoesNot) {
  std::vector<std::string> ran;
  int answers = 0;
  Rig rig{{.more = [&](mw::Match& match) {
    match.onCommand("work", [&](const std::string& awaited) {
      const auto work = [&](const mw::JobId& id) { ran.push_back(id.text); };
      if (awaited.empty()) return match.startJob(work), "";
      return match.startJob(work, [&](const mw::JobResult&) { answers += match.replaying() ? 0 : 1; }), "";
    });
  }}};
  const std::string id = rig.join({.match = "bank"}).client.session().matchId;
  const auto work = [&](const char* awaited) {
    rig.server.host().command(id, "work", awaited, [](const auto&) {});
  };
  work("");
  work("awaited");
  rig.server.tick(5);
  work("awaited");
  rig.server.tick();  // it has run, and the match has yet to hear
  ASSERT_EQ(ran.size(), 3U);
  rig.server.restart();
  rig.server.tick(5);
  EXPECT_THAT(ran, ElementsAre(ran[0], ran[1], ran[2], ran[2]));
  EXPECT_EQ(std::set(ran.begin(), ran.end()).size(), 3U);
  EXPECT_EQ(answers, 2);
}

TEST(RestartedJobs, APlannedRestartPlaysOnUntilACheckpointCanBeTaken) {
  int replayed = 0;
  Rig rig{{.more = [&](mw::Match& match) {
    match.onCommand("work",
                    [&](const std::string&) { return match.startJob([] {}, [](const auto&) {}), ""; });
    match.world().registerSystem(
        "tally", [&] { replayed += match.replaying() && match.setup().type == "vault" ? 1 : 0; });
  }}};
  const Customer& ann = rig.join({.match = "vault"});
  const Customer& bob = rig.join({.match = "bank"});
  rig.server.holdJobs();
  rig.server.host().command(ann.client.session().matchId, "work", "", [](const auto&) {});
  rig.server.tick(3);
  rig.server.host().park();
  const std::uint64_t tick = bob.tick;
  rig.server.run(3s);
  EXPECT_GT(bob.tick, tick + 170);
  rig.server.holdJobs(false);
  rig.server.restart({.planned = true});
  EXPECT_TRUE(rig.allPlayOn());
  EXPECT_EQ(replayed, 0);
}

TEST(RestartedJobs, AClosedMatchKeepsItsJournalUntilItsSavesHaveRun) {
  int saves = 0, closes = 0;
  Rig rig{{.more = [&](mw::Match& match) {
    match.onClose([&](mw::EndReason) { closes += match.replaying() ? 0 : 1; });
    match.onLeave([&](mw::Player&) { match.startJob([&] { ++saves; }); });
  }}};
  const Customer& ann = rig.join({.match = "bank"});
  rig.server.holdJobs();
  ASSERT_TRUE(rig.server.host().close(ann.client.session().matchId, "time is up"));
  rig.server.restart();
  rig.server.holdJobs(false);
  EXPECT_EQ(rig.awaitEnd(ann).message, "time is up");
  EXPECT_EQ(std::pair(saves, closes), std::pair(1, 1));
  rig.server.run(1s);
  rig.server.restart();
  rig.server.run(1s);
  EXPECT_EQ(saves, 1);
  EXPECT_THAT(rig.filesIn("journals"), testing::IsEmpty());
}

TEST(RestartedJobs, ALoadStillWaitsForTheSaveOfTheMatchThatItsUserLeft) {
  std::string order;
  Rig rig{{.more = [&](mw::Match& match) {
    match.onJoin([&](mw::Player&) {
      match.startJob([&order, type = match.setup().type] { order += " load " + type; }, [](const auto&) {});
    });
    match.onLeave([&](mw::Player&) {
      match.startJob([&order, type = match.setup().type] { order += " save " + type; });
    });
  }}};
  mw::Client& ann = rig.server.addClient();
  ann.connect(rig.server.reserve(asUser("ann", {.match = "bank"}))->ticket);
  rig.server.run(20s);  // so that this match is restored last
  rig.server.holdJobs();
  ann.move({.match = "vault"});
  rig.server.run(200ms);
  ASSERT_EQ(ann.session().match, "vault");
  rig.server.restart();
  rig.server.holdJobs(false);
  rig.server.run(1s);
  EXPECT_EQ(order, " load bank save bank load vault");
}

}  // namespace
}  // namespace bank

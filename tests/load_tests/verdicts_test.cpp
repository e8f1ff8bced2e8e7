// Which runs fail with no threshold given, and the causes that they name.
#include <gmock/gmock.h>

#include <csignal>
#include <matchwood/load/run.hpp>

#include "e2e/support/server.hpp"

namespace matchwood::load {
namespace {

using testing::HasSubstr;

struct Verdict : testing::Test {
  /// Sends the server each signal once that many seconds have passed.
  Report play(const std::string& scenario, const std::map<int, int>& signals = {}) {
    int seconds = 0;
    const auto signalOnTime = [&](const Sample& /*sample*/) {
      if (const auto due = signals.find(++seconds); due != signals.end()) server.signal(due->second);
    };
    return run(planOf(scenario), {.onProgress = signalOnTime});
  }

  Plan planOf(const std::string& scenario) {
    return readScenario(server.folder.write("scenario.toml", "format = 1\nclients = 2\n" + scenario),
                        {.url = server.api.url});
  }

  e2e::Server server{e2e::arenaProgram, {"--connection-timeout=3s"}};
};

TEST_F(Verdict, AServerThatIsKilledFailsTheRunEvenInItsLastMoment) {
  const Report report = play("duration = '1500ms'", {{1, SIGKILL}});
  EXPECT_FALSE(report.passed());
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED server.unanswered<1"));
  for (const std::string& text : {report.summary(), report.html()})
    EXPECT_THAT(text, HasSubstr("The server stopped answering"));
  EXPECT_FALSE(e2e::Json::parse(report.json())["server_failures"].empty());
}

TEST_F(Verdict, AServerThatIsKilledOneSecondIntoFiveFailsTheRun) {
  const Report report = play("duration = '5s'", {{1, SIGKILL}});
  EXPECT_FALSE(report.passed());
  EXPECT_THAT(report.summary(), HasSubstr("The server stopped answering"));
}

TEST_F(Verdict, AServerThatIsFrozenForFifteenSecondsOfTwentyFiveFailsTheRunThoughEveryBotResumes) {
  const Report report = play("duration = '25s'", {{2, SIGSTOP}, {17, SIGCONT}});
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED server.unanswered<1"));
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED clients.lost<1"));
  EXPECT_THAT(report.summary(), HasSubstr("2 x \"the connection was lost\""));
  EXPECT_EQ(report.measures.at("clients.dropped"), 0) << report.summary();
  EXPECT_EQ(report.measures.at("stalls"), 0) << "a scenario that allows lost connections would still fail";
}

TEST_F(Verdict, AServerThatIsStillFrozenAtTheEndFailsTheRun) {
  const Report report = play("duration = '3500ms'", {{1, SIGSTOP}});
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED stalls<1"));
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED server.unanswered<1"));
}

TEST_F(Verdict, RefusedMessagesFailTheRunWithTheirNameAndReason) {
  const Report report = play(R"(duration = "1500ms"
      [[groups]]
      match = "arena"
      messages = [{name = "say", every = "300ms", fields.text = "nobody listens here"}])");
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED messages.failed<1"));
  EXPECT_THAT(report.summary(), testing::ContainsRegex("Failed messages\n  [0-9]+ x \"say: [a-z]"));
}

TEST_F(Verdict, SoDoUnreliableOnesOfWhoseRefusalNoBotIsTold) {
  const e2e::Server pinged{e2e::fragileProgram};
  Plan plan = planOf("duration = '1500ms'\n[[groups]]\nmessages = [{name = 'ping', every = '200ms'}]");
  plan.url = pinged.api.url;
  const Report report = run(plan);
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED messages.failed<1"));
  EXPECT_THAT(report.summary(), HasSubstr("unreliable messages: "));
}

TEST_F(Verdict, BotsThatLeaveAndDropOnPurposeWithMessagesUnderWayPass) {
  const Report report = play(R"(duration = "5s"
      [[groups]]
      match = "frontier"
      link.rtt = "600ms"
      churn = {leave_after = "1500ms", away = 0}
      messages = [{name = "say", every = "500ms", fields.text = "hello"}]
      [[groups]]
      churn = {drop_after = "500ms", away = "3200ms"})");
  EXPECT_TRUE(report.passed()) << report.summary();
  EXPECT_GT(report.measures.at("messages.sent"), 0);
  EXPECT_GT(report.measures.at("churn.leaves"), 0);
  EXPECT_GT(report.measures.at("churn.drops"), 0);
}

TEST_F(Verdict, BotsWhoseMatchFinishesWhileTheyAreAwayJoinAnother) {
  const e2e::Server brief{e2e::fragileProgram};
  Plan plan = planOf(R"(duration = "5s"
      [[groups]]
      match = "brief"
      credentials = "bot {n}"
      churn = {drop_after = "500ms", away = "2500ms"})");
  plan.url = brief.api.url;
  const Report report = run(plan);
  EXPECT_EQ(report.measures.at("clients.dropped"), 0) << report.summary();
  EXPECT_GE(report.measures.at("clients.rejoins"), 2);
}

TEST_F(Verdict, OneCtrlCThatStopsTheServerTooBreachesNothing) {
  bool interrupted = false;
  const auto stopBoth = [&](const Sample& sample) {
    if (sample.seconds < 2) return;
    interrupted = true;
    server.signal(SIGINT);
    server.wait();
  };
  const Report report =
      run(planOf("duration = '1h'"), {.onProgress = stopBoth, .interrupted = [&] { return interrupted; }});
  EXPECT_TRUE(report.interrupted);
  EXPECT_THAT(report.summary(), testing::Not(HasSubstr("BREACHED")));
}

}  // namespace
}  // namespace matchwood::load

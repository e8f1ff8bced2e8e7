#include <gmock/gmock.h>

#include <filesystem>

#include "e2e/support/process.hpp"
#include "schedule.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Scenario, Format1ReadsAsItAlwaysHas) {
  const Plan plan = readScenario(MATCHWOOD_SOURCE_DIR "/tests/load_tests/fixtures/format-1.toml");
  EXPECT_EQ(plan.name, "Café night");
  EXPECT_EQ(plan.url, "http://127.0.0.1:9");
  EXPECT_EQ(plan.verify, 0.5);
  EXPECT_EQ(plan.seed, 7);
  EXPECT_THAT(plan.stages, testing::ElementsAre(testing::FieldsAre(2s, 4), testing::FieldsAre(0s, 8),
                                                testing::FieldsAre(1s, 8), testing::FieldsAre(0s, 4),
                                                testing::FieldsAre(1s, 4)));
  EXPECT_EQ(plan.thresholds.at(1), "join_ms.p99<4000");

  const Group& talkers = plan.groups.at(0);
  EXPECT_EQ(talkers.weight, 3);
  EXPECT_EQ(talkers.join.match, "frontier");
  EXPECT_EQ(talkers.join.profile, (Properties{{"level", "3"}, {"skin", "red"}}));
  EXPECT_EQ(talkers.link->delay, 20ms);
  EXPECT_DOUBLE_EQ(talkers.link->reordering, 0.03);
  EXPECT_EQ(std::get<double>(talkers.input.at(0).value), 1.5);
  EXPECT_EQ(talkers.input.at(1).kind, FieldPattern::Kind::Sweep);
  EXPECT_EQ(talkers.input.at(1).period, 4s);
  EXPECT_EQ(talkers.input.at(2).share, 0.25);
  EXPECT_EQ(std::get<std::string>(talkers.messages.at(0).fields.at(1).value), "hello from {n}");

  const Group& flaky = plan.groups.at(1);
  EXPECT_EQ(flaky.join.transport, TransportKind::WebSocket);
  EXPECT_EQ(flaky.join.credentials, "token-{n}");
  EXPECT_EQ(flaky.churn.leaveAfter, 1min);
  EXPECT_EQ(flaky.churn.dropAfter, 1s);
  EXPECT_EQ(flaky.churn.away, 200ms);
}

TEST(Scenario, EachShippedOneIsValid) {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator{MATCHWOOD_SOURCE_DIR "/load_tests/scenarios"}) {
    const Plan plan = readScenario(file.path());
    checkPlan(plan);
    names.push_back(plan.name);
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"Smoke", "Capacity", "Churn", "Bad network", "Soak"}));
}

TEST(Scenario, AMistakeNamesItsLine) {
  const e2e::TempFolder folder;
  const std::pair<std::string, const char*> cases[] = {
      {"clients = 4", ":1: a scenario starts with format = 1"},
      {"\nformat = 2", ":2: format must be 1"},
      {"format = 1\nclients = = 4", ":2: "},
      {"format = 1\nclents = 4", ":2: unknown key \"clents\""},
      {"format = 1\nclients = 0", ":2: clients must be a whole number"},
      {"format = 1\nduration = 10", ":2: duration must be a duration with its unit"},
      {"format = 1\nverify = 0.1", ":2: verify must be from 0% to 100%"},
      {"format = 1\nthresholds = [\n'desyncs<1',\n'speed<1']",
       ":4: the threshold \"speed<1\" names no measure"},
      {"format = 1\nstages = [\n{ramp = '1s', to = 1},\n{ramp = '1s'}]", ":4: a stage is"},
      {"format = 1\nstages = [{hold = '1s'}]", ":2: the stages never have a bot"},
      {"format = 1\nstages = [{ramp = '1s', to = 1}]\nclients = 4",
       ":3: clients cannot be given beside stages"},
      {"format = 1\n[groups]", ":2: groups must be a list"},
      {"format = 1\n[[groups]]\nname = 'a'\n[[groups]]\nname = 'a'", ":5: another group has this name"},
      {"format = 1\n[[groups]]\ntransport = 'tcp'", ":3: transport must be one of \"udp\", \"ws\""},
      {"format = 1\n[[groups]]\nbot = 'hunter'", ":3: this program has no bot called"},
      {"format = 1\n[[groups]]\ncredentials_file = 'none.txt'", ":3: cannot read"},
      {"format = 1\n[[groups]]\n[groups.link]\nloss = '101%'", ":4: loss must be"},
      {"format = 1\n[[groups]]\n[groups.input]\naim = {pattern = 'spin'}", ":4: pattern must be one of"},
      {"format = 1\n[[groups]]\n[[groups.messages]]\nname = 'say'",
       ":3: each of messages needs the key \"every\""}};
  for (const auto& mistake : cases) {
    const std::string file = folder.write("bad.toml", mistake.first);
    EXPECT_THAT([&] { readScenario(file); },
                testing::ThrowsMessage<std::invalid_argument>(HasSubstr(file + mistake.second)));
  }
}

TEST(Scenario, CredentialsComeOneALineAndNoTwoBotsShareOne) {
  const e2e::TempFolder folder;
  folder.write("users.txt", "\xEF\xBB\xBFone\r\n\r\n  two \r\nthree");
  Plan plan = readScenario(
      folder.write("s.toml", "format = 1\nclients = 3\n[[groups]]\ncredentials_file = 'users.txt'"));
  EXPECT_THAT(plan.groups.at(0).credentials, testing::ElementsAre("one", "two", "three"));
  checkPlan(plan);
  plan.setPeak(4);
  EXPECT_THROW(checkPlan(plan), std::invalid_argument);
}

}  // namespace
}  // namespace matchwood::load

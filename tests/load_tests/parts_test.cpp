// A run that is split over several processes, and the one report that is made of it.
#include <gmock/gmock.h>

#include <deque>
#include <mutex>
#include <set>

#include "e2e/support/server.hpp"
#include "part.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Parts : testing::Test {
  /// Its bots joined this often, and each took that long.
  static PartResult partWith(std::size_t number, std::int64_t joins, Seconds each, const Plan& plan = {}) {
    PartResult result{.part = {number, 2}, .terms = termsOf(plan, {number, 2}), .outline = plan};
    Totals bots;
    bots[Count::Joined] = bots[Count::Playing] = bots[Count::Verified] = joins;
    for (std::int64_t join = 0; join < joins; ++join) bots.add(Timing::Join, each);
    result.seen = {.atStart = {Totals{}}, .atEnd = {bots}, .seconds = 1, .threads = 1};
    result.slices.add({1.01, 1, bots});
    return result;
  }

  std::string fileOf(const PartResult& result) { return fileWith(textOf(result)); }
  std::string fileWith(const std::string& text) {
    return folder.write(std::to_string(++files) + ".json", text);
  }

  static std::string refusalOf(const e2e::Strings& parts) {
    try {
      mergeParts(parts);
    } catch (const std::invalid_argument& refusal) {
      return refusal.what();
    }
    return "they merged";
  }

  static std::string secondsFromNow(Seconds wait) {
    return std::to_string((Seconds{std::chrono::system_clock::now().time_since_epoch()} + wait).count());
  }

  e2e::TempFolder folder;
  int files = 0;
};

TEST_F(Parts, PercentilesAreOfAllValuesAndTheServerCountsOnce) {
  PartResult quick = partWith(1, 98, 10ms), slow = partWith(2, 2, 900ms);
  for (PartResult* part : {&quick, &slow}) {
    part->seen.server = ServerStatus{.skippedTicks = 5, .refusedMessages = 7};
    part->seen.atEnd[0][Count::UnreliableSent] = 50;
    part->seen.unanswered = {{"refused", part == &slow ? 3 : 2}};
  }
  slow.seen.server->tickTimeMs.add(4);
  slow.seen.saturated = true;
  const Report report = mergeParts({fileOf(slow), fileOf(quick)}, {"join_ms.p95<11"});
  for (const auto& [path, value] : Measures{{"clients.joined", 100},
                                            {"join_ms.p95", 10},
                                            {"join_ms.p99", 900},
                                            {"skipped_ticks", 5},
                                            {"messages.failed", 7},
                                            {"server.unanswered", 3},
                                            {"tick_time_ms.max", 4},
                                            {"bots.threads", 2},
                                            {"bots.saturated", 1}})
    EXPECT_EQ(report.measures.at(path), value) << path;
  EXPECT_THAT(report.summary(), HasSubstr("ok       join_ms.p95<11"));
  ASSERT_EQ(report.timeline.size(), 1);
  EXPECT_EQ(report.timeline[0].measures.at("join_ms.p50"), 10);
  EXPECT_EQ(report.timeline[0].measures.at("join_ms.p99"), 900);
}

TEST_F(Parts, ALongTimelineIsBoundedAndLosesTheBotsOfAPartThatEnded) {
  PartResult lasting = partWith(1, 3, 1ms), brief = partWith(2, 4, 1ms);
  brief.seen.interrupted = true;
  Totals second;
  second[Count::Snapshots] = 90;
  for (int end = 2; end <= 1000; ++end) lasting.slices.add({end + 0.01, 1, second, {{"skipped_ticks", end}}});
  const Report report = mergeParts({fileOf(brief), fileOf(lasting)});
  ASSERT_EQ(report.timeline.size(), 250);
  EXPECT_EQ(report.timeline[0].measures.at("clients.playing"), 7);
  EXPECT_EQ(report.timeline[1].measures.at("clients.playing"), 3);
  EXPECT_EQ(report.timeline[1].measures.at("snapshots_per_second"), 90);
  EXPECT_EQ(report.timeline[1].measures.at("skipped_ticks"), 8);
  EXPECT_FALSE(report.passed());
}

TEST_F(Parts, AThresholdOnAGroupHasItsTimeInTheMergedReport) {
  const Plan plan{.groups = {{.name = "near"}, {.name = "far"}}};
  e2e::Strings parts;
  for (const std::size_t number : {1, 2}) {
    PartResult part{.part = {number, 2}, .terms = termsOf(plan, {number, 2}), .outline = plan};
    Totals far;
    far.add(Timing::RoundTrip, number * 100ms);
    part.seen = {.atStart = {{}, {}}, .atEnd = {{}, far}, .setting = {.started = "long ago"}};
    part.slices.add({7.01, 1, far, {}, {{}, far}});
    parts.push_back(fileOf(part));
  }
  const Report report = mergeParts(parts, {"groups.far.rtt_ms.max<150"});
  EXPECT_EQ(report.timeline.at(0).measures.at("groups.far.rtt_ms.max"), 200);
  EXPECT_THAT(report.html(), testing::AllOf(HasSubstr(">at 7 s</a>"), HasSubstr("long ago")));
}

TEST_F(Parts, AMissingRepeatedForeignOrDamagedPartIsRefused) {
  const std::string first = fileOf(partWith(1, 1, 1ms)), text = textOf(partWith(2, 1, 1ms));
  const auto edited = [&](const char* key, const e2e::Json& value) {
    e2e::Json json = e2e::Json::parse(text);
    json[key] = value;
    return fileWith(json.dump());
  };
  Plan lossy;
  lossy.groups[0].link = {.loss = 0.1};
  EXPECT_THAT(refusalOf({first}), HasSubstr("of the run's 2 parts, these are missing: 2"));
  for (const auto& [other, cause] : std::map<std::string, std::string>{
           {first, "are both part 1"},
           {fileOf(partWith(2, 1, 1ms, {.seed = 2})), R"(differ in --seed: "1" and "2")"},
           {fileOf(partWith(2, 1, 1ms, lossy)), "differ in groups"},
           {folder.path("absent"), "absent cannot be read"},
           {folder.path(), "cannot be read"},
           {fileWith(""), "its part has not finished"},
           {fileWith(text.substr(0, text.size() / 2)), "is not a whole file"},
           {fileWith(Report{}.json()), "is not a whole file"},
           {edited("format", 2), "is not of format 1"},
           {edited("part", 3), "is damaged"},
           {edited("groups", e2e::Json::array()), "is damaged"},
           {edited("timeline", {1}), "is damaged"}})
    EXPECT_THAT(refusalOf({first, other}), HasSubstr(cause));
}

TEST_F(Parts, TheFirstFormatStillOpens) {
  const std::string file = MATCHWOOD_SOURCE_DIR "/tests/load_tests/fixtures/part-format-1.json";
  const Report report = mergeParts({file});
  EXPECT_EQ(report.measures.at("groups.talkers.clients.joined"), 6);
  EXPECT_EQ(e2e::Json::parse(textOf(readPart(file))), e2e::Json::parse(e2e::readFile(file)));
}

TEST_F(Parts, FlagsAreReadStrictly) {
  for (const char* text : {"", "2", "0/2", "3/2", "1/1001", "-1/2", "1/2x"})
    EXPECT_FALSE(parsePart(text)) << text;
  for (const char* text : {"", "soon", "nan", "-1", "1893456000000", "2030-01-01T00:00:00"})
    EXPECT_FALSE(parseMoment(text)) << text;
  for (const char* text : {"1893456000", "2030-01-01T00:00:00Z", "2030-01-01T02:00:00+02:00"})
    EXPECT_EQ(parseMoment(text), std::chrono::system_clock::time_point{1893456000s}) << text;
  for (const auto& [flag, cause] : std::map<std::string, std::string>{
           {"--seed=1", "s ago"}, {"--clients=1", "too few for 2 parts"}, {"--json=report", "excludes"}}) {
    e2e::Process part{
        {e2e::loadProgram, "--part=1/2", "--start-at=5", "--part-file=" + folder.path("part"), flag}};
    EXPECT_EQ(part.wait(), 2);
    EXPECT_THAT(part.output(), HasSubstr(cause));
  }
}

TEST_F(Parts, EachBotIsInOnePartAndNoneComesBeforeTheStart) {
  const e2e::Server server;
  std::mutex mutex;
  std::multiset<std::size_t> bots;
  const auto start = std::chrono::system_clock::now() + 1s;
  Plan plan{.url = server.api.url, .stages = {{0s, 7}, {50ms, 7}}, .threads = 2};
  plan.onClient = [&](Client& /*client*/, std::size_t index) {
    EXPECT_GT(std::chrono::system_clock::now(), start - 10ms);
    const std::scoped_lock lock{mutex};
    bots.insert(index);
  };
  runPart(plan, {2, 3, start});
  EXPECT_THAT(bots, testing::ElementsAre(1, 4));
}

TEST_F(Parts, ThreeProcessesGiveOneReportThatIsJudgedAsAWhole) {
  const e2e::Server server;
  const std::string start = "--start-at=" + secondsFromNow(2500ms);
  std::deque<e2e::Process> parts;
  e2e::Strings merge{e2e::loadProgram, "merge", "--json=" + folder.path("report.json"),
                     "--html=" + folder.path("report.html")};
  for (const std::string number : {"1", "2", "3"}) {
    merge.push_back(folder.path(number));
    parts.emplace_back(e2e::Strings{e2e::loadProgram, "--url=" + server.api.url, "--clients=10",
                                    "--duration=1500ms", "--threshold=clients.joined==10",
                                    "--part=" + number + "/3", start, "--part-file=" + merge.back()});
  }
  for (e2e::Process& part : parts) ASSERT_EQ(part.wait(), 0) << part.output();

  e2e::Process passing{merge};
  EXPECT_EQ(passing.wait(), 0) << passing.output();
  const e2e::Json report = e2e::Json::parse(e2e::readFile(folder.path("report.json")));
  EXPECT_EQ(report["clients"]["joined"], 10);
  EXPECT_GT(report["input_ack_ms"]["p50"], 0);
  EXPECT_GT(report["tick_time_ms"]["max"], 0);
  EXPECT_GT(report["timeline"].at(0)["seconds"], 0);
  EXPECT_THAT(e2e::readFile(folder.path("report.html")), HasSubstr("clients.joined==10"));

  merge.emplace_back("--threshold=clients.joined<5");
  EXPECT_EQ(e2e::Process{merge}.wait(), 99);
  e2e::Process careless{
      {e2e::loadProgram, "merge", "--json", folder.path("1"), folder.path("2"), folder.path("3")}};
  EXPECT_EQ(careless.wait(), 2);
  EXPECT_EQ(readPart(folder.path("1")).part.number, 1);
}

}  // namespace
}  // namespace matchwood::load

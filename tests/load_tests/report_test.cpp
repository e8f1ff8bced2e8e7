#include <gmock/gmock.h>

#include <matchwood/load/report.hpp>
#include <nlohmann/json.hpp>

#include "capacity.hpp"
#include "setting.hpp"
#include "slices.hpp"
#include "timeline.hpp"
#include "totals.hpp"

namespace matchwood::load {
namespace {

using testing::HasSubstr;

constexpr std::array faults{"desyncs", "clients.failed",  "clients.dropped",  "clients.lost",
                            "stalls",  "messages.failed", "server.unanswered"};

Measures healthyRun() {
  Measures measures{{"snapshots.verified", 7}, {"rtt_ms.p99", 2.5}, {"tick_lateness_ms.p99", std::nullopt}};
  for (const char* fault : faults) measures[fault] = 0;
  return measures;
}

bool holds(std::string_view text) { return Threshold{text, healthyRun()}.heldBy(healthyRun()); }

TEST(Threshold, ComparesAMeasureByItsPath) {
  for (const char* text :
       {"rtt_ms.p99<3", "rtt_ms.p99 <= 2.5", "rtt_ms.p99>=2.5", "desyncs==0", "desyncs!=1", "desyncs>-1"}) {
    EXPECT_TRUE(holds(text)) << text;
  }
  for (const char* text : {"rtt_ms.p99<2.5", "rtt_ms.p99>2.5", "desyncs==1", "desyncs!=0"})
    EXPECT_FALSE(holds(text)) << text;
}

TEST(Threshold, IsBreachedByAMeasureThatWasNotTaken) { EXPECT_FALSE(holds("tick_lateness_ms.p99<1000")); }

TEST(Threshold, RefusesWhatItCannotCheck) {
  for (const char* text :
       {"", "desyncs", "desyncs<", "desyncs=<1", "desyncs<1x", "desyncs<nan", "desync<1", "<1"}) {
    EXPECT_THROW(holds(text), std::invalid_argument) << text;
  }
}

TEST(Report, FailsByDefaultOnEachFaultAndWhenNothingWasChecked) {
  Measures bad{{"snapshots.verified", 0}};
  for (const char* fault : faults) bad[fault] = 1;
  for (const auto& [path, value] : bad) {
    Report report{.measures = healthyRun(), .thresholds = withDefaults({}, healthyRun())};
    EXPECT_TRUE(report.passed());
    report.measures[path] = value;
    EXPECT_FALSE(report.passed()) << path;
    EXPECT_THAT(report.summary(), HasSubstr(std::string{"BREACHED "} + path));
  }
}

TEST(Report, AThresholdReplacesTheDefaultForItsMeasure) {
  Report report{.measures = healthyRun(),
                .thresholds = withDefaults({{"clients.failed<5", healthyRun()}}, healthyRun())};
  report.measures["clients.failed"] = 4;
  EXPECT_TRUE(report.passed());
}

TEST(Report, AGroupsOwnThresholdLeavesTheDefaultToTheOtherGroups) {
  Measures measures = healthyRun();
  measures["groups.flaky.clients.lost"] = measures["clients.lost"] = 3;
  measures["groups.steady.clients.lost"] = 0;
  Report report{.measures = measures,
                .thresholds = withDefaults({{"groups.flaky.clients.lost<5", measures}}, measures)};
  EXPECT_TRUE(report.passed());
  report.measures["groups.steady.clients.lost"] = 1;
  EXPECT_THAT(report.summary(), HasSubstr("BREACHED groups.steady.clients.lost<1"));
}

TEST(Report, ReasonsThatAllDifferTakeBoundedRoomAndAreAllCounted) {
  Totals totals;
  for (int card = 0; card < 1000; ++card) totals.failMessage("play", "no card " + std::to_string(card));
  EXPECT_EQ(totals.messageFailures.size(), 101);
  EXPECT_EQ(totals.messageFailures.at("other causes"), 900);
}

TEST(Report, RefusalsThatNoBotHeardOfAreLaidToThoseWhoSentUnreliableMessages) {
  std::vector<Totals> groups(2);
  groups[0].failMessage("say", "over the rate limit", 3);
  addUntoldRefusals(groups, 50);
  EXPECT_EQ(sumOf(groups)[Count::MessagesFailed], 3) << "other players' refusals are not the bots'";
  groups[1][Count::UnreliableSent] = 20;
  addUntoldRefusals(groups, 10);
  EXPECT_EQ(groups[0][Count::MessagesFailed], 3);
  EXPECT_EQ(groups[1][Count::MessagesFailed], 7);
}

TEST(Report, JsonNestsMeasuresByPath) {
  const auto json = nlohmann::json::parse(Report{.measures = healthyRun()}.json());
  EXPECT_EQ(json["snapshots"]["verified"].dump(), "7");
  EXPECT_EQ(json["rtt_ms"]["p99"], 2.5);
  EXPECT_TRUE(json["tick_lateness_ms"].at("p99").is_null());
}

TEST(Report, UsersTextStaysTextInThePageAndOnATerminal) {
  const std::string text = "</title><script>'\"&\033[2J";
  const Report report{.name = text,
                      .joinFailures = {{text, 1}},
                      .disconnects = {{text, 2}},
                      .messageFailures = {{text, 3}},
                      .unanswered = {{text, 4}},
                      .setting = {text, text, 1, 1, {{text, text, text, text}, {text}}}};
  EXPECT_THAT(report.html(), testing::Not(HasSubstr("<script")));
  EXPECT_THAT(report.html(), HasSubstr("<h1>&#60;/title&#62;&#60;script&#62;&#39;&#34;&#38;"));
  EXPECT_THAT(report.summary(), testing::Not(HasSubstr("\033")));
  EXPECT_EQ(nlohmann::json::parse(report.json())["name"], text);
}

TEST(Report, SaysWhenAndWhereItRanButNoSecret) {
  Plan plan{.url = "https://ann:secret@game.example/a@b"};
  plan.groups[0].join.code = "secret";
  plan.groups[0].link = {.delay = std::chrono::milliseconds{50}, .loss = 0.02};
  const Report report{.setting = settingOf(plan, std::chrono::sys_seconds{std::chrono::seconds{1893456000}})};
  for (const std::string& text : {report.html(), report.json()}) {
    for (const char* fact :
         {"2030-01-01T00:00:00Z", "https://game.example/a@b", "100 ms round trip, 2% loss"})
      EXPECT_THAT(text, HasSubstr(fact));
    EXPECT_THAT(text, testing::Not(HasSubstr("secret")));
  }
}

TEST(Report, EveryMeasureThatHasATimeIsChartedWhenItsThresholdIsBreached) {
  Plan plan{.groups = {{.name = "one"}, {.name = "two"}}, .measures = {"kills"}};
  Totals bots;
  bots.counts.fill(5);
  for (FineHistogram& timing : bots.timings) timing.add(5);
  bots.custom["kills"].add(5);
  const ServerStatus server{.skippedTicks = 5, .latenessMs = bots.timings[0], .tickTimeMs = bots.timings[0]};
  Slice slice{3, 1, bots, serverMeasures(server), {bots, bots}};
  slice.server.insert({{"server.unanswered", 0}, {"so_far.skipped_ticks", 5}, {"so_far.hung_matches", 0}});
  for (const auto& [path, value] : knownMeasures(plan)) plan.thresholds.push_back(path + "<0");

  const Report report = reportOf(plan, {.atStart = {{}, {}}, .atEnd = {bots, bots}, .server = server},
                                 {Sampler{plan}.next(slice)});
  const std::string page = report.html();
  std::vector<std::string> timeless;
  for (std::size_t index = 0; index < report.thresholds.size(); ++index) {
    const std::string id = "breach-" + std::to_string(index + 1);
    if (page.find("<figure id=\"" + id + '"') == std::string::npos) {
      timeless.push_back(report.thresholds[index].path());
    } else {
      EXPECT_THAT(page, HasSubstr("<a href=\"#" + id + "\">at 3 s</a>"));
    }
  }
  EXPECT_THAT(timeless,
              testing::ElementsAre("bots.cpu_percent", "bots.saturated", "bots.threads", "duration_seconds",
                                   "entities_per_client", "groups.one.entities_per_client",
                                   "groups.two.entities_per_client"));
}

TEST(Report, AChartBreaksWhereNothingWasMeasuredAndIsLeftOutIfNothingWas) {
  Report report;
  for (const int second : {1, 2, 3, 4, 5, 6, 7, 8}) {
    const bool measured = second != 3 && second != 5;
    report.timeline.push_back({1.0 * second, {{"rtt_ms.p50", measured ? std::optional{4.0} : std::nullopt}}});
  }
  EXPECT_THAT(report.html(),
              testing::ContainsRegex("<g class=.s0.><path d=.M[0-9. ]+L[0-9. ]+M[0-9. ]+(L[0-9. ]+){2}./>"
                                     "<circle cx=.218.0[^>]+></g></svg></figure>\n</div>"));
  EXPECT_THAT(report.html(), HasSubstr("Not measured in this run: Clients; "));
}

TEST(Timeline, StaysBoundedAndKeepsASpike) {
  Timeline timeline;
  for (int second = 1; second <= 5000; ++second)
    timeline.add({static_cast<double>(second), {{"late", second == 777 ? 99 : 1}}});
  ASSERT_EQ(timeline.samples().size(), 313);
  EXPECT_EQ(timeline.samples().back().seconds, 5000);
  for (const Sample& sample : timeline.samples())
    EXPECT_EQ(sample.measures.at("late"), sample.seconds == 784 ? 99 : 1);
  timeline.addApart({5000.6, {{"late", 0}}});
  EXPECT_EQ(timeline.samples().back().measures.at("late"), 0);
}

/// Searches from 100 to 4,000 on a server that holds `limit` clients.
Report searchWithLimit(std::size_t limit, bool saturated = false) {
  return searchCapacity(100, 4000, [=](std::size_t clients) {
    const Measures measures{{"clients.joined", clients}, {"bots.saturated", saturated && clients > limit}};
    return Report{.measures = measures,
                  .thresholds = {{"clients.joined<=" + std::to_string(limit), measures}}};
  });
}

TEST(Capacity, IsFoundWithinFivePercentAndReportsThatRun) {
  for (const std::size_t limit : {1, 7, 99, 100, 1234, 3999}) {
    const Report report = searchWithLimit(limit);
    EXPECT_TRUE(report.passed());
    EXPECT_EQ(report.measures.at("clients.joined"), report.capacity->clients);
    EXPECT_GE(report.capacity->clients * 1.05, limit);
    EXPECT_EQ(report.capacity->limitedBy, "thresholds");
    EXPECT_LE(report.capacity->trials.size(), 24);
  }
}

TEST(Capacity, NoSingleLuckyOrUnluckyRunDecidesASize) {
  for (const int oddRun : {1, 2}) {
    std::map<std::size_t, int> runs;
    const Report report = searchCapacity(100, 4000, [&](std::size_t clients) {
      const bool held = (clients <= 400) != (++runs[clients] == oddRun);
      const Measures measures{{"desyncs", held ? 0 : 1}};
      return Report{.measures = measures, .thresholds = {{"desyncs<1", measures}}};
    });
    EXPECT_EQ(report.capacity->clients, 400);
    EXPECT_TRUE(report.passed());
  }
}

TEST(Capacity, SaysWhenTheServerWasNotTheLimitAndFailsWhenNothingHolds) {
  EXPECT_THAT(searchWithLimit(9000).summary(), HasSubstr("at least 4000 clients; raise --max-clients"));
  EXPECT_THAT(searchWithLimit(400, true).summary(), HasSubstr("at least 400 clients; beyond that the bots"));
  EXPECT_FALSE(searchWithLimit(0).passed());
}

TEST(Capacity, KeepsWhatItFoundWhenATrialCannotRun) {
  const auto upTo200 = [](std::size_t clients) {
    if (clients > 200) throw std::runtime_error{"no answer"};
    return Report{.measures = {{"clients.joined", clients}}};
  };
  const Report report = searchCapacity(100, 4000, upTo200);
  EXPECT_EQ(report.measures.at("clients.joined"), 200);
  EXPECT_THAT(report.summary(), HasSubstr("at least 200 clients; the next trial could not run: no answer."));
  EXPECT_FALSE(report.passed());
  EXPECT_THROW(searchCapacity(300, 4000, upTo200), std::runtime_error);
}

}  // namespace
}  // namespace matchwood::load

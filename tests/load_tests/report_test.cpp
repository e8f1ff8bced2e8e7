#include <gmock/gmock.h>

#include <matchwood/load/report.hpp>
#include <nlohmann/json.hpp>

namespace matchwood::load {
namespace {

using testing::HasSubstr;

Measures healthyRun() {
  return {{"desyncs", 0},         {"clients.failed", 0},
          {"clients.dropped", 0}, {"snapshots.verified", 7},
          {"rtt_ms.p99", 2.5},    {"tick_lateness_ms.p99", std::nullopt}};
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

TEST(Report, FailsByDefaultOnADesyncAFailedJoinADropOrNothingChecked) {
  const std::pair<const char*, double> faults[] = {
      {"desyncs", 1}, {"clients.failed", 1}, {"clients.dropped", 1}, {"snapshots.verified", 0}};
  for (const auto& [path, value] : faults) {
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

TEST(Report, JsonNestsMeasuresByPath) {
  const auto json = nlohmann::json::parse(Report{.measures = healthyRun()}.json());
  EXPECT_EQ(json["snapshots"]["verified"].dump(), "7");
  EXPECT_EQ(json["rtt_ms"]["p99"], 2.5);
  EXPECT_TRUE(json["tick_lateness_ms"].at("p99").is_null());
}

}  // namespace
}  // namespace matchwood::load

// What a report makes of a server's status. The server is a stand-in that refuses every join.
#include <gmock/gmock.h>

#include <atomic>
#include <matchwood/http/json.hpp>
#include <matchwood/http/server.hpp>
#include <matchwood/load/run.hpp>

namespace matchwood::load {
namespace {

using serving::Json;

struct StandIn : testing::Test {
  /// `changes(n)` gives what the nth answer has in place of a healthy server's values, or null for none.
  Plan serve(const std::function<Json(int)>& changes) {
    const auto answer = [this, changes](serving::HttpRequest& request, const serving::HttpReply& reply) {
      if (request.path != "/v1/status") throw serving::HttpError{404, "not_found", "No match."};
      Json status =
          Json::parse(R"({"match_types": ["arena"], "ticks_per_second": 60, "matches": 9, "players": 0,
          "skipped_ticks": 0, "degraded_matches": 0, "slowed_matches": 0, "hung_matches": 0,
          "tick_lateness_ms": [], "tick_time_ms": []})");
      const Json changed = changes(asked++);
      if (changed.is_null()) throw serving::HttpError{502, "unavailable", "The server is down."};
      status.update(changed);
      reply([status] { return serving::jsonResponse(status); });
    };
    server.emplace(serving::HttpOptions{.address = *transport::Address::parseHost("127.0.0.1")}, answer);
    return {.url = server->url(),
            .clients = 1,
            .duration = {},
            .thresholds = {"clients.failed>=0", "snapshots.verified>=0"}};
  }

  std::atomic<int> asked = 0;
  std::optional<serving::HttpServer> server;
};

TEST_F(StandIn, TheReportHasWhatWentWrongDuringTheRun) {
  Plan plan = serve([](int answer) {
    return Json::parse(answer == 0
                           ? R"({"skipped_ticks": 20, "hung_matches": 1, "tick_lateness_ms": [[9000, 1]]})"
                           : R"({"skipped_ticks": 200, "hung_matches": 2, "degraded_matches": 3,
                                         "slowed_matches": 2, "tick_lateness_ms": [[1, 500], [3000, 1], [9000, 1]]})");
  });
  plan.thresholds.emplace_back("skipped_ticks<1");
  const Report report = run(plan);
  const Json json = Json::parse(report.json());
  EXPECT_EQ(json["skipped_ticks"], 180);
  EXPECT_EQ(json["degraded_matches"], 3);
  EXPECT_EQ(json["slowed_matches"], 2);
  EXPECT_EQ(json["hung_matches"], 1);
  EXPECT_EQ(json["tick_lateness_ms"]["max"], 3000);
  EXPECT_EQ(json["tick_lateness_ms"]["p99"], 1);
  EXPECT_THAT(report.summary(), testing::HasSubstr("BREACHED skipped_ticks<1"));
  for (const std::string& text : {report.summary(), report.html()})
    EXPECT_THAT(text,
                testing::HasSubstr("Skipped ticks: 180. Most matches degraded at once: 3. Hung matches: 1."));
}

TEST_F(StandIn, AServerThatRestartedCountsAnew) {
  const Report report = run(serve([](int answer) { return Json{{"skipped_ticks", answer == 0 ? 50 : 7}}; }));
  EXPECT_EQ(report.measures.at("skipped_ticks"), 7);
}

TEST_F(StandIn, AStatusThatGoesUnansweredCountsUnlessTheServerWasRestarting) {
  for (const int ticksAfter : {20, 700}) {
    asked = 0;
    Plan plan = serve([ticksAfter](int answer) {
      if (answer == 1) return Json{};
      return Json{{"tick_time_ms", Json::array({Json::array({1, answer == 0 ? 600 : ticksAfter})})}};
    });
    // The second bot keeps it going past the first second's sample.
    plan.clients = 2;
    plan.joinsPerSecond = 0.8;
    EXPECT_EQ(run(plan).measures.at("server.unanswered"), ticksAfter < 600 ? 0 : 1);
  }
}

TEST_F(StandIn, NoSizeHoldsWhileAMatchIsDegraded) {
  for (const int degraded : {0, 1}) {
    Plan plan = serve([degraded](int /*answer*/) { return Json{{"degraded_matches", degraded}}; });
    plan.thresholds.insert(plan.thresholds.end(), {"degraded_matches<5", "tick_lateness_ms.p99<9"});
    const Report report = findCapacity(plan, 1, {});
    EXPECT_EQ(std::ranges::count(report.capacity->trials.at(0).breached, "degraded_matches<1"), degraded);
  }
}

}  // namespace
}  // namespace matchwood::load

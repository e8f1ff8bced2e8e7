#include "overview.hpp"

#include <gtest/gtest.h>

namespace matchwood::serving::gateway {
namespace {

TEST(Overview, AddsUpTheServersTroublesAndKeepsTheTotalsOfOneThatHasGone) {
  Servers servers{{"a", std::make_shared<Server>()}, {"b", std::make_shared<Server>()}};
  Overview overview{servers};
  const auto report = [&](const std::string& tag, int skipped, int degraded) {
    const Report next{.status = {{"skipped_ticks", skipped},
                                 {"hung_matches", 1},
                                 {"degraded_matches", degraded},
                                 {"slowed_matches", 1}}};
    overview.count(std::exchange(servers.at(tag)->report, next), next);
  };
  const auto figures = [&] {
    const Json status = overview.status(false);
    return Json{status["skipped_ticks"], status["hung_matches"], status["degraded_matches"],
                status["slowed_matches"]};
  };
  report("a", 10, 5);
  report("a", 30, 2);
  report("b", 100, 3);
  EXPECT_EQ(figures(), (Json{130, 2, 5, 2}));
  report("a", 4, 2);  // after a restart
  servers.erase("b");
  EXPECT_EQ(figures(), (Json{134, 2, 2, 1}));
}

}  // namespace
}  // namespace matchwood::serving::gateway

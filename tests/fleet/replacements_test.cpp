#include "replacements.hpp"

#include <gtest/gtest.h>

namespace matchwood::serving::gateway {
namespace {

using namespace std::chrono_literals;

struct AnOldServer : testing::Test {
  [[nodiscard]] bool isReplacedAfter(transport::Duration time) const {
    return replacements.haveStarted(labelled, labelled + time);
  }

  Replacements replacements{10s};
  transport::Time labelled{1h};
};

TEST_F(AnOldServer, WaitsForTheAutoscalerAndForEachPodThatItAskedForButNoLaterOne) {
  EXPECT_FALSE(isReplacedAfter(9s));
  replacements.see("first", "Starting", labelled - 5s);
  replacements.see("second", "PortAllocation", labelled + 6s);
  replacements.see("later", "Starting", labelled + 11s);
  replacements.see("second", "Scheduled", labelled + 20s);
  replacements.see("first", "Ready", labelled + 25s);
  EXPECT_FALSE(isReplacedAfter(30s));
  replacements.see("second", "Allocated", labelled + 36s);
  EXPECT_TRUE(isReplacedAfter(36s));
}

TEST_F(AnOldServer, DoesNotWaitForAPodThatIsGoneNorForEver) {
  for (const char* name : {"stuck", "unlisted"}) replacements.see(name, "Starting", labelled);
  replacements.forgetAllBut({"stuck"});
  EXPECT_FALSE(isReplacedAfter(Replacements::patience));
  EXPECT_TRUE(isReplacedAfter(Replacements::patience + 10s));
  replacements.forget("stuck");
  EXPECT_TRUE(isReplacedAfter(10s));
}

}  // namespace
}  // namespace matchwood::serving::gateway

#include <gtest/gtest.h>

#include <random>

#include <matchwood/fleet/room_ledger.hpp>

namespace matchwood::serving {
namespace {

struct Ledger : testing::Test {
  /// A second passes, and the correction is written. Gives the count.
  std::int64_t round(bool written = true) {
    now += std::chrono::seconds{1};
    const std::int64_t change = ledger.correction(facts, now);
    if (!written) ledger.failed();
    return facts.count += written ? change : 0;
  }
  void create() {
    ++facts.matches;
    ++facts.created;
  }

  RoomLedger ledger{std::chrono::seconds{3}};
  RoomLedger::Reading facts{.capacity = 50};
  transport::Time now;
};

TEST_F(Ledger, AnAllocationHoldsItsRoomUntilItLapses) {
  facts.count += 2;
  EXPECT_EQ(round(), 2);
  create();
  EXPECT_EQ(round(), 2);
  EXPECT_EQ(round(), 2);
  EXPECT_EQ(round(), 1);
}

TEST_F(Ledger, AMatchThatIsSeenBeforeItsAllocationCountsOnce) {
  create();
  EXPECT_EQ(round(), 0);
  ++facts.count;
  EXPECT_EQ(round(), 1);
  --facts.matches;
  EXPECT_EQ(round(), 0);
}

TEST_F(Ledger, WhateverHappensTheCountStaysInRangeAndSettlesOnTheMatches) {
  std::mt19937 random{7};
  for (int storm = 0; storm < 200; ++storm) {
    for (int event = 0; event < 40; ++event) {
      const auto kind = random() % 5;
      if (kind == 0 && facts.count < facts.capacity) ++facts.count;
      if (kind == 1) create();
      if (kind == 2 && facts.matches > 0) --facts.matches;
      if (kind >= 3) round(kind == 3);
      ASSERT_TRUE(facts.count >= 0 && facts.count <= facts.capacity);
    }
    for (int quiet = 0; quiet < 4; ++quiet) round();
    ASSERT_EQ(facts.count, std::min(facts.matches, facts.capacity));
  }
}

}  // namespace
}  // namespace matchwood::serving

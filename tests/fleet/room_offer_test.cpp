#include <gtest/gtest.h>

#include <matchwood/fleet/room_offer.hpp>

namespace matchwood::serving {
namespace {

TEST(RoomOffer, IsNoMoreThanTheServerWouldHold) {
  RoomOffer offer{10};
  offer.see(100);
  EXPECT_EQ(offer.ask({.matches = 3}), 10);
}

TEST(RoomOffer, HasNoSpareRoomWhileTheServerRefusesPlayersAndAllOfItAfterwards) {
  RoomOffer offer{10'000};
  offer.see(100);
  EXPECT_EQ(offer.ask({.matches = 30, .takesPlayers = false}), 30);
  offer.see(30);
  EXPECT_EQ(offer.ask({.matches = 29}), 100);
  offer.see(30);  // the sidecar has yet to write
  EXPECT_EQ(offer.limit(), 100);
}

TEST(RoomOffer, IsNothingOnceTheServerIsLeavingThoughItMayStillHoldAsMuch) {
  RoomOffer offer{10'000};
  offer.see(100);
  EXPECT_EQ(offer.ask({.matches = 30, .leaving = true}), 0);
  offer.see(0);
  EXPECT_EQ(offer.limit(), 100);
}

TEST(RoomOffer, FollowsAnOperatorWhoChangesTheCapacityAndChangesItBack) {
  RoomOffer offer{10'000};
  for (const int capacity : {100, 50, 100}) {
    offer.see(capacity);
    EXPECT_EQ(offer.ask({}), capacity);
  }
}

}  // namespace
}  // namespace matchwood::serving

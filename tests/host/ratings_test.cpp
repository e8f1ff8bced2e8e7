// Players meet by rating, in a range that widens while they wait.
#include "host/dots.hpp"

namespace dots {
namespace {

struct Rated : DotsTest {
  Rated() {
    game.authenticate([](const mw::JoinOptions& join, const mw::AuthReply& reply) {
      reply.accept({.userId = join.name, .data = {{"rating", join.credentials}}});
    });
  }
  void addDuel(std::uint32_t seats = 2, double limit = 1000) {
    addType("dots", {.seats = seats,
                     .minPlayers = 2,
                     .rating = mw::RatingRule{.within = 100, .perSecond = 50, .limit = limit}});
  }
  mw::Client& rated(const std::string& rating, mw::JoinOptions where = {.match = "dots"}) {
    where.credentials = rating;
    return join("p" + std::to_string(++users), where);
  }
  static bool together(const mw::Client& one, const mw::Client& other) {
    return one.session().matchId == other.session().matchId;
  }

  int users = 0;
};

TEST_F(Rated, ASearchTakesTheNearestMatchInReach) {
  addDuel();
  const mw::Client& low = rated("1000");
  const mw::Client& high = rated("1180");
  EXPECT_FALSE(together(low, high));
  EXPECT_TRUE(together(rated("1095"), high));
  EXPECT_EQ(host().matches().at(1).rating, 1137.5);
}

TEST_F(Rated, TheRangeWidensWithWaitingUpToItsLimit) {
  addDuel();
  const mw::Client& low = rated("1000");
  const mw::Client& high = rated("1600");
  const mw::Client& lowest = rated("-500");
  const mw::Client& highest = rated("3000");
  server().run(9s);
  EXPECT_FALSE(together(low, high));
  server().run(1500ms);
  EXPECT_TRUE(together(low, high));
  server().run(70s);
  EXPECT_FALSE(together(lowest, highest));
  EXPECT_TRUE(together(rated("2000"), highest));
}

TEST_F(Rated, OneWhoWaitsGetsIntoARunningMatchThatDoesNotWiden) {
  addDuel(4);
  const mw::Client& first = rated("1000");
  rated("1000");
  server().run(30s);
  const mw::Client& late = rated("1300");
  const std::string started = first.session().matchId;
  EXPECT_FALSE(together(late, first));
  server().run(4500ms);
  EXPECT_EQ(late.session().matchId, started);
}

TEST_F(Rated, MergedPlayersKeepTheTimeThatTheyHaveWaited) {
  addType("dots", {.seats = 4, .minPlayers = 4, .rating = mw::RatingRule{.within = 0, .perSecond = 10}});
  const mw::Client& patient = rated("1000");
  server().run(20s);
  const mw::Client& pair = rated("1230");
  rated("1230");
  server().run(4s);
  ASSERT_TRUE(together(patient, pair));
  EXPECT_TRUE(together(rated("1380"), pair));
}

TEST_F(Rated, AClientCannotChooseItsRatingOrGoRoundIt) {
  addDuel();
  const mw::Client& master = rated("2400");
  const std::string id = master.session().matchId;
  mw::Client& novice = rated("900", {.match = "dots", .profile = {{"rating", "2400"}}});
  EXPECT_FALSE(together(novice, master));
  EXPECT_EQ(refusal({.matchId = id, .name = "sly", .credentials = "900"}), "refused");
  novice.move({.matchId = id, .name = "p2", .credentials = "900"});
  server().run(1s);
  EXPECT_FALSE(together(novice, master));
  EXPECT_TRUE(server().reserve({.options = {.matchId = id}, .identity = mw::Identity{"invited"}}));
}

TEST_F(Rated, WhatIsNoNumberCountsAsUnrated) {
  addDuel(8);
  for (const char* text : {"", "nan", "inf", "1e999", "12 monkeys"}) rated(text);
  ASSERT_EQ(host().matches().size(), 1U);
  EXPECT_EQ(host().matches().at(0).rating, 1000);
}

TEST_F(Rated, ARuleThatCannotWorkIsRefused) {
  EXPECT_THROW(addType("never waits", {.rating = mw::RatingRule{}}), std::invalid_argument);
  EXPECT_THROW(addDuel(2, 99), std::invalid_argument);
  addType("fixed", {.rating = mw::RatingRule{.perSecond = 0}});
}

}  // namespace
}  // namespace dots

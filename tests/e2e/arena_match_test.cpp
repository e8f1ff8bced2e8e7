#include <gtest/gtest.h>

#include <matchwood/testing/test_server.hpp>

#include "arena/game.hpp"

namespace arena {
namespace {

using namespace std::chrono_literals;

mw::Game arenaGame() {
  mw::Game game{"arena"};
  define(game);
  return game;
}

struct ArenaMatch : testing::Test {
  /// A player who stands still at `at` and fires along x.
  mw::Client& standAt(Position at) {
    mw::Client& client = server.addClient();
    declareInput(client);
    server.join(client, {.match = "arena"});
    client.setInput(Controls{.stop = true});
    server.run(500ms);
    of<Position>(client) = at;
    return client;
  }

  template <class Component>
  Component& of(const mw::Client& client) {
    return server.matchOf(client).world().get<Component>(server.playerOf(client).entity());
  }

  const mw::Game game = arenaGame();
  mw::testing::TestServer server{game};
};

TEST_F(ArenaMatch, TwiceASecondAShotTakesTenHealthFromTheFirstPilotInItsWayAndEarnsAPoint) {
  const mw::Client& ann = standAt({50, 50});
  const mw::Client& bo = standAt({60, 50.9F});
  const mw::Client& beyond = standAt({70, 49.1F});
  const mw::Client& outOfRange = standAt({102, 49.1F});
  server.run(1s);
  for (const mw::Client* client : {&ann, &bo, &beyond, &outOfRange}) of<Pilot>(*client) = {};
  server.tick(120);
  EXPECT_EQ(of<Pilot>(ann).score, 4);
  EXPECT_EQ(of<Pilot>(ann).health, 100);
  EXPECT_EQ(of<Pilot>(bo).health, 60);
  EXPECT_EQ(of<Pilot>(beyond).health, 100);
  EXPECT_EQ(of<Pilot>(outOfRange).health, 100);
}

std::vector<float> positionsAfterPlay(std::uint64_t seed) {
  const mw::Game game = arenaGame();
  mw::testing::TestServer server{game, {.seed = seed}};
  const mw::Client& client = server.join({.match = "arena"});
  server.run(5s);
  std::vector<float> positions;
  server.matchOf(client).world().query<const Position>().each(
      [&](const Position& at) { positions.insert(positions.end(), {at.x, at.y}); });
  return positions;
}

TEST(ArenaSeed, DecidesTheWholeMatch) {
  EXPECT_EQ(positionsAfterPlay(1), positionsAfterPlay(1));
  EXPECT_NE(positionsAfterPlay(1), positionsAfterPlay(2));
}

}  // namespace
}  // namespace arena

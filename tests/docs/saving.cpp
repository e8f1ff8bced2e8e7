// The code that docs/saving.md shows, and the restart of docs/testing.md.
#include "docs/manual.hpp"
#include "e2e/support/process.hpp"

namespace manual::saving {

struct Crop {
  int height = 0;
  float water = 1;
};
struct Weather {
  double wind = 0;
};

mw::Game makeGame() {
  mw::Game game{"farm"};
  game.replicate<Crop>("crop", {mw::field("height", &Crop::height)});
  game.save<Crop>("soil", {mw::field("water", &Crop::water)});
  game.saveState<Weather>("weather", {mw::field("wind", &Weather::wind)});
  game.match("farm", {.seats = 1}, [](mw::Match& match) {
    match.world().bindResource(Weather{});
    match.onJoin([](mw::Player& player) { player.spawn(Crop{.height = 1}); });
  });
  return game;
}

TEST(SavingPage, AnotherMatchLoadsWhatWasDeclared) {
  const mw::Game game = makeGame();
  TestServer server{game};
  const mw::Client& farmer = server.join({.match = "farm"});
  mw::Match &match = server.matchOf(farmer), &otherMatch = server.matchOf(server.join({.match = "farm"}));
  match.world().get<Crop>(server.playerOf(farmer).entity()) = {5, 0.25};
  match.world().get<Weather>().wind = 3;

  const std::vector<std::uint8_t> bytes = mw::serializerFor(match).save();
  mw::serializerFor(otherMatch).load(bytes);

  std::vector<std::pair<int, float>> crops;
  otherMatch.world().query<const Crop, mw::Without<mw::Owner>>().each(
      [&](const Crop& crop) { crops.emplace_back(crop.height, crop.water); });
  EXPECT_THAT(crops, testing::ElementsAre(testing::Pair(5, 0.25)));
  EXPECT_EQ(otherMatch.world().entityCount(), 1U);
  EXPECT_EQ(otherMatch.world().get<Weather>().wind, 3);
}

TEST(TestingPage, AMatchOutlivesItsServer) {
  const e2e::TempFolder folder;
  const mw::Game game = makeGame();
  mw::testing::TestServer server{game, {.state = folder.path()}};
  mw::Client& client = server.join({.match = "farm"});
  const std::string matchId = client.session().matchId;

  server.restart({.down = 2s});
  ASSERT_TRUE(server.runUntil([&] { return client.stats().resumes == 1; }));
  EXPECT_EQ(server.matchOf(client).id(), matchId);
  EXPECT_EQ(server.matchOf(client).world().get<Crop>(server.playerOf(client).entity()).height, 1);
}

}  // namespace manual::saving

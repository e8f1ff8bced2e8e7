// The code that docs/root-world.md shows, and the scenes of docs/lifecycle.md.
#include <matchwood/ecs/ecs.hpp>

#include "docs/manual.hpp"

namespace manual::worlds {

struct Position {
  float x = 0;
};
struct Level {
  std::vector<Position> trees;
};
struct Visits {
  int count = 0;
};

Level loadLevel() { return {{{1}, {2}, {3}}}; }

TEST(RootWorldPage, MatchesReadTheRootAndChangeItAtTheBarrier) {
  mw::Game game{"forest"};
  game.onStart([](mw::World& root) { root.bindResource(loadLevel()); });
  game.match("forest", {.seats = 1}, [](mw::Match& match) {
    match.onCreate([&world = match.world()] {
      for (const Position& tree : world.get<const Level>().trees) world.spawn(tree);
    });
  });
  game.onStart([](mw::World& root) { root.bindResource(Visits{}); });
  game.match("museum", {.seats = 1}, [](mw::Match& match) {
    match.onJoin([&world = match.world()](mw::Player&) {
      world.atBarrier([root = world.parent()] { ++root->get<Visits>().count; });
    });
  });
  TestServer server{game};
  mw::World& forest = server.matchOf(server.join({.match = "forest"})).world();
  EXPECT_EQ(forest.entityCount(), 3U);
  server.join({.match = "museum"});
  server.join({.match = "museum"});
  server.tick(2);
  EXPECT_EQ(forest.get<const Visits>().count, 2);
}

TEST(LifecyclePage, ASceneStartsPausesAndStartsAfresh) {
  std::vector<float> lastPlaces;
  mw::World root;
  root.get<mw::MutationHooks>().onDespawn([&](const mw::MutationEvent& event) {
    lastPlaces.push_back(event.world.get<const Position>(event.entity).x);
  });
  root.mount().check();

  const std::shared_ptr<mw::World> cave = root.createScene("cave");
  cave->registerSystem(mw::Schedule::Startup, [](mw::Commands& commands) { commands.spawn(Position{}); });
  cave->registerSystem([](mw::Query<Position> bats) { bats.each([](Position& at) { ++at.x; }); });

  cave->mount().check();    // the startup system spawns a bat
  root.ticker().tick();     // the bat moves
  cave->pause().check();    // the scene stands still
  root.ticker().tick();     // so the bat stays where it is
  cave->unmount().check();  // the bat is removed, and the systems stay
  cave->mount().check();    // a new bat
  cave->dispose().check();  // the scene is gone for good
  EXPECT_EQ(lastPlaces, (std::vector{1.0F, 0.0F}));
  EXPECT_EQ(root.scenes().getScene("cave"), nullptr);
}

}  // namespace manual::worlds

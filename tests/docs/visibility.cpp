// The code that docs/visibility.md shows.
#include "docs/manual.hpp"

namespace manual::visibility {

struct Position {
  float x = 0, y = 0;
};
struct Ammo {
  int rounds = 0;
};
struct Loot {
  int gold = 0;
};
struct Mine {};
struct Ghost {};
struct Goggles {};
struct Cloaked {};

void declare(mw::Game& game) {
  game.replicate<Position>("position", {mw::field("x", &Position::x), mw::field("y", &Position::y)});
  game.replicate<Ammo>("ammo", {mw::field("rounds", &Ammo::rounds)}, mw::Audience::Owner);
  game.replicate<Mine>("mine");
}

void setUp(mw::Match& match) {
  match.setInterest<Position>({.radius = 80});
  match.onJoin([](mw::Player& player) {
    player.setTeam(player.match().players().size() % 2 == 1 ? mw::TeamId{1} : mw::TeamId{2});
    player.spawn(Position{}, Ammo{30});
  });
}

void layMine(mw::World& world, const mw::Player& player, Position at) {
  world.spawn(at, Mine{}, mw::Team{player.team()}, mw::Visibility{mw::Audience::Team});
}

struct VisibilityPage : testing::Test {
  static mw::Game makeGame() {
    mw::Game game{"field"};
    declare(game);
    game.replicate<Loot>("loot", {mw::field("gold", &Loot::gold)}, mw::Audience::Chosen);
    game.match("field", {}, setUp);
    return game;
  }
  /// How many entities with that component Ann has, and how many Bob has.
  std::pair<int, int> seen(std::string_view component) {
    server.run(200ms);
    return {static_cast<int>(countOf(ann, component)), static_cast<int>(countOf(bob, component))};
  }

  const mw::Game game = makeGame();
  TestServer server{game};
  mw::Client &ann = server.join({.match = "field"}), &bob = server.join({.match = "field"});
  mw::Match& match = server.matchOf(ann);
  mw::World& world = match.world();
};

TEST_F(VisibilityPage, AudiencesAndDistanceHideThings) {
  EXPECT_EQ(seen("position"), std::pair(2, 2));
  EXPECT_EQ(seen("ammo"), std::pair(1, 1));
  layMine(world, server.playerOf(ann), {10, 0});
  layMine(world, server.playerOf(ann), {100, 0});
  EXPECT_EQ(seen("mine"), std::pair(1, 0));
}

TEST_F(VisibilityPage, AChestShowsItsLootToWhoeverOpenedIt) {
  const mw::Player& player = server.playerOf(bob);
  const mw::Entity chest = world.spawn(Position{5, 5}, Loot{100}, mw::Viewers{});
  EXPECT_EQ(seen("loot"), std::pair(0, 0));
  world.get<mw::Viewers>(chest).add(player.id());  // the player opens it
  EXPECT_EQ(seen("loot"), std::pair(0, 1));
  world.get<mw::Viewers>(chest).remove(player.id());  // and closes it
  EXPECT_EQ(seen("loot"), std::pair(0, 0));
}

TEST_F(VisibilityPage, ARuleShowsGhostsToThoseWithGoggles) {
  const mw::RuleId haunting = match.setRule([](const mw::Player& viewer, mw::Entity entity) {
    const mw::World& scene = viewer.match().world();
    return !scene.has<Ghost>(entity) || scene.has<Goggles>(viewer.entity());
  });
  world.spawn(Position{}, Ghost{});
  world.addComponent(server.playerOf(ann).entity(), Goggles{});
  EXPECT_EQ(seen("position"), std::pair(3, 2));
  match.removeRule(haunting);
  EXPECT_EQ(seen("position"), std::pair(3, 3));
}

void hideCloaked(mw::Match& match) {
  match.setTeamRule([&world = match.world()](mw::TeamId team, mw::Entity entity) {
    const auto* side = world.tryGet<const mw::Team>(entity);
    return !world.has<Cloaked>(entity) || (side && side->id == team);
  });
}

TEST_F(VisibilityPage, ATeamRuleHidesTheCloakedFromOtherTeams) {
  hideCloaked(match);
  world.spawn(Position{}, Cloaked{}, mw::Team{server.playerOf(bob).team()});
  EXPECT_EQ(seen("position"), std::pair(2, 3));
}

}  // namespace manual::visibility

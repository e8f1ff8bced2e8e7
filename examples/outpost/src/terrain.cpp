// Hills and a river, in one grid that players dig and build on. Clients are sent only the cells that change.
#include "features.hpp"

namespace outpost {
namespace {

void raiseHills(Terrain& terrain, mw::Random& random) {
  const double east = random.uniform(0, 100), north = random.uniform(0, 100);
  for (int z = 0; z < mapSize; ++z) {
    for (int x = 0; x < mapSize; ++x) {
      const double inland = std::max(westBank - 1 - x, x - eastBank);
      const double wild = std::clamp((std::hypot(x - camp.x, z - camp.z) - campRadius) / 30.0, 0.0, 1.0);
      const double hills = 2.5 + wild * (1 + 1.7 * (std::sin((x + east) / 11) + std::cos((z + north) / 14)));
      terrain.levels.at(x, z) =
          inland < 0 ? 0 : static_cast<std::uint8_t>(1 + std::clamp(hills, 0.0, inland / 5));
    }
  }
}

void shapeCell(Inventory inventory, const mw::Player& player, const Shape& shape, const mw::Reply& reply) {
  const auto level = [&world = inventory.match.world(), shape]() -> std::uint8_t& {
    return world.get<Terrain>().levels.at(shape.x, shape.z);
  };
  if (!canReach(player, {shape.x + 0.5F, 0, shape.z + 0.5F})) return reply.refuse("That is out of reach");
  if (level() == 0) return reply.refuse("The river cannot be changed");
  if (level() == (shape.build ? highestLevel : 1))
    return reply.refuse(shape.build ? "That is high enough" : "That is bedrock");
  // What is given up goes first: the stone before the wall, and the ground before the stone.
  if (shape.build)
    return inventory.spend(player, Item::Stone, reply,
                           [level] { level() += level() < highestLevel ? 1 : 0; });
  --level();
  inventory.give(player, Item::Stone);
  reply.send(Done{});
}

}  // namespace

void declareTerrain(mw::Game& game) {
  game.replicateState<Terrain>("terrain", terrainFields);
  game.request<Shape, Done>("shape", shapeFields, {}, {.perSecond = 4, .burst = 10});
}

void setUpTerrain(mw::Match& match, Inventory inventory) {
  mw::World& world = match.world();
  world.bindResource(Terrain{});
  match.onCreate([&world] { raiseHills(world.get<Terrain>(), world.random()); });
  match.onRequest<Shape>(std::bind_front(shapeCell, inventory));
}

}  // namespace outpost

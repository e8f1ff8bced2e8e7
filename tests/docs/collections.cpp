// The code that docs/collections.md shows.
#include <map>

#include "docs/manual.hpp"

namespace manual::collections {

struct Item {
  std::uint16_t kind = 0;
  std::optional<std::string> engraving;
};
struct Poison {
  int ticks = 0;
};
struct Survivor {
  std::vector<Item> backpack;
  std::map<std::string, int> skills;
  std::variant<std::monostate, Poison> ailment;
};
struct Terrain {
  mw::Grid<std::uint8_t> tiles{256, 256};
};

void declare(mw::Game& game) {
  const mw::Fields<Item> item{mw::field("kind", &Item::kind),
                              mw::field("engraving", &Item::engraving).maxBytes(100)};
  const auto poison = mw::as<Poison>("poison").of({mw::field("ticks", &Poison::ticks)});
  game.replicate<Survivor>(
      "survivor", {mw::field("backpack", &Survivor::backpack).maxItems(60).of(item),
                   mw::field("skills", &Survivor::skills).maxItems(200).maxBytes(24).range(0, 99),
                   mw::field("ailment", &Survivor::ailment).oneOf(mw::as<std::monostate>("none"), poison)});
  game.replicateState<Terrain>("terrain", {mw::field("tiles", &Terrain::tiles).maxItems(256 * 256)});
}

std::int64_t skillOf(const mw::ReplicaEntity& entity, std::string_view name) {
  const auto level = entity["survivor"]["skills"].find(name);
  return level ? level->integer() : 0;
}

TEST(CollectionsPage, AClientIsToldOfEachEdit) {
  mw::Game game{"camp"};
  declare(game);
  game.match("camp", {}, [](mw::Match& match) {
    match.world().bindResource(Terrain{});
    match.onJoin([](mw::Player& player) { player.spawn(Survivor{}); });
  });
  std::map<std::size_t, std::int64_t> painted;
  const auto paint = [&](std::size_t cell, std::int64_t tile) {
    if (tile != 0) painted[cell] = tile;
  };
  TestServer server{game};
  mw::Client& client = server.addClient();
  client.replica().onItem("terrain.tiles", [&](const mw::ReplicaEntity&, const mw::ItemChange& change) {
    if (change.event != mw::ItemEvent::Removed) paint(change.index, change.value.integer());
  });
  mw::World& world = server.matchOf(server.join(client, {.match = "camp"})).world();
  const mw::Player& player = server.playerOf(client);

  world.get<Survivor>(player.entity()).skills["digging"] = 4;
  world.get<Terrain>().tiles.at(3, 2) = 7;
  server.run(200ms);
  EXPECT_THAT(painted, testing::ElementsAre(testing::Pair(2 * 256 + 3, 7)));
  EXPECT_EQ(skillOf(*client.replica().entities()[0], "digging"), 4);
}

}  // namespace manual::collections

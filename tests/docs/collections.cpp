// The code of docs/collections.md.
#include <map>
#include <matchwood/replication/replica.hpp>
#include <matchwood/server/game.hpp>

namespace collections_page {

namespace mw = matchwood;

void paint(std::size_t cell, std::int64_t tile);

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

void beforeJoining(mw::Replica& replica) {
  replica.onItem("terrain.tiles", [](const mw::ReplicaEntity&, const mw::ItemChange& change) {
    if (change.event != mw::ItemEvent::Removed) paint(change.index, change.value.integer());
  });
}

std::int64_t skillOf(const mw::ReplicaEntity& entity, std::string_view name) {
  const auto level = entity["survivor"]["skills"].find(name);
  return level ? level->integer() : 0;
}

}  // namespace collections_page

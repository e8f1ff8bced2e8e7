// The code that docs/replication.md shows.
#include <matchwood/replication/replica.hpp>
#include <matchwood/server/game.hpp>

namespace replication_docs {

namespace mw = matchwood;

struct Ship {
  mw::Vec3 at;
  mw::Quat facing;
  std::string name;
  mw::Entity target;
};
struct Item {
  std::uint16_t kind, count;
};
struct Cargo {
  std::vector<Item> items;
};
struct Cloaked {};
struct Score {
  int red = 0, blue = 0;
};

void declare(mw::Game& game) {
  game.replicate<Ship>(
      "ship",
      {mw::field("at", &Ship::at).range(-500, 500).step(0.01), mw::field("facing", &Ship::facing).step(0.001),
       mw::field("name", &Ship::name).maxBytes(24).once(), mw::field("target", &Ship::target)});
  const mw::Fields<Item> item{mw::field("kind", &Item::kind), mw::field("count", &Item::count).range(0, 99)};
  game.replicate<Cargo>("cargo", {mw::field("items", &Cargo::items).maxItems(12).of(item)},
                        mw::Audience::Owner);
  game.replicate<Cloaked>("cloaked");
  game.replicateState<Score>("score", {mw::field("red", &Score::red), mw::field("blue", &Score::blue)});
}

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Score{});  // match-wide state is a resource
  match.setInterest<Ship>({.radius = 80});
  match.setTeamRule([&world](mw::TeamId, mw::Entity entity) { return !world.has<Cloaked>(entity); });
  world.spawn(Ship{.name = "red base"}, mw::Team{mw::TeamId{1}}, mw::Visibility{mw::Audience::Team, true});
}

void show(mw::NetId id, std::string_view name);
void hide(mw::NetId id, bool explode);
void draw(mw::NetId id, const mw::Vec3& at);

void declareChests(mw::Game& game, const mw::Fields<Cargo>& fields) {
  game.replicate<Cargo>("contents", fields, mw::Audience::Chosen);
}

void open(mw::World& world, mw::Entity chest, const mw::Player& player) {
  world.get<mw::Viewers>(chest).add(player.id());
}

void startRound(mw::Match& match) {
  using namespace std::chrono_literals;
  const mw::TimerId bonus = match.every(10s, [&match] { ++match.world().get<Score>().red; });
  match.after(5min, [&match, bonus] { match.cancel(bonus); });
}

struct SeenShip {
  mw::Vec3 at;
  mw::NetId target;
};

void beforeJoining(mw::Replica& replica) {
  replica.replicate<SeenShip>("ship",
                              {mw::field("at", &SeenShip::at), mw::field("target", &SeenShip::target)});
  replica.onSpawn([](const mw::ReplicaEntity& entity) {
    if (const auto ship = entity.find("ship")) show(entity.id(), (*ship)["name"].text());  // by name
  });
  replica.onDespawn([](const mw::ReplicaEntity& entity, mw::DespawnReason reason) {
    hide(entity.id(), reason == mw::DespawnReason::Destroyed);
  });
}

void eachFrame(const mw::Replica& replica) {
  replica.each<SeenShip>(
      [](const mw::ReplicaEntity& entity, const SeenShip& ship) { draw(entity.id(), ship.at); });
}

}  // namespace replication_docs

// The code that docs/replication.md shows.
#include <map>

#include "docs/manual.hpp"

namespace manual::replication {

struct Ship {
  mw::Vec3 at;
  std::string name;
  mw::Entity target;
  int reloadTicks = 0;
};
struct Cloaked {};
struct Score {
  int red = 0, blue = 0;
};

const mw::Fields<Ship> shipFields{mw::field("at", &Ship::at).range(-500, 500).step(0.01),
                                  mw::field("name", &Ship::name).maxBytes(24).once(),
                                  mw::field("target", &Ship::target)};

void declare(mw::Game& game) {
  game.replicate<Ship>("ship", shipFields);
  game.replicate<Cloaked>("cloaked");
  game.replicateState<Score>("score", {mw::field("red", &Score::red), mw::field("blue", &Score::blue)});
}

void setUp(mw::Match& match) {
  match.world().bindResource(Score{});
  match.onJoin([](mw::Player& player) { player.spawn(Ship{.name = player.name()}); });
}

struct Screen {
  std::map<mw::NetId, std::string> labels;
  std::map<mw::NetId, mw::Vec3> places;
  int explosions = 0;

  void add(mw::NetId id, std::string_view label) { labels[id] = label; }
  void remove(mw::NetId id, bool explode) { labels.erase(id), explosions += explode ? 1 : 0; }
  void draw(mw::NetId id, const mw::Vec3& at) { places[id] = at; }
};

void beforeJoining(mw::Replica& replica, Screen& screen) {
  replica.replicate<Ship>("ship", shipFields);
  replica.onSpawn([&screen](const mw::ReplicaEntity& entity) {
    if (entity.has<Ship>()) screen.add(entity.id(), entity.get<Ship>().name);
  });
  replica.onDespawn([&screen](const mw::ReplicaEntity& entity, mw::DespawnReason reason) {
    screen.remove(entity.id(), reason == mw::DespawnReason::Destroyed);
  });
}

void eachFrame(const mw::Replica& replica, Screen& screen) {
  replica.each<Ship>([&](const mw::ReplicaEntity& entity, const Ship& ship) {
    screen.draw(entity.id(), ship.at);  // the entity comes first, and then its components
  });
}

TEST(ReplicationPage, AClientFollowsAShipAndTheScore) {
  mw::Game game{"ships"};
  declare(game);
  game.match("ships", {}, setUp);
  Screen screen;
  TestServer server{game};
  mw::Client& client = server.addClient();
  mw::Replica& replica = client.replica();
  beforeJoining(replica, screen);
  mw::Match& match = server.matchOf(server.join(client, {.match = "ships", .name = "Ann"}));
  mw::World& world = match.world();
  const mw::Entity ship = server.playerOf(client).entity();

  world.get<Ship>(ship).at.x = 12.3456F;
  world.get<Ship>(ship).reloadTicks = 9;
  world.get<Score>().red = 3;
  server.run(200ms);
  eachFrame(replica, screen);
  const mw::NetId id = server.netIdOf(match, ship);
  EXPECT_EQ(screen.labels.at(id), "Ann");
  EXPECT_NEAR(screen.places.at(id).x, 12.35, 1e-4);
  EXPECT_EQ(replica.find(id)->get<Ship>().reloadTicks, 0);
  const std::int64_t red = replica.state()["score"]["red"].integer();
  EXPECT_EQ(red, 3);

  world.despawn(ship);
  server.run(200ms);
  EXPECT_EQ(screen.explosions, 1);
}

}  // namespace manual::replication

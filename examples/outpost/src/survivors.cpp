// Each player's character: it joins at the camp, is hurt and healed, goes down, and comes back on a timer.
#include "features.hpp"

namespace outpost {
namespace {

constexpr std::chrono::seconds respawnDelay{5};
constexpr float armsReach = 4;

/// `Player::entity()` is the truck while the player drives.
struct Character {
  mw::Entity entity;
};
struct Respawn {
  mw::PlayerId player = mw::PlayerId::None;
};

Body inCamp(mw::World& world) {
  const auto near = [&](float middle) { return middle + static_cast<float>(world.random().uniform(-2, 2)); };
  mw::Vec3 at{near(camp.x), 0, near(camp.z)};
  at.y = groundAt(world.get<Terrain>(), at);
  return {at};
}

void spawnSurvivor(mw::Player& player) {
  const Survivor survivor{player.name().empty() ? "Stranger" : player.name(),
                          static_cast<int>(player.team())};
  player.state = Character{player.spawn(inCamp(player.match().world()), mw::Attachment{}, Walker{}, Health{},
                                        survivor, Backpack{})};
}

void respawn(mw::Player& player) {
  mw::World& world = player.match().world();
  const mw::Entity self = survivorOf(player);
  mw::MatchStage{player.match()}.detach(self);
  world.get<Body>(self) = inCamp(world);
  world.get<Health>(self) = {};
  auto& walker = world.get<Walker>(self);
  walker = {.life = static_cast<std::uint8_t>(walker.life + 1)};
}

void heal(Inventory inventory, const mw::Player& player, const mw::Reply& reply) {
  mw::World& world = inventory.match.world();
  const mw::Entity self = survivorOf(player);
  const auto isHurt = [&world, self] {
    const auto* health = world.tryGet<const Health>(self);
    return health && health->points > 0 && health->points < fullHealth;
  };
  if (!isHurt()) return reply.refuse("A salve would not help now");
  inventory.spend(player, Item::Salve, reply, [&world, self, isHurt] {
    if (isHurt()) world.get<Health>(self) = {};
  });
}

}  // namespace

mw::Entity survivorOf(const mw::Player& player) { return std::any_cast<Character>(player.state).entity; }

bool canReach(const mw::Player& player, mw::Vec3 place) {
  const mw::World& world = player.match().world();
  const mw::Entity self = survivorOf(player);
  return !world.get<Walker>(self).down && distance(world.get<Body>(self).at, place) <= armsReach;
}

void hurt(mw::Player& player, int damage) {
  mw::Match& match = player.match();
  const mw::Entity self = survivorOf(player);
  int& health = match.world().get<Health>(self).points;
  if (health == 0) return;
  health = std::max(health - damage, 0);
  if (health > 0) return;
  getOut(player);
  match.world().get<Walker>(self).down = true;
  match.world().get<Survivor>(self).backAt = match.tick() + respawnDelay.count() * ticksPerSecond;
  match.after(respawnDelay, Respawn{player.id()});
}

void declareSurvivors(mw::Game& game) {
  game.replicate<Walker>("walker", walkerFields);
  game.predict<Walker>();
  game.replicate<Survivor>("survivor", survivorFields);
  game.replicate<Health>("health", healthFields);
  game.request<Heal, Done>("heal", {}, {}, {.perSecond = 1, .burst = 4});
  game.savePlayerState<Character>("character", {mw::field("entity", &Character::entity)});
  game.timer<Respawn>("respawn", {mw::field("player", &Respawn::player)});
}

void setUpSurvivors(mw::Match& match, Inventory inventory) {
  match.onJoin(spawnSurvivor);
  match.onTimer<Respawn>([&match](const Respawn& timer) {
    if (mw::Player* player = match.player(timer.player)) respawn(*player);
  });
  match.onRequest<Heal>([inventory](mw::Player& player, const Heal&, const mw::Reply& reply) {
    heal(inventory, player, reply);
  });
}

}  // namespace outpost

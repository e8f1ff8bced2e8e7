// A hitscan rifle. A shot starts where the shooter saw itself, and meets enemies where it saw them.
#include <matchwood/server/lag_compensation.hpp>

#include "features.hpp"

namespace outpost {
namespace {

constexpr int reloadTicks = 15, shotDamage = 34;
constexpr float shotRange = 40, muzzleHeight = 1, enemyRadius = 0.7F;

struct Rifle {
  int reload = 0;
};
using Past = mw::LagCompensation<Body, Health>;

/// The enemy that a shot hits, or null.
mw::Entity trace(const mw::Player& shooter, const Past& past) {
  const mw::World& world = shooter.match().world();
  const auto& controls = shooter.input<Controls>();
  const mw::Entity self = survivorOf(shooter);
  const mw::Vec3 from = past.seenBy<Body>(shooter, self).value_or(world.get<Body>(self)).at;
  const mw::Vec3 way{std::sin(controls.aim) * std::cos(controls.pitch), std::sin(controls.pitch),
                     std::cos(controls.aim) * std::cos(controls.pitch)};
  const auto along = [&](float length) -> mw::Vec3 {
    return {from.x + way.x * length, from.y + muzzleHeight + way.y * length, from.z + way.z * length};
  };

  const auto& terrain = world.get<Terrain>();
  float range = 0;
  while (range < shotRange && along(range).y > groundAt(terrain, along(range))) range += 0.25F;
  mw::Entity victim;
  past.each(shooter, [&](mw::Entity target, const Body& seen, const Health&) {
    const mw::Vec3 middle{seen.at.x, seen.at.y + enemyRadius, seen.at.z};
    const float length = (middle.x - from.x) * way.x + (middle.y - from.y - muzzleHeight) * way.y +
                         (middle.z - from.z) * way.z;
    const mw::Vec3 nearest = along(length);
    if (length < 0 || length > range || !world.has<Enemy>(target)) return;
    if (std::hypot(nearest.x - middle.x, nearest.y - middle.y, nearest.z - middle.z) > enemyRadius) return;
    range = length;
    victim = target;
  });
  return victim;
}

void useRifle(const mw::Player& player, const Past& past, Inventory inventory) {
  mw::World& world = player.match().world();
  const mw::Entity self = survivorOf(player);
  const auto& controls = player.input<Controls>();
  auto& survivor = world.get<Survivor>(self);
  int& reload = world.get<Rifle>(self).reload;
  survivor.aim = controls.aim;
  reload = std::max(reload - 1, 0);
  if (!controls.fire || reload > 0 || world.get<const Walker>(self).down) return;
  reload = reloadTicks;
  survivor.shots = (survivor.shots + 1) % 8;
  auto* health = world.tryGet<Health>(trace(player, past));
  if (!health || health->points == 0) return;
  health->points = std::max(health->points - shotDamage, 0);
  if (health->points == 0) inventory.give(player, Item::Salve);
}

}  // namespace

void declareWeapon(mw::Game& game) { game.hash<Rifle>("rifle", {mw::field("reload", &Rifle::reload)}); }

void setUpWeapon(mw::Match& match, Inventory inventory) {
  mw::compensateLag<Body, Health>(match);
  match.onJoin([&match](mw::Player& player) { match.world().addComponent(survivorOf(player), Rifle{}); });
  match.world().registerSystem("fire", [&match, inventory](const Past& past) {
    for (const mw::Player* player : match.players()) useRifle(*player, past, inventory);
  });
}

}  // namespace outpost

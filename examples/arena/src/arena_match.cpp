// The match type "arena". It is also the benchmark workload, so richer play belongs in other match types.
#include <algorithm>
#include <cmath>

#include "arena/game.hpp"

namespace arena {
namespace {

constexpr int droneCount = 48;
constexpr int pickupCount = 32;

// Speeds are in units a second, and times in ticks of 1/60 s.
constexpr float pilotSpeed = 10;
constexpr float shotSpeed = 30;
constexpr float droneSpeed = 6;
constexpr float droneAgility = 2;
constexpr float droneReach = 3;
constexpr float hitRadius = 1;
constexpr int shotDamage = 10;
constexpr int reloadTicks = 30;
constexpr int shotTicks = 60;

struct Gun {
  int ticksToReload = 0;
};

struct Flight {
  mw::Vec2 velocity;
  mw::Entity shooter;
  int ticksLeft = shotTicks;
};

struct Wander {
  Position target;
  mw::Vec2 velocity;
};

/// On the pilot of a player who has dropped.
struct Away {};

Position anywhere(mw::Random& random) {
  return {static_cast<float>(random.uniform(0, fieldSize)), static_cast<float>(random.uniform(0, fieldSize))};
}

mw::Vec2 along(float angle, float speed) { return {std::cos(angle) * speed, std::sin(angle) * speed}; }

float squaredDistance(Position from, Position to) {
  return (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y);
}

void advance(Position& at, mw::Vec2 velocity, float seconds) {
  at.x = std::clamp(at.x + velocity.x * seconds, 0.0F, fieldSize);
  at.y = std::clamp(at.y + velocity.y * seconds, 0.0F, fieldSize);
}

void movePilots(mw::Query<Position, Pilot, const Controls, mw::Without<Away>> pilots, const mw::Time& time) {
  pilots.each([&](Position& at, Pilot& pilot, const Controls& controls) {
    pilot.aim = controls.aim;
    if (!controls.stop) advance(at, along(controls.heading, pilotSpeed), time.delta);
  });
}

void fireGuns(mw::Query<Gun, const Position, const Pilot, mw::Without<Away>> guns, mw::Commands& commands) {
  guns.each([&](mw::Entity shooter, Gun& gun, const Position& at, const Pilot& pilot) {
    if (--gun.ticksToReload > 0) return;
    gun.ticksToReload = reloadTicks;
    commands.spawn(at, Shot{}, Flight{along(pilot.aim, shotSpeed), shooter});
  });
}

void steerDrones(mw::Query<Position, Wander> drones, mw::Random& random, const mw::Time& time) {
  drones.each([&](Position& at, Wander& wander) {
    const float distance = std::sqrt(squaredDistance(at, wander.target));
    if (distance < droneReach) {
      wander.target = anywhere(random);
      return;
    }
    const float turn = droneAgility * time.delta;
    wander.velocity.x += ((wander.target.x - at.x) / distance * droneSpeed - wander.velocity.x) * turn;
    wander.velocity.y += ((wander.target.y - at.y) / distance * droneSpeed - wander.velocity.y) * turn;
    advance(at, wander.velocity, time.delta);
  });
}

void flyShots(mw::Query<Position, Flight> shots, mw::Query<const Position, Pilot> pilots, mw::World& world,
              const mw::Time& time) {
  shots.each([&](mw::Entity shot, Position& at, Flight& flight) {
    advance(at, flight.velocity, time.delta);
    bool hit = false;
    pilots.each([&](mw::Entity target, const Position& targetAt, Pilot& victim) {
      if (hit || squaredDistance(at, targetAt) >= hitRadius * hitRadius || target == flight.shooter) return;
      hit = true;
      victim.health = victim.health > shotDamage ? victim.health - shotDamage : fullHealth;
      if (auto* shooter = world.tryGet<Pilot>(flight.shooter))
        shooter->score = std::min(shooter->score + 1, maxScore);
    });
    if (--flight.ticksLeft == 0 || hit) world.commands().despawn(shot);
  });
}

void spawnPilot(mw::Player& player) {
  mw::Random& random = player.match().world().random();
  const Position at = anywhere(random);
  player.spawn(at, Pilot{}, Gun{static_cast<int>(random.integer(1, reloadTicks))});
}

}  // namespace

void setUpArena(mw::Match& match) {
  mw::World& world = match.world();
  for (int drone = 0; drone < droneCount; ++drone) {
    const Position at = anywhere(world.random());  // apart, since arguments are evaluated in no fixed order
    world.spawn(at, Drone{}, Wander{anywhere(world.random())});
  }
  for (int pickup = 0; pickup < pickupCount; ++pickup) world.spawn(anywhere(world.random()), Pickup{});

  match.onJoin(spawnPilot);
  match.onDrop([&world](mw::Player& player) { world.addComponent<Away>(player.entity()); });
  match.onResume([&world](mw::Player& player) { world.removeComponent<Away>(player.entity()); });

  world.registerSystem("move pilots", movePilots);
  world.registerSystem("fire guns", fireGuns);
  world.registerSystem("steer drones", steerDrones);
  world.registerSystem("fly shots", flyShots);
}

}  // namespace arena

// The match type "arena". It is also the benchmark workload, so richer play belongs in other match types.
#include "motion.hpp"

namespace arena {
namespace {

using Field = Motion<Position, static_cast<int>(fieldSize)>;

constexpr int droneCount = 48;
constexpr int pickupCount = 32;

// Speeds are in units a second, and times in ticks of 1/60 s.
constexpr float shotSpeed = 30;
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

void fireGuns(mw::Query<Gun, const Position, const Pilot, mw::Without<Away>> guns, mw::Commands& commands) {
  guns.each([&](mw::Entity shooter, Gun& gun, const Position& at, const Pilot& pilot) {
    if (--gun.ticksToReload > 0) return;
    gun.ticksToReload = reloadTicks;
    commands.spawn(at, Shot{}, Flight{along(pilot.aim, shotSpeed), shooter});
  });
}

void flyShots(mw::Query<Position, Flight> shots, mw::Query<const Position, Pilot> pilots, mw::World& world,
              const mw::Time& time) {
  shots.each([&](mw::Entity shot, Position& at, Flight& flight) {
    Field::advance(at, flight.velocity, time.delta);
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
  const Position at = Field::anywhere(random);
  player.spawn(at, Pilot{}, Gun{static_cast<int>(random.integer(1, reloadTicks))});
}

}  // namespace

void hashArenaState(mw::Game& game) {
  game.hash<Gun>("gun", {mw::field("ticks_to_reload", &Gun::ticksToReload)});
  game.hash<Flight>("flight",
                    {mw::field("velocity", &Flight::velocity), mw::field("shooter", &Flight::shooter),
                     mw::field("ticks_left", &Flight::ticksLeft)});
  game.hash<Wander>("wander",
                    {mw::field("target", &Wander::target), mw::field("velocity", &Wander::velocity)});
  game.hash<Away>("away");
}

void setUpArena(mw::Match& match) {
  mw::World& world = match.world();
  match.onCreate([&world] {
    for (int drone = 0; drone < droneCount; ++drone) Field::spawnDrone(world, world.random());
    for (int pickup = 0; pickup < pickupCount; ++pickup)
      world.spawn(Field::anywhere(world.random()), Pickup{});
  });
  match.onJoin(spawnPilot);
  parkDroppedPilots(match);

  world.registerSystem("move pilots", Field::movePilots);
  world.registerSystem("fire guns", fireGuns);
  world.registerSystem("steer drones", Field::steerDrones);
  world.registerSystem("fly shots", flyShots);
}

}  // namespace arena

#include "town.hpp"

#include <cmath>
#include <matchwood/protocol/vectors.hpp>
#include <numbers>

namespace town {
namespace {

namespace mw = matchwood;

constexpr float playerSpeed = 5;
constexpr double sightRadius = 50;
constexpr std::uint32_t villagersPerSeat = 30;
constexpr double areaPerSeat = 1000;
constexpr double widestField = 1733;

struct Position {
  mw::Vec2 at;
};
struct Walk {
  float heading = 0;
};
struct Errand {
  mw::Vec2 velocity;
  int ticksLeft = 0;
};

mw::Vec2 along(double angle, double speed) {
  return {static_cast<float>(std::cos(angle) * speed), static_cast<float>(std::sin(angle) * speed)};
}

Errand pickErrand(mw::Random& random, std::uint32_t ticksPerSecond) {
  const auto ticks = static_cast<int>(random.uniform(1, 5) * ticksPerSecond);
  if (random.chance(1.0 / 3)) return {{}, ticks};
  const double heading = random.uniform(0, 2 * std::numbers::pi);
  return {along(heading, random.uniform(1, 4)), ticks};
}

struct Field {
  float side;

  Position anywhere(mw::Random& random) const {
    return {{static_cast<float>(random.uniform(0, side)), static_cast<float>(random.uniform(0, side))}};
  }
  void advance(Position& position, mw::Vec2 velocity, float seconds) const {
    position.at = {std::clamp(position.at.x + velocity.x * seconds, 0.0F, side),
                   std::clamp(position.at.y + velocity.y * seconds, 0.0F, side)};
  }
};

void setUp(mw::Match& match, std::uint32_t seats, std::uint32_t ticksPerSecond) {
  const Field field{static_cast<float>(std::sqrt(seats * areaPerSeat))};
  mw::World& world = match.world();
  match.setInterest<Position>({.radius = sightRadius});
  match.onCreate([&world, field, seats] {
    for (std::uint32_t count = 0; count < seats * villagersPerSeat; ++count)
      world.spawn(field.anywhere(world.random()), Errand{});
  });
  match.onJoin([&world, field](mw::Player& player) { player.spawn(field.anywhere(world.random())); });

  world.registerSystem("walk", [field](mw::Query<Position, const Walk> players, const mw::Time& time) {
    players.each([&](Position& position, const Walk& walk) {
      field.advance(position, along(walk.heading, playerSpeed), time.delta);
    });
  });
  world.registerSystem("run errands", [field, ticksPerSecond](mw::Query<Position, Errand> villagers,
                                                              mw::Random& random, const mw::Time& time) {
    villagers.each([&](Position& position, Errand& errand) {
      if (--errand.ticksLeft <= 0) errand = pickErrand(random, ticksPerSecond);
      field.advance(position, errand.velocity, time.delta);
    });
  });
}

}  // namespace

void define(mw::Game& game) {
  game.replicate<Position>("position", {mw::field("at", &Position::at).range(0, widestField).step(0.01)});
  game.save<Errand>("errand",
                    {mw::field("velocity", &Errand::velocity), mw::field("ticks_left", &Errand::ticksLeft)});
  game.input<Walk>({mw::field("heading", &Walk::heading).angle()});
  for (const auto& [name, seats] : {std::pair{"town", 1000U}, {"city", 3000U}}) {
    game.match(name, {.seats = seats, .snapshotInterval = 2, .checkpoints = true},
               [size = seats, rate = game.ticksPerSecond()](mw::Match& match) { setUp(match, size, rate); });
  }
}

}  // namespace town

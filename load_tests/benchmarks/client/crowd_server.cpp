// crowd-server: one player sees a whole crowd, for timing clients. A join's options say what it is like:
// `entities`, and `kind`, which is "walking", "resting" or "detailed".
#include <algorithm>
#include <cmath>
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>
#include <numbers>
#include <random>

namespace {

namespace mw = matchwood;

constexpr float side = 1000;
constexpr float fullTurn = 2 * std::numbers::pi_v<float>;

struct Position {
  float x = 0, y = 0;
};
struct Health {
  std::uint8_t points = 100;
};
struct Errand {
  float heading = 0, speed = 0, secondsLeft = 0;
};
struct Detail {
  mw::Vec3 velocity, gaze;
  mw::Quat rotation;
  float aim = 0, stamina = 0;
  std::uint8_t stance = 0;
  bool armed = false;
  std::string name = "villager";
};

void declareTypes(mw::Game& game) {
  game.replicate<Position>("position", {mw::field("x", &Position::x).range(0, side).step(0.01),
                                        mw::field("y", &Position::y).range(0, side).step(0.01)});
  game.replicate<Health>("health", {mw::field("points", &Health::points).range(0, 100)});
  game.replicate<Detail>(
      "detail",
      {mw::field("velocity", &Detail::velocity).range(-8, 8).step(0.01),
       mw::field("gaze", &Detail::gaze).range(-1, 1).step(0.01),
       mw::field("rotation", &Detail::rotation).step(0.001), mw::field("aim", &Detail::aim).angle(256),
       mw::field("stamina", &Detail::stamina).range(0, 5).step(0.1),
       mw::field("stance", &Detail::stance).range(0, 4), mw::field("armed", &Detail::armed),
       mw::field("name", &Detail::name).maxBytes(16)});
}

float between(float low, float high) {
  thread_local std::minstd_rand random;
  return std::uniform_real_distribution{low, high}(random);
}

/// All move in every tick, along a curve, and take a new heading every few seconds.
void walk(mw::Query<Position, Errand> walkers, const mw::Time& time) {
  walkers.each([&](Position& at, Errand& errand) {
    errand.secondsLeft -= time.delta;
    if (errand.secondsLeft < 0) errand = {between(0, fullTurn), between(1, 4), between(1, 5)};
    errand.heading += 0.3F * time.delta;
    at.x = std::clamp(at.x + std::cos(errand.heading) * errand.speed * time.delta, 0.0F, side);
    at.y = std::clamp(at.y + std::sin(errand.heading) * errand.speed * time.delta, 0.0F, side);
  });
}

void pose(mw::Query<Detail, const Errand> walkers) {
  walkers.each([](Detail& detail, const Errand& errand) {
    detail.gaze = {std::cos(errand.heading), std::sin(errand.heading), 0};
    detail.velocity = {detail.gaze.x * errand.speed, detail.gaze.y * errand.speed, 0};
    detail.rotation = {0, 0, std::sin(errand.heading / 2), std::cos(errand.heading / 2)};
    detail.aim = errand.heading;
    detail.stamina = errand.secondsLeft;
    detail.stance = static_cast<std::uint8_t>(errand.speed);
  });
}

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  const std::string kind = match.option("kind");
  for (int left = std::stoi(match.option("entities")); left > 0; --left) {
    const mw::Entity entity = world.spawn(Position{between(0, side), between(0, side)}, Health{});
    if (kind != "resting") world.addComponent(entity, Errand{});
    if (kind == "detailed") world.addComponent(entity, Detail{});
  }
  world.registerSystem("walk", walk);
  world.registerSystem("pose", pose);
}

}  // namespace

int main(int argc, char** argv) {
  mw::Game game{"crowd"};
  declareTypes(game);
  game.match("crowd", {.seats = 1, .budget = 10'000'000}, setUp);
  return mw::serve(game, argc, argv);
}

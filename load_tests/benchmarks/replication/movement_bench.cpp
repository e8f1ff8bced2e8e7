// The bytes that several kinds of made-up movement cost, and what one player of the town is sent:
// `movement-bench [PART_OF_A_NAME]`.
#include <cmath>
#include <cstdio>
#include <functional>
#include <matchwood/protocol/vectors.hpp>
#include <numbers>

#include "direct_client.hpp"

namespace {

using namespace matchwood;

constexpr float delta = 1.0F / 60;
constexpr float fullTurn = 2 * std::numbers::pi_v<float>;
constexpr int warmTicks = 600, measuredTicks = 3600;

struct Body {
  Vec3 at;
  float yaw = 0;
};
struct Walker {
  Vec2 at;
};
/// What a scene keeps for itself.
struct Motion {
  Vec3 velocity;
  float heading = 0, turning = 0;
  int ticksLeft = 0;
};

float between(Random& random, double from, double to) { return static_cast<float>(random.uniform(from, to)); }

using Move = void (*)(Body&, Motion&, Random&);

/// Keys are held for 0.1 to 1.5 s, and the mouse moves in short sweeps.
void keyboardAndMouse(Body& body, Motion& motion, Random& random) {
  if (--motion.ticksLeft <= 0) {
    motion.ticksLeft = static_cast<int>(between(random, 6, 90));
    motion.heading = between(random, 0, 1) < 0.2 ? NAN : std::floor(between(random, 0, 8)) * fullTurn / 8;
  }
  motion.turning = between(random, 0, 1) < 0.02       ? between(random, -0.1, 0.1)
                   : std::abs(motion.turning) < 0.002 ? 0
                                                      : 0.85F * motion.turning;
  body.yaw += motion.turning;
  const float speed = std::isnan(motion.heading) ? 0 : 6, angle = speed > 0 ? body.yaw + motion.heading : 0;
  body.at.x += speed * std::cos(angle) * delta;
  body.at.z += speed * std::sin(angle) * delta;
  if (body.at.y == 0 && between(random, 0, 1) < 0.003) motion.velocity.y = 5;
  body.at.y = std::max(0.0F, body.at.y + (motion.velocity.y -= 15 * delta) * delta);
}

/// Thrown every few seconds, they bounce and come to rest.
void fallingAndResting(Body& body, Motion& motion, Random& random) {
  Vec3& velocity = motion.velocity;
  if (--motion.ticksLeft <= 0) {
    motion.ticksLeft = static_cast<int>(between(random, 300, 1200));
    velocity = {between(random, -3, 3), between(random, 4, 12), between(random, -3, 3)};
  }
  if (velocity == Vec3{} && body.at.y == 0) return;
  velocity.y -= 9.81F * delta;
  body.at = {body.at.x + velocity.x * delta, body.at.y + velocity.y * delta, body.at.z + velocity.z * delta};
  if (body.at.y > 0) return;
  body.at.y = 0;
  velocity = velocity.y < -1 ? Vec3{0.7F * velocity.x, -0.5F * velocity.y, 0.7F * velocity.z} : Vec3{};
}

/// Straight legs of 1 to 8 s, joined by bends.
void onPaths(Body& body, Motion& motion, Random& random) {
  if (--motion.ticksLeft <= 0) {
    motion.turning = motion.turning == 0 ? between(random, -0.05, 0.05) : 0;
    motion.ticksLeft =
        static_cast<int>(motion.turning == 0 ? between(random, 60, 480) : between(random, 15, 60));
  }
  body.yaw += motion.turning;
  body.at.x += 3 * std::cos(body.yaw) * delta;
  body.at.z += 3 * std::sin(body.yaw) * delta;
}

void inWideCircles(Body& body, Motion& motion, Random& random) {
  if (motion.turning == 0) motion.turning = std::exp(between(random, -10, -5));
  motion.ticksLeft = 2;
  onPaths(body, motion, random);
}

void pureNoise(Body& body, Motion& /*motion*/, Random& random) {
  body = {{between(random, -500, 500), between(random, -500, 500), between(random, -500, 500)},
          between(random, 0, fullTurn)};
}

void jittering(Body& body, Motion& /*motion*/, Random& random) {
  body = {{between(random, -0.1, 0.1), between(random, -0.1, 0.1), between(random, -0.1, 0.1)},
          between(random, 0, 0.05)};
}

struct Totals {
  double pageBytes, snapshotBytes, updates;
};

Totals play(const GameTypes& types, World& world, const std::function<void(Replicator&)>& prepare,
            const std::function<void()>& step) {
  Replicator replicator{world, types};
  prepare(replicator);
  bench::DirectClient client{replicator, types, {.player = PlayerId{1}}};
  double updates = 0;
  for (int tick = 1; tick <= warmTicks + measuredTicks; ++tick) {
    step();
    if (tick % 2 != 0) continue;
    replicator.capture(tick);
    client.receive(tick);
    updates += static_cast<double>(client.replica.entities().size());
    if (tick == warmTicks) updates = static_cast<double>(client.pageBytes = client.wireBytes = 0);
  }
  return {static_cast<double>(client.pageBytes), static_cast<double>(client.wireBytes), updates};
}

void measure(const char* name, Move move) {
  GameTypes types;
  types.replicate<Body>(
      "body", {field("at", &Body::at).range(-500, 500).step(0.01), field("yaw", &Body::yaw).angle(1024)});
  World world;
  Random random{1};
  for (int count = 0; count < 100; ++count)
    world.spawn(Body{{between(random, -99, 99), 0, between(random, -99, 99)}, between(random, 0, fullTurn)},
                Motion{});
  const Totals totals = play(
      types, world, [](Replicator&) {},
      [&] {
        world.query<Body, Motion>().each([&](Body& body, Motion& motion) { move(body, motion, random); });
      });
  std::printf("%-22s %6.3f page bytes an update\n", name, totals.pageBytes / totals.updates);
}

/// 1,000 players, who steer as default bots do, and 30,000 villagers, who each pick an errand every 1 to 5 s.
void measureTown() {
  constexpr double sealBytes = 19;
  GameTypes types;
  types.replicate<Walker>("position", {field("at", &Walker::at).range(0, 1000).step(0.01)});
  World world;
  Random random{1};
  for (std::uint32_t number = 1; number <= 31'000; ++number) {
    // The player who is measured starts in the middle, and so sees a full circle.
    const Vec2 at = number == 1 ? Vec2{500, 500} : Vec2{between(random, 0, 1000), between(random, 0, 1000)};
    const Entity entity = world.spawn(Walker{at}, Motion{.heading = between(random, 0, fullTurn)});
    if (number <= 1000) world.addComponent(entity, Owner{PlayerId{number}});
  }
  const auto walk = [&](Walker& walker, Motion& motion, const Owner* player) {
    if (--motion.ticksLeft <= 0) {
      motion.ticksLeft = player ? 2 : static_cast<int>(between(random, 60, 300));
      motion.heading += between(random, -1, 1) * fullTurn / (player ? 64 : 2);
      const float speed = player ? 5 : between(random, 0, 3) < 1 ? 0 : between(random, 1, 4);
      motion.velocity = {speed * std::cos(motion.heading), speed * std::sin(motion.heading)};
    }
    walker.at = {std::clamp(walker.at.x + motion.velocity.x * delta, 0.0F, 1000.0F),
                 std::clamp(walker.at.y + motion.velocity.y * delta, 0.0F, 1000.0F)};
  };
  const Totals totals = play(
      types, world, [](Replicator& replicator) { replicator.setInterest<Walker>({.radius = 50}); },
      [&] { world.query<Walker, Motion, Optional<const Owner>>().each(walk); });
  const double snapshots = measuredTicks / 2.0;
  std::printf("%-22s %6.3f page bytes an update; %.0f in view, %.2f kB/s down\n", "the town",
              totals.pageBytes / totals.updates, totals.updates / snapshots,
              (totals.snapshotBytes / snapshots + sealBytes) * 30 / 1000);
}

}  // namespace

int main(int argc, char** argv) {
  const auto isWanted = [&](std::string_view name) {
    return argc < 2 || name.find(argv[1]) != std::string_view::npos;
  };
  const std::pair<const char*, Move> scenes[] = {{"keyboard and mouse", keyboardAndMouse},
                                                 {"falling and resting", fallingAndResting},
                                                 {"units on paths", onPaths},
                                                 {"wide circles", inWideCircles},
                                                 {"jitter", jittering},
                                                 {"pure noise", pureNoise}};
  for (const auto& [name, move] : scenes) {
    if (isWanted(name)) measure(name, move);
  }
  if (isWanted("the town")) measureTown();
}

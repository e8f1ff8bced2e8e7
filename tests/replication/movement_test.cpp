// What movement costs, and that its forecasts never change what a client shows.
#include <matchwood/protocol/vectors.hpp>
#include <numbers>

#include "replication/rig.hpp"

namespace replication_test {
namespace {

struct Flier {
  Vec3 at;
  float yaw = 0;
  Quat turn;
};

template <class Types>
void declareFliers(Types& types) {
  types.template replicate<Flier>(
      "flier", {field("at", &Flier::at).range(-5000, 5000).step(0.01), field("yaw", &Flier::yaw).angle(1000),
                field("turn", &Flier::turn).step(0.001)});
}

GameTypes flierTypes() {
  GameTypes types;
  declareFliers(types);
  return types;
}

struct Flock : Rig {
  static constexpr int size = 50;

  explicit Flock(std::uint64_t firstTick = 0) : Rig(flierTypes(), declareFliers<Replica>) {
    tick = firstTick;
    for (int made = 0; made < size; ++made)
      fliers.push_back({world.spawn(Flier{}), {any(), any(), any()}, {any(), any(), any()}});
  }

  double any() { return std::uniform_real_distribution{-1.0, 1.0}(random); }
  void fly(int snapshots) {
    for (; snapshots > 0; --snapshots) {
      for (auto& [entity, velocity, spin, place, time] : fliers) {
        for (std::size_t axis = 0; axis < 3; ++axis) place[axis] += velocity[axis] / 10;
        const double rate = std::hypot(spin[0], spin[1], spin[2]), half = rate * ++time / 40;
        const auto along = [&, axes = spin](std::size_t axis) {
          return static_cast<float>(axes[axis] / rate * std::sin(half));
        };
        world.get<Flier>(entity) = {
            {static_cast<float>(place[0]), static_cast<float>(place[1]), static_cast<float>(place[2])},
            static_cast<float>(spin[0] * time / 10),
            {along(0), along(1), along(2), static_cast<float>(std::cos(half))}};
      }
      step();
    }
  }
  void expectShown(const Peer& peer) {
    EXPECT_EQ(peer.replica.stats().desyncs + peer.replica.stats().malformed, 0U);
    for (const Flight& flight : fliers) {
      const Flier &real = world.get<Flier>(flight.entity), seen = shown(peer, flight.entity)->get<Flier>();
      EXPECT_NEAR(seen.at.x, real.at.x, 0.0053);
      EXPECT_NEAR(seen.at.z, real.at.z, 0.0053);
      EXPECT_NEAR(std::remainder(seen.yaw - real.yaw, 2 * std::numbers::pi), 0, 0.0032);
      EXPECT_NEAR(std::abs(seen.turn.x * real.turn.x + seen.turn.y * real.turn.y + seen.turn.z * real.turn.z +
                           seen.turn.w * real.turn.w),
                  1, 3e-6);
    }
  }

  struct Flight {
    Entity entity;
    std::array<double, 3> velocity, spin, place{};
    int time = 0;
  };
  std::vector<Flight> fliers;
};

TEST(Movement, SteadyFlightAndSpinCostAlmostNothingAtAnyRoundTripAndAnyTick) {
  for (const std::uint64_t firstTick : {0ULL, (1ULL << 26) - 600, (1ULL << 32) - 600}) {
    for (const int delay : {0, 2, 8}) {
      Flock flock{firstTick};
      Peer& peer = flock.join({}, {.delay = delay});
      flock.fly(250);
      peer.pageBytes = 0;
      flock.fly(100);
      EXPECT_LT(peer.pageBytes / 100.0 / Flock::size, delay < 8 ? 0.8 : 1.1)
          << "bytes for seven numbers, " << delay << " late from " << firstTick;
      peer.link = {};
      flock.fly(20);
      flock.expectShown(peer);
    }
  }
}

TEST(Movement, TurnsStopsAndJumpsAreShownExactlyThroughLoss) {
  Flock flock;
  Peer& peer = flock.join({}, {.loss = 0.2, .duplication = 0.1, .delay = 1, .jitter = 3});
  for (int round = 0; round < 12; ++round) {
    for (int snapshot = 0; snapshot < 60; ++snapshot) {
      Flock::Flight& flight = flock.fliers[flock.random() % Flock::size];
      const double speed = snapshot % 3 == 0 ? 0 : std::pow(100, flock.any());
      flight.velocity = {speed * flock.any(), 0, speed * flock.any()};
      if (snapshot % 7 == 0) flight.place = {900 * flock.any(), 0, 0};
      if (snapshot % 5 == 0) flight.spin = {flock.any(), flock.any(), 20 * flock.any()};
      flock.fly(1);
    }
    const Link bad = std::exchange(peer.link, {});
    for (Flock::Flight& flight : flock.fliers)
      flight.place = {std::fmod(flight.place[0], 900), 0, std::fmod(flight.place[2], 900)};
    flock.fly(12);
    flock.expectShown(peer);
    peer.link = bad;
  }
}

TEST(Movement, ALateJoinerAndOneBackFromAnOutageTakeUpCoursesUnderWay) {
  Flock flock;
  Peer& early = flock.join();
  flock.fly(100);
  Peer& late = flock.join();
  early.link.loss = 1;
  flock.fly(400);
  early.link.loss = 0;
  flock.fly(40);
  flock.expectShown(early);
  flock.expectShown(late);
}

}  // namespace
}  // namespace replication_test

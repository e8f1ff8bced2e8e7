#include "matchwood/server/lag_compensation.hpp"
#include "matchwood/protocol/blend.hpp"
#include "netcode/probes.hpp"

namespace netcode {
namespace {

class Rewinding : public Probes {
 protected:
  Rewinding() {
    setUp = [this](mw::Match& made) { past = &mw::compensateLag<Probe>(made, {.maxRewind = 250ms}); };
    start({});
    join();
    server->run(2s);
  }
  std::vector<Probe> at(double tick) {
    std::vector<Probe> found;
    past->each(tick, [&](mw::Entity, const Probe& value) { found.push_back(value); });
    return found;
  }
  double now() { return static_cast<double>(match().tick()); }

  const mw::LagCompensation<Probe>* past = nullptr;
};

TEST_F(Rewinding, BlendsBetweenTicksAsClientsDo) {
  watch(2s, [&] {
    const Probe truth = probeAt(now() - 7.25);
    const Probe seen = at(now() - 7.25).at(0);
    EXPECT_NEAR(seen.x, truth.x, 1e-4);
    EXPECT_NEAR(seen.trail.at(0), truth.x, 1e-4);
    EXPECT_NEAR(mw::blend::angleBetween(seen.heading, truth.heading), 0, 1e-4);
    EXPECT_NEAR(std::abs(seen.facing.z * truth.facing.z + seen.facing.w * truth.facing.w), 1, 1e-5);
    EXPECT_EQ(seen.level, truth.level);
  });
}

TEST_F(Rewinding, IsBoundedWhateverTheClientClaims) {
  const mw::Player& player = server->playerOf(*client);
  client->setViewTick(1);
  server->run(1s);
  EXPECT_EQ(past->tickSeenBy(player), now() - 15);
  EXPECT_EQ(past->seenBy<Probe>(player, probe)->x, probeAt(now() - 15).x);
  client->setViewTick(1e9);
  server->run(1s);
  EXPECT_EQ(past->seenBy<Probe>(player, probe)->x, probeAt(now() - 1).x)
      << "the last that it could have seen";
  EXPECT_EQ(at(NAN).at(0).x, probeAt(now()).x);
}

TEST_F(Rewinding, ShowsNeitherTheDeadNorASlotsNextHolder) {
  match().world().despawn(probe);
  match().world().spawn(Probe{});
  server->tick(3);
  EXPECT_TRUE(at(now() - 6).empty());
  EXPECT_EQ(at(now() - 1).size(), 1U);
}

TEST_F(Rewinding, LeavesNothingToHitAlongATeleport) {
  const double last = now();
  script = [](double tick) { return probeAt(tick + 1000); };
  server->tick(5);
  EXPECT_EQ(at(last + 0.5).at(0).x, probeAt(last).x);
}

}  // namespace
}  // namespace netcode

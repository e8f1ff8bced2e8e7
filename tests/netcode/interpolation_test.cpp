#include "matchwood/protocol/blend.hpp"
#include "netcode/probes.hpp"

namespace netcode {
namespace {

class Interpolating : public Probes {
 protected:
  void begin(const mw::transport::LinkConditions& link, mw::InterpolationOptions options = {}) {
    view.emplace(start(link), std::move(options));
    join();
    server->run(2s);
  }
  Probe shown() {
    std::optional<Probe> found;
    view->each<Probe>([&](const mw::InterpolatedEntity&, const Probe& value) { found = value; });
    return found.value();
  }
  double meanDelay() {
    double sum = 0;
    watch(2s, [&] { sum += view->delay().count(); });
    return sum / (2s / fastFrame);
  }

  std::optional<mw::Interpolation> view;
};

TEST_F(Interpolating, ShowsEveryKindOfFieldAsItWasAtTheTickOnScreen) {
  begin(roughLink);
  double last = view->tick();
  watch(10s, [&] {
    const Probe truth = probeAt(view->tick());
    const Probe seen = shown();
    EXPECT_GT(view->tick(), std::exchange(last, view->tick()));
    EXPECT_NEAR(seen.x, truth.x, 0.02);
    EXPECT_NEAR(seen.trail.at(0), truth.x, 0.02);
    EXPECT_NEAR(mw::blend::angleBetween(seen.heading, truth.heading), 0, 0.02);
    EXPECT_NEAR(std::abs(seen.facing.z * truth.facing.z + seen.facing.w * truth.facing.w), 1, 1e-4);
    EXPECT_EQ(seen.level % 10, 0);
    EXPECT_LE(seen.level, truth.level);
  });
}

TEST_F(Interpolating, BlendsAnIntegerOrStepsAFloatOnRequest) {
  begin(steadyLink, {.blended = {"probe.level"}, .stepped = {"probe.x"}});
  watch(1s, [&] {
    EXPECT_NEAR(shown().level, view->tick() * 10, 0.51);
    EXPECT_NEAR(std::remainder(shown().x, 0.1), 0, 1e-4);
  });
}

TEST_F(Interpolating, TheDelayGrowsWithJitterAndShrinksAgain) {
  begin(steadyLink);
  const double calm = meanDelay();
  EXPECT_LT(calm, 0.05);
  server->setLink(*client, {.delay = 75ms, .jitter = 60ms});
  server->run(3s);
  EXPECT_GT(meanDelay(), calm + 0.03);
  server->setLink(*client, steadyLink);
  server->run(8s);
  EXPECT_NEAR(meanDelay(), calm, 0.005);
}

TEST_F(Interpolating, ExtrapolatesForABoundedTimeAndRecovers) {
  begin(steadyLink);
  server->blackout(*client, 1s);
  server->run(1s);
  EXPECT_NEAR(shown().x, probeAt(static_cast<double>(client->replica().tick()) + 6).x, 0.04);
  server->run(500ms);
  EXPECT_NEAR(shown().x, probeAt(view->tick()).x, 0.02);
  EXPECT_GT(view->delay().count(), 0);
  EXPECT_LT(view->delay().count(), 0.1);
}

TEST_F(Interpolating, DoesNotSlideAcrossATeleportThatItDetects) {
  script = [](double tick) {
    return Probe{.x = static_cast<float>(std::fmod(tick, 50) * 0.1 + std::floor(tick / 50) * 100)};
  };
  begin(roughLink);
  watch(10s, [&] { EXPECT_LT(std::fmod(shown().x, 100), 6); });
}

TEST_F(Interpolating, DoesNotSlideAcrossAShortTeleportThatIsMarked) {
  script = [](double tick) {
    const auto hops = static_cast<std::uint8_t>(tick / 25);
    return Probe{.x = static_cast<float>(hops) / 2, .hops = hops};
  };
  begin(steadyLink, {.teleports = {"probe.hops"}});
  watch(3s, [&] { EXPECT_EQ(shown().x, static_cast<float>(shown().hops) / 2); });
}

TEST_F(Interpolating, FastSteadyMotionIsNoTeleport) {
  script = [](double tick) { return Probe{.x = static_cast<float>(tick * 5)}; };
  begin(steadyLink);
  watch(2s, [&] { EXPECT_NEAR(shown().x, view->tick() * 5, 0.02); });
}

TEST_F(Interpolating, SpawnsAndDespawnsComeWhenTheTimelineReachesThem) {
  begin(steadyLink, {.extraDelay = 200ms});
  std::vector<double> ticks;
  view->onSpawn([&](const mw::InterpolatedEntity& entity) {
    EXPECT_EQ(entity["pellet"]["serial"].integer(), 5);
    ticks.push_back(view->tick());
  });
  view->onDespawn([&](const mw::InterpolatedEntity& entity, mw::DespawnReason reason) {
    EXPECT_EQ(entity.get<Pellet>().serial, 5);
    EXPECT_EQ(reason, mw::DespawnReason::Destroyed);
    ticks.push_back(view->tick());
  });
  const auto born = static_cast<double>(match().tick());
  const mw::Entity pellet = match().world().spawn(Pellet{5});
  server->tick(4);
  match().world().despawn(pellet);
  server->run(1s);
  ASSERT_EQ(ticks.size(), 2U);
  EXPECT_NEAR(ticks[0], born + 1.75, 0.8);
  EXPECT_NEAR(ticks[1], born + 5.75, 0.8);
  EXPECT_EQ(view->entities().size(), 2U);
}

TEST_F(Interpolating, EmptiesOnLeavingAndStartsAnewInAnotherMatch) {
  begin(steadyLink);
  client->leave();
  server->run(1s);
  EXPECT_TRUE(view->entities().empty());
  join();
  server->run(500ms);
  EXPECT_LT(view->tick(), 80);
  EXPECT_EQ(view->entities().size(), 2U);
  EXPECT_NEAR(shown().x, probeAt(view->tick()).x, 0.02);
}

TEST_F(Interpolating, ShowsThePresentSoonAfterAPauseOfAnyLength) {
  begin(steadyLink);
  const auto behind = [&] { return static_cast<double>(server->matchOf(*client).tick()) - view->tick(); };
  server->run(3s);
  const double usual = behind();
  for (const std::chrono::milliseconds length : {600ms, 3000ms, 2000ms, 4500ms, 8000ms, 31'000ms}) {
    server->freeze(*client);
    server->run(length);
    server->freeze(*client, false);
    server->run(length < 5s ? 300ms : 1500ms);
    watch(1s, [&] { ASSERT_LT(behind(), usual + 6) << length.count(); });
  }
}

TEST_F(Interpolating, CarriesOnThroughAResume) {
  begin(steadyLink);
  int events = 0;
  view->onDespawn([&](const mw::InterpolatedEntity&, mw::DespawnReason) { ++events; });
  server->blackout(*client, 12s);
  server->run(20s);
  ASSERT_EQ(client->stats().resumes, 1U);
  EXPECT_EQ(events, 0);
  EXPECT_NEAR(shown().x, probeAt(view->tick()).x, 0.02);
  EXPECT_LT(std::abs(view->delay().count()), 0.1);
}

TEST_F(Interpolating, NamesAFieldThatTheServerLacks) {
  try {
    begin(steadyLink, {.teleports = {"probe.hop"}});
    FAIL();
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(error.what(), "the server replicates no \"probe.hop\"");
  }
}

TEST_F(Interpolating, OnceDestroyedLeavesTheViewTickToTheClient) {
  begin(steadyLink);
  view.reset();
  server->run(2s);
  EXPECT_NEAR(server->playerOf(*client).viewTick(), static_cast<double>(match().tick()), 20);
}

}  // namespace
}  // namespace netcode

// The duel on a bad link. These tests print the figures of docs/performance.md.
#include <deque>

#include "arena/duel_client.hpp"
#include "arena/duel_match.hpp"
#include "arena/game.hpp"
#include "netcode/links.hpp"

namespace netcode {
namespace {

namespace duel = arena::duel;

/// Two duellists. The parameter is the clients' frames a second.
class Duel : public ::testing::TestWithParam<int> {
 protected:
  void start(const mw::transport::LinkConditions& link, const mw::LagOptions& lag = {}) {
    arena::declareNames(game);
    duel::define(game, lag);
    const auto seed = static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed)) + 1;
    server.emplace(game, TestOptions{.seed = seed, .link = link, .frame = 1'000'000'000ns / GetParam()});
    for (auto* side : {&ann, &bob}) {
      side->emplace(server->addClient());
      server->join((*side)->client, {.match = "duel"});
    }
    server->run(500ms);
  }

  mw::World& world() { return server->matchOf(ann->client).world(); }
  template <class T>
  T& onServer(const duel::Duellist& side) {
    return world().get<T>(server->playerOf(side.client).entity());
  }
  /// No round ends, so nobody is teleported.
  void holdRound() { world().unregisterSystem("run rounds"); }

  /// Runs in a new direction about three times a second, into walls too.
  void wander(duel::Duellist& side, bool armed = false) {
    side.client.onTick([this, &side, armed](std::uint64_t, bool) {
      if (!random.chance(0.05)) return;
      const auto axis = [this] { return static_cast<float>(random.uniform(-1, 1)); };
      side.client.setInput(duel::Controls{axis(), axis(), axis() * 3, armed, armed});
    });
  }

  /// Ann aims at what she sees, while Bob dodges across her line of fire. Gives the share of hits.
  double shootFor(std::chrono::seconds duration) {
    holdRound();
    onServer<duel::Body>(*ann) = {4, 3};
    onServer<duel::Body>(*bob) = {15, 8};
    bob->client.onTick([this, down = true](std::uint64_t, bool) mutable {
      const duel::Body at = *bob->own.predicted<duel::Body>();
      down = at.y < 3 || (at.y < 14 && down != random.chance(0.01));
      bob->client.setInput(duel::Controls{std::clamp(15 - at.x, -1.0F, 1.0F), down ? 1.0F : -1.0F});
    });
    server->run(1s);
    ann->client.onPolled([this](mw::transport::Time) {
      const duel::Body from = *ann->own.shown<duel::Body>();
      const duel::Body target = *ann->rival();
      ann->client.setInput(
          duel::Controls{.aim = std::atan2(target.y - from.y, target.x - from.x), .fire = true});
    });
    ann->client.onMessage<duel::Beam>([this](const duel::Beam& beam) { ++(beam.hit ? hits : misses); });
    server->run(duration);
    EXPECT_GT(hits + misses, duration.count() * 2);
    return static_cast<double>(hits) / (hits + misses);
  }

  mw::Game game{"duel"};
  std::optional<TestServer> server;
  std::optional<duel::Duellist> ann, bob;
  mw::Random random{7};
  int hits = 0, misses = 0;
};

INSTANTIATE_TEST_SUITE_P(FramesASecond, Duel, ::testing::Values(60, 144),
                         ::testing::PrintToStringParamName());

TEST_P(Duel, OwnInputShowsInTheSameFrame) {
  start(roughLink);
  holdRound();
  server->run(2s);
  const mw::transport::Duration frame = 1'000'000'000ns / GetParam();
  for (int press = 0; press < 40; ++press) {
    const float direction = press % 2 == 0 ? 1 : -1;
    const float before = ann->own.shown<duel::Body>()->y;
    ann->client.setInput(duel::Controls{.moveY = direction});
    server->run(frame);
    EXPECT_GT((ann->own.shown<duel::Body>()->y - before) * direction, 0) << "press " << press;
    server->run(100ms);
    ann->client.setInput(duel::Controls{});
    server->run(frame * (GetParam() + press));
  }
}

TEST_P(Duel, UnderOnePercentOfSnapshotsCorrectAndOfFramesStarve) {
  start(roughLink);
  holdRound();
  const mw::PredictionStats before = ann->own.stats();
  wander(*ann);
  wander(*bob);
  server->run(120s);
  const auto corrections = static_cast<double>(ann->own.stats().corrections - before.corrections);
  const auto snapshots = static_cast<double>(ann->own.stats().snapshots - before.snapshots);
  const auto starved =
      static_cast<double>(ann->view.stats().starved) / static_cast<double>(ann->view.stats().frames);
  std::printf("corrected %.2f%% of %.0f snapshots; starved %.2f%% of frames\n", 100 * corrections / snapshots,
              snapshots, 100 * starved);
  EXPECT_GT(snapshots, 2500);
  EXPECT_LT(corrections / snapshots, 0.01);
  EXPECT_LT(starved, 0.01);
}

TEST_P(Duel, ASteadyLinkCausesNoCorrectionEvenAtWalls) {
  start(steadyLink);
  holdRound();
  const mw::PredictionStats before = ann->own.stats();
  int atWalls = 0;
  ann->client.onTick([&](std::uint64_t, bool) {
    const duel::Body at = *ann->own.predicted<duel::Body>();
    for (const duel::Wall& wall : duel::walls)
      atWalls += duel::touches(wall, at.x, at.y, duel::bodyRadius + 0.001F);
  });
  wander(*ann);
  server->run(60s);
  EXPECT_TRUE(server->runUntil([&] { return atWalls > 50; }, 600s));
  EXPECT_GT(ann->own.stats().snapshots - before.snapshots, 1700U);
  EXPECT_EQ(ann->own.stats().corrections, before.corrections);
  EXPECT_EQ(ann->view.stats().starved, 0U);
  EXPECT_EQ(server->host().stats().counts[mw::Count::InputsMissed], 0U);
}

TEST_P(Duel, ShotsAtWhatTheShooterSeesHitAndKnockbackIsCorrected) {
  start(roughLink);
  std::vector<double> sizes;
  double rewind = 0, deepest = 0, ticks = 0;
  bob->own.onCorrection([&](const mw::Correction& correction) {
    if (hits > 0) sizes.push_back(correction.distance);
  });
  world().registerSystem([&](mw::Match& match) {
    const double back = static_cast<double>(match.tick()) - match.players()[0]->viewTick();
    deepest = std::max(deepest, back);
    rewind += back;
    ++ticks;
  });
  const double share = shootFor(120s);
  ASSERT_GT(sizes.size(), 100U);
  std::ranges::sort(sizes);
  std::printf(
      "hit %.2f%% of %d; rewind mean %.0f ms, most %.0f ms; knockback corrections median %.2f, most %.2f\n",
      100 * share, hits + misses, rewind / ticks / 0.06, deepest / 0.06, sizes[sizes.size() / 2],
      sizes.back());
  EXPECT_GE(share, 0.99);
  EXPECT_LT(sizes.back(), 1.5);
}

TEST_P(Duel, WithoutCompensationMostShotsMiss) {
  start(roughLink, {.maxRewind = 0ms});
  const double share = shootFor(60s);
  std::printf("hit %.2f%% of %d without compensation\n", 100 * share, hits + misses);
  EXPECT_LT(share, 0.3);
}

TEST_P(Duel, EveryBoltIsShownAtOnceAndThenSettled) {
  start(roughLink);
  holdRound();
  ann->client.setInput(duel::Controls{.aim = 1.5F, .launch = true});
  server->run(40ms);
  EXPECT_EQ(ann->standIns.size(), 1U);
  server->run(19500ms);
  ann->client.setInput(duel::Controls{});
  server->run(1s);
  EXPECT_TRUE(ann->standIns.empty());
  EXPECT_EQ(onServer<duel::Motion>(*ann).bolts, 20);
  EXPECT_EQ(ann->own.stats().spawnsMatched, 20U);
  EXPECT_EQ(ann->own.stats().spawnsWithdrawn, 0U);
}

TEST_P(Duel, ThreeRoundsWinAGameAndAnotherBegins) {
  start(steadyLink);
  const auto reaches = [&](duel::Phase phase) {
    return server->runUntil([&] { return bob->view.state().get<duel::Round>().phase == phase; });
  };
  for (int round = 1; round <= duel::winsNeeded; ++round) {
    ASSERT_TRUE(reaches(duel::Phase::Fight));
    EXPECT_EQ(onServer<duel::Fighter>(*bob).health, duel::fullHealth);
    onServer<duel::Body>(*ann) = {15, 20};
    onServer<duel::Body>(*bob) = {20, 20};
    ann->client.setInput(duel::Controls{.fire = true});
    ASSERT_TRUE(reaches(round < duel::winsNeeded ? duel::Phase::RoundOver : duel::Phase::GameOver));
    ann->client.setInput(duel::Controls{});
    EXPECT_EQ(bob->view.state().get<duel::Round>().winner, ann->client.session().player);
    EXPECT_EQ(onServer<duel::Fighter>(*ann).wins, round);
  }
  ASSERT_TRUE(reaches(duel::Phase::Fight));
  EXPECT_EQ(onServer<duel::Fighter>(*ann).wins, 0);

  ann->client.setInput(duel::Controls{.fire = true});
  server->run(2s);
  EXPECT_EQ(onServer<duel::Fighter>(*bob).health, duel::fullHealth) << "walls stand between the corners";
  ann->client.leave();
  EXPECT_TRUE(reaches(duel::Phase::WarmUp));
}

}  // namespace
}  // namespace netcode

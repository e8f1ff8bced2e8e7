// A client's clocks, against a match that sends fewer snapshots and runs slower.
#include <gtest/gtest.h>

#include <cmath>

#include "client/scripted_server.hpp"
#include "matchwood/client/interpolation.hpp"
#include "matchwood/client/predictor.hpp"

namespace carts {
namespace {

using namespace std::chrono_literals;
constexpr auto running = mw::MatchState::Running;

class SlowedMatch : public ::testing::Test {
 protected:
  static void roll(mw::PredictionStep& step) {
    step.state[0]["x"].set(step.state[0]["x"].number() + step.input["dx"].number());
  }

  void start(const mw::transport::LinkConditions& link) {
    client.join({.match = "carts"});
    server->reply();
    run(20ms);
    server->welcome();
    server->greet({.match = "carts"});
    run(50ms);
    client.setLink(link);
    (*client.inputRecord())["dx"].set(1);
    run(8s);
  }

  /// Expects all the while that the tick on screen neither goes back nor jumps.
  void run(std::chrono::milliseconds duration) {
    for (auto left = duration / frame; left > 0; --left) {
      const double before = view.tick();
      const double pace = client.pace();
      server->runFrame(client);
      if (before == 0) continue;
      ASSERT_GE(view.tick(), before);
      ASSERT_LE(view.tick() - before, 1.51 * pace * ticksPerSecond / 100);
    }
  }

  std::shared_ptr<ScriptedServer> server = std::make_shared<ScriptedServer>();
  mw::Client client{optionsFor(server)};
  mw::Interpolation view{client};
  mw::Predictor own{client, {"cart"}, {.step = roll}};
};

class AtPace : public SlowedMatch, public ::testing::WithParamInterface<float> {};

TEST_P(AtPace, InputsDoNotPileUpAndFramesDoNotStarve) {
  const float pace = GetParam();
  start({.delay = 50ms});
  const std::uint64_t starved = view.stats().starved;
  const std::uint64_t missed = server->missedInputs();
  const std::uint64_t corrections = own.stats().corrections;

  server->change({running, 8});
  run(1s);
  server->change({running, 8, pace});
  run(std::chrono::milliseconds{std::lround(6000 + 700 / pace)});
  EXPECT_EQ(client.pace(), pace);
  EXPECT_EQ(client.snapshotInterval(), 8U);
  EXPECT_LE(server->waitingInputs(), 4U);

  const std::uint64_t inputs = client.stats().inputs;
  const double tick = view.tick();
  const double x = (*own.shown(0))["x"].number();
  run(std::chrono::milliseconds{std::lround(1000 / pace)});
  EXPECT_NEAR(client.stats().inputs - inputs, ticksPerSecond, 1);
  EXPECT_NEAR(view.tick() - tick, ticksPerSecond, 2);
  EXPECT_NEAR((*own.shown(0))["x"].number() - x, ticksPerSecond, 1);
  EXPECT_EQ(server->missedInputs(), missed);
  EXPECT_EQ(own.stats().corrections, corrections);

  server->change({running});
  run(6s);
  EXPECT_LE(server->waitingInputs(), 4U);
  EXPECT_LT(view.delay(), 100ms);
  EXPECT_EQ(view.stats().starved, starved);
}

INSTANTIATE_TEST_SUITE_P(SlowedMatch, AtPace, ::testing::Values(0.9F, 0.5F, 0.25F, 0.05F, 0.01F));

TEST_F(SlowedMatch, APaceThatChangesTwiceASecondIsFollowedOnAJitteryLink) {
  start({.delay = 40ms, .jitter = 10ms});
  const mw::InterpolationStats before = view.stats();
  for (std::uint32_t change = 0; change < 40; ++change) {
    server->change({running, 4 + change % 2 * 4, 0.3F + 0.1F * static_cast<float>(change * 3 % 5)});
    run(500ms);
    EXPECT_LE(server->waitingInputs(), 8U);
    EXPECT_LT(client.lastSnapshot().tick - view.tick(), 20);
  }
  EXPECT_LT(view.stats().starved - before.starved, (view.stats().frames - before.frames) / 100);
}

TEST_F(SlowedMatch, ASnapshotIsAcknowledgedWithoutWaitingForATick) {
  start({});
  server->change({running, 0, 0.01F});
  run(100ms);
  const std::uint64_t snapshots = client.stats().snapshots;
  client.onSnapshot([this](const mw::SnapshotInfo&) { server->takeHeard(); });
  while (client.stats().snapshots == snapshots) run(frame);
  EXPECT_EQ(server->takeHeard().size(), 1U);
}

TEST(PredictionOptions, ThatAreNegativeOrNoNumberAreRefused) {
  mw::Client client{{}};
  const mw::PredictorHooks hooks{.step = [](mw::PredictionStep&) {}};
  for (const mw::PredictionOptions& options : std::vector<mw::PredictionOptions>{
           {.smoothing = -1ms}, {.snapDistance = -1}, {.tolerance = -1}, {.tolerance = std::nan("")}}) {
    EXPECT_THROW((mw::Predictor{client, {"cart"}, hooks, options}), std::invalid_argument);
  }
}

}  // namespace
}  // namespace carts

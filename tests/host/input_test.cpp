#include "host/dots.hpp"

namespace dots {
namespace {

using Inputs = DotsTest;

TEST_F(Inputs, SteerADotThatEveryoneSees) {
  options.link = badLink;
  mw::Client& ann = join("ann");
  mw::Client& bob = join("bob");
  ann.setInput(Steer{1});
  server().run(1s);
  ann.setInput(Steer{});
  server().run(1s);

  EXPECT_NEAR(xOf(ann), 160, 6);
  EXPECT_EQ(xOf(bob), 100);
  EXPECT_EQ(shownX(ann, ann), xOf(ann));
  EXPECT_EQ(shownX(bob, ann), xOf(ann));
  EXPECT_EQ(count(Count::MalformedPackets), 0U);
}

TEST_F(Inputs, AButtonDownForOneTickActsExactlyOnceUnderLoss) {
  options.link = badLink;
  mw::Client& ann = join("ann");
  int presses = 0;
  ann.onTick([&](std::uint64_t number, bool) {
    const bool down = number % 7 == 0 && presses < 500;
    presses += down ? 1 : 0;
    ann.setInput(Steer{.fire = down});
  });
  server().run(60s);
  EXPECT_EQ(presses, 500);
  EXPECT_EQ(shots, 500);
  EXPECT_GT(count(Count::InputsMissed), 0U);
}

TEST_F(Inputs, APressBetweenTwoTicksIsNotLost) {
  mw::Client& ann = join("ann");
  ann.setInput(Steer{.fire = true});
  ann.setInput(Steer{});
  server().run(1s);
  EXPECT_EQ(shots, 1);
}

TEST_F(Inputs, AtThreeTimesTheRateMoveNoFurtherAndDoNotLag) {
  mw::Client& fair = join("fair");
  mw::Client& fast = join("fast");
  fast.setTickRateScale(3);
  fair.setInput(Steer{1});
  fast.setInput(Steer{1});
  server().run(1s);
  const float lead = xOf(fast) - xOf(fair);
  server().run(5s);
  EXPECT_EQ(xOf(fast) - xOf(fair), lead);
  EXPECT_LE(lead, 1);

  const float stoppedAt = xOf(fast);
  fast.setInput(Steer{});
  server().run(1s);
  EXPECT_LT(xOf(fast) - stoppedAt, 10);
}

TEST_F(Inputs, AHoldThroughALongLossIsBoundedAndInputRecovers) {
  mw::Client& ann = join("ann");
  ann.setInput(Steer{1});
  server().run(1s);
  server().uplink(ann).blackout(server().now(), server().now() + 2s);
  const float before = xOf(ann);
  server().tick(20);
  ann.setInput(Steer{});
  server().run(3s);
  EXPECT_LE(xOf(ann) - before, 18);

  const float rested = xOf(ann);
  server().run(2s);
  EXPECT_EQ(xOf(ann), rested);
  ann.setInput(Steer{-1});
  server().tick(6);
  EXPECT_LT(xOf(ann), rested) << "the backlog should be gone by now";
}

TEST_F(Inputs, SetBeforeJoiningHoldAndCanBeSetByName) {
  mw::Client& ann = addClient();
  ann.setInput(Steer{1});
  server().join(ann, {.match = "dots"});
  mw::Client& bot = server().join({.match = "dots"});
  (*bot.inputRecord())["dx"].set(-1);
  server().run(500ms);
  EXPECT_GT(xOf(ann), 120);
  EXPECT_LT(xOf(bot), 80);
}

TEST_F(Inputs, GoOutThirtyTimesASecondAndAreEchoedInSnapshots) {
  options.link = {.delay = 50ms};
  mw::Client& ann = join("ann");
  std::uint64_t newest = 0;
  ann.onTick([&](std::uint64_t number, bool) { newest = number; });
  server().run(1s);
  const mw::ClientStats before = ann.stats();
  server().run(10s);
  EXPECT_NEAR(ann.stats().traffic.datagramsSent - before.traffic.datagramsSent, 300, 1);
  EXPECT_NEAR(ann.stats().snapshots - before.snapshots, 300, 1);
  EXPECT_NEAR(newest - ann.lastSnapshot().input, 9, 2);
  EXPECT_GE(ann.lastSnapshot().inputLead, 0);

  server().uplink(ann).blackout(server().now(), server().now() + 1s);
  server().run(500ms);
  EXPECT_LT(ann.lastSnapshot().inputLead, -15);
}

TEST_F(Inputs, CarryTheViewTickWhichIsNeverInTheFuture) {
  mw::Client& ann = join("ann");
  server().run(1s);
  ann.setViewTick(41.25);
  server().run(200ms);
  EXPECT_EQ(server().playerOf(ann).viewTick(), 41.25);
  ann.setViewTick(1e6);
  server().run(200ms);
  EXPECT_EQ(server().playerOf(ann).viewTick(), server().matchOf(ann).tick() - 1);
}

TEST_F(Inputs, AMatchPicksItsType) {
  struct Pedal {
    int gas = 0;
  };
  game.input<Pedal>("pedal", {mw::field("gas", &Pedal::gas).range(0, 9)});
  addType("race", {}, [](mw::Match& match) { match.useInput<Pedal>(); });
  mw::Client& ann = server().join({.match = "race"});
  (*ann.inputRecord())["gas"].set(7);
  server().run(200ms);
  mw::Player& player = server().playerOf(ann);
  EXPECT_EQ(player.input<Pedal>().gas, 7);
  EXPECT_EQ(player.match().world().get<Pedal>(player.entity()).gas, 7);
  EXPECT_THROW(static_cast<void>(player.input<Steer>()), std::invalid_argument);
}

struct SlowTicks : DotsTest {
  SlowTicks() : DotsTest({.ticksPerSecond = 15}) {}
};

TEST_F(SlowTicks, AtZeroLatencyEachInputArrivesBeforeItsTick) {
  join("ann");
  server().run(20s);
  EXPECT_GE(count(Count::InputsApplied), 300U);
  EXPECT_EQ(count(Count::InputsMissed), 0U);
  EXPECT_EQ(count(Count::InputsSkipped), 0U);
}

}  // namespace
}  // namespace dots

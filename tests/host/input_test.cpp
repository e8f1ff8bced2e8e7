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

struct Keys {
  std::uint64_t wide = 0;
  std::uint32_t narrow = 0;
  std::uint8_t small = 0;
  bool fire = false;
};

/// Keeps the input of each tick.
struct KeyInputs : DotsTest {
  KeyInputs() {
    game.input<Keys>("keys", fields);
    declareMore = [this](mw::Client& client) { client.input<Keys>("keys", fields); };
    addType("dots", {}, [this](mw::Match& match) {
      match.useInput<Keys>();
      match.world().registerSystem("watch", [this](mw::Query<const Keys> steered) {
        steered.each([this](const Keys& keys) { applied.push_back(keys); });
      });
    });
  }

  /// In how many ticks that bit was down, after the game set these values between two ticks.
  template <class Mask>
  std::ptrdiff_t ticksWith(mw::Client& client, Mask Keys::* field, int bit, const std::vector<Mask>& values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      Keys keys;
      keys.*field = values[index];
      client.setInput(keys);
      if (index == 0) server().run(300ms);
      applied.clear();
    }
    server().run(300ms);
    EXPECT_EQ(applied.back().*field, values.back());
    for (const Keys& keys : applied)
      EXPECT_NE(std::ranges::count(values, keys.*field), 0) << "a value was made up";
    return std::ranges::count_if(applied, [&](const Keys& keys) { return (keys.*field >> bit & 1) != 0; });
  }

  const mw::Fields<Keys> fields{mw::field("wide", &Keys::wide), mw::field("narrow", &Keys::narrow),
                                mw::field("small", &Keys::small), mw::field("fire", &Keys::fire)};
  std::vector<Keys> applied;
};

TEST_F(KeyInputs, ABitThatIsDownForLessThanATickActsOnceWhateverElseIsHeld) {
  mw::Client& ann = join("ann");
  for (const int bit : {3, 31, 32, 63}) {
    const std::uint64_t tap = std::uint64_t{1} << bit;
    const std::vector<std::vector<std::uint64_t>> cases{
        {0, tap, 0},         {1, tap | 1, 1},      {1, tap | 1, 0},           {0, tap, 0, 2, 0},
        {0, 2, 0, tap, 0},   {0, tap, tap | 1, 1}, {0, tap, tap | 1, tap, 0}, {0, tap, 0, 4},
        {1, tap | 1, tap, 0}};
    for (std::size_t index = 0; index < cases.size(); ++index) {
      const std::vector<std::uint64_t>& values = cases[index];
      EXPECT_EQ(ticksWith(ann, &Keys::wide, bit, values), 1) << "bit " << bit << ", case " << index;
      if (bit >= 32) continue;
      EXPECT_EQ(ticksWith(ann, &Keys::narrow, bit, {values.begin(), values.end()}), 1)
          << bit << ", " << index;
    }
  }
  EXPECT_EQ(ticksWith(ann, &Keys::small, 7, {1, 129, 1}), 1);
  EXPECT_EQ(ticksWith(ann, &Keys::small, 0, {8, 7, 6}), 0) << "a number that counts down presses nothing";
}

TEST_F(KeyInputs, ATappedBitActsOnceUnderLossBesideOneThatIsHeld) {
  options.link = badLink;
  mw::Client& ann = join("ann");
  constexpr std::uint64_t tap = std::uint64_t{1} << 40;
  int taps = 0;
  ann.onTick([&](std::uint64_t number, bool) {
    const bool down = number % 7 == 0 && taps < 500;
    taps += down ? 1 : 0;
    ann.setInput(Keys{.wide = down ? 3 * tap : 2 * tap});
  });
  server().run(60s);
  EXPECT_EQ(std::ranges::count_if(applied, [](const Keys& keys) { return (keys.wide & tap) != 0; }), 500);
  EXPECT_GT(count(Count::InputsMissed), 0U);
}

TEST_F(KeyInputs, TheDelayIsNormalWithinTwoSecondsOfAStallThoughEveryInputDiffers) {
  options.link = {.delay = 20ms};
  for (const bool predicts : {false, true}) {
    for (const bool thick : {false, true}) {
      mw::Client& ann = server().join(addClient({.predicts = predicts}), {.match = "dots"});
      std::uint64_t newest = 0;
      std::ptrdiff_t presses = 0;
      ann.onTick([&](std::uint64_t number, bool) {
        newest = number;
        const bool fire = number % 9 == 0;
        presses += fire ? 1 : 0;
        // A number that changes in each input, or fields that take turns to.
        ann.setInput(thick ? Keys{.wide = number / 2, .narrow = static_cast<std::uint32_t>((number + 1) / 2)}
                           : Keys{.narrow = static_cast<std::uint32_t>(number), .fire = fire});
      });
      const auto delay = [&] {
        std::uint64_t longest = 0;
        for (int tick = 0; tick < 6; ++tick) {
          server().tick();
          longest = std::max(longest, newest - ann.lastSnapshot().input);
        }
        return longest;
      };
      server().run(5s);
      const std::uint64_t usual = delay();
      for (const std::chrono::milliseconds stall : {500ms, 250ms, 400ms, 3000ms}) {
        const std::ptrdiff_t lost = presses - std::ranges::count(applied, true, &Keys::fire);
        server().stall(stall);
        server().run(stall + 1900ms);
        EXPECT_LE(delay(), usual + 2) << stall.count() << " ms, predicts " << predicts << ", thick " << thick;
        if (!thick && stall < 500ms) {
          EXPECT_NEAR(presses - std::ranges::count(applied, true, &Keys::fire), lost, 1);
        }
        server().run(3130ms);
      }
      server().removeClient(ann);
      server().run(100ms);
    }
  }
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

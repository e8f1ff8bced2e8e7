#include "netcode/probes.hpp"

namespace netcode {
namespace {

class ClockSync : public Probes {
 protected:
  /// Expects that for five seconds every input arrives in time, and some at most two ticks early.
  void expectJustInTime() {
    const std::uint64_t missed = count(mw::Count::InputsMissed);
    int least = 99;
    watch(5s, [&] { least = std::min(least, client->lastSnapshot().inputLead); });
    EXPECT_EQ(count(mw::Count::InputsMissed), missed);
    EXPECT_GE(least, 0);
    EXPECT_LE(least, 2);
  }
};

TEST_F(ClockSync, FollowsLatencyUpAndDown) {
  start({.delay = 20ms}, {.predicts = true});
  join();
  expectJustInTime();
  for (const auto delay : {150ms, 60ms, 0ms}) {
    server->setLink(*client, {.delay = delay});
    server->run(8s);
    expectJustInTime();
  }
}

TEST_F(ClockSync, MakesUpForAClockThatIsSlowOrFast) {
  start(steadyLink, {.predicts = true});
  join();
  for (const double scale : {0.995, 1.005}) {
    client->setTickRateScale(scale);
    server->run(30s);
  }
  EXPECT_EQ(count(mw::Count::InputsMissed), 0U);
  EXPECT_EQ(count(mw::Count::InputsSkipped), 0U);
}

TEST_F(ClockSync, WithoutItASlowClockMissesTicks) {
  start(steadyLink, {.predicts = true, .syncClock = false});
  join();
  client->setTickRateScale(0.995);
  server->run(30s);
  EXPECT_GT(count(mw::Count::InputsMissed), 5U);
}

TEST_F(ClockSync, ServesABotThatDecodesNothing) {
  start({.delay = 20ms}, {.decode = false});
  join();
  server->setLink(*client, {.delay = 100ms});
  server->run(3s);
  expectJustInTime();
  EXPECT_EQ(client->lastSnapshot().inputLead, 1);
}

}  // namespace
}  // namespace netcode

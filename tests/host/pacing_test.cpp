// Matches that are late or slow, on the virtual clock.
#include "host/dots.hpp"

namespace dots {
namespace {

using mw::transport::Duration;

class Pacing : public DotsTest {
 protected:
  /// "heavy" spends `perTick` in each tick, and `perSnapshot` in each snapshot of one player.
  Pacing() {
    addType("dots");
    addType("heavy", {}, [this](mw::Match& match) {
      match.world().registerSystem([this](const mw::Time& time) {
        server().spend(perTick + (time.tick % 60 == 30 ? oncePerSecond : Duration{}));
      });
      match.world().spawn(Position{});
      match.setRule([this](const mw::Player&, mw::Entity) {
        if (running) running->spend(perSnapshot);  // not for the last state, as the server is destroyed
        return true;
      });
    });
  }

  mw::MatchSummary summaryOf(const mw::Client& client) {
    return host().inspect(client.session().matchId)->summary;
  }

  /// The longest time between two of a client's snapshots, over that long.
  Duration longestGap(mw::Client& client, Duration length) {
    const auto longest = std::make_shared<Duration>();
    client.onSnapshot(
        [longest, last = client.lastSnapshot().arrived](const mw::SnapshotInfo& snapshot) mutable {
          *longest = std::max(*longest, snapshot.arrived - std::exchange(last, snapshot.arrived));
        });
    server().run(length);
    return *longest;
  }

  Duration perTick{}, perSnapshot{}, oncePerSecond{};
};

TEST_F(Pacing, AMatchThatStallsEachSecondDelaysNoOtherAndKeepsItsRate) {
  options.frame = 1ms;
  options.link.delay = 5ms;
  mw::Client &bob = join("bob", {.match = "heavy"}), &ann = join("ann");
  oncePerSecond = 100ms;
  EXPECT_LE(longestGap(ann, 2s), 37ms) << "the first stall costs the patience";
  EXPECT_LE(longestGap(ann, 5s), 34ms) << "after which that match goes last";
  EXPECT_GE(longestGap(bob, 2s), 100ms);
  EXPECT_EQ(host().stats().degradedMatches, 0U);
  EXPECT_GT(host().stats().skippedTicks, 0U);
}

TEST_F(Pacing, OneLongHiccupChangesNothing) {
  mw::Client& bob = join("bob", {.match = "heavy"});
  perTick = 3500ms;
  server().tick();
  perTick = {};
  server().run(8s);
  EXPECT_EQ(bob.state(), ClientState::Playing);
  EXPECT_FALSE(logged("cannot keep up"));
  EXPECT_NEAR(host().stats().skippedTicks, 205, 1);
}

TEST_F(Pacing, WhereSnapshotsAreTheCostFewerAreSentAndTimeKeepsItsSpeed) {
  mw::Client& bob = join("bob", {.match = "heavy"});
  perSnapshot = 90ms;
  server().run(5s);
  EXPECT_EQ(summaryOf(bob).snapshotInterval, 8U);
  EXPECT_EQ(summaryOf(bob).pace, 1);
  const std::uint64_t before = summaryOf(bob).tick;
  server().run(60s);
  EXPECT_NEAR(summaryOf(bob).tick - before, 3600, 10);
  EXPECT_EQ(host().stats().degradedMatches, 1U);
  EXPECT_EQ(host().stats().slowedMatches, 0U);
}

TEST_F(Pacing, ASlowMatchSendsFewerSnapshotsThenRunsSlowerAndRecovers) {
  mw::Client &bob = join("bob", {.match = "heavy"}), &ann = join("ann");
  perTick = 32ms;
  ASSERT_TRUE(server().runUntil([&] { return host().stats().degradedMatches == 1; }, 2s));
  EXPECT_EQ(summaryOf(bob).snapshotInterval, 4U);
  EXPECT_EQ(summaryOf(bob).pace, 1);
  server().run(5s);
  EXPECT_NEAR(summaryOf(bob).pace, 0.5, 0.03);
  EXPECT_EQ(host().stats().slowedMatches, 1U);
  EXPECT_TRUE(logged("match=" + bob.session().matchId + " cannot keep up: a snapshot every 4 ticks, at "));

  const mw::HostStats before = host().stats();
  const std::uint64_t annsTick = summaryOf(ann).tick;
  server().run(60s);
  EXPECT_EQ(bob.state(), ClientState::Playing);
  EXPECT_NEAR(summaryOf(ann).tick - annsTick, 3600, 1);
  EXPECT_NEAR(host().stats().skippedTicks - before.skippedTicks, 1800, 100);
  EXPECT_LT(count(Count::InputsSkipped) - before.counts[Count::InputsSkipped], 20U)
      << "its client's clock follows";
  EXPECT_LT(count(Count::InputsMissed) - before.counts[Count::InputsMissed], 20U);
  EXPECT_EQ(refusal({.match = "dots"}), "ok");

  perTick = 1ms;
  ASSERT_TRUE(server().runUntil([&] { return host().stats().degradedMatches == 0; }, 5s));
  EXPECT_TRUE(logged("keeps up again"));
}

TEST_F(Pacing, APlayerWhoJoinsASlowedMatchFollowsItsClockToo) {
  join("bob", {.match = "heavy"});
  perTick = 32ms;
  server().run(5s);
  mw::Client& cy = join("cy", {.match = "heavy"});
  const std::uint64_t before = cy.stats().inputs;
  server().run(10s);
  EXPECT_NEAR(cy.stats().inputs - before, 300, 20);
}

TEST_F(Pacing, AMatchEndsOnlyAfterThirtySecondsBelowAQuarterOfRealTime) {
  mw::Client &bob = join("bob", {.match = "heavy"}), &ann = join("ann");
  perTick = 65ms;
  server().run(60s);
  EXPECT_EQ(bob.state(), ClientState::Playing);
  perTick = 70ms;
  server().run(25s);
  perTick = 60ms;
  server().run(2s);
  perTick = 70ms;
  server().run(29s);
  EXPECT_EQ(bob.state(), ClientState::Playing) << "a faster spell starts the count afresh";
  EXPECT_EQ(endOf(bob, 3s), "too_slow");
  EXPECT_EQ(ann.state(), ClientState::Playing);
}

TEST_F(Pacing, AfterAStopLatenessCountsFromWhenTheTickWasReallyDue) {
  join("ann");
  server().tick();
  server().spend(host().nextDeadline() - server().now() + 3s);
  const mw::TickReport* report = host().tickIfDue(server().now());
  ASSERT_EQ(report->matches.size(), 1U);
  EXPECT_EQ(report->matches[0].lateness, 3s);
  EXPECT_EQ(host().stats().skippedTicks, 2 * 176U) << "of the root, and of the match";
  server().run(5s);
  EXPECT_FALSE(logged("cannot keep up"));
}

}  // namespace
}  // namespace dots

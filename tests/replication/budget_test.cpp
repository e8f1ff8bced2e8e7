// Large scenes, large entities and slow links.
#include <algorithm>
#include <deque>

#include "replication/rig.hpp"

namespace replication_test {
namespace {

using namespace std::chrono_literals;

std::size_t wireBytes(const Peer& peer) {
  std::size_t bytes = 0;
  for (const Packet& packet : peer.sent) bytes += packet.pages.size() + 32;
  return bytes;
}

void shake(Rig& rig) {
  rig.world.query<Spot, Without<Owner>>().each(
      [&](Spot& spot) { spot.y = static_cast<float>(rig.random() % 500) / 100; });
}

TEST(Budget, ALargeMatchStreamsInWithoutABurstAndSaysWhenItIsAllThere) {
  Rig rig;
  for (int made = 0; made < 40'000; ++made) rig.world.spawn(Spot{static_cast<float>(made % 900), 1});
  Peer& peer = rig.join({}, {.loss = 0.05, .delay = 1});
  std::vector<std::size_t> countsAtSync;
  peer.replica.onSynced([&] { countsAtSync.push_back(peer.count()); });
  int steps = 0;
  for (; !peer.replica.synced() && steps < 200; ++steps) {
    rig.step();
    EXPECT_LE(wireBytes(peer), defaultBudget / 30 + maxEnvelopeBytes);
  }
  EXPECT_EQ(countsAtSync, std::vector<std::size_t>{40'000});
  EXPECT_LT(peer.pageBytes, 40'000U * 7) << "little is sent twice";
}

TEST(Budget, TenThousandSpawnsInOneTickAllArrive) {
  Rig rig;
  Peer& peer = rig.join();
  rig.step();
  for (int made = 0; made < 10'000; ++made) rig.world.spawn(Spot{});
  rig.step(40);
  EXPECT_EQ(peer.count(), 10'000U);
}

TEST(Budget, AnEntityThatDoesNotFitIsHeldOverWholeToALaterDatagram) {
  Rig rig;
  Peer& peer = rig.join({.player = ann}, {.held = true});
  const Name name{std::string(200, 'n')};
  Orders orders{std::vector<std::uint32_t>(150)};
  std::ranges::generate(orders.steps, std::ref(rig.random));
  rig.world.spawn(name, orders, Owner{ann});
  const Entity second = rig.world.spawn(name, orders, Owner{ann});
  rig.step();
  ASSERT_EQ(peer.sent.size(), 2U);
  peer.deliver(peer.sent[0]);
  EXPECT_EQ(peer.count(), 1U);
  EXPECT_FALSE(peer.replica.synced());
  peer.deliver(peer.sent[1]);
  EXPECT_EQ(rig.shown(peer, second)->get<Orders>(), orders);
  EXPECT_EQ(rig.shown(peer, second)->get<Name>(), name);
}

TEST(Budget, APageThatSplitToJoinBecomesOneAgain) {
  Rig rig;
  Peer& peer = rig.join();
  for (int made = 0; made < 64; ++made) rig.world.spawn(Spot{}, Name{std::string(100, 'n')});
  std::uint64_t sections = 0;
  for (int round = 0; round < 20; ++round) {
    rig.world.query<Spot>().each([](Spot& spot) { spot.x += 1; });
    sections = rig.replicator.stats().pagesSent;
    rig.step();
  }
  EXPECT_EQ(rig.replicator.stats().pagesSent - sections, 1U);
  EXPECT_EQ(peer.replica.stats().refused, 0U);
}

class TightBudget : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(AfterSnapshotsAtEase, TightBudget, testing::Values(0, 100));

TEST_P(TightBudget, FavoursNearEntitiesAndStarvesNone) {
  Rig rig;
  rig.replicator.setInterest<Spot>({.radius = 100});
  rig.world.spawn(Spot{}, Owner{ann});
  Peer& peer = rig.join({.player = ann}, {.delay = 1});
  rig.step(GetParam());
  for (int made = 0; made < 300; ++made) rig.world.spawn(Spot{made % 5 == 0 ? 5.0F : 90.0F, 0});
  if (GetParam() > 0) rig.step(10);
  peer.viewer->setBudget(5000);
  std::map<NetId, int> near, far;
  peer.replica.onChange<Spot>(
      [&](const ReplicaEntity& entity, Spot spot) { ++(spot.x < 50 ? near : far)[entity.id()]; });
  std::size_t bytes = 0;
  for (int round = 0; round < 150; ++round) {
    shake(rig);
    rig.step();
    bytes += wireBytes(peer);
  }
  EXPECT_LE(bytes, 5 * 5000 + maxEnvelopeBytes);
  ASSERT_EQ(near.size() + far.size(), 300U);
  const auto byCount = [](const auto& entry) { return entry.second; };
  EXPECT_GT(std::ranges::min_element(near, {}, byCount)->second,
            3 * std::ranges::max_element(far, {}, byCount)->second);
  EXPECT_GE(std::ranges::min_element(far, {}, byCount)->second, 5);
}

TEST(Budget, TheRateBacksOffUnderLossAndRecovers) {
  Rig rig;
  for (int made = 0; made < 400; ++made) rig.world.spawn(Spot{});
  Peer& peer = rig.join();
  const auto bytesInLastSecondOf = [&](int seconds, LinkReport report) {
    peer.report = report;
    std::size_t bytes = 0;
    for (int round = 30 * seconds; round > 0; --round) {
      shake(rig);
      rig.step();
      if (round <= 30) bytes += wireBytes(peer);
    }
    return bytes;
  };
  const std::size_t usual = bytesInLastSecondOf(2, {120ms, 90ms, 0.05});
  EXPECT_EQ(peer.viewer->sendRate(), defaultBudget);
  EXPECT_LT(bytesInLastSecondOf(3, {50ms, 50ms, 0.4}), usual / 3);
  EXPECT_GT(bytesInLastSecondOf(3, {}), usual * 9 / 10);
}

TEST(Budget, AQueueOfItsOwnMakingIsNotTakenForALongerRoute) {
  using Seconds = std::chrono::duration<double>;
  for (const double capacity : {10'000, 20'000, 40'000, 55'000}) {
    Rig rig;
    for (int made = 0; made < 1200; ++made) rig.world.spawn(Spot{});
    Peer& peer = rig.join();
    // A bottleneck that holds 2 s, and the times at which snapshots were sent and their acks come back.
    double freeAt = 0, roundTrip = 0.04, loss = 0, carried = 0, longest = 0;
    std::deque<std::pair<double, double>> acks;
    for (int round = 0; round < 30 * 60; ++round) {
      const double now = round / 30.0;
      for (; !acks.empty() && acks.front().second <= now; acks.pop_front())
        roundTrip += (acks.front().second - acks.front().first - roundTrip) / 8;
      peer.report = {std::chrono::duration_cast<std::chrono::nanoseconds>(Seconds{roundTrip}), 40ms, loss};
      shake(rig);
      rig.step();
      const auto bytes = static_cast<double>(wireBytes(peer));
      if (bytes == 0) continue;
      const bool dropped = freeAt > now + 2;
      loss += ((dropped ? 1 : 0) - loss) / 64;
      if (dropped) continue;
      freeAt = std::max(freeAt, now) + bytes / capacity;
      acks.emplace_back(now, freeAt + 0.04);
      if (now < 40) continue;
      carried += bytes;
      longest = std::max(longest, roundTrip);
    }
    EXPECT_LT(longest, 1.3) << "the queue should stay well short of full, at " << capacity;
    EXPECT_GT(carried / 20, 0.6 * capacity);
  }
}

TEST(Budget, AClientThatNeverAcknowledgesIsRestartedSoThatSlotsDoNotWaitForever) {
  Rig rig;
  Peer& peer = rig.join({}, {.held = true});
  rig.world.spawn(Spot{});
  rig.step(600);
  EXPECT_EQ(peer.viewer->epoch(), 2U);
}

TEST(Budget, AViewerThatIsSentNothingIsRestartedToo) {
  Rig rig;
  const Viewer& neglected = rig.replicator.addViewer({});
  const Peer& peer = rig.join();
  rig.world.spawn(Spot{});
  rig.step(600);
  EXPECT_EQ(neglected.epoch(), 2U);
  EXPECT_EQ(peer.viewer->epoch(), 1U);
}

TEST(Budget, AReplicaDropsBaselinesThatTheServerHasPassedButNotThoseOfALateSnapshot) {
  Rig rig;
  Peer& peer = rig.join();
  rig.world.spawn(Spot{});
  std::vector<Packet> history;
  for (int step = 0; step < 20; ++step) {
    shake(rig);
    rig.step();
    history.push_back(peer.sent.at(0));
  }
  EXPECT_EQ(peer.deliver(history[17]), ApplyResult::Stored);
  EXPECT_EQ(peer.deliver(history[12]), ApplyResult::NoBaseline);
}

TEST(Budget, NoBaselineIsDroppedEarlyWhilePagesSplitAndJoinUnderLoss) {
  Rig rig;
  for (const int delay : {0, 2, 7}) rig.join({}, {.loss = 0.3, .delay = delay});
  rig.world.spawnMany(100, Spot{});
  for (int step = 0; step < 600; ++step) {
    for (Peer& peer : rig.peers) peer.viewer->setBudget(step % 100 < 50 ? 4000 : defaultBudget);
    if (step % 70 < 45) shake(rig);
    rig.step();
  }
  for (const Peer& peer : rig.peers) {
    EXPECT_GT(peer.replica.stats().stored, 300U);
    EXPECT_EQ(peer.replica.stats().refused, 0U);
  }
}

TEST(Budget, APredictedComponentThatCouldOverflowADatagramIsRefusedByName) {
  GameTypes types;
  types.replicate<Orders>("orders", {field("steps", &Orders::steps).maxItems(250)});
  try {
    types.predict<Orders>();
    FAIL();
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(error.what(),
                 "\"orders/exact\" can take 1001 bytes, and a predicted component takes at most 1000");
  }
}

}  // namespace
}  // namespace replication_test

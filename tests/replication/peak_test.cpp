// After a peak, entities move to the first places and pages. No client may notice.
#include <set>

#include "matchwood/ecs/ticker.hpp"
#include "replication/rig.hpp"
#include "support/heap.hpp"

namespace replication_test {
namespace {

enum class Seen : std::uint8_t { ByAll, ByTeam, ByDistance };

class Peak : public ::testing::TestWithParam<Seen> {
 protected:
  Peak() {
    if (GetParam() == Seen::ByDistance) rig.replicator.setInterest<Spot>({.radius = 900});
  }

  Peer& join(Link link) {
    const PlayerId player{static_cast<std::uint32_t>(rig.peers.size() + 1)};
    rig.world.addComponent(spawn(), Owner{player});
    Peer& peer = rig.join({.player = player, .team = red}, link);
    peer.replica.onDespawn([this](const ReplicaEntity& entity, DespawnReason reason) {
      EXPECT_EQ(reason, DespawnReason::Destroyed);
      EXPECT_FALSE(live.contains(entity.get<Serial>().number));
    });
    return peer;
  }
  Entity spawn() {
    ++serial;
    const Entity entity = rig.world.spawn(Serial{serial}, Spot{static_cast<float>(serial % 100), 0});
    if (GetParam() == Seen::ByTeam) {
      rig.world.addComponent(entity, Team{red});
      rig.world.addComponent(entity, Visibility{Audience::Team});
    }
    return live[serial] = entity;
  }
  void grow(std::size_t count) {
    while (live.size() < count) spawn();
  }
  void thin(unsigned oneIn) {
    std::erase_if(live, [&](const auto& entry) {
      return !rig.world.has<Owner>(entry.second) && rig.random() % oneIn != 0 &&
             rig.world.despawn(entry.second);
    });
  }
  /// Every tenth entity moves, and one is replaced now and then.
  void play(int seconds) {
    for (int step = 0; step < 30 * seconds; ++step) {
      rig.world.query<Spot, const Serial>().each([&](Spot& spot, const Serial& each) {
        if (each.number % 10 == 0) spot.y = static_cast<float>(step % 50);
      });
      const auto victim = live.lower_bound(rig.random() % serial);
      if (step % 8 == 0 && victim != live.end() && !rig.world.has<Owner>(victim->second)) {
        rig.world.despawn(live.extract(victim).mapped());
        spawn();
      }
      rig.step();
    }
  }
  void expectToConverge() {
    rig.step(120);
    for (const Peer& peer : rig.peers) {
      ASSERT_EQ(peer.count(), live.size());
      ASSERT_EQ(peer.replica.stats().desyncs + peer.replica.stats().malformed, 0U);
      for (const auto& [number, entity] : live) {
        const ReplicaEntity* shown = rig.shown(peer, entity);
        ASSERT_TRUE(shown && shown->get<Serial>().number == number);
        ASSERT_NEAR(shown->get<Spot>().y, rig.world.get<Spot>(entity).y, 0.01);
      }
    }
  }
  /// How many pages it takes to send a change of every entity.
  std::uint64_t pagesOfAFullChange() {
    rig.step(30);
    const std::uint64_t before = rig.replicator.stats().pagesSent;
    rig.world.query<Spot>().each([](Spot& spot) { spot.y += 1; });
    rig.step();
    return rig.replicator.stats().pagesSent - before;
  }

  Rig rig;
  std::map<std::uint32_t, Entity> live;
  std::uint32_t serial = 0;
};

TEST_P(Peak, SurvivorsNeitherBlinkNorGoStaleOverBadLinks) {
  join({.loss = 0.3, .duplication = 0.1, .delay = 2, .jitter = 4});
  join({.loss = 0.1, .delay = 1}).viewer->setBudget(20'000);
  // The next wave comes before, during or after the move.
  for (const int quietSeconds : {30, 3, 9, 12, 17, 30}) {
    grow(2500);
    play(3);
    if (quietSeconds == 9) join({.loss = 0.2, .jitter = 2});
    thin(50);
    // So that their move takes several datagrams.
    for (const auto& [number, entity] : live) rig.world.addComponent(entity, Name{std::string(200, 'n')});
    play(quietSeconds);
  }
  expectToConverge();
}

TEST_P(Peak, AClientThatWasCutOffStillLearnsWhatWasDestroyed) {
  Peer& peer = join({});
  grow(2000);
  rig.step(60);
  peer.link.loss = 1;
  thin(50);
  // Long enough for two trims, and too short to be given up as stalled.
  for (int step = 0; step < 100; ++step) {
    rig.tick += 20;
    rig.step();
  }
  peer.link.loss = 0;
  expectToConverge();
}

TEST_P(Peak, PagesThatOnlyTheClientHasForgottenFillAgain) {
  Peer& peer = join({});
  peer.viewer->setBudget(5'000'000);
  grow(4000);
  rig.step(10);
  // Too few for the server to give up pages.
  while (live.size() > 2000) rig.world.despawn(live.extract(std::prev(live.end())).mapped());
  rig.step(400);
  grow(4000);
  expectToConverge();
  EXPECT_EQ(peer.replica.stats().refused, 0U);
}

TEST_P(Peak, ScatteredSurvivorsEndInFewPagesAndLittleMemory) {
  Peer& peer = join({});
  peer.viewer->setBudget(5'000'000);
  grow(100);
  play(2);
  const std::uint64_t pagesBefore = pagesOfAFullChange();
  const std::int64_t before = heap::liveBytes();

  grow(20'000);
  rig.step(30);
  ASSERT_EQ(peer.count(), 20'000U);
  const std::int64_t atPeak = heap::liveBytes();
  thin(200);
  for (int tick = 0; tick < 600; ++tick) rig.root.ticker().tick();
  play(40);
  peer.despawns = decltype(peer.despawns){};
  peer.sent = std::vector<Packet>{};

  EXPECT_LE(pagesOfAFullChange(), pagesBefore + 4);
  EXPECT_LT(heap::liveBytes() - before, (atPeak - before) / 40);
  expectToConverge();
}

INSTANTIATE_TEST_SUITE_P(Seen, Peak, ::testing::Values(Seen::ByAll, Seen::ByTeam, Seen::ByDistance));

}  // namespace
}  // namespace replication_test

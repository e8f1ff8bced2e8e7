// What a replica shows when packets are lost, late or out of order.
#include <cmath>
#include <limits>

#include "replication/rig.hpp"

namespace replication_test {
namespace {

TEST(Delivery, CallbacksFollowASpawnAChangeAndADespawn) {
  Rig rig;
  Peer& peer = rig.join();
  std::vector<Spot> moves;
  std::vector<std::string> changed;
  peer.replica.onChange<Spot>([&](const ReplicaEntity&, const Spot& spot) { moves.push_back(spot); });
  peer.replica.onChange(
      [&](const ReplicaEntity&, const ComponentInfo& info) { changed.push_back(info.name()); });
  const Entity entity = rig.world.spawn(Spot{1, 2}, Name{"ship"});
  rig.step();
  const NetId id = rig.replicator.netId(entity);
  EXPECT_EQ(peer.spawns, 1);
  EXPECT_EQ((*peer.replica.find(id))["name"]["text"].text(), "ship");

  rig.world.get<Spot>(entity).x = 5;
  rig.world.addComponent(entity, Burning{});
  rig.world.removeComponent<Name>(entity);
  rig.step();
  EXPECT_EQ(moves, (std::vector<Spot>{{5, 2}}));
  EXPECT_EQ(changed, (std::vector<std::string>{"spot", "name", "burning"}));
  EXPECT_FALSE(peer.replica.find(id)->has<Name>());
  EXPECT_TRUE(peer.replica.find(id)->has<Burning>());

  rig.world.despawn(entity);
  rig.step();
  EXPECT_EQ(peer.despawns, (std::vector{std::pair{id, DespawnReason::Destroyed}}));
}

TEST(Delivery, ADespawnedEntityStaysGoneWhenAnOlderSnapshotArrives) {
  Rig rig;
  Peer& peer = rig.join({}, {.held = true});
  const Entity entity = rig.world.spawn(Spot{});
  rig.step();
  const Packet older = peer.sent.at(0);
  peer.deliver(older);
  rig.world.despawn(entity);
  rig.step();
  peer.deliver(peer.sent.at(0));
  peer.deliver(older);
  EXPECT_EQ(peer.count(), 0U);
  EXPECT_EQ(peer.spawns, 1);
}

TEST(Delivery, AnEntityThatChangedPagesDoesNotReturnThroughItsOldOne) {
  Rig rig;
  Peer& peer = rig.join({.team = red}, {.held = true});
  const Entity entity = rig.world.spawn(Spot{}, Team{red});
  rig.step();
  const Packet inEveryonesPage = peer.sent.at(0);
  rig.world.addComponent(entity, Visibility{Audience::Team});
  rig.step();
  peer.deliver(peer.sent.at(0));
  rig.world.despawn(entity);
  rig.step();
  peer.deliver(peer.sent.at(0));
  peer.deliver(inEveryonesPage);
  EXPECT_EQ(peer.count(), 0U);
}

TEST(Delivery, StoppingAndRestartingReplicationWithinATickLeavesOneCurrentCopy) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{1, 1});
  rig.step();
  rig.world.removeComponent<Spot>(entity);
  rig.world.addComponent(entity, Spot{2, 2});
  rig.step();
  ASSERT_EQ(peer.count(), 1U);
  EXPECT_EQ(rig.shown(peer, entity)->get<Spot>(), (Spot{2, 2}));
  EXPECT_EQ(peer.spawns, 1);
}

TEST(Delivery, AnEntityNeverShowsTheDataOfTheNextHolderOfItsSlot) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity first = rig.world.spawn(Serial{1});
  rig.step();
  const NetId firstId = rig.replicator.netId(first);
  rig.world.despawn(first);
  const Entity second = rig.world.spawn(Serial{2});
  ASSERT_EQ(first.index(), second.index());
  peer.link.loss = 1;
  rig.step();
  EXPECT_EQ(peer.replica.find(firstId)->get<Serial>().number, 1U);

  peer.link.loss = 0;
  rig.step();
  EXPECT_EQ(peer.replica.find(firstId), nullptr);
  EXPECT_EQ(rig.shown(peer, second)->get<Serial>().number, 2U);
  EXPECT_FALSE(rig.replicator.entity(firstId))
      << "a late message that names the first must not reach the second";
}

TEST(Delivery, ADespawnInOneMatchSendsNothingInAnother) {
  Rig rig;
  Peer& peer = rig.join();
  const auto other = rig.root.createScene("other");
  other->mount().check();
  Replicator otherReplicator{*other, rig.types};
  const Entity doomed = other->spawn(Spot{});
  rig.world.spawn(Spot{});
  otherReplicator.capture(1);
  rig.step();
  const std::size_t before = peer.pageBytes;
  other->despawn(doomed);
  other->dispose().check();
  rig.step();
  EXPECT_EQ(peer.pageBytes, before);
  EXPECT_EQ(peer.count(), 1U);
}

TEST(Delivery, AResetCostsNoDespawnsAndOlderPacketsAreIgnored) {
  Rig rig;
  Peer& peer = rig.join();
  for (int made = 0; made < 100; ++made) rig.world.spawn(Spot{});
  rig.step();
  const Packet fromBefore = peer.sent.at(0);
  rig.step(5);
  ASSERT_EQ(peer.count(), 100U);

  rig.reset();
  rig.step();
  EXPECT_TRUE(peer.sent.at(0).pages.empty());
  EXPECT_EQ(peer.despawns.size(), 100U);
  EXPECT_EQ(peer.despawns.back().second, DespawnReason::Reset);
  EXPECT_EQ(peer.deliver(fromBefore), ApplyResult::Late);
  EXPECT_EQ(peer.count(), 0U);
}

TEST(Delivery, AJoiningClientReachesTheNewestOfSeveralEpochs) {
  Rig rig;
  Peer& peer = rig.join({.epoch = 0xffff}, {.delay = 2, .jitter = 3});
  for (std::uint32_t round = 1; round <= 3; ++round) {
    if (round > 1) rig.reset();
    for (int made = 0; made < 500; ++made) rig.world.spawn(Serial{round});
    rig.step(2);
  }
  rig.step(40);
  ASSERT_EQ(peer.count(), 500U);
  peer.replica.each<Serial>([](const ReplicaEntity&, Serial serial) { EXPECT_EQ(serial.number, 3U); });
}

TEST(Delivery, AMoveArrivesAfter70000QuietTicksThatCostNothing) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  rig.step(2);
  const std::size_t before = peer.pageBytes;
  peer.link.held = true;
  rig.step(35'000);
  EXPECT_EQ(peer.pageBytes, before);
  peer.link.held = false;
  rig.world.get<Spot>(entity).x = 3;
  rig.step();
  EXPECT_EQ(rig.shown(peer, entity)->get<Spot>().x, 3);
  EXPECT_EQ(rig.shown(peer, entity)->tick(), rig.tick);
}

TEST(Delivery, OnlyAStoredSnapshotBecomesABaseline) {
  Rig rig;
  Peer& peer = rig.join({}, {.held = true});
  const Entity entity = rig.world.spawn(Spot{});
  for (int round = 1; round <= 20; ++round) {
    rig.world.get<Spot>(entity).x = static_cast<float>(round * round);
    rig.step();
    if (round % 2 == 1) continue;
    EXPECT_EQ(peer.deliver(peer.sent.at(0)), ApplyResult::Stored);
    EXPECT_EQ(rig.shown(peer, entity)->get<Spot>().x, static_cast<float>(round * round));
  }
}

TEST(Delivery, SlowMovementStaysWithinHalfAStep) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  for (int round = 0; round < 200; ++round) {
    rig.world.get<Spot>(entity).x += 0.001F;
    rig.step();
    EXPECT_NEAR(rig.shown(peer, entity)->get<Spot>().x, rig.world.get<Spot>(entity).x, 0.005001);
  }
}

TEST(Delivery, TheLastChangeBeforeRestArrivesThoughItsPacketIsLost) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  rig.step();
  rig.world.get<Spot>(entity).x = 7;
  peer.link.loss = 1;
  rig.step();
  peer.link.loss = 0;
  rig.step();
  EXPECT_EQ(rig.shown(peer, entity)->get<Spot>().x, 7);
}

TEST(Delivery, AValueThatReturnsToItsBaselineIsSentAgain) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  rig.step();
  peer.link.held = true;
  rig.world.get<Spot>(entity).x = 7;
  rig.step();
  peer.replica.apply(peer.sent.at(0).header, peer.sent.at(0).pages);  // its ack is lost
  rig.world.get<Spot>(entity).x = 0;
  rig.step();  // and this is lost too
  peer.link.held = false;
  rig.step();
  EXPECT_EQ(rig.shown(peer, entity)->get<Spot>().x, 0);
}

TEST(Delivery, ABadValueIsRepairedAndReportedAndOtherFieldsAreIntact) {
  Rig rig;
  Peer& peer = rig.join();
  std::vector<std::pair<std::string, Repair>> repairs;
  rig.replicator.onRepair(
      [&](const FieldInfo& field, Repair repair) { repairs.emplace_back(field.path, repair); });
  const Entity notANumber = rig.world.spawn(Spot{std::nanf(""), 4});
  const Entity infinite = rig.world.spawn(Spot{4, std::numeric_limits<float>::infinity()});
  rig.step();
  EXPECT_EQ(rig.shown(peer, notANumber)->get<Spot>(), (Spot{0, 4}));
  EXPECT_EQ(rig.shown(peer, infinite)->get<Spot>(), (Spot{4, 1000}));
  EXPECT_EQ(repairs, (decltype(repairs){{"spot.x", Repair::NotANumber}, {"spot.y", Repair::Clamped}}));
}

TEST(Delivery, ACorruptedReplicaFailsItsNextChecksumAndARestartMendsIt) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  const Entity still = rig.world.spawn(Serial{5});
  rig.step(2);
  peer.link.held = true;
  rig.world.get<Serial>(still).number = 0x12345;
  rig.step();
  Packet tampered = peer.sent.at(0);
  tampered.pages.at(tampered.pages.size() - 2) ^= 1;
  ASSERT_EQ(peer.deliver(tampered), ApplyResult::Stored);
  ASSERT_NE(rig.shown(peer, still)->get<Serial>().number, 0x12345U);

  peer.link.held = false;
  for (int round = 0; round < 31; ++round) {
    rig.world.get<Spot>(entity).x += 1;
    rig.step();
  }
  EXPECT_EQ(peer.replica.stats().desyncs, 1U);
  peer.viewer->restart();
  rig.step();
  EXPECT_EQ(rig.shown(peer, still)->get<Serial>().number, 0x12345U);
}

TEST(Delivery, DamagedPagesNeverCrashAReplica) {
  Rig rig;
  Peer& peer = rig.join({.player = ann}, {.held = true});
  std::vector<Packet> packets;
  for (int round = 0; round < 6; ++round) {
    rig.world.spawn(Spot{}, Name{"näme"}, Owner{ann}, Orders{{1, 2, 3}}, Burning{});
    rig.world.query<Spot, Name>().each([&](Spot& spot, Name& name) {
      spot.x += 1;
      name.text += "x";
    });
    rig.step();
    packets.push_back(peer.sent.at(0));
    peer.deliver(packets.back());
  }
  for (int attempt = 0; attempt < 1500; ++attempt) {
    ASSERT_EQ(peer.replica.setSchema(peer.replica.schema()), std::nullopt);
    const std::size_t victim = rig.random() % packets.size();
    for (std::size_t index = 0; index < packets.size(); ++index) {
      Packet packet = packets[index];
      if (index == victim) packet.pages[rig.random() % packet.pages.size()] ^= 1 << (rig.random() % 8);
      peer.replica.apply(packet.header, packet.pages);
    }
    peer.replica.each<Name>(
        [](const ReplicaEntity&, const Name& name) { EXPECT_LE(name.text.size(), 200U); });
  }
  EXPECT_GT(peer.replica.stats().malformed, 100U);
}

TEST(Delivery, AResumedReplicaKeepsWhatStillExistsAndDropsTheRest) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity kept = rig.world.spawn(Spot{});
  const Entity gone = rig.world.spawn(Spot{});
  rig.step();
  rig.replicator.removeViewer(*peer.viewer);
  rig.world.despawn(gone);
  rig.world.get<Spot>(kept).x = 9;
  peer.viewer = &rig.replicator.addViewer({.epoch = 2});
  peer.replica.reconcileNextEpoch();
  rig.step();
  EXPECT_EQ(peer.count(), 1U);
  EXPECT_EQ(peer.spawns, 2);
  EXPECT_EQ(peer.despawns.size(), 1U);
  EXPECT_EQ(rig.shown(peer, kept)->get<Spot>().x, 9);
}

TEST(Delivery, MatchWideStateIsNoEntity) {
  Rig rig;
  Peer& peer = rig.join();
  std::vector<int> scores;
  peer.replica.onChange<Score>([&](const ReplicaEntity&, Score score) { scores.push_back(score.points); });
  Score& score = rig.world.bindResource(Score{3});
  rig.step();
  score.points = -4;
  rig.step(2);
  EXPECT_EQ(scores, (std::vector{3, -4}));
  EXPECT_EQ(peer.replica.state().get<Score>().points, -4);
  EXPECT_EQ(peer.count(), 0U);
}

TEST(Delivery, AFieldSentOnceKeepsItsFirstValueForLateJoinersToo) {
  GameTypes types;
  types.replicate<Spot>("spot", {field("x", &Spot::x).once(), field("y", &Spot::y)});
  Rig rig{types, nullptr};
  const Entity entity = rig.world.spawn(Spot{1, 1});
  rig.step();
  rig.world.get<Spot>(entity) = {2, 2};
  Peer& peer = rig.join();
  rig.step();
  EXPECT_EQ((*rig.shown(peer, entity))["spot"]["x"].number(), 1);
  EXPECT_EQ((*rig.shown(peer, entity))["spot"]["y"].number(), 2);
}

TEST(Delivery, AnOlderClientSkipsWhatItDoesNotKnowAndAnIncompatibleOneIsToldWhy) {
  Rig rig{usualTypes(), [](Replica& older) { older.replicate<Spot>("spot", {field("y", &Spot::y)}); }};
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Name{"new"}, Spot{1, 2});
  rig.step();
  EXPECT_EQ(rig.shown(peer, entity)->get<Spot>(), (Spot{0, 2}));

  Replica incompatible;
  incompatible.replicate<Name>("spot", {field("x", &Name::text)});
  EXPECT_EQ(incompatible.setSchema(peer.replica.schema()),
            "\"spot.x\" is a float on the server, and not here");
  Replica newer;
  newer.replicate<Name>("title", asTag);
  EXPECT_EQ(newer.setSchema(peer.replica.schema()), "\"title\" is declared here, and the server lacks it");
}

}  // namespace
}  // namespace replication_test

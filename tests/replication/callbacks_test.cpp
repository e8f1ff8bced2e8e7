// The game's callbacks, hooks and rules, when they throw or call back in.
#include "replication/rig.hpp"

namespace replication_test {
namespace {

TEST(Callbacks, OneThatThrowsCostsNoOtherItsCall) {
  Rig rig;
  Peer& peer = rig.join({}, {.held = true});
  int laterSpawns = 0, syncs = 0;
  peer.replica.onSpawn([](const ReplicaEntity&) { throw std::runtime_error("no such model"); });
  peer.replica.onSpawn([&](const ReplicaEntity&) { ++laterSpawns; });
  peer.replica.onSynced([&] { ++syncs; });
  rig.world.spawnMany(3, Spot{});
  rig.step();
  EXPECT_THROW(peer.deliver(peer.sent.at(0)), std::runtime_error);
  EXPECT_EQ(laterSpawns, 3);
  EXPECT_EQ(syncs, 1);

  rig.step();
  EXPECT_EQ(peer.deliver(peer.sent.at(0)), ApplyResult::Stored);
  EXPECT_EQ(laterSpawns, 3);
}

TEST(Callbacks, ClearingFromOneWaitsUntilAllHaveRun) {
  Rig rig;
  Peer& peer = rig.join();
  std::vector<std::string> names;
  peer.replica.onSpawn([&](const ReplicaEntity&) { peer.replica.clear(); });
  peer.replica.onSpawn([&](const ReplicaEntity& entity) { names.push_back(entity.get<Name>().text); });
  rig.world.spawnMany(2, Name{"ship"});
  rig.step();
  EXPECT_EQ(names, (std::vector<std::string>{"ship", "ship"}));
  EXPECT_EQ(peer.despawns.size(), 2U);
  EXPECT_EQ(peer.count(), 0U);
}

TEST(Callbacks, ApplyingOrChangingTheSchemaFromOneIsRefused) {
  Rig rig;
  Peer& peer = rig.join();
  peer.replica.onSpawn([&](const ReplicaEntity&) {
    EXPECT_THROW(peer.deliver(peer.sent.at(0)), std::logic_error);
    EXPECT_THROW(static_cast<void>(peer.replica.setSchema(nullptr)), std::logic_error);
  });
  rig.world.spawn(Spot{});
  rig.step();
  EXPECT_EQ(peer.spawns, 1);
  EXPECT_EQ(peer.count(), 1U);
}

TEST(Callbacks, AnEntityKeepsItsIdInDespawnHooksAndUntilTheNextCapture) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  rig.step();
  const NetId id = rig.replicator.netId(entity);
  NetId inHook = NetId::None;
  const ScopedSubscription hook{rig.world.onEntityDespawn(
      [&](const RemovalEvent& event) { inHook = rig.replicator.netId(event.entity.handle); })};
  rig.world.despawn(entity);
  EXPECT_EQ(inHook, id);
  EXPECT_NE(rig.replicator.netId(rig.world.spawn(Spot{})), id);
  EXPECT_EQ(rig.replicator.netId(entity), id);
  EXPECT_FALSE(rig.replicator.entity(id));

  const EntitySerial named = rig.name(entity);
  rig.step();
  EXPECT_EQ(peer.viewer->idFor(named), id) << "a message about its end reaches those who saw it";
  EXPECT_EQ(rig.replicator.netId(entity), NetId::None);
}

TEST(Callbacks, ARuleThatChangesTheSceneOrTheViewersIsRefusedAndNothingIsLost) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity entity = rig.world.spawn(Spot{});
  const auto attempt = [&](const std::function<void()>& change) {
    rig.replicator.removeRule(RuleId{1});
    rig.replicator.addRule([&](const Viewer&, Entity) { return change(), true; }, RuleId{1});
    rig.step();
  };
  EXPECT_THROW(attempt([&] { rig.world.despawn(entity); }), EcsError);
  EXPECT_THROW(attempt([&] { rig.world.reset(RemovalReason::SceneReplace); }), EcsError);
  EXPECT_THROW(attempt([&] { rig.replicator.removeViewer(*peer.viewer); }), std::logic_error);
  EXPECT_THROW(attempt([&] { rig.replicator.removeRule({}); }), std::logic_error);
  EXPECT_THROW(attempt([&] { rig.replicator.capture(1000); }), std::logic_error);
  attempt([] {});
  EXPECT_EQ(peer.count(), 1U);
}

TEST(Callbacks, AnUnloadThatARuleAsksForWaitsUntilTheCaptureEnds) {
  Rig rig;
  Peer& peer = rig.join();
  rig.world.spawnMany(2, Spot{});
  rig.replicator.addRule([&](const Viewer&, Entity entity) {
    rig.world.unmount();
    EXPECT_TRUE(rig.world.alive(entity));
    return true;
  });
  rig.step(2);
  EXPECT_EQ(peer.viewer->epoch(), 2U);
  EXPECT_EQ(peer.count(), 0U);
}

TEST(Callbacks, ARuleMayAskForTheIdOfAnEntityThatHasNone) {
  Rig rig;
  Peer& first = rig.join({.team = red});
  Peer& second = rig.join({.team = blue});
  rig.world.spawn(Spot{});
  const Entity unreplicated = rig.world.spawnMany(1000, Team{}).back();
  rig.replicator.addTeamRule(
      [&](TeamId, Entity) { return rig.replicator.netId(unreplicated) != NetId::None; });
  rig.step();
  EXPECT_EQ(first.count(), 1U);
  EXPECT_EQ(second.count(), 1U);
}

}  // namespace
}  // namespace replication_test

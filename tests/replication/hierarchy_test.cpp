// A child is seen only where its parent is.
#include "replication/rig.hpp"

namespace replication_test {
namespace {

struct Family : testing::Test, Rig {
  template <class... Ts>
  Entity child(Entity parent, Ts... components) {
    const Entity made = world.spawn(std::move(components)...);
    world.setParent(made, parent);
    return made;
  }
  /// Names it in a message, as it dies in the tick in which it was born.
  EntitySerial nameBriefChild(Entity parent) {
    const Entity brief = child(parent, Serial{});
    const EntitySerial named = name(brief);
    world.despawn(brief);
    return named;
  }
};

TEST_F(Family, LootWithoutAPositionComesAndGoesWithItsChest) {
  replicator.setInterest<Spot>({.radius = 10});
  const Peer& peer = join({.player = ann});
  const Entity hero = world.spawn(Spot{}, Owner{ann});
  const Entity chest = world.spawn(Spot{500, 0});
  const Entity gem = child(child(chest, Name{"bag"}), Name{"gem"});
  step(2);
  EXPECT_EQ(peer.count(), 1U);
  world.get<Spot>(hero).x = 495;
  step();
  EXPECT_EQ(shown(peer, gem)->get<Name>().text, "gem");
  world.addComponent(chest, Visibility{Audience::Nobody});
  step();
  EXPECT_EQ(peer.count(), 1U);
  world.setParent(gem, {});
  step();
  EXPECT_NE(shown(peer, gem), nullptr);
}

TEST_F(Family, AParentWithNothingToSendHidesItsChildrenOnlyIfItSaysSo) {
  replicator.addRule([this](const Viewer&, Entity entity) { return world.get<Serial>(entity).number == 0; });
  const Peer &mate = join({.player = ann, .team = red}), &rival = join({.player = bob, .team = blue});
  child(world.spawn(), Serial{});
  child(world.spawn(Team{red}, Visibility{Audience::Team}), Serial{});
  child(world.spawn(Owner{ann}, Visibility{Audience::Owner}), Serial{});
  child(child(world.spawn(Serial{1})), Serial{});
  step();
  EXPECT_EQ(mate.count(), 3U);
  EXPECT_EQ(rival.count(), 1U);
}

TEST_F(Family, AnOwnerSeesItsOwnUnderAnyParentButOneForNobody) {
  const Peer &owner = join({.player = ann}), &other = join({.player = bob});
  const Entity rider = child(world.spawn(Spot{}, Team{red}, Visibility{Audience::Team}), Spot{}, Owner{ann});
  const Entity hat = child(rider, Name{});
  const Entity deck = world.spawn(Visibility{Audience::Nobody});
  child(deck, Name{"ace"}, Owner{ann});
  const EntitySerial drawn = name(child(deck, Name{"king"}, Owner{ann}));
  EXPECT_EQ(owner.viewer->idFor(drawn), NetId::None);
  step();
  EXPECT_EQ(owner.count(), 2U);
  EXPECT_NE(shown(owner, hat), nullptr);
  EXPECT_EQ(other.count(), 0U);
}

TEST_F(Family, AChildCanSayThatItIsSeenWithoutItsParent) {
  const Peer& peer = join();
  const Entity spawner = world.spawn(Spot{}, Visibility{Audience::Nobody});
  child(spawner, Spot{}, Visibility{.ignoresParent = true});
  child(spawner, Spot{}, Visibility{.always = true});
  child(spawner, Spot{});
  step();
  EXPECT_EQ(peer.count(), 2U);
}

TEST_F(Family, AMessageGivesNoChildOfAHiddenParentAway) {
  const Peer &mate = join({.player = ann, .team = red}), &rival = join({.player = bob, .team = blue});
  const Entity stash = world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
  step();
  const Entity doomed = world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
  const std::array named{nameBriefChild(stash), nameBriefChild(child(stash)), nameBriefChild(doomed)};
  world.despawn(doomed);
  step();
  for (const EntitySerial each : named) {
    EXPECT_NE(mate.viewer->idFor(each), NetId::None);
    EXPECT_EQ(rival.viewer->idFor(each), NetId::None);
  }
}

TEST_F(Family, AVeryLongChainFollowsItsHead) {
  const Peer& peer = join({.player = ann, .team = red});
  peer.viewer->setBudget(100'000'000);
  const Entity head = world.spawn(Burning{}, Team{red}, Visibility{Audience::Team});
  Entity tail = head;
  for (int link = 0; link < 50'000; ++link) tail = child(tail, Burning{});
  step();
  EXPECT_TRUE(peer.viewer->knows(replicator.netId(tail)));
  world.get<Team>(head).id = blue;
  replicator.capture(tick += 2);
  EXPECT_FALSE(peer.viewer->knows(replicator.netId(tail)));
}

}  // namespace
}  // namespace replication_test

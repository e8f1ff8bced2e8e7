// What ids, references and rules give away.
#include <set>

#include "replication/rig.hpp"

namespace replication_test {
namespace {

using Bytes = std::vector<std::vector<std::uint8_t>>;

/// What an outsider is sent while the same public play goes on, with or without the red team's secrets.
Bytes outsidersView(bool withSecrets) {
  Rig rig;
  rig.join({.player = ann, .team = red});
  const Peer& outsider = rig.join({.player = bob, .team = blue}, {.delay = 1});
  const Entity hunter = rig.world.spawn(Target{});
  std::vector<Entity> hidden;
  Bytes bytes;
  for (std::uint32_t round = 0; round < 40; ++round) {
    if (withSecrets) {
      if (round % 3 == 0) {
        for (const Entity entity : std::exchange(hidden, {})) rig.world.despawn(entity);
      }
      for (std::uint32_t count = 0; count < round % 5 + 1; ++count)
        hidden.push_back(
            rig.world.spawn(Spot{}, Team{red}, Visibility{static_cast<Audience>(1 + count % 3)}));
      rig.world.get<Target>(hunter).entity = hidden.back();
    }
    const std::array cards{rig.world.spawn(Serial{1}), rig.world.spawn(Serial{2}),
                           rig.world.spawn(Serial{3})};
    if (withSecrets) {
      rig.world.addComponent(cards.at(round % 3), Orders{});
      rig.name(cards.at(round % 2 + 1));
    }
    rig.step();
    for (const Packet& packet : outsider.sent) bytes.push_back(packet.pages);
  }
  return bytes;
}

TEST(Secrets, HiddenSpawnsReferencesAndMessagesDoNotChangeAnOutsidersBytes) {
  EXPECT_EQ(outsidersView(true), outsidersView(false));
}

TEST(Secrets, PublicIdsCountInOrderAndTheOthersFollowNoPatternAndNeverRepeat) {
  Rig rig;
  const Peer& peer = rig.join({.player = ann});
  peer.viewer->setBudget(10'000'000);
  std::vector<Entity> open, own;
  for (int made = 0; made < 2000; ++made) {
    open.push_back(rig.world.spawn(Spot{}));
    own.push_back(rig.world.spawn(Purse{}, Owner{ann}));
  }
  rig.step();
  const auto idOf = [&](Entity entity) { return static_cast<Word>(rig.shown(peer, entity)->id()); };
  std::set<Word> steps;
  for (std::size_t index = 1; index < own.size(); ++index) {
    EXPECT_EQ(idOf(open[index]), idOf(open[index - 1]) + 1);
    steps.insert(idOf(own[index]) - idOf(own[index - 1]));
    EXPECT_EQ(rig.replicator.entity(NetId{idOf(own[index])}), own[index]);
  }
  EXPECT_EQ(peer.count(), 4000U);
  EXPECT_GT(steps.size(), 1990U);
}

TEST(Secrets, MaskedIdsDifferWithTheScenesSeed) {
  const GameTypes types = usualTypes();
  const auto firstId = [&](std::uint64_t seed) {
    World world{{.seed = seed}};
    Replicator replicator{world, types};
    return replicator.netId(world.spawn(Purse{}));
  };
  EXPECT_EQ(firstId(1), firstId(1));
  EXPECT_NE(firstId(1), firstId(2));
}

TEST(Secrets, ThoseWhoSeeATargetGetItsReferenceAndShareTheirBytes) {
  Rig rig;
  for (const PlayerId player : {ann, bob, cat}) rig.join({.player = player, .team = red});
  const Entity mine = rig.world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
  const Entity sapper = rig.world.spawn(Serial{}, Target{mine});
  rig.step(3);
  const std::uint64_t before = rig.replicator.stats().pagesEncoded;
  ++rig.world.get<Serial>(sapper).number;
  rig.step(3);
  EXPECT_EQ(rig.replicator.stats().pagesEncoded, before + 1);
  for (const Peer& peer : rig.peers)
    EXPECT_EQ(rig.shown(peer, sapper)->get<SeenTarget>().entity, rig.replicator.netId(mine));
}

TEST(Secrets, ACopyInAMessageHasNoIdOfAHiddenTarget) {
  const auto copyOfHunter = [](bool hasTarget) {
    Rig rig;
    const Peer& peer = rig.join();
    const Entity prey = rig.world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
    const EntitySerial hunter = rig.name(rig.world.spawn(Target{hasTarget ? prey : Entity{}}));
    rig.step();
    std::vector<std::uint8_t> bytes;
    peer.viewer->appendCopy(hunter, bytes);
    return bytes;
  };
  EXPECT_EQ(copyOfHunter(true), copyOfHunter(false));
}

TEST(Secrets, AnIdThatTheServerStoresReadsAsThatEntity) {
  GameTypes types;
  types.replicate<Spot>("spot", {field("x", &Spot::x)});
  types.replicate<SeenTarget>("target", {field("entity", &SeenTarget::entity)});
  Rig rig{types, nullptr};
  const Peer& peer = rig.join();
  const Entity prey = rig.world.spawn(Spot{});
  rig.step();
  const Entity hunter = rig.world.spawn(SeenTarget{rig.replicator.netId(prey)});
  rig.step();
  EXPECT_EQ((*rig.shown(peer, hunter))["target"]["entity"].entity(), rig.replicator.netId(prey));
}

}  // namespace
}  // namespace replication_test

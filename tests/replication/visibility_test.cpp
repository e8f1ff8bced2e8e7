// Who is sent what.
#include "replication/rig.hpp"

namespace replication_test {
namespace {

TEST(Visibility, EntitiesAndComponentsReachTheirAudienceAlone) {
  Rig rig;
  Peer& owner = rig.join({.player = ann, .team = red});
  Peer& mate = rig.join({.player = bob, .team = red});
  Peer& rival = rig.join({.player = cat, .team = blue});
  Peer& spectator = rig.join();
  const Entity hero = rig.world.spawn(Spot{}, Purse{7}, Orders{{1}}, Owner{ann}, Team{red});
  const Entity mine = rig.world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
  const Entity hand = rig.world.spawn(Purse{1}, Owner{ann}, Team{red});
  rig.world.spawn(Spot{}, Owner{ann}, Visibility{Audience::Nobody});
  rig.world.spawn(Owner{ann});
  rig.step();

  EXPECT_EQ(owner.count(), 3U);
  EXPECT_EQ(rig.shown(owner, hero)->get<Purse>().coins, 7);
  EXPECT_EQ(rig.shown(owner, hand)->get<Purse>().coins, 1);
  EXPECT_EQ(mate.count(), 2U);
  EXPECT_TRUE(rig.shown(mate, hero)->has<Orders>());
  EXPECT_FALSE(rig.shown(mate, hero)->has<Purse>());
  EXPECT_TRUE(mate.viewer->knows(rig.replicator.netId(mine)));
  for (const Peer* outsider : {&rival, &spectator}) {
    EXPECT_EQ(outsider->count(), 1U);
    EXPECT_EQ(rig.shown(*outsider, hero)->owner(), ann);
    EXPECT_FALSE(rig.shown(*outsider, hero)->has<Orders>());
    EXPECT_FALSE(outsider->viewer->knows(rig.replicator.netId(mine)));
  }
}

TEST(Visibility, OwnersCanBeKeptSecret) {
  GameTypes types = usualTypes();
  types.revealOwnersTo(Audience::Owner);
  Rig rig{types};
  Peer& owner = rig.join({.player = ann});
  Peer& other = rig.join({.player = bob});
  const Entity bid = rig.world.spawn(Serial{}, Owner{ann});
  rig.step();
  EXPECT_EQ(rig.shown(owner, bid)->owner(), ann);
  EXPECT_EQ(rig.shown(other, bid)->owner(), PlayerId::None);
}

std::vector<std::vector<std::uint8_t>> outsidersBytes(bool secretsChange) {
  Rig rig;
  rig.replicator.setInterest<Spot>({.radius = 50});
  rig.join({.player = ann, .team = red}).viewer->setPredicting(true);
  Peer& outsider = rig.join({.player = bob, .team = blue}, {.delay = 1});
  const Entity watcher = rig.world.spawn(Spot{}, Owner{bob});
  const Entity shown = rig.world.spawn(Serial{}, Purse{}, Owner{ann}, Team{red});
  const Entity hidden = rig.world.spawn(Spot{}, Name{}, Team{red}, Visibility{Audience::Team});
  const Entity far = rig.world.spawn(Spot{200, 0}, Owner{ann});
  std::vector<std::vector<std::uint8_t>> bytes;
  for (int round = 0; round < 70; ++round) {
    if (round % 9 == 0) rig.world.get<Spot>(watcher).x += 1;
    if (round % 7 == 0) ++rig.world.get<Serial>(shown).number;
    if (secretsChange) {
      rig.world.get<Purse>(shown).coins = round;
      rig.world.addComponent(shown, Orders{std::vector<std::uint32_t>(round * 2, round)});
      rig.world.get<Name>(hidden).text += "x";
      rig.world.get<Spot>(far).y += 3;
    }
    rig.step();
    for (const Packet& packet : outsider.sent) {
      bytes.push_back(packet.pages);
      bytes.back().push_back(packet.header.flags);
    }
  }
  return bytes;
}

TEST(Visibility, HiddenValuesDoNotChangeAnOutsidersBytes) {
  EXPECT_EQ(outsidersBytes(true), outsidersBytes(false));
}

TEST(Visibility, ALaterClientWithAnotherViewIsExactToo) {
  Rig rig;
  Peer& first = rig.join({.player = ann});
  const Entity anns = rig.world.spawn(Spot{}, Purse{1}, Owner{ann});
  const Entity bobs = rig.world.spawn(Spot{}, Purse{2}, Owner{bob});
  rig.step(3);
  rig.world.get<Spot>(anns).x = 4;
  rig.world.get<Purse>(bobs).coins = 5;
  Peer& second = rig.join({.player = bob});
  rig.step();
  EXPECT_EQ(rig.shown(first, anns)->get<Purse>().coins, 1);
  EXPECT_EQ(rig.shown(second, bobs)->get<Purse>().coins, 5);
  EXPECT_EQ(rig.shown(second, anns)->get<Spot>().x, 4);
  EXPECT_FALSE(rig.shown(first, bobs)->has<Purse>() || rig.shown(second, anns)->has<Purse>());
}

TEST(Visibility, InterestHasHysteresisAndTellsLeavingFromDestruction) {
  Rig rig;
  rig.replicator.setInterest<Spot>({.radius = 100, .hysteresis = 0.1});
  Peer& peer = rig.join({.player = ann});
  rig.world.spawn(Spot{-500, 0}, Owner{ann});
  const Entity beacon = rig.world.spawn(Spot{900, 900}, Visibility{.always = true});
  const Entity walker = rig.world.spawn(Spot{});
  const NetId id = rig.replicator.netId(walker);
  const auto seenAt = [&](float distance) {
    rig.world.get<Spot>(walker).x = distance - 500;
    rig.step(3);
    return peer.replica.find(id) != nullptr;
  };
  EXPECT_FALSE(seenAt(101));
  EXPECT_TRUE(seenAt(99));
  EXPECT_TRUE(seenAt(109));
  EXPECT_FALSE(seenAt(111));
  EXPECT_FALSE(seenAt(105));
  EXPECT_TRUE(seenAt(5));
  rig.world.despawn(walker);
  const EntitySerial named = rig.name(walker);
  rig.step();
  EXPECT_EQ(peer.viewer->idFor(named), id) << "a message about its end still reaches those who saw it";
  EXPECT_EQ(peer.despawns,
            (std::vector{std::pair{id, DespawnReason::LeftView}, {id, DespawnReason::Destroyed}}));
  EXPECT_NE(rig.shown(peer, beacon), nullptr);
}

TEST(Visibility, AnEntityNeverBlinksWhileItCrossesTheViewUnderLoss) {
  Rig rig;
  rig.replicator.setInterest<Spot>({.radius = 100});
  Peer& peer = rig.join({.player = ann}, {.loss = 0.3, .delay = 1, .jitter = 2});
  peer.viewer->setBudget(minBudget * 2);
  rig.world.spawn(Spot{}, Owner{ann});
  for (int made = 0; made < 30; ++made) rig.world.spawn(Spot{-90, static_cast<float>(made)}, Serial{});
  for (int round = 0; round < 180; ++round) {
    rig.world.query<Spot, With<Serial>>().each([](Spot& spot) { spot.x += 1; });
    rig.step();
  }
  EXPECT_EQ(peer.spawns, 31);
  EXPECT_TRUE(peer.despawns.empty());
}

TEST(Visibility, InterestWorksInThreeDimensionsAndAroundAChosenFocus) {
  struct Body {
    Vec3 at;
  };
  GameTypes types;
  types.replicate<Body>("body", {field("at", &Body::at)});
  Rig rig{types, nullptr};
  rig.replicator.setInterest<Body>({.radius = 10});
  Peer& spectator = rig.join();
  const Entity centre = rig.world.spawn(Body{{1e6, 0, -1e6}});
  rig.world.spawn(Body{{1e6, 9, -1e6}});
  rig.world.spawn(Body{{1e6, 8, -1e6 + 8}});
  rig.world.spawn(Body{{3e38F, 0, 0}});
  rig.step();
  EXPECT_EQ(spectator.count(), 0U);
  spectator.viewer->setFocus(centre);
  rig.step();
  EXPECT_EQ(spectator.count(), 2U);
}

TEST(Visibility, InterestRefusesAComponentWithoutAxesAndABadRadius) {
  Rig rig;
  EXPECT_THROW(rig.replicator.setInterest<Serial>({.radius = 1}), std::invalid_argument);
  EXPECT_THROW(rig.replicator.setInterest<Spot>({.radius = 0}), std::invalid_argument);
  EXPECT_THROW(rig.replicator.setInterest<int>({.radius = 1}), std::invalid_argument);
}

TEST(Visibility, AViewerKnowsWhichOfManyEntitiesItSeesOrJustSawDestroyed) {
  Rig rig;
  const Peer& peer = rig.join();
  rig.replicator.addRule([](const Viewer&, Entity entity) { return entity.index() % 3 == 0; });
  std::vector<Entity> entities(300);
  for (std::size_t made = 0; made < entities.size(); ++made)
    entities[made] = rig.world.spawn(Spot{}, Visibility{.always = made % 3 == 1});
  rig.step();
  std::vector<NetId> ids;
  ids.reserve(entities.size());
  for (const Entity entity : entities) ids.push_back(rig.replicator.netId(entity));
  for (std::size_t index = 0; index < 200; ++index) rig.world.despawn(entities[index]);
  std::vector<EntitySerial> named;
  named.reserve(entities.size());
  for (const Entity entity : entities) named.push_back(rig.name(entity));
  const auto expectSeen = [&](std::size_t from) {
    for (std::size_t index = 0; index < ids.size(); ++index)
      EXPECT_EQ(peer.viewer->idFor(named[index]), index >= from && index % 3 != 2 ? ids[index] : NetId::None)
          << index;
  };
  expectSeen(0);
  rig.step();
  expectSeen(0);
  rig.step();
  expectSeen(200);
}

TEST(Visibility, ARuleCanChangeAtEverySnapshot) {
  Rig rig;
  bool inSight = false;
  rig.replicator.addRule([&](const Viewer& viewer, Entity) { return inSight && viewer.player() == ann; });
  Peer& peer = rig.join({.player = ann});
  Peer& other = rig.join({.player = bob});
  rig.world.spawn(Spot{});
  for (int round = 0; round < 10; ++round) {
    inSight = !inSight;
    rig.step();
    EXPECT_EQ(peer.count(), inSight ? 1U : 0U);
  }
  EXPECT_EQ(other.spawns, 0);
}

TEST(Visibility, ChangingTeamSwapsTheTeamsEntitiesAndKeepsTheRest) {
  Rig rig;
  Peer& peer = rig.join({.player = ann, .team = red});
  rig.world.spawn(Spot{});
  const Entity reds = rig.world.spawn(Spot{}, Team{red}, Visibility{Audience::Team});
  const Entity blues = rig.world.spawn(Spot{}, Team{blue}, Visibility{Audience::Team});
  rig.step();
  peer.viewer->setTeam(blue);
  rig.step();
  EXPECT_NE(rig.shown(peer, blues), nullptr);
  EXPECT_EQ(peer.despawns, (std::vector{std::pair{rig.replicator.netId(reds), DespawnReason::LeftView}}));
}

TEST(Visibility, ClientsWithOneViewShareEncodedBytesDespiteTheirSecrets) {
  Rig rig;
  rig.replicator.addTeamRule([](TeamId, Entity entity) { return entity.index() % 2 == 0; });
  for (std::uint32_t player = 1; player <= 16; ++player) {
    rig.join({.player = PlayerId{player}, .team = red});
    rig.world.spawn(Spot{}, Purse{static_cast<int>(player)}, Owner{PlayerId{player}}, Team{red});
    rig.world.spawn(Spot{}, Team{blue});
  }
  for (int round = 0; round < 20; ++round) {
    rig.world.query<Spot>().each([](Spot& spot) { spot.x += 1; });
    rig.step();
  }
  EXPECT_EQ(rig.replicator.stats().pagesSent, 16U * 20);
  EXPECT_EQ(rig.replicator.stats().pagesEncoded, 20U);
  const std::vector<std::uint64_t> bytes = rig.replicator.bytesByComponent();
  EXPECT_GT(bytes[2], rig.replicator.stats().pageBytes / 3) << "most of it is the spots";
}

TEST(Visibility, AReferenceToAHiddenOrDeadEntityReadsAsEmpty) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity prey = rig.world.spawn(Spot{}, Visibility{Audience::Nobody});
  const Entity hunter = rig.world.spawn(Target{prey});
  const auto target = [&] {
    rig.step();
    const NetId id = rig.shown(peer, hunter)->get<SeenTarget>().entity;
    EXPECT_EQ((*rig.shown(peer, hunter))["target"]["entity"].entity(), id);
    return id;
  };
  EXPECT_EQ(target(), NetId::None);
  EXPECT_FALSE(peer.viewer->knows(rig.replicator.netId(prey))) << "nor can the client name it in a message";
  rig.world.removeComponent<Visibility>(prey);
  EXPECT_EQ(target(), rig.replicator.netId(prey));
  rig.world.despawn(prey);
  rig.world.spawn(Spot{});
  EXPECT_EQ(target(), NetId::None);
}

TEST(Visibility, APredictingOwnerGetsFullPrecisionInTheFirstDatagram) {
  Rig rig;
  for (int made = 0; made < 2000; ++made) rig.world.spawn(Serial{static_cast<std::uint32_t>(rig.random())});
  const Entity hero = rig.world.spawn(Spot{1.23456F, 0}, Owner{ann});
  Peer& owner = rig.join({.player = ann}, {.held = true});
  Peer& other = rig.join({.player = bob});
  owner.viewer->setPredicting(true);
  other.viewer->setPredicting(true);
  rig.step();
  owner.deliver(owner.sent.at(0));
  EXPECT_EQ((*rig.shown(owner, hero))["spot/exact"]["x"].number(), 1.23456F);
  rig.step(20);
  EXPECT_FALSE(rig.shown(other, hero)->find("spot/exact"));
}

}  // namespace
}  // namespace replication_test

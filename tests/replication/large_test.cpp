// Large components, collections, chosen viewers and many types.
#include <gmock/gmock.h>

#include "replication/rig.hpp"
#include "support/every_type.hpp"

namespace replication_test {
namespace {

using every_type::Stack;

struct Backpack {
  std::vector<Stack> items;
};
struct Chest : Backpack {};
struct Ledger {
  std::map<std::string, int> counts;
};
struct Terrain {
  Grid<std::uint8_t> tiles;
};
struct Rows {
  std::array<std::array<std::uint8_t, 256>, 256> tiles{};
};
struct Picture {
  std::vector<std::uint8_t> bytes;
};
struct Grudges {
  std::map<Entity, int> against;
};

template <class Types>
void declareLarge(Types& types) {
  const Fields<Stack> stack{field("kind", &Stack::kind), field("count", &Stack::count).range(0, 99)};
  types.template replicate<Backpack>("backpack", {field("items", &Backpack::items).maxItems(5000).of(stack)});
  types.template replicate<Ledger>("ledger", {field("counts", &Ledger::counts).maxItems(2000).maxBytes(16)});
  types.template replicate<Terrain>("terrain", {field("tiles", &Terrain::tiles).maxItems(256 * 256)});
  types.template replicate<Rows>("rows", {field("tiles", &Rows::tiles)});
  types.template replicate<Picture>("picture", {field("bytes", &Picture::bytes).maxBytes(1 << 20)});
  types.template replicate<Grudges>("grudges", {field("against", &Grudges::against).maxItems(1000)});
  const Fields<Chest> chest{field<Chest>("items", &Chest::items).maxItems(5000).of(stack)};
  if constexpr (std::same_as<Types, Replica>) {
    types.template replicate<Chest>("chest", chest);
  } else {
    types.template replicate<Chest>("chest", chest, Audience::Chosen);
  }
}

GameTypes largeTypes() {
  GameTypes types = usualTypes();
  declareLarge(types);
  return types;
}

std::vector<Stack> stacks(int count, int first = 0) {
  std::vector<Stack> made;
  made.reserve(count);
  for (int index = 0; index < count; ++index)
    made.push_back({static_cast<std::uint16_t>((first + index) * 7), index % 99});
  return made;
}

struct LargeRig : Rig {
  LargeRig()
      : Rig(largeTypes(), [](Replica& replica) {
          declareUsual(replica);
          declareLarge(replica);
        }) {}

  /// With a round trip of four snapshots, a little over 100 ms.
  Peer& joinFar(ViewerOptions options = {}, double loss = 0) {
    Peer& peer = join(options, {.loss = loss, .delay = 2});
    peer.report = {std::chrono::milliseconds{133}, std::chrono::milliseconds{133}, loss};
    return peer;
  }
  /// The bytes that a change adds, in all.
  std::size_t costOf(Peer& peer, const std::function<void()>& change) {
    step(60);
    const std::size_t before = peer.pageBytes;
    change();
    step(60);
    return peer.pageBytes - before;
  }
};

TEST(Edits, CostTheirOwnSize) {
  LargeRig rig;
  Peer& peer = rig.joinFar();
  Ledger full;
  for (int key = 0; key < 1000; ++key) full.counts["item" + std::to_string(key * 7)] = key;
  const Entity hiker = rig.world.spawn(Spot{}, Backpack{stacks(60)});
  const Entity clerk = rig.world.spawn(full), land = rig.world.spawn(Terrain{{256, 256}}),
               rows = rig.world.spawn(Rows{});
  auto& items = rig.world.get<Backpack>(hiker).items;
  auto& counts = rig.world.get<Ledger>(clerk).counts;
  const std::vector<std::function<void()>> edits{[&] { items[30].count = 1; },
                                                 [&] { items.erase(items.begin()); },
                                                 [&] { items.insert(items.begin() + 9, {9999, 9}); },
                                                 [&] { counts["item700"] = 123'456'789; },
                                                 [&] { counts.erase("item7"); },
                                                 [&] { counts["sixteen letters."] = 1; },
                                                 [&] { rig.world.get<Terrain>(land).tiles.at(200, 250) = 9; },
                                                 [&] { rig.world.get<Rows>(rows).tiles[250][200] = 9; }};
  for (const auto& edit : edits)
    EXPECT_THAT(rig.costOf(peer, edit), testing::AllOf(testing::Gt(0U), testing::Le(100U)))
        << &edit - edits.data();
  EXPECT_EQ(rig.costOf(peer, [] {}), 0U);
  EXPECT_EQ(rig.shown(peer, hiker)->get<Backpack>().items, items);
  EXPECT_EQ(rig.shown(peer, clerk)->get<Ledger>().counts, counts);
  EXPECT_EQ(rig.shown(peer, land)->get<Terrain>().tiles, rig.world.get<Terrain>(land).tiles);
  EXPECT_EQ(rig.shown(peer, rows)->get<Rows>().tiles, rig.world.get<Rows>(rows).tiles);
}

TEST(LargeComponents, AMostlyUniformGridIsSmallAndItsEntityFirstAppearsWhole) {
  LargeRig rig;
  Terrain terrain{{256, 256, 1}};
  for (int count = 0; count < 1300; ++count)
    terrain.tiles.cells[rig.random() % 65'536] = 2 + rig.random() % 200;
  const Entity land = rig.world.spawn(Spot{}, terrain);
  rig.step(5);
  Peer& late = rig.joinFar();
  late.replica.onSpawn(
      [&](const ReplicaEntity& entity) { EXPECT_EQ(entity.get<Terrain>().tiles, terrain.tiles); });
  late.replica.onSynced([&] { EXPECT_TRUE(rig.shown(late, land)); });
  rig.step(30);
  EXPECT_TRUE(late.replica.synced() && late.spawns == 1);
  EXPECT_LT(late.pageBytes, 4000U);
}

TEST(LargeComponents, AMebibyteArrivesThroughLossWhileItsEntityKeepsMoving) {
  LargeRig rig;
  Peer& peer = rig.joinFar({}, 0.1);
  const Entity frame = rig.world.spawn(Spot{});
  rig.step(20);
  Picture picture{std::vector<std::uint8_t>(1 << 20)};
  std::ranges::generate(picture.bytes, std::ref(rig.random));
  rig.world.addComponent(frame, picture);
  int steps = 0, moves = 0;
  peer.replica.onChange<Spot>([&](const ReplicaEntity&, const Spot&) { ++moves; });
  for (; steps < 2000 && !rig.shown(peer, frame)->has<Picture>(); ++steps) {
    rig.world.get<Spot>(frame).x += 0.25F;
    rig.step();
  }
  EXPECT_TRUE(rig.shown(peer, frame)->get<Picture>().bytes == picture.bytes);
  EXPECT_GT(moves, 0.85 * steps) << "all but those that were lost";
  EXPECT_LT(peer.pageBytes, std::min(1.4 * (1 << 20), steps / 30.0 * defaultBudget));
}

TEST(LargeComponents, LeaveRoomForAPredictedCopy) {
  LargeRig rig;
  Peer& owner = rig.joinFar({.player = PlayerId{1}});
  owner.viewer->setPredicting(true);
  const Entity hero = rig.world.spawn(Spot{}, Picture{}, Owner{PlayerId{1}});
  rig.step(10);
  for (std::size_t size = 1000; size < 1200; ++size) {
    rig.world.get<Picture>(hero).bytes.resize(size, 7);
    rig.world.get<Spot>(hero).x += 0.25F;
    rig.step();
    const ReplicaEntity& shown = *rig.shown(owner, hero);
    ASSERT_NEAR(shown["spot/exact"]["x"].number(), shown.get<Spot>().x, 0.01) << size;
  }
}

TEST(LargeComponents, StreamEvenWherePagesCouldUseTheWholeBudget) {
  LargeRig rig;
  Peer& peer = rig.joinFar();
  peer.viewer->setBudget(8000);
  rig.world.spawnMany(600, Spot{});
  const Entity hiker = rig.world.spawn(Backpack{stacks(1500)});
  for (int step = 0; step < 200; ++step) {
    rig.world.query<Spot>().each([&](Spot& spot) { spot.x = static_cast<float>(rig.random() % 900); });
    rig.step();
  }
  ASSERT_TRUE(rig.shown(peer, hiker));
  EXPECT_LT(peer.pageBytes, 200 / 30.0 * 8000);
}

TEST(LargeComponents, ReferencesInThemAreThoseThatTheClientMaySee) {
  LargeRig rig;
  Peer& owner = rig.join({.player = ann});
  Peer& other = rig.join({.player = bob});
  Grudges grudges;
  for (int count = 0; count < 300; ++count) grudges.against[rig.world.spawn(Spot{})] = count;
  const Entity ghost = rig.world.spawn(Spot{}, Owner{ann}, Visibility{Audience::Owner});
  grudges.against[ghost] = -1;
  const Entity boss = rig.world.spawn(grudges);
  rig.step(10);
  EXPECT_EQ(rig.shown(owner, boss)->get<Grudges>().against.at(rig.shown(owner, ghost)->handle()), -1);
  EXPECT_EQ((*rig.shown(other, boss))["grudges"]["against"].size(), 300U);
  rig.world.despawn(ghost);
  rig.step(3);
  EXPECT_EQ((*rig.shown(owner, boss))["grudges"]["against"].size(), 300U);
}

TEST(ItemCallbacks, TellOfEachItemThatIsAddedRemovedOrChanged) {
  LargeRig rig;
  Peer& peer = rig.join();
  std::vector<std::string> told;
  const auto tell = [&](const ReplicaEntity&, const ItemChange& change) {
    const auto number = [](const FieldView& value) {
      return std::to_string((value.info().isNumber() ? value : value["kind"]).integer());
    };
    told.push_back("+-="[static_cast<int>(change.event)] +
                   (change.key ? std::string{change.key->text()} : std::to_string(change.index)) + ' ' +
                   (change.previous ? number(*change.previous) + '>' : "") + number(change.value));
  };
  for (const char* path : {"backpack.items", "ledger.counts", "terrain.tiles"})
    peer.replica.onItem(path, tell);
  const auto after = [&](const std::function<void()>& change) {
    change();
    rig.step(2);
    return std::exchange(told, {});
  };
  using testing::ElementsAre;
  Entity entity;
  EXPECT_THAT(after([&] { entity = rig.world.spawn(Backpack{stacks(3)}, Ledger{{{"ore", 2}}}); }),
              ElementsAre("+0 0", "+1 7", "+2 14", "+ore 2"));
  EXPECT_THAT(after([&] { std::erase(rig.world.get<Backpack>(entity).items, Stack{}); }),
              ElementsAre("-0 0"));
  EXPECT_THAT(after([&] { rig.world.get<Ledger>(entity).counts = {{"gem", 1}, {"ore", 3}}; }),
              ElementsAre("+gem 1", "=ore 2>3"));
  EXPECT_THAT(after([&] { rig.world.removeComponent<Backpack>(entity); }), ElementsAre("-0 7", "-0 14"));
  EXPECT_EQ(after([&] { rig.world.addComponent(entity, Terrain{{64, 64}}); }).size(), 4096U);
  EXPECT_THAT(after([&] { rig.world.get<Terrain>(entity).tiles.at(1, 1) = 5; }), ElementsAre("=65 0>5"));
  EXPECT_THROW(peer.replica.onItem("spot.x", tell), std::invalid_argument);
  EXPECT_THROW(peer.replica.onItem("backpack.item", tell), std::invalid_argument);
}

TEST(ItemCallbacks, NameAnEntityThatIsStillOnItsWayOrHasGone) {
  LargeRig rig;
  Peer& peer = rig.join();
  std::set<NetId> copy;
  int early = 0;
  peer.replica.onItem("grudges.against", [&](const ReplicaEntity&, const ItemChange& change) {
    const NetId id = change.key->entity();
    if (change.event == ItemEvent::Added) early += peer.replica.find(id) ? 0 : 1;
    EXPECT_TRUE(change.event == ItemEvent::Added ? copy.insert(id).second : copy.erase(id) == 1);
  });
  const Entity boss = rig.world.spawn(Grudges{});
  rig.step(2);
  peer.viewer->setBudget(2000);
  std::vector<Entity> foes(500);
  for (Entity& foe : foes) foe = rig.world.spawn(Serial{static_cast<std::uint32_t>(rig.random())});
  rig.world.get<Grudges>(boss).against = {{foes[100], 1}, {foes[300], 1}, {foes[499], 1}};
  rig.step(150);
  rig.world.get<Grudges>(boss).against.erase(foes[100]);
  rig.world.despawn(foes[100]);
  rig.step(30);
  EXPECT_GT(early, 0);
  EXPECT_EQ(copy, (std::set{rig.replicator.netId(foes[300]), rig.replicator.netId(foes[499])}));
}

TEST(ItemCallbacks, KeepACopyOfTheMatchsStateThroughAReset) {
  GameTypes types;
  types.replicateState<Ledger>("ledger", {field("counts", &Ledger::counts).maxItems(9).maxBytes(16)});
  Rig rig{std::move(types), nullptr};
  Peer& peer = rig.join();
  rig.world.bindResource(Ledger{});
  int items = 0;
  peer.replica.onItem("ledger.counts", [&](const ReplicaEntity&, const ItemChange& change) {
    items += change.event == ItemEvent::Added ? 1 : change.event == ItemEvent::Removed ? -1 : 0;
  });
  for (const Ledger& ledger : {Ledger{{{"ore", 1}, {"gem", 2}}}, Ledger{{{"ore", 1}}}}) {
    rig.reset();
    rig.world.get<Ledger>() = ledger;
    rig.step(3);
    EXPECT_EQ(items, static_cast<int>(ledger.counts.size()));
  }
  peer.replica.clear();
  EXPECT_EQ(items, 0);
}

TEST(ChosenViewers, GetAComponentOrAnEntityWhileTheyAreListed) {
  LargeRig rig;
  Peer& opener = rig.join({.player = ann});
  Peer& outsider = rig.join({.player = bob});
  Peer& spectator = rig.join();
  const Viewers chosen{{ann, PlayerId::None}};
  const Entity chest = rig.world.spawn(Spot{}, Chest{{stacks(40)}}, chosen);
  const Entity vault = rig.world.spawn(Chest{{stacks(900)}}, chosen);
  const Entity letter = rig.world.spawn(Name{"psst"}, Visibility{Audience::Chosen}, chosen);
  const Entity stamp = rig.world.spawn(Spot{});
  rig.world.setParent(stamp, letter);
  rig.step(5);
  EXPECT_EQ(opener.count(), 4U);
  EXPECT_EQ(rig.shown(opener, chest)->get<Chest>().items, stacks(40));
  EXPECT_EQ(rig.shown(opener, vault)->get<Chest>().items, stacks(900));
  for (const Peer* peer : {&outsider, &spectator}) {
    EXPECT_EQ(peer->count(), 1U);
    EXPECT_FALSE(rig.shown(*peer, chest)->has<Chest>());
  }
  rig.world.query<Viewers>().each([](Viewers& viewers) {
    viewers.remove(ann);
    viewers.add(bob);
  });
  rig.step(5);
  EXPECT_EQ(std::pair(opener.count(), outsider.count()), std::pair(std::size_t{1}, std::size_t{4}));
  EXPECT_FALSE(rig.shown(opener, chest)->has<Chest>());
  EXPECT_TRUE(rig.shown(outsider, chest)->has<Chest>());
}

TEST(ChosenViewers, AnOutsidersBytesDoNotDependOnTheContents) {
  const auto bytesWith = [](int most) {
    LargeRig rig;
    rig.join({.player = ann});
    const Peer& outsider = rig.join({.player = bob});
    std::vector<Entity> chests;
    chests.reserve(80);
    for (int count = 0; count < 80; ++count)
      chests.push_back(rig.world.spawn(Spot{}, Backpack{stacks(3 * count)}, Chest{}, Viewers{{ann}}));
    std::vector<std::vector<std::uint8_t>> sent;
    for (int step = 0; step < 40; ++step) {
      for (const Entity chest : chests)
        rig.world.get<Chest>(chest).items = stacks(static_cast<int>(rig.random() % most), step);
      rig.world.get<Spot>(chests[step]).x += 1;
      rig.step();
      for (const Packet& packet : outsider.sent) sent.push_back(packet.pages);
    }
    return sent;
  };
  EXPECT_TRUE(bytesWith(1) == bytesWith(600));
}

TEST(Hierarchy, AClientKnowsParentsAndChildrenThatItSees) {
  Rig rig;
  Peer& peer = rig.join();
  const Entity truck = rig.world.spawn(Spot{}), hidden = rig.world.spawn(Spot{}, Visibility{Audience::Team});
  const Entity driver = rig.world.spawn(Spot{}),
               crate = rig.world.spawn(Spot{}, Visibility{.ignoresParent = true});
  for (const Entity child : {driver, crate}) rig.world.setParent(child, truck);
  rig.step(2);
  const auto idOf = [&](Entity entity) { return rig.replicator.netId(entity); };
  EXPECT_EQ(rig.shown(peer, crate)->parent(), idOf(truck));
  EXPECT_THAT(rig.shown(peer, truck)->children(), testing::UnorderedElementsAre(idOf(driver), idOf(crate)));
  rig.world.setParent(crate, hidden);
  rig.world.despawn(driver);
  rig.step(2);
  EXPECT_FALSE(rig.shown(peer, crate)->find(parentComponentName)) << "not even that it has one";
  EXPECT_THAT(rig.shown(peer, truck)->children(), testing::IsEmpty());
}

}  // namespace
}  // namespace replication_test

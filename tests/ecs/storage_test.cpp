#include <array>
#include <bit>
#include <deque>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

using Storage = Ecs;

TEST_F(Storage, ComponentsKeepTheirValuesAsOthersComeAndGo) {
  const Entity first = world.spawn(A{1}, B{2});
  const Entity second = world.spawn(B{4}, A{3});
  world.addComponent(first, C{5});
  EXPECT_TRUE(world.removeComponent<A>(first));
  EXPECT_FALSE(world.removeComponent<A>(first));
  world.addComponent(second, A{6});

  EXPECT_EQ(world.tryGet<A>(first), nullptr);
  EXPECT_EQ(world.get<B>(first).value, 2);
  EXPECT_EQ(world.get<C>(first).value, 5);
  EXPECT_EQ(world.get<A>(second).value, 6);
  EXPECT_EQ(world.get<B>(second).value, 4);
}

template <std::size_t Size>
void expectBytesSurviveMoves(World& world) {
  using Bytes = std::array<std::uint8_t, Size>;
  const auto pattern = [](std::size_t seed) {
    Bytes bytes;
    for (std::size_t i = 0; i < Size; ++i) bytes[i] = static_cast<std::uint8_t>(seed * 31 + i);
    return bytes;
  };
  std::vector<Entity> entities(40);
  for (std::size_t i = 0; i < entities.size(); ++i) entities[i] = world.spawn(pattern(i));
  for (const Entity entity : entities) world.addComponent(entity, A{});
  for (std::size_t i = 0; i < entities.size(); i += 2) world.removeComponent<A>(entities[i]);
  for (std::size_t i = 0; i < entities.size(); i += 3) world.despawn(entities[i]);
  for (std::size_t i = 0; i < entities.size(); ++i) {
    if (i % 3 == 0) continue;
    EXPECT_EQ(world.get<Bytes>(entities[i]), pattern(i)) << Size << " bytes";
  }
}

TEST_F(Storage, ValuesOfEverySizeMoveWhole) {
  expectBytesSurviveMoves<1>(world);
  expectBytesSurviveMoves<12>(world);
  expectBytesSurviveMoves<15>(world);
  expectBytesSurviveMoves<65>(world);
}

TEST_F(Storage, ArraysOfMegabytesKeepTheirValuesAsTheyGrow) {
  using Page = std::array<int, 256>;
  std::vector<Entity> entities(9000);
  for (const int first : {0, 5}) {  // the second time, in memory that the first gave back
    for (int i = 0; i < 9000; ++i) entities[i] = world.spawn(Page{first + i});
    for (int i = 0; i < 9000; ++i) ASSERT_EQ(world.get<Page>(entities[i])[0], first + i);
    world.unmount().check();
  }
}

TEST_F(Storage, AZeroedHandleIsNull) {
  world.spawn(A{});
  const auto zeroed = std::bit_cast<Entity>(std::array<char, sizeof(Entity)>{});
  EXPECT_FALSE(zeroed);
  EXPECT_FALSE(world.alive(zeroed));
  EXPECT_FALSE(world.despawn(zeroed));
  EXPECT_REFUSED(world.get<A>(zeroed), "null");
}

TEST_F(Storage, MisusedHandlesAreErrorsThatSayWhy) {
  const auto other = mountedScene("other");
  const Entity foreign = other->spawn(A{});
  const Entity live = world.spawn(A{});
  const Entity stale = world.spawn(A{});
  world.despawn(stale);

  EXPECT_EQ(foreign.index(), live.index());
  EXPECT_FALSE(world.alive(foreign));
  EXPECT_REFUSED(world.despawn(foreign), "another world");
  EXPECT_REFUSED(world.get<A>(stale), "stale");
  EXPECT_REFUSED(world.addComponent(stale, B{}), "stale");
  EXPECT_REFUSED(world.removeComponent<A>(stale), "stale");
  EXPECT_REFUSED(world.get<B>(live), "ecs_test::B", "no such component");
  EXPECT_FALSE(world.despawn(stale));
}

TEST_F(Storage, AHandleStaysDeadWhileItsSlotIsReused100000Times) {
  const Entity first = world.spawn(A{});
  world.despawn(first);
  for (int i = 0; i < 100'000; ++i) {
    const Entity next = world.spawn(A{});
    if (world.alive(first) || next.index() > 1) FAIL() << "at reuse " << i;
    world.despawn(next);
  }
}

TEST_F(Storage, AHandleStaysDeadAcrossUnloadsAndNewScenes) {
  auto scene = mountedScene("match");
  const Entity old = scene->spawn(A{});
  scene->unmount().check();
  scene->mount().check();
  EXPECT_EQ(scene->spawn(A{}).index(), old.index());
  EXPECT_FALSE(scene->alive(old));

  scene->dispose().check();
  scene = mountedScene("match");
  EXPECT_EQ(scene->spawn(A{}).id(), old.id());
  EXPECT_FALSE(scene->alive(old));
}

TEST_F(Storage, AnyMovableTypeIsAComponent) {
  struct alignas(64) Wide {
    int value;
  };
  struct PointsAtItself {
    PointsAtItself() = default;
    PointsAtItself(PointsAtItself&&) noexcept {}
    const PointsAtItself* self = this;
  };
  std::vector<Entity> entities(50);
  for (int i = 0; i < 50; ++i) {
    entities[i] =
        world.spawn(std::make_unique<int>(i), std::to_string(i), std::deque{i}, Wide{i}, PointsAtItself{});
  }
  world.despawn(entities[0]);
  for (int i = 1; i < 50; ++i) world.addComponent(entities[i], Tag{});

  for (int i = 1; i < 50; ++i) {
    EXPECT_EQ(*world.get<std::unique_ptr<int>>(entities[i]), i);
    EXPECT_EQ(world.get<std::string>(entities[i]), std::to_string(i));
    EXPECT_EQ(world.get<std::deque<int>>(entities[i]).front(), i);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&world.get<Wide>(entities[i])) % 64, 0U);
    EXPECT_EQ(world.get<PointsAtItself>(entities[i]).self, &world.get<PointsAtItself>(entities[i]));
  }
  int sum = 0;
  world.query<const std::deque<int>>().chunks([&](std::span<const std::deque<int>> run) {
    for (const auto& each : run) sum += each.front();
  });
  EXPECT_EQ(sum, 49 * 50 / 2);
}

struct Fragile {
  static inline bool breaking = false;
  Fragile() {
    if (breaking) throw std::runtime_error{"fragile"};
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): the point of it
  Fragile(Fragile&& other) : Fragile{} { value = other.value; }
  int value = 3;
};

TEST_F(Storage, AComponentThatThrowsChangesNothing) {
  world.registerRequiredComponents<B, Held, Fragile, std::string>();
  const Entity fragile = world.spawn(Fragile{});
  const Entity plain = world.spawn(A{1});
  Fragile spare;
  Fragile::breaking = true;
  EXPECT_REFUSED(world.spawn(A{}, std::move(spare)), "fragile");
  EXPECT_REFUSED(world.spawn(B{}), "fragile");
  EXPECT_REFUSED(world.addComponent(plain, B{}), "fragile");
  world.addComponent(fragile, C{});
  Fragile::breaking = false;

  EXPECT_EQ(world.entityCount(), 2U);
  EXPECT_EQ(world.componentsOf(plain).size(), 1U);
  EXPECT_EQ(world.get<Fragile>(fragile).value, 3);
}

TEST_F(Storage, EveryWayOfGoingDestroysTheValue) {
  const auto token = std::make_shared<int>();
  const std::vector<Entity> entities = world.spawnMany(4, Held{token});
  EXPECT_EQ(token.use_count(), 5);
  world.removeComponent<Held>(entities[0]);
  world.despawn(entities[1]);
  world.addComponent(entities[2], Held{});
  EXPECT_EQ(token.use_count(), 2);
  world.unmount().check();
  EXPECT_EQ(token.use_count(), 1);
}

TEST_F(Storage, ATagHasNoColumn) {
  EXPECT_EQ(componentType<Tag>.size, 0U);
  const Entity entity = world.spawn(Tag{});
  EXPECT_TRUE(world.has<Tag>(entity));
  world.removeComponent<Tag>(entity);
  EXPECT_FALSE(world.has<Tag>(entity));
  EXPECT_TRUE(world.alive(entity));
}

TEST_F(Storage, RequiredComponentsAreTransitiveAndFamilyWide) {
  const auto scene = mountedScene("match");
  const Entity early = scene->spawn(A{});
  scene->addComponent(scene->spawn(), A{});
  world.registerRequiredComponents<A, B>();
  world.registerRequiredComponents<B, C, Tag>();

  const Entity spawned = scene->spawn(A{});
  const Entity added = scene->spawn();
  scene->addComponent(added, A{});
  const Entity partly = scene->spawn(C{1});
  scene->addComponent(partly, A{});
  EXPECT_FALSE(scene->has<B>(early));
  EXPECT_EQ(scene->get<C>(spawned).value, 7);
  EXPECT_TRUE(scene->has<Tag>(added));
  EXPECT_EQ(scene->get<C>(partly).value, 1);

  scene->removeComponent<A>(spawned);
  EXPECT_TRUE(scene->has<B>(spawned));
  EXPECT_REFUSED((world.registerRequiredComponents<C, A>()), "cycle", "ecs_test::A", "ecs_test::C");
}

TEST_F(Storage, TheFamilySharesItsDescriptions) {
  world.registerComponent<A, B>();
  const auto first = mountedScene("first");
  const auto second = mountedScene("second");
  first->spawn(C{}, Tag{});
  second->spawn(Tag{}, C{});
  EXPECT_EQ(first->query<C>().size() + second->query<C>().size(), 2U);

  EXPECT_EQ(first->get<Components>().all().size(), 4U);
  EXPECT_EQ(first->get<Components>().find("matchwood::ecs_test::B"), &componentType<B>);
  EXPECT_EQ(second->get<Archetypes>().all().size(), 1U);
  EXPECT_EQ(world.get<QueryRegistry>().size(), 1U);
}

TEST_F(Storage, ChildrenDespawnBeforeTheirParent) {
  const Entity top = world.spawn(A{1});
  const Entity middle = world.spawn(A{2});
  const Entity leaf = world.spawn(A{3});
  const Entity sibling = world.spawn(A{4});
  const Entity freed = world.spawn(A{5});
  for (const Entity child : {middle, freed, sibling}) world.setParent(child, top);
  world.setParent(leaf, middle);
  world.setParent(freed, {});
  EXPECT_EQ(world.childrenOf(top), (std::vector{middle, sibling}));
  EXPECT_EQ(world.parentOf(leaf), middle);
  EXPECT_REFUSED(world.setParent(top, leaf), "own ancestor");

  world.onComponentRemoved<A>([&](const RemovalEvent&, const A& a) { log(a.value); });
  world.despawn(top);
  EXPECT_EQ(log.take(), "3 2 4 1");
  EXPECT_TRUE(world.alive(freed));
  EXPECT_TRUE(world.childrenOf(world.spawn()).empty());
}

TEST_F(Storage, AChainOfChildrenDoesNotCountAsACascade) {
  const std::vector<Entity> chain = world.spawnMany(50'000, A{});
  for (std::size_t i = 1; i < chain.size(); ++i) world.setParent(chain[i], chain[i - 1]);
  world.despawn(chain.front());
  EXPECT_EQ(world.entityCount(), 0U);
}

TEST_F(Storage, UidsComeFromTheScenesSeedAlone) {
  const auto uidWithSeed = [&](std::uint64_t seed) {
    const auto scene = world.inherit({.seed = seed});
    const Entity entity = scene->spawn();
    EXPECT_FALSE(scene->existingUid(entity));
    const Uid uid = scene->uidOf(entity);
    EXPECT_EQ(scene->uidOf(entity), uid);
    EXPECT_EQ(scene->findByUid(uid), entity);
    EXPECT_EQ(scene->random()(), Random{seed}());
    scene->despawn(entity);
    EXPECT_FALSE(scene->findByUid(uid));
    EXPECT_FALSE(scene->existingUid(scene->spawn()));
    return uid;
  };
  EXPECT_EQ(uidWithSeed(1), uidWithSeed(1));
  EXPECT_NE(uidWithSeed(1), uidWithSeed(2));
}

}  // namespace matchwood::ecs_test

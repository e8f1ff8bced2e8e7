// A scene costs what it holds now, whatever it once held.
#include <matchwood/ecs/hosting.hpp>

#include <set>

#include "fixtures.hpp"
#include "support/heap.hpp"

namespace matchwood::ecs_test {
namespace {

struct Name {
  std::string text;
};

class Peak : public Ecs {
 protected:
  void runSeconds(int seconds) {
    for (int step = 0; step < 60 * seconds; ++step) tick();
  }

  /// With a table that cannot be reallocated, UIDs, parents, events, commands and hooks' commands.
  std::vector<Entity> populate(std::size_t count) {
    std::vector<Entity> made(count);
    for (Entity& entity : made) entity = world.commands().spawn(A{}, Name{});
    world.flush();
    for (std::size_t at = 0; at < count; ++at) {
      world.uidOf(made[at]);
      if (at % 2 == 1) world.setParent(made[at], made[at - 1]);
      world.events().send(B{});
    }
    return made;
  }

  /// Replaces ten entities in each tick, the newest first, which keeps reusing the slots that they have.
  void churn() {
    world.registerSystem([](Query<C> old, Commands& commands) {
      old.each([&](Entity entity, C&) { commands.despawn(entity); });
      commands.run([](Entities& entities) { entities.spawnMany(10, C{}); });
    });
  }

  /// How many more bytes are held after a peak of which every `survivorGap`th entity stays.
  std::int64_t bytesLeftByPeak(std::size_t survivorGap) {
    churn();
    world.registerSystem([](Query<A, Entered>, Query<A, Exited>, EventReader<B>) {});
    world.onEntityDespawn([](const RemovalEvent& event) { event.commands.despawn(Entity{}); });
    populate(100);
    runSeconds(1);
    const std::int64_t before = std::max(heap::mallocBytes(), heap::liveBytes());
    {
      const std::vector<Entity> crowd = populate(100'000);
      runSeconds(1);
      for (std::size_t at = 0; at < crowd.size(); ++at) {
        if ((at + 2) % survivorGap != 0) world.commands().despawn(crowd[at]);
      }
    }
    runSeconds(30);
    return std::max(heap::mallocBytes(), heap::liveBytes()) - before;
  }
};

TEST_F(Peak, ItsMemoryIsGivenBack) { EXPECT_LT(bytesLeftByPeak(1'000'000), 64'000); }

TEST_F(Peak, SurvivorsAllOverItKeepLittleButTheSlotsBelowThem) {
  EXPECT_LT(bytesLeftByPeak(1000), 100'000 * 8 + 256'000);
  EXPECT_EQ(world.query<A>().size(), 200U);
  world.query<A>().each(
      [&](Entity entity, A&) { EXPECT_EQ(world.findByUid(*world.existingUid(entity)), entity); });
}

TEST_F(Peak, EntitiesThatComeAndGoMoveDownToLowIndices) {
  const std::vector<Entity> crowd = world.spawnMany(50'000, A{});
  churn();
  tick();
  for (const Entity entity : crowd) world.despawn(entity);
  runSeconds(9);
  world.query<C>().each([](Entity entity, C&) { EXPECT_LT(entity.index(), 100U); });
}

TEST_F(Peak, NoHandleComesBackAndNoValueIsLostThroughManyWaves) {
  Random random{1};
  std::set<std::uint64_t> ids;
  std::vector<Entity> live, dead;
  const auto add = [&](Entity entity) {
    ASSERT_TRUE(ids.insert(entity.id()).second);
    live.push_back(entity);
  };
  for (int wave = 0; wave < 40; ++wave) {
    const auto count = static_cast<std::size_t>(random.integer(0, wave % 3 == 0 ? 6000 : 300));
    if (wave % 2 == 0) {
      for (const Entity entity : world.spawnMany(count, Name{})) add(entity);
    } else {
      for (std::size_t made = 0; made < count; ++made) add(world.spawn(Name{}));
    }
    for (const Entity entity : live) world.get<Name>(entity).text = std::to_string(entity.id());
    const double survival = wave % 4 == 0 ? 0 : 0.01;
    std::erase_if(live, [&](Entity entity) {
      if (random.chance(survival)) return false;
      dead.push_back(entity);
      return world.despawn(entity);
    });
    runSeconds(static_cast<int>(random.integer(0, 17)));
    ASSERT_EQ(world.entityCount(), live.size());
    for (const Entity entity : live) ASSERT_EQ(world.get<Name>(entity).text, std::to_string(entity.id()));
  }
  world.spawnMany(10'000, A{});
  for (const Entity entity : dead) ASSERT_FALSE(world.alive(entity));
}

TEST_F(Peak, ARetiredSlotStaysRetiredThoughItWasGivenBack) {
  const std::vector<Entity> crowd = world.spawnMany(5000, A{});
  Entity worn = world.spawn();
  while (world.despawn(worn) && worn.generation() != UINT16_MAX - 1) worn = world.spawn();
  for (const Entity entity : crowd) world.despawn(entity);
  runSeconds(9);
  for (int made = 0; made < 10'000; ++made) ASSERT_NE(world.spawn().index(), worn.index());
}

TEST_F(Peak, ASpawnThatIsStillQueuedKeepsItsSlot) {
  Trunk trunk{world, {}};
  Branch waiting{trunk, "waiting", {}, {}};
  const Branch::Turn turn{waiting};
  World& scene = waiting.world();
  scene.spawnMany(5000, A{});
  const Entity queued = scene.commands().spawn(B{3});
  scene.despawnAll();
  for (int step = 0; step < 600; ++step) waiting.tick([] {});
  scene.flush();
  EXPECT_EQ(scene.get<B>(queued).value, 3);
  EXPECT_EQ(scene.spawn().index(), 0U);
}

}  // namespace
}  // namespace matchwood::ecs_test

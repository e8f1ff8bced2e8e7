// Counts the allocations that go through operator new. Arrays of plain data come from realloc instead, and
// ecs-bench weighs those.
#include <malloc.h>

#include "fixtures.hpp"
#include "support/heap.hpp"

namespace matchwood::ecs_test {

using Memory = Ecs;

void buildMatch(World& scene) {
  scene.bindResource(C{});
  scene.registerSystem("churn", [](Query<A> query, Commands& commands, World& self, C&) {
    query.each([&](Entity entity, A& a) {
      if (++a.value == 2) commands.addComponent(entity, B{});
      if (a.value == 3) commands.removeComponent<B>(entity);
      if (a.value == 5) commands.despawn(entity);
    });
    commands.spawn(A{});
    self.events().send(B{});
    self.events().sendTo(*self.parent(), B{});
    self.query<With<B>>().chunks([](std::span<const Entity>) {});
  });
  scene.registerSystem([](Query<A, Entered>, Query<B, Exited>, EventReader<B>) {});
  scene.onComponentRemoved<B>(
      [](const RemovalEvent& event, const B&) { event.commands.addComponent(event.entity.handle, Tag{}); });
  scene.observe<B>([](const B&) {});
  scene.mount().check();
}

TEST_F(Memory, AWarmTickAllocatesNothing) {
  const SceneDefinition match{"match", buildMatch};
  for (int i = 0; i < 8; ++i) world.createScene(match, std::to_string(i));
  for (const std::size_t workers : {1, 3}) {
    world.ticker().setWorkers(workers);
    for (int i = 0; i < 20; ++i) tick();
    const std::int64_t before = heap::allocations();
    for (int i = 0; i < 100; ++i) tick();
    EXPECT_EQ(heap::allocations() - before, 0) << workers << " workers";
  }
}

TEST_F(Memory, CreatingAndDisposingScenesLeavesItFlat) {
  const SceneDefinition match{"match", buildMatch};
  const auto play = [&](int matches) {
    for (int i = 0; i < matches; ++i) {
      const auto scene = world.createScene(match);
      scene->get<MutationHooks>().onSpawn([](const MutationEvent&) {});
      for (int step = 0; step < 6; ++step) tick();
      scene->dispose().check();
    }
  };
  play(100);
  const std::int64_t blocks = heap::allocations() - heap::frees();
  const std::size_t bytes = mallinfo2().uordblks;
  play(1000);
  EXPECT_EQ(heap::allocations() - heap::frees(), blocks);
  EXPECT_LE(mallinfo2().uordblks, bytes + 8000);
}

}  // namespace matchwood::ecs_test

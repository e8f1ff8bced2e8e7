#include "fixtures.hpp"

namespace matchwood::ecs_test {

using Container = Ecs;

TEST_F(Container, BindsClassesFactoriesAndInstancesByTypeAndName) {
  world.bindResource<C>();
  world.bindResource(A{1});
  world.bindResource(A{2}, "two");
  world.bindResource<B>([&](Resources& resources) {
    log("built");
    return B{resources.get<A>("two").value + resources.get<C>().value};
  });
  EXPECT_EQ(log.take(), "");
  world.registerSystem([&](A& a, Named<"two", const A> two, const B& b, const Tag* unbound) {
    log(a.value++ + two->value + b.value + (unbound != nullptr ? 100 : 0));
  });
  tick();
  tick();
  EXPECT_EQ(log.take(), "built 12 13");
  EXPECT_EQ(world.tryGet<A>("three"), nullptr);
  EXPECT_REFUSED(world.bindResource(A{}), "ecs_test::A", "already bound");
}

TEST_F(Container, AFactoryCanReturnAnImplementationOfAnInterface) {
  world.bindResource<std::exception>(
      [](Resources&) { return std::make_unique<std::runtime_error>("derived"); });
  EXPECT_STREQ(world.get<std::exception>().what(), "derived");
}

TEST_F(Container, AChildInheritsAndCanShadow) {
  const auto scene = mountedScene("match");
  world.bindResource(A{1});
  world.bindResource<B>([](Resources& resources) { return B{resources.get<A>().value}; });
  scene->registerSystem([&](const A& a) { log(a.value); });
  tick();
  scene->bindResource(A{2});
  tick();
  EXPECT_EQ(log.take(), "1 2");
  EXPECT_EQ(scene->get<B>().value, 1);
  EXPECT_EQ(&scene->get<B>(), &world.get<B>());
}

TEST_F(Container, AChildsSystemGetsInheritedResourcesAsConstOnly) {
  const auto scene = mountedScene("match");
  world.bindResource(A{});
  const SystemId writer = scene->registerSystem("writer", [](A&) {});
  EXPECT_REFUSED(tick(), "writer", "ecs_test::A", "const");
  scene->unregisterSystem(writer);
  scene->registerSystem([](World& self) { self.get<A>().value = 1; });
  EXPECT_REFUSED(tick(), "ecs_test::A", "const");
}

TEST_F(Container, ALazyResourceIsBuiltOnceUnderConcurrentFirstUse) {
  std::atomic<int> builds = 0;
  std::atomic<int> sum = 0;
  world.bindResource<A>([&](Resources&) { return A{++builds}; });
  for (int i = 0; i < 64; ++i)
    mountedScene(std::to_string(i))->registerSystem([&](const A& a) { sum += a.value; });
  world.ticker().setWorkers(8);
  tick();
  EXPECT_EQ(builds, 1);
  EXPECT_EQ(sum, 64);
}

TEST_F(Container, ACycleOrAMissingBindingNamesTheTypes) {
  world.bindResource<A>([](Resources& resources) { return A{resources.get<B>().value}; });
  EXPECT_REFUSED(world.get<A>(), "ecs_test::B, which matchwood::ecs_test::A needs", "not bound");
  world.bindResource<B>([](Resources& resources) { return B{resources.get<A>().value}; });
  EXPECT_REFUSED(world.get<A>(), "cycle", "A -> matchwood::ecs_test::B -> matchwood::ecs_test::A");
}

template <class... Ts>
int countShared(World& first, World& second) {
  return (int{&first.get<Ts>() == &second.get<Ts>()} + ...);
}

TEST_F(Container, BuiltInResourcesAreSharedOrPerScene) {
  World& scene = *mountedScene("match");
  EXPECT_EQ((countShared<Components, QueryRegistry, Archetypes, Ticker>(world, scene)), 4);
  EXPECT_EQ((countShared<Scheduler, Commands, Events, Entities, SceneManager, LifeCycle, MutationHooks,
                         RemovalLifecycle, Random, Time>(world, scene)),
            0);
  EXPECT_REFUSED(world.bindResource(Time{}), "already bound");
}

}  // namespace matchwood::ecs_test

#include "fixtures.hpp"

namespace matchwood::ecs_test {

using Queries = Ecs;

TEST_F(Queries, TermsSelectAndOptionalsMayBeMissing) {
  world.spawn(A{1});
  world.spawn(A{2}, B{20});
  const Entity tagged = world.spawn(A{3}, Tag{});
  world.spawn(B{40});

  world.query<const A, Optional<B>, Without<Tag>>().each(
      [&](const A& a, B* b) { log(a.value + (b ? b->value : 0)); });
  EXPECT_EQ(log.take(), "1 22");
  world.query<With<Tag>, A>().each([&](Entity entity, A& a) { log(entity == tagged ? a.value : -1); });
  EXPECT_EQ(log.take(), "3");
  world.query<const A, Optional<Tag>>().each([&](const A&, Tag* tag) { log(tag ? "tag" : "-"); });
  EXPECT_EQ(log.take(), "- - tag");
  EXPECT_EQ(world.query<>().size(), 4U);
  EXPECT_TRUE(world.query<With<Tag>>().contains(tagged));
  EXPECT_FALSE(world.query<B>().contains(tagged));
  EXPECT_TRUE(world.query<C>().empty());
}

TEST_F(Queries, ChunksAreWholeColumnsAndNeverEmpty) {
  const std::vector<Entity> plain = world.spawnMany(3, A{1});
  world.despawn(world.spawn(A{}, C{}));
  world.spawnMany(2, A{1}, B{});
  world.query<A, Optional<const B>>().chunks(
      [&](std::span<const Entity> entities, std::span<A> as, std::span<const B> bs) {
        log(std::to_string(entities.size()) + std::to_string(as.size()) + std::to_string(bs.size()));
        as.back().value = 9;
      });
  EXPECT_EQ(log.take(), "330 222");
  EXPECT_EQ(world.get<A>(plain.back()).value, 9);
}

TEST_F(Queries, AKeptQueryFollowsGrowthUnloadAndDisposal) {
  const auto scene = mountedScene("match");
  const Query<const A> query = scene->query<const A>();
  const auto sum = [&] {
    int total = 0;
    query.each([&](const A& a) { total += a.value; });
    return total;
  };
  world.spawn(A{1000});
  scene->spawn(A{1});
  EXPECT_EQ(sum(), 1);
  scene->spawnMany(500, A{1});
  scene->spawn(A{1}, B{});
  EXPECT_EQ(sum(), 502);
  scene->unmount().check();
  EXPECT_EQ(sum(), 0);
  scene->dispose().check();
  EXPECT_REFUSED(sum(), "disposed");
}

TEST_F(Queries, StructureIsLockedWhileVisiting) {
  const Entity entity = world.spawn(A{});
  world.addComponent(entity, B{});
  world.addComponent(world.spawn(A{}), B{});
  const Entity other = world.spawn(A{});
  world.query<B>().each([&](B&) {
    EXPECT_REFUSED(world.spawn(A{}), "spawn", "query", "Commands");
    EXPECT_REFUSED(world.despawn(entity), "despawn", "query");
    EXPECT_REFUSED(world.addComponent(other, B{}), "addComponent", "query");
    EXPECT_REFUSED(world.removeComponent<B>(entity), "removeComponent", "query");
    EXPECT_REFUSED(world.despawnAll(), "query");
    EXPECT_EQ(world.query<A>().size(), 3U);
  });
  EXPECT_REFUSED(world.query<A>().each([](A&) { throw std::runtime_error{"out"}; }), "out");
  EXPECT_TRUE(world.despawn(entity));
}

TEST_F(Queries, AnUnloadAskedForInALoopWaitsForItsEnd) {
  const auto scene = mountedScene("match");
  scene->spawnMany(2, A{5});
  scene->query<A>().each([&](A& a) {
    EXPECT_FALSE(world.unmount().done());
    log(a.value);
  });
  EXPECT_EQ(log.take(), "5 5");
  EXPECT_EQ(scene->state(), WorldState::Unloaded);
}

TEST_F(Queries, EachSystemSeesEachChangeOfMembershipOnce) {
  const Entity early = world.spawn(A{1});
  world.registerSystem([&](Query<const A, Spawned> spawned, Query<const A, Without<Tag>, Entered> entered) {
    spawned.each([&](const A& a) { log("spawned" + std::to_string(a.value)); });
    entered.each([&](const A& a) { log("entered" + std::to_string(a.value)); });
  });
  for (const std::string name : {"left", "gone"}) {
    world.registerSystem([&, name](Query<With<A>, Without<Tag>, Exited> exited) {
      exited.each([&](Entity entity) { log(name + std::to_string(entity.index())); });
    });
  }
  const Entity late = world.spawn();
  tick();
  EXPECT_EQ(log.take(), "spawned1 entered1");

  world.addComponent(late, A{2});
  world.addComponent(early, B{});
  tick();
  EXPECT_EQ(log.take(), "entered2");

  world.addComponent(early, Tag{});
  world.despawn(late);
  world.spawn(A{3}, Tag{});
  tick();
  EXPECT_EQ(log.take(), "spawned3 left0 left1 gone0 gone1");
  tick();
  EXPECT_EQ(log.take(), "");
}

TEST_F(Queries, AnEntityThatEntersTwiceBetweenRunsIsVisitedOnce) {
  world.registerSystem([&](Query<const A, Entered> entered) {
    log(static_cast<int>(entered.size()));
    entered.each([&](const A& a) { log(a.value); });
  });
  const Entity entity = world.spawn(A{5});
  world.despawn(world.spawn(A{6}));
  world.removeComponent<A>(entity);
  world.addComponent(entity, A{7});
  tick();
  EXPECT_EQ(log.take(), "1 7");
}

TEST_F(Queries, CommandsApplyInOrderWhenTheirSystemReturns) {
  const Entity entity = world.spawn(A{});
  Entity made;
  world.registerSystem([&](Query<A> query, Commands& commands) {
    query.each([&](Entity each, A&) {
      commands.addComponent(each, B{1});
      commands.removeComponent<A>(each);
      made = commands.spawn(C{});
      commands.addComponent(made, Tag{});
      commands.setParent(made, each);
      EXPECT_FALSE(world.alive(made));
    });
  });
  world.registerSystem([&](Query<With<C, Tag>> query) { log(static_cast<int>(query.size())); });
  tick();
  EXPECT_EQ(log.take(), "1");
  EXPECT_TRUE(world.has<B>(entity));
  EXPECT_FALSE(world.has<A>(entity));
  EXPECT_EQ(world.parentOf(made), entity);
}

TEST_F(Queries, ACommandForAnEntityThatIsGoneIsSkippedAndItsValueDestroyed) {
  const auto token = std::make_shared<int>();
  const Entity entity = world.spawn(A{});
  world.commands().despawn(entity);
  world.commands().addComponent(entity, Held{token});
  world.commands().setParent(world.commands().spawn(Held{token}), entity);
  world.flush();
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_EQ(world.entityCount(), 0U);
}

TEST_F(Queries, ASpawnThatIsNeverAppliedGivesItsSlotBack) {
  const Entity queued = world.commands().spawn(std::array<char, 100'000>{});
  world.unmount().check();
  EXPECT_EQ(world.spawn().index(), queued.index());
  EXPECT_FALSE(world.alive(queued));
}

}  // namespace matchwood::ecs_test

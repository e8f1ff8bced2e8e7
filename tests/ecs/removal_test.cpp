#include "fixtures.hpp"

namespace matchwood::ecs_test {

class Removal : public Ecs {
 protected:
  static std::string nameOf(RemovalReason reason) {
    return std::array{"remove", "gameplay", "replace", "scene", "world"}.at(static_cast<std::size_t>(reason));
  }

  /// Subscribed in the reverse of the order in which they must fire.
  void logHooks(World& scene, RemovedOptions options = {}) {
    scene.onEntityDespawn([this](const RemovalEvent& event) { log("despawn:" + nameOf(event.reason)); });
    scene.onComponentRemoved<A>(
        [this](const RemovalEvent& event, const A&) { log("removed:" + nameOf(event.reason)); }, options);
    scene.onComponentRemoving<A>(log.hook("removing"));
    scene.onReset([this](const ResetEvent& event) { log("reset:" + nameOf(event.reason)); });
  }
};

TEST_F(Removal, EachCauseFiresItsHooksInOrderWithItsReason) {
  const auto scene = mountedScene("match");
  logHooks(*scene);
  const auto after = [&](const Callback<void(Entity)>& cause) {
    scene->mount().check();
    cause(scene->spawn(A{}));
    return log.take();
  };
  EXPECT_EQ(after([&](Entity each) { scene->despawn(each); }), "removed:gameplay despawn:gameplay");
  EXPECT_EQ(after([&](Entity) { scene->despawnAll(); }), "removed:gameplay despawn:gameplay");
  EXPECT_EQ(after([&](Entity) { scene->reset(RemovalReason::SceneReplace); }),
            "reset:replace removed:replace despawn:replace");
  EXPECT_EQ(after([&](Entity) { scene->unmount(); }), "reset:scene removed:scene despawn:scene");
  EXPECT_EQ(after([&](Entity) { world.unmount(); }), "reset:world removed:world despawn:world");
  world.mount().check();
  EXPECT_EQ(after([&](Entity each) { scene->removeComponent<A>(each); }), "removing removed:remove");
  EXPECT_REFUSED(scene->reset(RemovalReason::Gameplay), "despawnAll");
}

TEST_F(Removal, AHookCanLeaveTeardownOut) {
  logHooks(world, {.includeTeardown = false});
  world.removeComponent<A>(world.spawn(A{}));
  world.despawnAll();
  world.despawn(world.spawn(A{}));
  EXPECT_EQ(log.take(), "removing removed:remove despawn:gameplay removed:gameplay despawn:gameplay");
  world.spawn(A{});
  world.unmount().check();
  EXPECT_EQ(log.take(), "reset:world despawn:world");
}

TEST_F(Removal, RemovedSeesTheStoredValueAsRemovingLeftIt) {
  const Entity entity = world.spawn(A{1}, B{});
  const A* stored = &world.get<A>(entity);
  world.onComponentRemoved<A>([&](const RemovalEvent&, const A& a) { log(&a == stored ? a.value : -1); });
  world.onComponentRemoved<B>(log.hook("other"));
  world.onComponentRemoving<B>(log.hook("other"));
  world.onComponentRemoving<A>([&](const RemovingEvent& event) { world.get<A>(event.entity).value = 2; });
  world.removeComponent<A>(entity);
  EXPECT_EQ(log.take(), "2");
}

TEST_F(Removal, EveryComponentIsReadableUntilTheLastHookInTeardownToo) {
  const auto scene = mountedScene("match");
  std::vector<EntityIdentity> seen;
  scene->onEntityDespawn([&](const RemovalEvent& event) {
    const auto resolved = world.get<RemovalLifecycle>().resolveEntity(event.entity);
    log(resolved->world.get<A>(resolved->entity).value + resolved->world.get<B>(resolved->entity).value);
    EXPECT_FALSE(scene->existingUid(resolved->entity));
    for (const EntityIdentity& gone : seen) EXPECT_FALSE(world.get<RemovalLifecycle>().resolveEntity(gone));
    seen.push_back(event.entity);
  });
  scene->despawn(scene->spawn(A{1}, B{10}));
  scene->spawn(A{2}, B{20});
  scene->spawn(A{3}, B{30});
  scene->dispose().check();
  EXPECT_EQ(log.take(), "11 22 33");
  EXPECT_FALSE(world.get<RemovalLifecycle>().resolveEntity(seen.back()));
}

TEST_F(Removal, AnIdentityHasAUidOnlyIfOneWasMadeBefore) {
  const Entity entity = world.spawn(A{}, B{});
  EntityIdentity identity;
  const auto keep = [&](const RemovalEvent& event, const auto&) { identity = event.entity; };
  world.onComponentRemoving<A>([&](const RemovingEvent& event) { world.uidOf(event.entity); });
  world.onComponentRemoved<A>(keep);
  world.onComponentRemoved<B>(keep);
  world.removeComponent<A>(entity);
  EXPECT_FALSE(identity.uid);
  world.removeComponent<B>(entity);
  EXPECT_EQ(identity.uid, world.uidOf(entity));
  EXPECT_EQ(identity.handle, entity);
  EXPECT_EQ(identity.registryId, world.uid());

  const auto resolves = [&](auto EntityIdentity::* part, int offset) {
    EntityIdentity changed = identity;
    changed.*part += offset;
    return world.get<RemovalLifecycle>().resolveEntity(changed).has_value();
  };
  EXPECT_TRUE(resolves(&EntityIdentity::id, 0));
  EXPECT_FALSE(resolves(&EntityIdentity::id, 1));
  EXPECT_FALSE(resolves(&EntityIdentity::index, 1));
  EXPECT_FALSE(resolves(&EntityIdentity::generation, 65536));
  EXPECT_FALSE(resolves(&EntityIdentity::registryId, 1));
}

TEST_F(Removal, AScenesTaskCannotResolveAnotherScenesEntity) {
  const auto first = mountedScene("first");
  const auto second = mountedScene("second");
  EntityIdentity identity;
  first->onComponentRemoved<A>([&](const RemovalEvent& event, const A&) { identity = event.entity; });
  first->removeComponent<A>(first->spawn(A{}));
  second->registerSystem([&](const RemovalLifecycle& removal) { (void)removal.resolveEntity(identity); });
  EXPECT_REFUSED(tick(), "resolveEntity", "first", "second");
}

TEST_F(Removal, HookCommandsRunFirstInFirstOutWithoutRecursion) {
  const Entity one = world.spawn(A{1});
  const Entity two = world.spawn(A{2});
  const Uid three = world.uidOf(world.spawn(A{3}));
  const Entity four = world.spawn(A{4});
  world.onComponentRemoved<A>([&](const RemovalEvent& event, const A& a) {
    log("in" + std::to_string(a.value));
    if (a.value == 1) event.commands.despawn(two);
    if (a.value == 1) event.commands.despawn(three);
    if (a.value == 2) event.commands.removeComponent<A>(four);
    log("out");
  });
  world.despawn(one);
  EXPECT_EQ(log.take(), "in1 out in2 out in3 out in4 out");
}

TEST_F(Removal, ADirectStructuralCallFromAHookThrows) {
  const Entity other = world.spawn(B{});
  world.onComponentRemoved<A>([&](const RemovalEvent&, const A&) { world.despawn(other); });
  const Entity entity = world.spawn(A{});
  EXPECT_REFUSED(world.despawn(entity), "hook", "commands");
  EXPECT_FALSE(world.alive(entity));
  EXPECT_TRUE(world.alive(other));
}

TEST_F(Removal, CommandsRefuseOtherWorldsAndIgnoreWhatIsGone) {
  struct NeverStored {
    int value;
  };
  const auto other = mountedScene("other");
  const Entity foreign = other->spawn(A{});
  const Entity bystander = world.spawn(B{});
  const auto token = std::make_shared<int>();
  world.onComponentRemoved<A>([&](const RemovalEvent& event, const A&) {
    EXPECT_REFUSED(event.commands.despawn(foreign), "another world");
    EXPECT_REFUSED(event.commands.addComponent(foreign, B{}), "another world");
    EXPECT_REFUSED(event.commands.removeComponent<A>(foreign), "another world");
    event.commands.despawn(other->uidOf(foreign));
    event.commands.addComponent(event.entity.handle, Held{token});
    event.commands.removeComponent<NeverStored>(bystander);
    log("queued");
  });
  world.despawn(world.spawn(A{}));
  EXPECT_EQ(log.take(), "queued");
  EXPECT_TRUE(other->alive(foreign));
  EXPECT_TRUE(world.has<B>(bystander));
  EXPECT_EQ(token.use_count(), 1);
}

TEST_F(Removal, AHookCanAddBackWhatWasRemovedAndMutationHooksSeeBoth) {
  const auto scene = mountedScene("match");
  auto& mutations = world.get<MutationHooks>();
  const auto logValue = [&](const std::string& kind) {
    return [this, kind](const MutationEvent& event) {
      log(kind + std::to_string(event.world.get<A>(event.entity).value));
    };
  };
  mutations.onSpawn(logValue("spawn"));
  mutations.onInsert(logValue("insert"));
  mutations.onRemove(logValue("remove"));
  mutations.onDespawn(logValue("despawn"));
  scene->onComponentRemoving<A>(
      [](const RemovingEvent& event) { event.commands.addComponent(event.entity, A{2}); });

  const Entity entity = scene->spawn(A{1});
  scene->removeComponent<A>(entity);
  scene->despawn(entity);
  EXPECT_EQ(log.take(), "spawn1 insert1 remove1 insert2 despawn2");

  scene->registerSystem([](MutationHooks& hooks) { hooks.onSpawn([](const MutationEvent&) {}); });
  EXPECT_REFUSED(tick(), "between ticks");
}

TEST_F(Removal, AnInsertHookCanDespawnTheEntityBeingSpawned) {
  world.get<MutationHooks>().onInsert(
      [](const MutationEvent& event) { event.commands.despawn(event.entity); });
  const Entity entity = world.spawn(A{}, B{});
  EXPECT_TRUE(entity);
  EXPECT_FALSE(world.alive(entity));
  EXPECT_EQ(world.entityCount(), 0U);
}

/// Each removal of A adds it back and removes it again, until `left` commands have been queued.
void bounce(World& world, const std::shared_ptr<int>& left) {
  world.onComponentRemoving<A>([left](const RemovingEvent& event) {
    if ((*left)-- > 0) event.commands.addComponent(event.entity, A{});
    if ((*left)-- > 0) event.commands.removeComponent<A>(event.entity);
  });
}

TEST_F(Removal, ACascadeIsLimitedTo10000Commands) {
  const auto left = std::make_shared<int>(10'000);
  bounce(world, left);
  EXPECT_TRUE(world.removeComponent<A>(world.spawn(A{})));

  *left = 10'001;
  const Entity entity = world.spawn(A{}, B{5});
  EXPECT_REFUSED(world.removeComponent<A>(entity), "10,000");
  world.despawn(world.spawn(B{}));
  EXPECT_FALSE(world.has<A>(entity));
  EXPECT_EQ(world.get<B>(entity).value, 5);
}

TEST_F(Removal, DespawnAllCountsEachEntitysCascadeApart) {
  world.spawnMany(3, A{});
  int ran = 0;
  world.onComponentRemoved<A>([&](const RemovalEvent& event, const A&) {
    for (int i = 0; i < 6000; ++i) event.commands.run([&](World&) { ++ran; });
  });
  world.despawnAll();
  EXPECT_EQ(ran, 18'000);
}

TEST_F(Removal, CommandsQueuedDuringAResetAreCheckedThenDropped) {
  const auto scene = mountedScene("match");
  const Entity foreign = world.spawn();
  const auto token = std::make_shared<int>();
  scene->spawn(A{});
  scene->onReset([&](const ResetEvent& event) { event.commands.spawn(Held{token}); });
  scene->onEntityDespawn([&](const RemovalEvent& event) {
    EXPECT_REFUSED(event.commands.despawn(foreign), "another world");
    event.commands.run(log.hook("ran"));
  });
  scene->reset(RemovalReason::SceneReplace);
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_EQ(scene->entityCount(), 0U);
  EXPECT_EQ(log.take(), "");
  scene->dispose().check();
}

TEST_F(Removal, ASubscriptionEndsAtOnceAndBeginsWithTheNextEvent) {
  Subscription first;
  Subscription second;
  first = world.onEntityDespawn([&](const RemovalEvent&) {
    first.dispose();
    second.dispose();
    world.onEntityDespawn(log.hook("new"));
    log("first");
  });
  second = world.onEntityDespawn(log.hook("second"));
  world.onEntityDespawn(log.hook("dropped"));
  {
    const ScopedSubscription scoped = world.onEntityDespawn(log.hook("scoped"));
  }

  world.despawn(world.spawn());
  EXPECT_EQ(log.take(), "first dropped");
  world.despawn(world.spawn());
  EXPECT_EQ(log.take(), "dropped new");
  EXPECT_FALSE(first.active());
}

TEST_F(Removal, AStartupSystemsHookFiresOnceAfterMountingAgain) {
  const auto scene = world.createScene("match");
  scene->onEntityDespawn(log.hook("defined"));
  scene->registerSystem(Schedule::Startup, [&](World& self) { self.onEntityDespawn(log.hook("started")); });
  scene->mount().check();
  scene->spawn();
  scene->unmount().check();
  scene->mount().check();
  scene->despawn(scene->spawn());
  EXPECT_EQ(log.take(), "defined started defined started");
}

TEST_F(Removal, HooksBelongToTheirWorldAndRunWhileItIsPaused) {
  const auto scene = mountedScene("match");
  world.onEntityDespawn(log.hook("root"));
  scene->onComponentRemoved<B>(log.hook("b"));
  scene->onComponentRemoved<A>(log.hook("a"));
  scene->onComponentRemoved<Tag>(log.hook("tag"));
  scene->pause().check();
  scene->despawn(scene->spawn(A{}, B{}, Tag{}));
  world.despawn(world.spawn(A{}));
  EXPECT_EQ(log.take(), "b a tag root");
}

TEST_F(Removal, HooksThatThrowStopNothingAndAreReportedTogether) {
  world.onComponentRemoved<A>([](const RemovalEvent&, const A&) { throw std::runtime_error{"one"}; });
  world.onComponentRemoved<A>([](const RemovalEvent&, const A&) { throw std::runtime_error{"two"}; });
  world.onEntityDespawn(log.hook("despawn"));
  const Entity entity = world.spawn(A{});
  try {
    world.despawn(entity);
    FAIL();
  } catch (const AggregateError& error) {
    ASSERT_EQ(error.errors().size(), 2U);
    EXPECT_EQ(describeError(error.errors()[1]), "two");
  }
  EXPECT_EQ(log.take(), "despawn");
  EXPECT_FALSE(world.alive(entity));
}

TEST_F(Removal, NoHookFiresTwiceWhenAnUnloadIsRetried) {
  logHooks(world);
  world.onReset([](const ResetEvent&) { throw std::runtime_error{"broken"}; });
  world.spawn(A{});
  EXPECT_TRUE(says(world.unmount().error(), {"broken"}));
  EXPECT_EQ(world.state(), WorldState::Stopped);
  world.unmount().check();
  world.dispose().check();
  EXPECT_EQ(log.take(), "reset:world removed:world despawn:world");
}

TEST_F(Removal, AComponentsDestructorCanEndASubscriptionDuringTeardown) {
  const auto scene = mountedScene("match");
  scene->spawn(ScopedSubscription{scene->onEntityDespawn(log.hook("despawn"))});
  scene->spawn(A{});
  const Subscription outliving = scene->onReset(log.hook("reset"));
  scene->dispose().check();
  outliving.dispose();
  EXPECT_EQ(log.take(), "reset despawn");
}

}  // namespace matchwood::ecs_test

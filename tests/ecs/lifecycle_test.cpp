#include <thread>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

class Lifecycle : public Ecs {
 protected:
  /// An unmounted scene that logs its startup, ticks and phases.
  std::shared_ptr<World> loggedScene() {
    auto scene = world.createScene("match");
    scene->registerSystem(Schedule::Startup, log.system("startup"));
    scene->registerSystem(log.system("tick"));
    int phase = 0;
    for (const char* name : {"start", "pause", "resume", "stop", "unload"}) {
      scene->get<LifeCycle>().on(static_cast<Phase>(phase++), log.hook(name));
    }
    return scene;
  }

  void holdStartupOf(World& scene) {
    scene.registerSystem(Schedule::Startup, [this](LifeCycle& life) { hold = life.holdStartup(); });
  }

  StartupHold hold;
};

TEST(Worlds, TheTimestepIsFixedAndInherited) {
  EXPECT_DOUBLE_EQ(World{}.fixedTimestepMs(), 1000.0 / 60);
  World root{{.fixedTimestepMs = 10}};
  EXPECT_EQ(root.inherit()->fixedTimestepMs(), 10);
  EXPECT_FLOAT_EQ(root.inherit({.fixedTimestepMs = 10})->time().delta, 0.01F);
  EXPECT_REFUSED(root.inherit({.fixedTimestepMs = 20}), "fixedTimestepMs", "10", "20");
  EXPECT_REFUSED(World{{.fixedTimestepMs = 0}}, "fixedTimestepMs");
}

TEST(Worlds, SayWhatTheyAre) {
  World root;
  const auto child = root.inherit();
  EXPECT_TRUE(root.isRoot());
  EXPECT_FALSE(child->isRoot());
  EXPECT_EQ(child->parent(), &root);
  EXPECT_NE(child->uid(), root.uid());
  EXPECT_TRUE(root.toString().starts_with("Matchwood ECS - version 0."));
}

TEST(Worlds, AChildThatOutlivesItsRootIsDisposed) {
  auto root = std::make_unique<World>();
  const auto child = root->inherit();
  const Entity entity = child->spawn(A{});
  const Transition waiting = child->mount();
  root.reset();
  EXPECT_TRUE(child->isDisposed());
  EXPECT_FALSE(child->alive(entity));
  EXPECT_THROW(waiting.check(), MountCancelled);
  EXPECT_FALSE(child->ticker().tick());
}

TEST_F(Lifecycle, UnloadingRunsStartupAgainButStoppingDoesNot) {
  const auto scene = loggedScene();
  tick();
  EXPECT_TRUE(scene->mount().result());
  const Entity entity = scene->spawn();
  tick();
  EXPECT_EQ(log.take(), "startup start tick");

  scene->unmount(false).check();
  EXPECT_FALSE(scene->isMounted());
  tick();
  scene->mount().check();
  EXPECT_TRUE(scene->alive(entity));
  EXPECT_EQ(log.take(), "stop start");

  EXPECT_TRUE(scene->unmount().done());
  EXPECT_FALSE(scene->alive(entity));
  scene->mount().check();
  tick();
  EXPECT_EQ(log.take(), "stop unload startup start tick");
}

TEST_F(Lifecycle, ClearRemovesEntitiesSystemsAndObservers) {
  const auto scene = loggedScene();
  scene->observe<A>(log.hook("observer"));
  scene->onReset(log.hook("reset"));
  scene->mount().check();
  scene->spawn();
  scene->clear().check();
  EXPECT_EQ(scene->entityCount(), 0U);
  scene->mount().check();
  scene->events().send(A{});
  tick();
  EXPECT_EQ(log.take(), "startup start stop unload reset start");
}

TEST_F(Lifecycle, AChildFollowsItsParentUnlessMountedAlone) {
  const auto follower = loggedScene();
  const auto alone = world.createScene("alone");
  alone->registerSystem(log.system("alone"));
  follower->mount().check();
  alone->mount(false).check();
  log.take();

  world.unmount().check();
  EXPECT_FALSE(follower->isMounted());
  tick();
  world.mount().check();
  EXPECT_TRUE(follower->isMounted());
  EXPECT_EQ(log.take(), "stop unload alone startup start");

  world.unmount(false).check();
  follower->unmount().check();
  world.mount().check();
  EXPECT_EQ(log.take(), "stop unload");
}

TEST_F(Lifecycle, TransitionsAskedForInATickRunInOrderAtItsEnd) {
  const auto scene = loggedScene();
  scene->mount().check();
  log.take();
  std::vector<Transition> asked;
  scene->registerSystem([&](World& self) {
    asked = {self.pause(), self.pause(), self.resume(), self.pause(), self.unmount(false), self.unmount()};
    asked.back().then([&](const Transition& done) { log(done.result() ? "then" : "failed"); });
    EXPECT_FALSE(asked.front().done());
  });
  scene->registerSystem(log.system("last"));
  tick();
  EXPECT_EQ(log.take(), "tick last pause resume pause stop unload then");
  EXPECT_EQ(asked[0], asked[1]);
  EXPECT_NE(asked[1], asked[3]);
  EXPECT_NE(asked[4], asked[5]);
}

TEST_F(Lifecycle, ATransitionAskedForByAPhaseWaitsForThatTransition) {
  const auto scene = loggedScene();
  scene->registerSystem(Schedule::Startup, [](World& self) { EXPECT_FALSE(self.pause().done()); });
  scene->mount().check();
  EXPECT_EQ(log.take(), "startup start pause");
}

TEST_F(Lifecycle, AHeldStartupBlocksOnlyItsOwnScene) {
  const auto scene = loggedScene();
  holdStartupOf(*scene);
  scene->registerSystem(Schedule::Startup, log.system("after"));
  mountedScene("other")->registerSystem(log.system("other"));

  const Transition mount = scene->mount();
  EXPECT_EQ(scene->mount(), mount);
  const Transition unmount = scene->unmount();
  tick();
  EXPECT_FALSE(mount.done() || unmount.done());
  hold.finish();
  EXPECT_TRUE(mount.result() && unmount.result());
  EXPECT_EQ(log.take(), "startup other after start stop unload");
}

TEST_F(Lifecycle, AHoldFinishedOnAnotherThreadTakesEffectAtTheNextTick) {
  const auto scene = loggedScene();
  holdStartupOf(*scene);
  const Transition mount = scene->mount();
  std::thread{[&] { hold.finish(); }}.join();
  EXPECT_FALSE(mount.done());
  tick();
  EXPECT_EQ(log.take(), "startup start tick");
}

TEST_F(Lifecycle, AHoldThatFailsOrIsDroppedOrDisposedFailsTheMount) {
  const auto scene = loggedScene();
  holdStartupOf(*scene);
  const Transition failed = scene->mount();
  hold.fail(std::make_exception_ptr(std::runtime_error{"no map"}));
  EXPECT_TRUE(says(failed.error(), {"no map"}));

  const Transition dropped = scene->mount();
  hold = {};
  EXPECT_TRUE(says(dropped.error(), {"dropped"}));

  const Transition abandoned = scene->mount();
  EXPECT_TRUE(scene->dispose().done());
  EXPECT_THROW(abandoned.check(), MountCancelled);
  hold.finish();
  EXPECT_EQ(log.take(), "startup startup startup");
}

TEST_F(Lifecycle, AParentsUnloadDoesNotWaitForAChildsStartup) {
  const auto scene = loggedScene();
  holdStartupOf(*scene);
  const Transition mount = scene->mount();
  EXPECT_TRUE(world.unmount().result());
  EXPECT_THROW(mount.check(), MountCancelled);
  world.mount().check();
  hold.finish();
  EXPECT_EQ(log.take(), "startup startup start");
}

TEST_F(Lifecycle, AFailedStartupLeavesItsEffectsAndCanBeRetried) {
  const auto scene = loggedScene();
  bool broken = true;
  scene->registerSystem(Schedule::Startup, [&](World& self) {
    self.spawn();
    if (broken) throw std::runtime_error{"broken"};
  });
  EXPECT_TRUE(says(scene->mount().error(), {"broken"}));
  EXPECT_EQ(scene->state(), WorldState::Unloaded);
  tick();
  broken = false;
  scene->mount().check();
  EXPECT_EQ(scene->entityCount(), 2U);
  EXPECT_EQ(log.take(), "startup startup start");
}

TEST_F(Lifecycle, AFailedUnloadStaysAtTheLastGoodStepAndCanBeRetried) {
  const auto scene = loggedScene();
  const Subscription broken =
      scene->get<LifeCycle>().on(Phase::Unload, [](World&) { throw std::runtime_error{"disk"}; });
  scene->mount().check();
  scene->spawn();
  EXPECT_TRUE(says(scene->unmount().error(), {"disk"}));
  EXPECT_EQ(scene->state(), WorldState::Stopped);
  EXPECT_EQ(scene->entityCount(), 1U);
  broken.dispose();
  scene->unmount().check();
  EXPECT_EQ(scene->state(), WorldState::Unloaded);
  EXPECT_EQ(log.take(), "startup start stop unload unload");
}

TEST_F(Lifecycle, AnErrorThatNobodyReadsGoesToStderr) {
  const auto scene = world.createScene("match");
  scene->registerSystem(Schedule::Startup, [] { throw std::runtime_error{"unread"}; });
  testing::internal::CaptureStderr();
  EXPECT_TRUE(scene->mount().error());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  scene->mount();
  EXPECT_NE(testing::internal::GetCapturedStderr().find("unread"), std::string::npos);
}

TEST_F(Lifecycle, WhatStartupSetsUpEndsAtUnload) {
  struct Doubled {
    explicit Doubled(Resources& resources) : source{resources.get<A>()} {}
    A& source;
  };
  const auto scene = world.createScene("match");
  int mounts = 0;
  scene->bindResource<Doubled>();
  scene->registerSystem(Schedule::Startup, [&](World& self) {
    self.bindResource(A{++mounts});
    self.registerSystem([&](const Doubled& doubled) { log(2 * doubled.source.value); });
    self.createScene("room")->mount();
  });
  for (int i = 0; i < 2; ++i) {
    scene->mount().check();
    EXPECT_TRUE(scene->scenes().getScene("room")->isMounted());
    tick();
    scene->unmount().check();
  }
  EXPECT_EQ(log.take(), "2 4");
}

TEST_F(Lifecycle, PausingAChildStopsItAloneAndPausingTheRootStopsTheTicker) {
  const auto scene = mountedScene("match");
  scene->registerSystem(log.system("match"));
  const auto nested = scene->createScene("nested");
  nested->registerSystem(log.system("nested"));
  nested->mount().check();
  mountedScene("sibling")->registerSystem(log.system("sibling"));
  world.registerSystem(log.system("root"));

  scene->pause().check();
  tick();
  EXPECT_EQ(log.take(), "root sibling");
  scene->resume().check();
  world.pause().check();
  EXPECT_FALSE(world.ticker().tick());
  world.resume().check();
  tick();
  EXPECT_EQ(log.take(), "root match nested sibling");
}

/// Logs when the last copy of it is destroyed.
std::shared_ptr<void> farewell(Log& log, const std::string& name) {
  return {nullptr, [&log, name](void*) { log(name); }};
}

TEST_F(Lifecycle, DisposalReleasesThingsInOrder) {
  world.bindResource(farewell(log, "inherited"));
  const auto scene = mountedScene("match");
  scene->bindResource<std::shared_ptr<void>>([&](Resources&) { return farewell(log, "lazy"); }, "lazy");
  scene->bindResource(farewell(log, "instance"), "instance");
  scene->bindResource(A{5});
  (void)scene->get<std::shared_ptr<void>>("lazy");
  scene->inherit()->onReset(log.hook("child"));
  scene->onReset(log.hook("reset"));
  scene->onEntityDespawn(
      [&, kept = farewell(log, "hook")](const RemovalEvent&) { log(scene->get<A>().value); });
  scene->registerSystem([kept = farewell(log, "system")] {});
  scene->get<MutationHooks>().onSpawn([kept = farewell(log, "mutation")](const MutationEvent&) {});
  scene->spawn(farewell(log, "component"));

  scene->dispose().check();
  EXPECT_EQ(log.take(), "child reset 5 component system mutation hook lazy instance");
  EXPECT_EQ(world.scenes().getScene("match"), nullptr);
}

TEST_F(Lifecycle, DisposalIsPermanentAndCanBeRepeated) {
  const auto scene = loggedScene();
  scene->dispose().check();
  EXPECT_TRUE(scene->dispose().result());
  EXPECT_REFUSED(scene->mount(), "mount", "match", "disposed");
  EXPECT_REFUSED(scene->spawn(), "disposed");
  EXPECT_REFUSED(scene->commands().spawn(), "disposed");
  EXPECT_REFUSED(scene->registerSystem([] {}), "disposed");
  EXPECT_REFUSED(scene->registerComponent<A>(), "disposed");
  EXPECT_REFUSED(scene->addPlugin([](World&) {}), "disposed");
  EXPECT_REFUSED(scene->bindResource(A{}), "disposed");
  EXPECT_REFUSED(scene->get<A>(), "disposed");
  EXPECT_REFUSED(scene->onReset(log.hook("")), "disposed");
  EXPECT_REFUSED(scene->events().send(A{}), "disposed");
  EXPECT_REFUSED(scene->inherit(), "disposed");
}

TEST_F(Lifecycle, AHookThatAsksForDisposalDuringDisposalCausesOneTeardown) {
  const auto scene = mountedScene("match");
  scene->spawn();
  scene->onReset(log.hook("reset"));
  std::optional<Transition> inner;
  scene->onEntityDespawn([&](const RemovalEvent&) { inner = scene->dispose(); });
  world.dispose().check();
  EXPECT_TRUE(inner->result());
  EXPECT_EQ(log.take(), "reset");
}

TEST_F(Lifecycle, AHookCanDisposeASceneThatNobodyElseHolds) {
  World& scene = *mountedScene("match");
  scene.onEntityDespawn([&](const RemovalEvent&) { scene.dispose(); });
  scene.despawn(scene.spawn());
  EXPECT_EQ(world.scenes().size(), 0U);
}

TEST_F(Lifecycle, DisposalFinishesWhateverItsCallbacksThrow) {
  const auto scene = mountedScene("match");
  scene->get<LifeCycle>().on(Phase::Stop, [](World&) { throw std::runtime_error{"stop"}; });
  scene->onReset([](const ResetEvent&) { throw std::runtime_error{"reset"}; });
  EXPECT_TRUE(says(scene->dispose().error(), {"stop", "reset"}));
  EXPECT_TRUE(scene->isDisposed());

  testing::internal::CaptureStderr();
  World{}.onReset([](const ResetEvent&) { throw std::runtime_error{"in the destructor"}; });
  EXPECT_NE(testing::internal::GetCapturedStderr().find("in the destructor"), std::string::npos);
}

}  // namespace matchwood::ecs_test

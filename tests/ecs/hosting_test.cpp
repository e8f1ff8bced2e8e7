#include <matchwood/ecs/hosting.hpp>
#include <matchwood/ecs/seal.hpp>

#include <latch>
#include <mutex>
#include <thread>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

using namespace std::chrono_literals;

/// A host as the header describes it: one lock, released for the length of each turn.
class Hosting : public Ecs {
 protected:
  Branch& branch(const std::string& name, const Callback<void(World&)>& setUp = {}) {
    Branch& made = *branches.emplace_back(
        std::make_unique<Branch>(*trunk, name, WorldOptions{}, [this, name] { log("asked:" + name); }));
    inTurn(made, [&] {
      if (setUp) setUp(made.world());
      made.world().mount().check();
    });
    return made;
  }

  void inTurn(Branch& its, const Callback<void()>& work) {
    std::unique_lock lock{hostLock};
    const Branch::Turn turn{its};
    lock.unlock();
    work();
  }
  void step(Branch& its) {
    inTurn(its, [&] { its.tick([&] { its.runSystems(); }); });
  }
  /// Opens a turn on another thread, which does `work` in it.
  std::jthread turnElsewhere(Branch& its, Callback<void()> work) {
    std::atomic<bool> open = false;
    std::jthread thread{[this, &its, &open, body = std::move(work)] {
      inTurn(its, [&] {
        open = true;
        body();
      });
    }};
    while (!open) std::this_thread::yield();
    return thread;
  }
  void tickRoot() {
    const std::lock_guard lock{hostLock};
    trunk->tick(onFailure);
  }
  bool blockedBy(Branch& its) {
    const Branch::Turn turn{its};
    return trunk->blocked();
  }
  void setPatience(std::chrono::nanoseconds patience) { trunk.emplace(world, patience); }

  std::mutex hostLock;
  std::optional<Trunk> trunk{std::in_place, world, 0ns};
  std::vector<std::unique_ptr<Branch>> branches;
  std::exception_ptr lastError;
  const Trunk::FailureHandler onFailure = [this](const SceneFailure& failure) {
    log("failed:" + failure.world.name());
    lastError = failure.error;
  };
};

TEST_F(Hosting, ABranchRunsItsDescendantsInItsOwnTickOldestFirst) {
  Branch& match = branch("match", [&](World& self) {
    self.registerSystem(log.system("top"));
    for (const char* name : {"first", "second"}) {
      const auto child = self.createScene(name);
      child->registerSystem([&] { log(currentActivity().scene); });
      child->mount();
    }
  });
  tickRoot();
  EXPECT_EQ(log.take(), "");
  step(match);
  match.world().scenes().getScene("first")->pause().check();
  step(match);
  EXPECT_EQ(log.take(), "top first second top second");
  EXPECT_EQ(match.world().time().tick, 2U);
}

TEST_F(Hosting, TransitionsAndEventsInsideABranchWaitForItsOwnBarrier) {
  Branch& match = branch("match");
  match.world().observe<A>(log.hook("heard"));
  inTurn(match, [&] {
    const auto body = [&] {
      const auto room = match.world().createScene("room");
      room->mount().then(log.hook("mounted"));
      room->events().sendTo(match.world(), A{});
      log("body");
      throw std::runtime_error{"late"};
    };
    EXPECT_REFUSED(match.tick(body), "late");
  });
  EXPECT_EQ(log.take(), "body heard mounted");
  EXPECT_FALSE(trunk->hasHandedWork());
}

TEST_F(Hosting, TheSystemThatRunsOrThrewIsNamed) {
  Branch& match = branch("match");
  const auto room = match.world().createScene("room");
  room->registerSystem("explode", [&] {
    std::jthread{[&] { log(std::string{match.activity().scene} + "/" + match.activity().system); }}.join();
    throw std::runtime_error{"boom"};
  });
  room->mount().check();
  EXPECT_REFUSED(step(match), "boom");
  EXPECT_EQ(match.failedSystem(), "explode");
  inTurn(match, [&] { match.tick([&] { log(currentActivity().scene); }); });
  EXPECT_EQ(log.take(), "room/explode match");
  EXPECT_EQ(match.failedSystem(), "");
  EXPECT_STREQ(match.activity().scene, "");
}

TEST_F(Hosting, MisuseIsRefusedByName) {
  Branch& match = branch("match");
  Branch& other = branch("other");
  EXPECT_REFUSED(match.tick([] {}), "inside a Turn");
  EXPECT_REFUSED(branch("match"), "already has a scene");
  EXPECT_REFUSED(Trunk(world, 0s), "already");
  EXPECT_REFUSED(Trunk(match.world(), 0s), "root");
  EXPECT_REFUSED(world.ticker().tick(), "host");
  EXPECT_REFUSED(world.events().sendTo(match.world(), A{}), "into scene \"match\"");
  seal(other.world(), "ask the host");
  inTurn(match, [&] {
    EXPECT_REFUSED(Branch::Turn(match), "open already");
    EXPECT_REFUSED(match.runSystems(), "Branch::tick");
    EXPECT_REFUSED(other.world().spawn(), "other", "match");
    EXPECT_REFUSED(other.world().tryGet<A>(), "other", "match");
    EXPECT_REFUSED(world.spawn(), "root", "atBarrier");
    EXPECT_REFUSED(match.world().events().sendTo(other.world(), A{}), "ask the host");
  });
  for (const Transition& refused : {world.pause(), world.unmount(), world.clear(), world.dispose()}) {
    EXPECT_TRUE(says(refused.error(), {"root world", "host"}));
  }
  EXPECT_EQ(world.state(), WorldState::Running);
}

TEST_F(Hosting, TheRootHasWorkOnlyWhenItWouldRunTheGamesCode) {
  branch("match");
  EXPECT_FALSE(trunk->hasWork());
  world.commands().spawn(A{});
  EXPECT_TRUE(trunk->hasWork());
  tickRoot();
  EXPECT_FALSE(trunk->hasWork());
  const auto plain = mountedScene("plain");
  plain->registerSystem(log.system("plain"));
  EXPECT_TRUE(trunk->hasWork());
  tickRoot();
  plain->dispose().check();
  EXPECT_FALSE(trunk->hasWork());
  world.registerSystem(log.system("root"));
  EXPECT_TRUE(trunk->hasWork());
  tickRoot();
  EXPECT_EQ(log.take(), "plain root");
}

TEST_F(Hosting, HandedWorkRunsOldestBranchFirstAndOnlyBarrierWorkHoldsABranchBack) {
  world.observe<A>(log.hook("event"));
  Branch& older = branch("older");
  Branch& newer = branch("newer");
  inTurn(newer, [&] { newer.world().events().sendTo(world, A{}); });
  inTurn(older, [&] {
    older.world().atBarrier([&] { log(static_cast<int>(older.world().spawnMany(2, A{}).size())); });
    older.world().atBarrier([] { throw std::runtime_error{"clumsy"}; });
  });
  EXPECT_TRUE(older.awaitsBarrier());
  EXPECT_FALSE(newer.awaitsBarrier());
  EXPECT_TRUE(trunk->hasHandedWork());
  trunk->runBarrier(onFailure);
  EXPECT_EQ(log.take(), "2 failed:older event");
  EXPECT_FALSE(older.awaitsBarrier() || trunk->hasHandedWork() || blockedBy(older) || blockedBy(newer));
}

TEST_F(Hosting, ALifecycleCallOnAnOutsideWorldWaitsForTheRootsBarrier) {
  const auto plain = mountedScene("plain");
  Branch& match = branch("match");
  inTurn(match, [&] { plain->pause().then(log.hook("paused")); });
  EXPECT_TRUE(match.awaitsBarrier());
  trunk->runBarrier(onFailure);
  EXPECT_EQ(log.take(), "paused");
  EXPECT_EQ(plain->state(), WorldState::Paused);
  EXPECT_FALSE(blockedBy(match));
}

TEST_F(Hosting, WhatABranchSendsAsItEndsStillArrives) {
  world.observe<A>(log.hook("event"));
  World& scene = branch("match").world();
  scene.onReset([&](const ResetEvent&) { scene.events().sendToAncestors(A{}); });
  branches.clear();
  EXPECT_EQ(world.scenes().size(), 0U);
  tickRoot();
  EXPECT_EQ(log.take(), "event");
}

TEST_F(Hosting, OnlyABranchThatHasReadTheRootBlocksIt) {
  world.bindResource(C{});
  Branch& reader = branch("reader", [](World& self) { EXPECT_EQ(self.get<const C>().value, 7); });
  Branch& climber = branch("climber", [&](World& self) { EXPECT_EQ(self.parent(), &world); });
  Branch& loner = branch("loner", [](World& self) {
    EXPECT_EQ(self.tryGet<B>(), nullptr);
    self.events().sendToFamily(A{});
  });
  tickRoot();
  loner.reach();
  EXPECT_FALSE(trunk->blocked());
  EXPECT_TRUE(blockedBy(reader));
  EXPECT_TRUE(blockedBy(climber));
  EXPECT_FALSE(blockedBy(loner));
}

class RootTouch : public Hosting, public testing::WithParamInterface<void (*)(World&, Branch&)> {};

TEST_P(RootTouch, WaitsForTheOpenTurnAndIsRememberedForEveryBranch) {
  Branch& match = branch("match");
  std::latch touching{1};
  int written = 0;
  world.commands().run([&](World& root) {
    root.atBarrier([&] {
      touching.count_down();
      GetParam()(root, match);
      log(written);
    });
  });
  const auto thread = turnElsewhere(match, [&] {
    touching.wait();
    written = static_cast<int>(match.world().spawnMany(5000, A{}).size());
  });
  EXPECT_FALSE(trunk->blocked());
  tickRoot();
  EXPECT_EQ(log.take(), "5000");
  EXPECT_TRUE(blockedBy(branch("later")));
}

INSTANTIATE_TEST_SUITE_P(
    Each, RootTouch,
    testing::Values(
        +[](World& root, Branch&) { EXPECT_EQ(root.scenes().all().size(), 1U); },
        +[](World& root, Branch&) { EXPECT_TRUE(root.scenes().getScene("match")); },
        +[](World&, Branch& match) { match.reach(); }, +[](World&, Branch& match) { match.world().spawn(); },
        +[](World&, Branch& match) { EXPECT_EQ(match.world().query<A>().size(), 5000U); },
        +[](World&, Branch& match) { EXPECT_EQ(match.world().tryGet<B>(), nullptr); },
        +[](World& root, Branch&) { root.bindResource(B{}); },
        +[](World& root, Branch&) { root.registerSystem(System{[] {}}.forEachWorld()); },
        +[](World& root, Branch&) { root.get<MutationHooks>().onSpawn([](const MutationEvent&) {}); }));

TEST_F(Hosting, AFirstReadOfTheRootWaitsForItsTick) {
  C& shared = world.bindResource(C{});
  Branch& match = branch("match");
  std::latch ticking{1};
  world.registerSystem([&] {
    ticking.count_down();
    while (!trunk->blocked()) std::this_thread::yield();
    shared.value = 8;
  });
  const auto thread = turnElsewhere(match, [&] {
    ticking.wait();
    EXPECT_EQ(match.world().get<const C>().value, 8);
  });
  tickRoot();
}

TEST_F(Hosting, TheRootAndABranchThatFirstReachForEachOtherAtOnceBothGoOn) {
  world.bindResource(C{});
  Branch& match = branch("match");
  std::latch ticking{1};
  world.registerSystem([&] {
    ticking.count_down();
    while (!trunk->blocked()) std::this_thread::yield();
    match.world().query<A>().each([&](const A& a) { log(a.value); });
  });
  const auto thread = turnElsewhere(match, [&] {
    ticking.wait();
    match.world().spawn(A{match.world().get<const C>().value});
  });
  tickRoot();
  EXPECT_EQ(log.take(), "7");
}

TEST_F(Hosting, AStuckTurnFailsTheRootUntilItIsAbandoned) {
  setPatience(1ms);
  Branch& stuck = branch("stuck");
  branch("fine");
  world.registerSystem([&](SceneManager& scenes) {
    for (const auto& scene : scenes.all()) log(scene->name());
  });
  std::latch freed{1};
  auto thread = turnElsewhere(stuck, [&] { freed.wait(); });
  tickRoot();
  EXPECT_TRUE(says(lastError, {"stuck", "did not end in time"}));
  EXPECT_TRUE(trunk->blocked());

  stuck.abandon();
  EXPECT_FALSE(trunk->blocked());
  world.registerSystem([&] { EXPECT_REFUSED(stuck.world().spawn(), "stuck", "gave it up"); });
  world.bindResource(B{});
  tickRoot();
  EXPECT_EQ(log.take(), "failed:root fine");
  EXPECT_EQ(world.scenes().getScene("stuck"), nullptr);
  EXPECT_EQ(world.scenes().size(), 1U);

  freed.count_down();
  thread.join();
  inTurn(stuck, [&] { stuck.dispose(); });
  EXPECT_TRUE(stuck.world().isDisposed());
  EXPECT_FALSE(trunk->blocked());
}

TEST_F(Hosting, OtherBranchesTickWhileTheRootsFirstTouchWaitsWithoutTheLock) {
  std::function<void()> meanwhile;
  trunk.emplace(world, 1ms, [&](Callback<void()> wait) {
    EXPECT_TRUE(trunk->waiting());
    hostLock.unlock();
    if (meanwhile) std::exchange(meanwhile, {})();
    wait();
    hostLock.lock();
  });
  world.bindResource(C{});
  Branch& idle = branch("idle", [&](World& self) { self.registerSystem([&](const C& c) { log(c.value); }); });
  Branch& late = branch("late");
  Branch& stuck = branch("stuck");
  world.registerSystem([&](SceneManager& scenes) {
    for (const auto& scene : scenes.all()) log(scene->name());
  });
  std::latch lateEnds{1}, stuckEnds{1};
  const auto first = turnElsewhere(late, [&] { lateEnds.wait(); });
  const auto second = turnElsewhere(stuck, [&] { stuckEnds.wait(); });
  meanwhile = [&] {
    std::jthread{[&] {
      step(idle);
      const std::lock_guard lock{hostLock};
      stuck.abandon();
    }}.join();
    lateEnds.count_down();
  };
  tickRoot();
  stuckEnds.count_down();
  EXPECT_EQ(log.take(), "7 idle late");
  EXPECT_FALSE(trunk->waiting());
}

TEST_F(Hosting, TheRootDoesNotRunBesideAStuckReader) {
  setPatience(1ms);
  world.registerSystem(log.system("root"));
  Branch& reader = branch("reader", [&](World& self) { EXPECT_EQ(self.parent(), &world); });
  std::latch freed{1};
  const auto thread = turnElsewhere(reader, [&] { freed.wait(); });
  tickRoot();
  freed.count_down();
  EXPECT_EQ(log.take(), "failed:root");
}

TEST_F(Hosting, DisposingABranchsWorldOnlyAsksTheHost) {
  Branch& match = branch("match");
  match.world().onReset([](const ResetEvent&) { throw std::runtime_error{"hook"}; });
  const Transition asked = match.world().dispose();
  EXPECT_EQ(match.world().dispose(), asked);
  EXPECT_EQ(log.take(), "asked:match");
  EXPECT_FALSE(asked.done() || match.world().isDisposed());
  inTurn(match, [&] { EXPECT_REFUSED(match.dispose(), "hook"); });
  EXPECT_TRUE(says(asked.error(), {"hook"}));
  EXPECT_TRUE(match.world().isDisposed() && match.world().dispose().done());
  EXPECT_TRUE(world.scenes().all().empty());
}

TEST_F(Hosting, TheRootsManagerAsksEveryBranchAndFinishesOnTheRoot) {
  Branch& first = branch("first");
  Branch& second = branch("second");
  world.commands().run([&](World& root) {
    second.world().pause().then(log.hook("paused"));
    root.scenes().clear().then(
        [&](const Transition&) { log(static_cast<int>(root.spawnMany(3, A{}).size())); });
  });
  tickRoot();
  EXPECT_EQ(log.take(), "asked:first asked:second paused");
  inTurn(first, [&] { first.dispose(); });
  inTurn(second, [&] { second.dispose(); });
  EXPECT_EQ(log.take(), "");
  tickRoot();
  EXPECT_EQ(log.take(), "3");
}

TEST_F(Hosting, AHeldStartupGoesOnInTheBranchsNextTick) {
  StartupHold hold;
  Branch& match = branch("match", [&](World& self) {
    self.registerSystem(Schedule::Startup, [&](LifeCycle& life) { hold = life.holdStartup(); });
  });
  hold.finish();
  EXPECT_FALSE(match.world().isMounted());
  step(match);
  EXPECT_EQ(match.world().time().tick, 1U);
}

TEST_F(Hosting, RequirementsHoldForTheFamilyAndABranchsMutationHooksForItself) {
  world.get<MutationHooks>().onSpawn(log.hook("root"));
  Branch& other = branch("other", [](World& self) { self.spawn(A{}); });
  world.spawn(A{});
  Branch& match = branch("match", [&](World& self) {
    self.registerRequiredComponents<A, C>();
    self.get<MutationHooks>().onSpawn(log.hook("own"));
  });
  log.take();
  inTurn(other, [&] { EXPECT_TRUE(other.world().has<C>(other.world().spawn(A{}))); });
  inTurn(match, [&] { match.world().spawn(); });
  tickRoot();
  EXPECT_TRUE(world.has<C>(world.spawn(A{})));
  EXPECT_EQ(log.take(), "root root own root");
}

TEST_F(Hosting, AFamilySendFromABranchLeavesOtherBranchesOut) {
  Branch& match = branch("match");
  const auto room = match.world().createScene("room");
  room->mount().check();
  for (World* each :
       {&world, &match.world(), room.get(), &branch("other").world(), mountedScene("plain").get()}) {
    each->observe<A>([&](const A&, World& self) { log(self.name()); });
  }
  inTurn(match, [&] { match.tick([&] { room->events().sendToFamily(A{}); }); });
  EXPECT_EQ(log.take(), "match room");
  trunk->runBarrier(onFailure);
  EXPECT_EQ(log.take(), "root plain");
  inTurn(match, [&] { match.tick([&] { room->events().sendToAncestors(A{}); }); });
  trunk->runBarrier(onFailure);
  world.events().sendToFamily(A{});
  EXPECT_EQ(log.take(), "match root root plain");
  EXPECT_FALSE(blockedBy(match));
}

TEST_F(Hosting, BranchesThatSendToTheFamilyAtOnceAreHeardOldestFirstAndNeverByEachOther) {
  constexpr int ticks = 50;
  std::vector<int> atRoot;
  world.observe<A>([&](const A& a) { atRoot.push_back(a.value); });
  std::array<std::vector<int>, 2> heard;
  std::vector<int> expected;
  for (int each = 0; each < 2; ++each) {
    branch(std::to_string(each), [&](World& self) {
      self.observe<A>([&own = heard.at(each)](const A& a) { own.push_back(a.value); });
      self.registerSystem([each](Events& events) { events.sendToFamily(A{each}); });
    });
    expected.insert(expected.end(), ticks, each);
  }
  {
    const auto play = [&](std::size_t each) {
      for (int i = 0; i < ticks; ++i) step(*branches[each]);
    };
    const std::jthread second{play, 1};
    const std::jthread first{play, 0};
  }
  tickRoot();
  EXPECT_EQ(atRoot, expected);
  EXPECT_EQ(heard[0], std::vector(ticks, 0));
  EXPECT_EQ(heard[1], std::vector(ticks, 1));
  EXPECT_EQ(log.take(), "");
}

TEST_F(Hosting, BranchesComeAndGoOnSeveralThreadsBesideATickingRoot) {
  constexpr int threads = 3;
  constexpr int matches = 20;
  constexpr int ticks = 10;
  std::atomic<int> spawns = 0;
  int heard = 0;
  world.bindResource<C>();
  world.get<MutationHooks>().onSpawn([&](const MutationEvent&) { ++spawns; });
  world.observe<A>([&](const A&) { ++heard; });
  world.registerSystem([&](World& root, C& shared) {
    ++shared.value;
    if (heard < threads * matches * ticks / 2) return;
    for (const auto& scene : root.scenes().all()) scene->despawnAll();
  });
  const auto play = [&](const std::string& name, bool reads) {
    std::unique_lock lock{hostLock};
    Branch match{*trunk, name, {}, {}};
    lock.unlock();
    inTurn(match, [&] {
      match.world().registerRequiredComponents<A, B>();
      match.world().registerSystem([reads](World& self) {
        EXPECT_TRUE(self.has<B>(self.spawn(A{reads ? self.get<const C>().value : 0})));
        if (reads) {
          EXPECT_TRUE(self.parent()->scenes().getScene(self.name()));
        }
        self.events().sendToAncestors(A{});
        self.inherit()->dispose();
      });
      match.world().mount().check();
    });
    for (int i = 0; i < ticks; ++i) {
      step(match);
      lock.lock();
      if (!trunk->blocked()) trunk->tick(onFailure);
      lock.unlock();
    }
    inTurn(match, [&] { match.dispose(); });
    lock.lock();
  };
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (int worker = 0; worker < threads; ++worker) {
    workers.emplace_back([&, worker] {
      for (int i = 0; i < matches; ++i) play(std::to_string(worker), i % 3 == worker);
    });
  }
  workers.clear();
  tickRoot();
  EXPECT_EQ(log.take(), "");
  EXPECT_EQ(heard, threads * matches * ticks);
  EXPECT_EQ(spawns, heard);
}

}  // namespace matchwood::ecs_test

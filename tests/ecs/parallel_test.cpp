// parallelEach, and the crews that run it.
#include <matchwood/ecs/hosting.hpp>
#include <matchwood/ecs/worker_pool.hpp>
#include <set>

#include "fixtures.hpp"
#include "support/meeting.hpp"

namespace matchwood::ecs_test {
namespace {

void populate(World& world, int count) {
  for (int made = 0; made < count; ++made) {
    const Entity entity = world.spawn(A{made}, C{made});
    if (made % 3 == 0) world.addComponent(entity, B{made});
    if (made % 7 == 0) world.addComponent<Tag>(entity);
  }
}

std::string storyOf(World& world) {
  std::string story;
  world.query<const A, Optional<const B>>().each([&](Entity entity, const A& a, const B* b) {
    story += std::to_string(entity.id()) + '=' + std::to_string(a.value) + (b ? "b" : "") + '^' +
             std::to_string(world.parentOf(entity).id()) + ' ';
  });
  return story + std::to_string(world.random()());
}

/// `to` is a Commands or a Batch.
void act(auto& to, Entity entity, A& a, Entity elder) {
  a.value = a.value * 5 % 1009 + 1;
  if (a.value % 11 == 0) to.despawn(entity);
  if (a.value % 9 == 0) to.spawn(A{a.value}, C{});
  if (a.value % 4 == 0) to.addComponent(entity, B{});
  if (a.value % 5 == 0) to.template removeComponent<B>(entity);
  if (a.value % 13 == 0) to.setParent(entity, elder);
  if (a.value % 17 == 0) to.run([value = a.value](World& world) { world.spawn(A{value}); });
}

template <class Loop>
std::string play(std::size_t workers, Loop loop) {
  World root;
  root.mount().check();
  root.ticker().setWorkers(workers);
  std::vector<std::shared_ptr<World>> scenes{root.createScene("large"), root.createScene("small")};
  std::string heard;
  scenes[0]->observe<int>([&](int number) { heard += std::to_string(number) + ','; });
  for (const auto& scene : scenes) {
    populate(*scene, scene == scenes[0] ? 1500 : 40);
    scene->registerSystem([loop, elder = scene->spawn()](World& world) { loop(world, elder); });
    scene->mount().check();
  }
  for (int ticks = 0; ticks < 8; ++ticks) root.ticker().tick();
  return storyOf(*scenes[0]) + storyOf(*scenes[1]) + heard;
}

TEST(Parallel, DoesWhatEachDoesOnAnyNumberOfThreads) {
  const std::string serial = play(1, [](World& world, Entity elder) {
    world.query<A>().each([&](Entity entity, A& a) {
      act(world.commands(), entity, a, elder);
      world.events().send(a.value);
    });
  });
  for (const std::size_t workers : {1, 2, 5}) {
    EXPECT_TRUE(serial == play(workers,
                               [=](World& world, Entity elder) {
                                 const auto visit = [&](Entity entity, A& a, Batch& batch) {
                                   act(batch, entity, a, elder);
                                   batch.send(a.value);
                                 };
                                 world.query<A>().parallelEach(visit, workers * workers - 1);
                               }))
        << workers;
  }
}

TEST(Parallel, ChanceDependsOnNeitherThreadsNorBatches) {
  const auto story = [](std::size_t workers, std::size_t leastRows) {
    return play(workers, [=](World& world, Entity /*elder*/) {
      const auto roll = [](A& a, Batch& batch) {
        for (int draws = a.value % 12; draws >= 0; --draws)
          a.value = static_cast<int>(batch.random().integer(0, 1'000'000));
      };
      world.query<A>().parallelEach(roll, leastRows);
    });
  };
  EXPECT_TRUE(story(1, 5000) == story(4, 1));
}

TEST_F(Ecs, EachEntityAndEachParallelLoopHasItsOwnDraws) {
  populate(world, 300);
  std::set<std::uint64_t> draws;
  for (int loops = 0; loops < 2; ++loops) {
    world.query<With<A>>().parallelEach([&](Batch& batch) {
      for (int times = 0; times < 10; ++times)
        batch.run([&, draw = batch.random()()](World&) { draws.insert(draw); });
    });
  }
  world.query<With<A>>().parallelEach([](Batch&) {});
  world.flush();
  EXPECT_EQ(draws.size(), 6000U);
  EXPECT_EQ(world.random().state().draws, 2U);
}

TEST_F(Ecs, AParallelLoopUsesTheTickersIdleWorkers) {
  world.ticker().setWorkers(3);
  for (const char* name : {"first", "busy", "last"}) mountedScene(name);
  World& busy = *world.scenes().getScene("busy");
  populate(busy, 3);
  Meeting meeting{3};
  busy.registerSystem("meet", [&](Query<const A> all) {
    const auto attend = [&](const A&) {
      meeting.attend();
      EXPECT_STREQ(currentActivity().system, "meet");
    };
    all.parallelEach(attend, 1);
  });
  tick();
  EXPECT_EQ(meeting.size(), 3U);
}

TEST_F(Ecs, AParallelLoopOfABranchUsesItsHostsCrew) {
  WorkerPool pool{2};
  Trunk trunk{world, {}, {}, pool};
  Branch branch{trunk, "match", {}, {}};
  const Branch::Turn turn{branch};
  populate(branch.world(), 2);
  Meeting meeting{2};
  const auto attend = [&](A&) {
    meeting.attend();
    EXPECT_REFUSED(branch.reach(), "inside parallelEach", "match");
  };
  branch.world().query<A>().parallelEach(attend, 1);
  EXPECT_EQ(meeting.size(), 2U);
}

TEST_F(Ecs, AParallelLoopVisitsAChangeFiltersEntities) {
  world.ticker().setWorkers(2);
  populate(world, 200);
  world.registerSystem([](Query<const A, C, Changed<A>> changed) {
    changed.parallelEach([](const A& a, C& c) { c.value += a.value; }, 8);
  });
  tick();
  world.query<A, With<Tag>>().each([](A& a) { a.value = 1000; });
  tick();
  world.query<const C, Optional<Tag>>().each([](Entity entity, const C& c, Tag* tag) {
    EXPECT_EQ(c.value, 2 * static_cast<int>(entity.index()) + (tag ? 1000 : 0));
  });
}

TEST(Parallel, TheFirstExceptionComesOutAndTheCommandsAreDropped) {
  std::set<std::string> stories;
  for (const std::size_t workers : {1, 4}) {
    World world;
    world.ticker().setWorkers(workers);
    for (int made = 0; made < 1000; ++made) world.spawn(A{made});
    const auto fail = [](Entity entity, A& a, Batch& batch) {
      batch.despawn(entity);
      if (a.value % 300 == 299) throw std::runtime_error{"at " + std::to_string(a.value)};
      a.value = -1;
    };
    EXPECT_REFUSED(world.query<A>().parallelEach(fail), "at 299");
    world.query<A>().parallelEach([](A&) {});
    EXPECT_EQ(world.commands().size(), 0U);
    stories.insert(storyOf(world));
  }
  EXPECT_EQ(stories.size(), 1U);
}

TEST_F(Ecs, AParallelLoopReadsWhatItDoesNotWrite) {
  world.ticker().setWorkers(3);
  populate(world, 400);
  const Entity outsider = world.spawn(A{5}, B{1});
  world.query<A, With<C>>().parallelEach([&](Entity entity, A& a) {
    a.value = world.get<const C>(entity).value + world.get<const A>(outsider).value;
    world.query<const A, Without<C>>().each([&](const A& other) { a.value += other.value; });
    EXPECT_TRUE(world.has<A>(entity) && !world.parentOf(entity) && world.time().tick == 0);
    EXPECT_EQ(world.query<A>().size(), 401U);
  });
  world.query<const A, const C>().each([](const A& a, const C& c) { EXPECT_EQ(a.value, c.value + 10); });
}

TEST_F(Ecs, WhatWouldRaceInAParallelLoopIsRefusedOnOneThreadToo) {
  const auto child = mountedScene("child");
  const Entity entity = world.spawn(A{}, B{});
  world.bindResource(C{});
  Random& random = world.random();
  world.query<A>().parallelEach([&](A&) {
    EXPECT_REFUSED(world.spawn(), "spawn inside parallelEach on the root world", "Batch");
    EXPECT_REFUSED(child->spawn(), "spawn inside parallelEach");
    EXPECT_REFUSED(world.despawn(entity), "despawn inside parallelEach");
    EXPECT_REFUSED(world.addComponent<Tag>(entity), "addComponent inside parallelEach");
    EXPECT_REFUSED(world.removeComponent<B>(entity), "removeComponent inside parallelEach");
    EXPECT_REFUSED(world.commands().despawn(entity), "A command inside parallelEach");
    EXPECT_REFUSED(world.commands().spawn(), "inside parallelEach");
    EXPECT_REFUSED(world.events().send(1), "event inside parallelEach");
    EXPECT_REFUSED(world.uidOf(entity), "uidOf inside parallelEach");
    EXPECT_REFUSED(world.get<const C>(), "resource inside parallelEach");
    EXPECT_REFUSED(world.atBarrier([] {}), "inside parallelEach");
    EXPECT_REFUSED(world.dispose().check(), "inside parallelEach");
    EXPECT_REFUSED(world.ticker(), "inside parallelEach");
    EXPECT_REFUSED(random.unit(), "Batch::random()");
    EXPECT_REFUSED(world.get<B>(entity), "ask for const", "::B");
    EXPECT_REFUSED(world.query<B>().each([](B&) {}), "ask for const", "::B");
    EXPECT_REFUSED(world.tryGet<const A>(entity), "::A cannot be read");
    EXPECT_REFUSED(world.query<const A>().each([](const A&) {}), "::A cannot be read");
    EXPECT_REFUSED(world.query<const B>().parallelEach([](const B&) {}), "parallelEach inside parallelEach");
  });
  world.get<A>(entity).value = static_cast<int>(random.integer(1, 1));
  EXPECT_TRUE(world.despawn(entity));
}

TEST(Crews, ACallerNeverWaitsForThreadsThatAreBusy) {
  WorkerPool pool{2};
  Meeting started{3}, released{3};
  std::thread other{[&] {
    pool.forkJoin(2, [&](std::size_t, std::size_t) {
      started.attend();
      released.attend();
    });
  }};
  started.attend();
  std::vector<std::size_t> done;
  pool.forkJoin(3, [&](std::size_t piece, std::size_t thread) { done.push_back(piece + thread); });
  released.attend();
  other.join();
  EXPECT_EQ(done, (std::vector<std::size_t>{0, 1, 2}));
  EXPECT_EQ(released.size(), 3U);
}

TEST(Crews, OnlySpareThreadsJoinIn) {
  WorkerPool pool{4};
  Meeting meeting{2};
  std::atomic<int> inside = 0;
  pool.shareAmong(1, 200, [&](std::size_t, std::size_t) {
    EXPECT_LE(++inside, 2);
    meeting.attend();
    std::this_thread::yield();
    --inside;
  });
  EXPECT_EQ(meeting.size(), 2U);
}

}  // namespace
}  // namespace matchwood::ecs_test

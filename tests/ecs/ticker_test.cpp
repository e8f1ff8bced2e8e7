#include <latch>
#include <set>
#include <thread>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

using namespace std::chrono_literals;
using Ticks = Ecs;
constexpr Ticker::TimePoint startTime{1000s};

TEST_F(Ticks, DeadlinesComeFromTheStartTimeAndDoNotDrift) {
  Ticker& ticker = world.ticker();
  for (auto now = startTime; now < startTime + 60s; now = std::max(now + 10ms, ticker.nextDeadline() + 1ms)) {
    ASSERT_TRUE(ticker.tickIfDue(now));
    ASSERT_FALSE(ticker.tickIfDue(now));
  }
  EXPECT_EQ(world.time().tick, 3600U);
  EXPECT_EQ(ticker.nextDeadline(), startTime + 60s);
  EXPECT_EQ(ticker.stats().lateness, 1ms);
  EXPECT_EQ(ticker.stats().overruns, 0U);
}

TEST(Ticking, CatchesUpAFewTicksAndCountsTheRest) {
  World world{{.fixedTimestepMs = 10}};
  Ticker& ticker = world.ticker();
  EXPECT_EQ(ticker.advance(startTime - 1s), 0U);
  world.mount().check();
  EXPECT_EQ(ticker.advance(startTime), 1U);
  EXPECT_EQ(ticker.advance(startTime + 30ms), 3U);
  EXPECT_EQ(ticker.stats().overruns, 2U);
  EXPECT_EQ(ticker.advance(startTime + 1035ms), 5U);
  EXPECT_EQ(ticker.stats().skipped, 95U);
  EXPECT_EQ(ticker.nextDeadline(), startTime + 1040ms);

  world.pause().check();
  world.resume().check();
  EXPECT_EQ(ticker.advance(startTime + 1h), 1U);
  EXPECT_EQ(ticker.stats().skipped, 95U);
  EXPECT_EQ(ticker.stats().ticks, 10U);
}

TEST(Ticking, LatenessCountsFromTheDeadlineThatWasMissedFirst) {
  World world{{.fixedTimestepMs = 10}};
  world.mount().check();
  Ticker& ticker = world.ticker();
  ASSERT_TRUE(ticker.tickIfDue(startTime));
  ASSERT_TRUE(ticker.tickIfDue(startTime + 3010ms));
  EXPECT_EQ(ticker.stats().lateness, 3s);
  EXPECT_EQ(ticker.stats().skipped, 296U);
}

TEST(Ticking, NobodyElseSeesAWriteToTheTimestep) {
  World world{{.fixedTimestepMs = 10}};
  int checks = 0;
  const auto check = [&](const Time& time) {
    EXPECT_EQ(time.deltaMs, 10);
    EXPECT_EQ(time.delta, 0.01F);
    ++checks;
  };
  const auto spoil = [&](Time& time) {
    check(time);
    time.deltaMs = time.delta = 1;
    EXPECT_EQ(world.fixedTimestepMs(), 10);
    return true;
  };
  world.observe<A>([&](const A&) { spoil(world.get<Time>()); });
  world.registerSystem(Schedule::Startup, spoil);
  world.registerSystem(System{spoil}.runIf(spoil).runIf(spoil));
  world.registerSystem([&](Time& time) {
    spoil(time);
    EXPECT_EQ(world.inherit({.fixedTimestepMs = 10})->time().deltaMs, 10);
    world.events().send(A{});
  });
  world.registerSystem([&](Time& time) {
    if (spoil(time) && time.tick == 1) throw std::runtime_error{"spoilt"};
  });
  world.mount().check();
  world.ticker().tickIfDue(startTime);
  check(world.time());
  EXPECT_REFUSED(world.ticker().tickIfDue(startTime + 10ms), "spoilt");
  check(world.time());
  EXPECT_EQ(world.ticker().nextDeadline(), startTime + 20ms);
  EXPECT_EQ(checks, 15);
}

TEST_F(Ticks, EachSceneCountsItsOwn) {
  tick();
  const auto scene = mountedScene("late");
  scene->registerSystem([&](const Time& time) { log(static_cast<int>(time.tick)); });
  tick();
  scene->pause().check();
  tick();
  scene->resume().check();
  tick();
  EXPECT_EQ(log.take(), "0 1");
  EXPECT_EQ(world.time().tick, 4U);
}

TEST_F(Ticks, AWrapperSurroundsEverySceneOnTheCallingThread) {
  const auto caller = std::this_thread::get_id();
  world.registerSystem(log.system("root"));
  mountedScene("playing")->registerSystem([&](Query<A> query) { log(static_cast<int>(query.size())); });
  const auto paused = mountedScene("paused");
  paused->registerSystem(log.system("never"));
  paused->pause().check();
  world.ticker().wrapScenes([&](SceneTask& task) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    log(task.world.name() + std::to_string(task.worker) + (task.active() ? "+" : "-"));
    task.world.spawn(A{});
    task.run();
    log("sent");
  });
  tick();
  EXPECT_EQ(log.take(), "root playing0+ 1 sent paused0- sent");
}

TEST_F(Ticks, WorkersRunScenesAtTheSameTime) {
  std::latch together{3};
  std::array<std::size_t, 3> workerOf{};
  for (const char* name : {"0", "1", "2"}) mountedScene(name);
  world.ticker().setWorkers(3);
  world.ticker().wrapScenes([&](SceneTask& task) {
    workerOf.at(std::stoul(task.world.name())) = task.worker;
    together.arrive_and_wait();
  });
  tick();
  EXPECT_EQ((std::set(workerOf.begin(), workerOf.end())), (std::set<std::size_t>{0, 1, 2}));
}

TEST_F(Ticks, AnExceptionIsReportedForItsSceneAlone) {
  mountedScene("bad")->registerSystem("explode", [](const Time& time) {
    if (time.tick == 1) throw std::runtime_error{"boom"};
  });
  mountedScene("good")->registerSystem(log.system("good"));
  world.ticker().onFailure([&](const SceneFailure& failure) {
    log(failure.world.name() + ":" + failure.system + ":" + std::to_string(failure.tick) + ":" +
        describeError(failure.error));
    EXPECT_TRUE(failure.world.dispose().done());
  });
  for (int i = 0; i < 3; ++i) tick();
  EXPECT_EQ(log.take(), "good good bad:explode:1:boom good");
}

TEST_F(Ticks, AScenesTaskReachesOtherWorldsOnlyThroughTheBarrier) {
  const auto other = mountedScene("other");
  mountedScene("match")->registerSystem([&](World& self) {
    EXPECT_REFUSED(other->spawn(), "other", "match", "atBarrier");
    EXPECT_REFUSED(world.query<A>(), "root", "match");
    EXPECT_REFUSED(self.createScene("room"), "atBarrier");
    EXPECT_REFUSED(self.ticker().tick(), "between ticks");
    self.atBarrier([&] { other->spawn(); });
    other->pause().then(log.hook("paused"));
    log("ran");
  });
  tick();
  EXPECT_EQ(log.take(), "ran paused");
  EXPECT_EQ(other->entityCount(), 1U);
  EXPECT_EQ(other->state(), WorldState::Paused);
}

TEST_F(Ticks, TheRunningSceneAndSystemCanBeReadFromAnotherThread) {
  const auto describe = [](const Activity& at) {
    return std::string{at.scene} + "/" + at.system + "/" + std::to_string(at.tick);
  };
  mountedScene(std::string(60, 'm'))->registerSystem("think", [&] {
    log(describe(currentActivity()));
    std::thread{[&] { log(describe(world.ticker().activity(0))); }}.join();
  });
  tick();
  log.take();
  tick();
  const std::string expected = std::string(47, 'm') + "/think/1";
  EXPECT_EQ(log.take(), expected + " " + expected);
  EXPECT_STREQ(world.ticker().activity(0).scene, "");
  EXPECT_STREQ(currentActivity().system, "");
}

/// A match that spawns, despawns, changes tables and hears from its hooks, all by its own luck.
void buildBusyMatch(World& scene) {
  scene.registerSystem([](Query<A> query, Commands& commands, Random& random, const C& rules) {
    for (int i = 0; i < 3; ++i) commands.spawn(A{static_cast<int>(random.integer(0, rules.value))});
    query.each([&](Entity entity, A& a) {
      a.value += static_cast<int>(random.integer(0, 9));
      if (random.chance(0.1)) commands.despawn(entity);
      if (random.chance(0.2)) commands.addComponent(entity, B{a.value});
      if (random.chance(0.2)) commands.addComponent(entity, Tag{});
      if (random.chance(0.2)) commands.removeComponent<B>(entity);
    });
  });
  scene.onComponentRemoved<B>(
      [](const RemovalEvent& event, const B& b) { event.commands.spawn(A{b.value}, C{}); });
  scene.observe<A>([](const A& a, World& self) { self.spawn(a, Tag{}); });
  scene.mount().check();
}

std::uint64_t stateHash(World& scene) {
  std::uint64_t hash = 0;
  scene.query<const A, Optional<const B>>().each([&](Entity entity, const A& a, const B* b) {
    const auto uid = static_cast<std::uint64_t>(scene.uidOf(entity));
    hash = Random{Random{hash ^ entity.id() ^ uid}() + a.value + (b != nullptr ? b->value * 1000 : 0)}();
  });
  return hash;
}

/// Matches `first` to 15. All but the last send events to match 0.
std::vector<std::uint64_t> hashesAfterPlay(std::size_t workers, int first) {
  World root{{.seed = 5}};
  std::atomic<int> spawns = 0;
  root.bindResource<C>();
  root.get<MutationHooks>().onSpawn([&](const MutationEvent&) { ++spawns; });
  root.mount().check();
  root.ticker().setWorkers(workers);
  for (int i = first; i < 16; ++i) {
    const auto scene = root.createScene({std::to_string(i), buildBusyMatch});
    if (i == 15) continue;
    scene->registerSystem(
        [i, target = root.scenes().getScene("0").get()](Events& events) { events.sendTo(*target, A{i}); });
  }
  for (int i = 0; i < 20; ++i) root.ticker().tick();
  EXPECT_GT(spawns, 60);
  std::vector<std::uint64_t> hashes;
  for (const auto& scene : root.scenes().all()) hashes.push_back(stateHash(*scene));
  return hashes;
}

TEST(Ticking, ScenesGiveTheSameStateOnAnyNumberOfWorkersAndAlone) {
  const std::vector<std::uint64_t> expected = hashesAfterPlay(1, 0);
  EXPECT_EQ(std::set(expected.begin(), expected.end()).size(), 16U);
  EXPECT_EQ(hashesAfterPlay(2, 0), expected);
  EXPECT_EQ(hashesAfterPlay(8, 0), expected);
  EXPECT_EQ(hashesAfterPlay(1, 15).back(), expected.back());
}

}  // namespace matchwood::ecs_test

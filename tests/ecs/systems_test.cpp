#include "fixtures.hpp"

namespace matchwood::ecs_test {

using Systems = Ecs;

void spawnOne(Commands& commands) { commands.spawn(); }

TEST_F(Systems, RunByScheduleAndThenAsRegistered) {
  world.registerSystem(Schedule::Last, log.system("last"));
  world.registerSystem(log.system("one"), System{log.system("post")}.in(Schedule::PostUpdate),
                       log.system("two"));
  world.registerSystem(Schedule::PreUpdate, System{log.system("pre")}.in(Schedule::Last), spawnOne);
  world.scheduler().beforeTick(log.hook("before"));
  world.scheduler().afterTick(log.hook("after"));
  tick();
  EXPECT_EQ(log.take(), "before pre one two post last after");
  EXPECT_EQ(world.entityCount(), 1U);
}

TEST_F(Systems, BeforeAndAfterOrderThemByName) {
  world.registerSystem(System{"draw", log.system("draw")}.after("move"));
  world.registerSystem("move", log.system("move"));
  world.registerSystem("move", log.system("move2"));
  world.registerSystem(System{"steer", log.system("steer")}.before("move"));
  tick();
  EXPECT_EQ(log.take(), "steer move move2 draw");
}

TEST_F(Systems, AnImpossibleOrderIsAnErrorThatNamesThem) {
  const auto mountError = [&](System first, System second) {
    const auto scene = world.inherit();
    scene->registerSystem(std::move(first), std::move(second));
    return scene->mount().error();
  };
  const auto named = [](const char* name) { return System{name, [] {}}; };
  EXPECT_TRUE(
      says(mountError(named("egg").after("hen"), named("hen").after("egg")), {"cycle", "egg", "hen"}));
  EXPECT_TRUE(says(mountError(named("egg").after("hem"), named("hen")), {"egg", "hem", "no system"}));
  EXPECT_TRUE(says(mountError(named("egg").after("hen"), named("hen").in(Schedule::Last)),
                   {"egg", "hen", "schedule"}));

  world.registerSystem("egg", log.system("egg"));
  EXPECT_REFUSED(world.registerSystem(named("hen").before("egg").after("egg")), "cycle", "egg", "hen");
  tick();
  EXPECT_EQ(log.take(), "egg");
}

TEST_F(Systems, ConditionsDecideEachTick) {
  world.registerSystem(System{[&](const Time& time, const A&) {
                         log(static_cast<int>(time.tick));
                       }}.runIf([](const Time& time) {
                           return time.tick % 2 == 0;
                         }).runIf([](const A* resource) { return resource != nullptr; }));
  tick();
  world.bindResource(A{});
  for (int i = 0; i < 4; ++i) tick();
  EXPECT_EQ(log.take(), "2 4");
}

TEST_F(Systems, CanBeRemovedAndAddedWhileRunning) {
  SystemId self{};
  self = world.registerSystem([&] {
    EXPECT_TRUE(world.unregisterSystem(self));
    EXPECT_TRUE(world.unregisterSystem("doomed"));
    world.registerSystem(log.system("new"));
    log("once");
  });
  world.registerSystem("doomed", log.system("doomed"));
  world.registerSystem(System{log.system("kept")}.after("doomed"));
  tick();
  world.unmount().check();
  world.mount().check();
  tick();
  EXPECT_EQ(log.take(), "once kept kept new");
  EXPECT_FALSE(world.unregisterSystem(self));
}

TEST_F(Systems, ForEachWorldGivesEveryDescendantAFreshInstance) {
  World root;
  const auto early = root.createScene("early");
  root.registerSystem(Schedule::Startup, log.system("only-root"));
  const SystemId shared = root.registerSystem(Schedule::Startup, System{[&, runs = 0](World& self) mutable {
                                                                   log(self.name() + std::to_string(++runs));
                                                                 }}.forEachWorld());
  root.mount().check();
  early->mount().check();
  early->createScene("late")->mount().check();
  EXPECT_EQ(log.take(), "only-root root1 early1 late1");

  root.unregisterSystem(shared);
  early->unmount().check();
  early->mount().check();
  root.inherit()->mount().check();
  EXPECT_EQ(log.take(), "");
  EXPECT_REFUSED(root.registerSystem(System{[owned = std::make_unique<int>()] {}}.forEachWorld()), "copied");
}

TEST_F(Systems, PluginsAreFunctionsOrObjects) {
  struct Plugin {
    int value;
    void build(World& target) const { target.bindResource(A{value}); }
  };
  world.addPlugin(Plugin{4});
  world.addPlugin([&](World& target) { target.registerSystem([&](const A& a) { log(a.value); }); });
  tick();
  EXPECT_EQ(log.take(), "4");
}

TEST_F(Systems, ASystemThatThrowsLosesItsCommandsAndEndsItsScenesTick) {
  world.registerSystem([](Commands& commands) {
    commands.spawn();
    throw std::runtime_error{"broken"};
  });
  world.registerSystem(log.system("later"));
  EXPECT_REFUSED(tick(), "broken");
  world.flush();
  EXPECT_EQ(world.entityCount(), 0U);
  EXPECT_EQ(log.take(), "");
}

TEST_F(Systems, TimingCountsEveryRunAndSamplesSome) {
  world.registerSystem("busy", [](Commands& commands) { commands.spawn(); });
  world.registerSystem(System{"idle", [] {}}.runIf([] { return false; }));
  world.scheduler().setTimingInterval(4);
  for (int i = 0; i < 10; ++i) tick();
  const std::vector<SystemTiming> timings = world.scheduler().timings();
  ASSERT_EQ(timings.size(), 2U);
  EXPECT_EQ(timings[0].name, "busy");
  EXPECT_EQ(timings[0].runs, 10U);
  EXPECT_EQ(timings[0].timedRuns, 3U);
  EXPECT_GT(timings[0].totalSeconds(), 0);
  EXPECT_EQ(timings[1].runs + timings[1].timedRuns, 0U);
}

}  // namespace matchwood::ecs_test

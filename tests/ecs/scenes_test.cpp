#include <set>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

/// Scenes a, b and c, which log their startups and unloads.
class Scenes : public testing::Test {
 protected:
  Scenes() {
    const SceneDefinition level{
        "a", [this](World& scene) {
          scene.registerSystem(Schedule::Startup, [this](World& self) { startUp(self); });
          scene.get<LifeCycle>().on(Phase::Unload, [this](World& self) { log("-" + self.name()); });
        }};
    world.createScene(level);
    world.createScene(level, "b");
    world.createScene(level, "c");
    world.mount().check();
  }

  void startUp(World& scene) {
    log("+" + scene.name());
    if (broken.contains(scene.name())) throw std::runtime_error{scene.name() + " is broken"};
    if (slow == scene.name()) hold = scene.get<LifeCycle>().holdStartup();
  }

  Log log;
  std::set<std::string> broken;
  std::string slow;
  World world;
  StartupHold hold;
  SceneManager& scenes = world.scenes();
};

TEST_F(Scenes, OneDefinitionMakesSeparateInstancesUnderDistinctNames) {
  scenes.getScene("a")->spawn(A{});
  EXPECT_EQ(scenes.getScene("b")->entityCount(), 0U);
  EXPECT_NE(scenes.getScene("a")->seed(), scenes.getScene("b")->seed());
  EXPECT_EQ(scenes.getScene("d"), nullptr);
  EXPECT_REFUSED(world.createScene("a"), "already", "\"a\"");
  EXPECT_REFUSED(world.createScene(""), "name");
}

TEST_F(Scenes, ADefinitionThatThrowsLeavesNoScene) {
  EXPECT_REFUSED(world.createScene({"d", [](World&) { throw std::runtime_error{"bad"}; }}), "bad");
  EXPECT_EQ(scenes.size(), 3U);
}

TEST_F(Scenes, UnmountSaysWhetherThereWasAnythingToDo) {
  scenes.mount("a").check();
  EXPECT_TRUE(scenes.unmount("a").result());
  for (const char* name : {"a", "missing"}) {
    const Transition nothing = scenes.unmount(name);
    EXPECT_TRUE(nothing.done() && !nothing.error() && !nothing.result());
  }
  EXPECT_TRUE(says(scenes.mount("missing").error(), {"missing"}));
  EXPECT_EQ(log.take(), "+a -a");
}

TEST_F(Scenes, DeactivateAllIsReloadableAndClearIsNot) {
  const auto kept = scenes.getScene("c");
  scenes.mount("a");
  scenes.mount("b");
  scenes.deactivateAll().check();
  scenes.mount("b");
  scenes.clear().check();
  EXPECT_EQ(log.take(), "+a +b -a -b +b -b");
  EXPECT_EQ(scenes.size(), 0U);
  EXPECT_TRUE(kept->isDisposed());
}

TEST_F(Scenes, TransitionsRunOneAtATimeAndFinishAfterStartup) {
  slow = "a";
  const Transition first = scenes.goTo("a");
  const Transition second = scenes.goTo("b");
  const Transition third = scenes.mount("a");
  EXPECT_EQ(scenes.mount("a"), third);
  EXPECT_FALSE(first.done() || second.done());
  slow.clear();
  hold.finish();
  EXPECT_TRUE(first.result() && second.result() && third.result());
  EXPECT_EQ(log.take(), "+a -a +b +a");
}

TEST_F(Scenes, AQueuedMountIsCancelledEitherWay) {
  slow = "a";
  scenes.mount("a");
  const Transition b = scenes.mount("b");
  const Transition c = scenes.mount("c");
  scenes.getScene("b")->unmount().check();
  const Transition unmount = scenes.unmount("c");
  hold.finish();
  EXPECT_THROW(b.check(), MountCancelled);
  EXPECT_THROW(c.check(), MountCancelled);
  EXPECT_TRUE(unmount.result());
  EXPECT_EQ(log.take(), "+a");
}

TEST_F(Scenes, AMountWaitsForItsParentAndCanBeCancelledMeanwhile) {
  world.unmount().check();
  const Transition a = scenes.mount("a");
  const Transition b = scenes.getScene("b")->mount();
  const Transition c = scenes.getScene("c")->mount();
  EXPECT_TRUE(scenes.unmount("a").result());
  scenes.getScene("b")->unmount().check();
  EXPECT_FALSE(c.done());
  world.mount().check();
  EXPECT_THROW(a.check(), MountCancelled);
  EXPECT_THROW(b.check(), MountCancelled);
  EXPECT_TRUE(c.result());
  EXPECT_EQ(log.take(), "+c");
}

TEST_F(Scenes, AFailedPendingSceneHoldsUpNoOtherAndCanBeRetried) {
  world.unmount().check();
  broken = {"a"};
  const Transition a = scenes.mount("a");
  scenes.mount("b");
  world.mount().check();
  EXPECT_TRUE(says(a.error(), {"a is broken"}));
  broken.clear();
  scenes.mount("a").check();
  EXPECT_EQ(log.take(), "+a +b +a");
}

TEST_F(Scenes, ClearDoesNotWaitForAParentThatIsNotMounted) {
  world.unmount().check();
  scenes.mount("a");
  scenes.mount("b");
  EXPECT_TRUE(scenes.clear().result());
}

TEST_F(Scenes, GoToMountsTheOldSetAfreshWhenTheTargetFails) {
  scenes.mount("a");
  scenes.mount("b");
  log.take();
  EXPECT_TRUE(says(scenes.goTo("missing").error(), {"missing"}));
  broken = {"c"};
  EXPECT_EQ(describeError(scenes.goTo("c").error()), "c is broken");
  EXPECT_EQ(log.take(), "-a -b +c +a +b");

  broken = {"a", "c"};
  const Transition failed = scenes.goTo("c");
  EXPECT_THROW(failed.check(), AggregateError);
  EXPECT_TRUE(says(failed.error(), {"c is broken", "a is broken"}));
  EXPECT_TRUE(scenes.getScene("b")->isMounted());
}

TEST_F(Scenes, ASystemCanSwitchAwayFromItsOwnScene) {
  std::optional<Transition> asked;
  scenes.getScene("a")->registerSystem([&] { asked = scenes.goTo("b"); });
  scenes.goTo("a");
  world.ticker().tick();
  EXPECT_TRUE(asked->result());
  EXPECT_EQ(log.take(), "+a -a +b");
}

}  // namespace matchwood::ecs_test

#include <matchwood/ecs/seal.hpp>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

using Messages = Ecs;

TEST_F(Messages, AnEventStaysInItsSceneAndArrivesWhenItsSystemReturns) {
  const auto scene = mountedScene("match");
  world.observe<A>(log.hook("root"));
  mountedScene("other")->observe<A>(log.hook("other"));
  scene->observe<B>(log.hook("b"));
  scene->observe<A>([&](const A& a, World& self) {
    self.spawn(a);
    log(self.name() + std::to_string(a.value));
  });
  scene->events().send(A{1});
  scene->registerSystem([&](Events& events) {
    events.send(A{2});
    events.send(A{3});
    log("sent");
  });
  scene->registerSystem(log.system("next"));
  tick();
  EXPECT_EQ(log.take(), "match1 sent match2 match3 next");
}

TEST_F(Messages, ASystemThatNeverRunsCannotHoardEvents) {
  world.registerSystem(System{[](EventReader<A>) {}}.runIf([] { return false; }));
  for (int sent = 0; sent < 1'000'000; ++sent) world.events().send(A{});
  EXPECT_REFUSED(world.events().send(A{}), "1,000,000 unread");
}

TEST_F(Messages, ASystemThatNeverRunsCannotHoardExits) {
  world.registerSystem(System{[](Query<With<A>, Exited>) {}}.runIf([] { return false; }));
  for (int made = 0; made < 1'000'000; ++made) world.despawn(world.spawn(A{}));
  EXPECT_REFUSED(tick(), "1,000,000 unread", "Exited");
}

TEST_F(Messages, EachReaderSeesEachEventOnce) {
  const auto reader = [&](const std::string& name) {
    return [this, name](EventReader<A> events) {
      for (const A& a : events) log(name + std::to_string(a.value));
    };
  };
  world.registerSystem(reader("early"));
  world.registerSystem([](Events& events, const Time& time) { events.send(A{static_cast<int>(time.tick)}); });
  world.registerSystem(reader("late"));
  tick();
  tick();
  world.unmount().check();
  world.mount().check();
  tick();
  EXPECT_EQ(log.take(), "late0 early0 late1 late2");
}

TEST_F(Messages, EventsForOtherScenesArriveAtTheBarrierInSceneOrder) {
  const auto first = mountedScene("first");
  const auto second = mountedScene("second");
  const auto gone = mountedScene("gone");
  const auto target = mountedScene("target");
  gone->dispose().check();
  target->observe<A>([&](const A& a) { log(a.value); });
  target->registerSystem(log.system("target"));
  second->registerSystem([&](Events& events) { events.sendTo(*target, A{2}); });
  first->registerSystem([&](World& self) {
    self.events().sendTo(*target, A{1});
    self.events().sendTo(*gone, A{9});
    self.dispose();
  });
  tick();
  EXPECT_EQ(log.take(), "target 1 2");

  World stranger;
  EXPECT_REFUSED(stranger.events().sendTo(*target, A{}), "root");
}

TEST_F(Messages, AncestorsHearAtTheBarrierNearestFirst) {
  const auto match = mountedScene("match");
  const auto room = match->createScene("room");
  room->mount().check();
  for (World* each : {&world, match.get(), room.get(), mountedScene("other").get()}) {
    each->observe<A>([&](const A&, World& self) { log(self.name()); });
  }
  room->registerSystem([](Events& events) { events.sendToAncestors(A{}); });
  mountedScene("last")->registerSystem(log.system("last"));
  world.events().sendToAncestors(A{});
  tick();
  EXPECT_EQ(log.take(), "last match root");
}

TEST_F(Messages, AFamilyHearsInTheSameOrderOnAnyNumberOfWorkers) {
  const auto hear = [&](const A& a, World& self) { log(self.name() + std::to_string(a.value)); };
  world.observe<A>(hear);
  int number = 0;
  for (const char* name : {"a", "b", "c"}) {
    const auto scene = mountedScene(name);
    scene->observe<A>(hear);
    scene->registerSystem([value = ++number](Events& events) { events.sendToFamily(A{value}); });
  }
  for (const std::size_t workers : {1U, 2U, 3U}) {
    world.ticker().setWorkers(workers);
    tick();
    EXPECT_EQ(log.take(), "root1 a1 b1 c1 root2 a2 b2 c2 root3 a3 b3 c3");
  }
}

TEST_F(Messages, AFamilySendLeavesASealedWorldOutUnlessItComesFromInside) {
  const auto match = mountedScene("match");
  const auto other = mountedScene("other");
  const auto room = match->createScene("room");
  room->mount().check();
  seal(*match, "sealed");
  seal(*other, "sealed");
  for (World* each : {&world, match.get(), other.get(), room.get()}) {
    each->observe<A>([&](const A&, World& self) { log(self.name()); });
  }
  world.events().sendToFamily(A{});
  EXPECT_EQ(log.take(), "root");
  room->registerSystem([](Events& events) { events.sendToFamily(A{}); });
  tick();
  EXPECT_EQ(log.take(), "root match room");
}

TEST_F(Messages, OneRelativeThatThrowsOrEndsCostsTheOthersNothing) {
  const auto deaf = mountedScene("deaf");
  const auto gone = mountedScene("gone");
  world.ticker().onFailure([&](const SceneFailure& failure) { log("failed:" + failure.world.name()); });
  world.observe<A>([&](const A&) { gone->dispose(); });
  deaf->observe<A>([](const A&) { throw std::runtime_error{"deaf"}; });
  gone->observe<A>(log.hook("gone"));
  const auto sender = mountedScene("sender");
  sender->observe<A>(log.hook("sender"));
  sender->registerSystem([](Events& events) { events.sendToFamily(A{}); });
  tick();
  EXPECT_EQ(log.take(), "failed:deaf sender");
}

TEST_F(Messages, AnObserverThatThrowsFailsItsOwnSceneAndNotTheSender) {
  const auto sender = mountedScene("sender");
  const auto target = mountedScene("target");
  world.ticker().onFailure([&](const SceneFailure& failure) { log(failure.world.name()); });
  target->observe<A>([](const A&) { throw std::runtime_error{"deaf"}; });
  sender->registerSystem([&](World& self) {
    self.events().sendTo(*target, A{});
    self.atBarrier([] { throw std::runtime_error{"clumsy"}; });
  });
  tick();
  EXPECT_EQ(log.take(), "target sender");
}

TEST_F(Messages, ObserversWaitWhileTheirSceneIsPausedOrStopped) {
  const auto scene = mountedScene("match");
  scene->observe<A>([&](const A& a) { log(a.value); });
  scene->pause().check();
  scene->events().send(A{1});
  tick();
  scene->unmount(false).check();
  world.events().sendTo(*scene, A{2});
  tick();
  EXPECT_EQ(log.take(), "");
  scene->mount().check();
  tick();
  EXPECT_EQ(log.take(), "1 2");
}

TEST_F(Messages, ObserversThatAnswerEachOtherForEverAreStopped) {
  world.observe<A>([](const A& a, World& self) { self.events().send(a); });
  EXPECT_REFUSED(world.events().send(A{}), "10,000");
  EXPECT_TRUE(world.ticker().tick());
}

}  // namespace matchwood::ecs_test

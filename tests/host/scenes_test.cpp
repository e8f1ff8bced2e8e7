// What a game does with the ECS's own calls: child scenes, a match's lifecycle, and the root.
#include <thread>

#include "host/dots.hpp"

namespace dots {
namespace {

using Scenes = DotsTest;

TEST_F(Scenes, AChildSceneRunsInsideItsMatchsTurnAndOnlyThen) {
  options.workers = 3;
  Strings order;
  std::thread::id matchThread;
  bool sameThread = true;
  addType("dots", {.seats = 1});
  addType("house", {.minPlayers = 2}, [&](mw::Match& match) {
    match.world().registerSystem([&] {
      matchThread = std::this_thread::get_id();
      order.emplace_back("match");
    });
    const auto cellar = match.world().createScene("cellar");
    cellar->registerSystem([&] {
      sameThread = sameThread && matchThread == std::this_thread::get_id();
      order.emplace_back("cellar");
    });
    cellar->mount();
  });
  for (int count = 0; count < 5; ++count) ASSERT_TRUE(reserve());
  mw::Client& ann = join("ann", {.match = "house"});
  server().tick(10);
  EXPECT_EQ(order, Strings{}) << "the match waits";

  join("bob", {.match = "house"});
  server().tick(100);
  order.clear();
  server().tick(2);
  EXPECT_EQ(order, (Strings{"match", "cellar", "match", "cellar"}));
  EXPECT_TRUE(sameThread);

  ASSERT_TRUE(host().pause(ann.session().matchId));
  server().tick(10);
  EXPECT_EQ(order.size(), 4U);
}

TEST_F(Scenes, AChildSceneMadeByASystemTicksAndWhatItThrowsEndsItsMatch) {
  addType("dots", {}, [](mw::Match& match) {
    match.world().registerSystem([](mw::World& world, const mw::Time& time) {
      if (time.tick != 60) return;
      const auto cellar = world.createScene("cellar");
      cellar->registerSystem("leak", [] { throw std::runtime_error("flooded"); });
      cellar->mount();
    });
  });
  EXPECT_EQ(endOf(join("ann")), "error");
  EXPECT_TRUE(logged(R"(the system "leak" threw at tick 62: flooded)"));
}

TEST_F(Scenes, DisposingAMatchsWorldClosesItWithEveryHook) {
  bool inSystem = false;
  addType("dots", {}, [&](mw::Match& match) {
    match.onClose([&](EndReason reason) { events.push_back("close " + std::string{name(reason)}); });
    match.world().registerSystem([&](mw::World& world) {
      if (inSystem) world.dispose();
    });
  });
  for (const bool fromSystem : {false, true}) {
    mw::Client& ann = join("ann");
    events.clear();
    inSystem = fromSystem;
    if (!fromSystem) server().matchOf(ann).world().dispose();
    EXPECT_EQ(endOf(ann), "finished");
    EXPECT_EQ(events, (Strings{"close finished", "finished ann"}));
    EXPECT_EQ(host().stats().matches, 0U);
  }
}

TEST_F(Scenes, AMatchWhoseWorldIsUnmountedIsPausedUntilItIsMountedAgain) {
  mw::Client& ann = join("ann");
  for (const bool unload : {false, true}) {
    server().matchOf(ann).world().unmount(unload).check();
    server().run(200ms);
    EXPECT_EQ(ann.matchState(), mw::MatchState::Paused);
    ASSERT_TRUE(host().resume(ann.session().matchId));
    server().run(200ms);
    EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
  }
}

TEST_F(Scenes, PausingAMatchsWorldPausesItUntilTheGameOrAnOperatorResumes) {
  addType("dots", {}, [](mw::Match& match) {
    match.onMessage<Chat>([&match](mw::Player&, const Chat& chat) {
      chat.text == "pause" ? match.world().pause() : match.world().resume();
    });
  });
  mw::Client& ann = join("ann");
  ann.setInput(Steer{1});
  for (const bool byOperator : {false, true}) {
    ann.send(Chat{"pause"});
    server().run(200ms);
    EXPECT_EQ(server().matchOf(ann).state(), mw::MatchState::Paused);
    EXPECT_EQ(host().matches().at(0).state, mw::MatchState::Paused);
    EXPECT_EQ(ann.matchState(), mw::MatchState::Paused);
    const float before = xOf(ann);
    server().run(1s);
    EXPECT_EQ(xOf(ann), before);

    EXPECT_TRUE(byOperator ? static_cast<bool>(host().resume(ann.session().matchId)) : ann.send(Chat{"go"}));
    server().run(200ms);
    EXPECT_EQ(ann.matchState(), mw::MatchState::Running);
    EXPECT_GT(xOf(ann), before);
  }
}

TEST_F(Scenes, WorkAtTheBarrierRunsBetweenAMatchsTicksAndBeforeItCloses) {
  struct Total {
    int ticks = 0;
  };
  int ticks = 0, total = 0;
  game.onStart([](mw::World& root) { root.bindResource(Total{}); });
  addType("dots", {}, [&](mw::Match& match) {
    match.world().registerSystem([&](mw::World& world, const Total& shared) {
      EXPECT_EQ(shared.ticks, ticks++);
      world.atBarrier([&] { total = ++match.world().parent()->get<Total>().ticks; });
      if (ticks == 100) match.close();
    });
  });
  EXPECT_EQ(endOf(join("ann")), "finished");
  EXPECT_EQ(total, 100);
}

TEST_F(Scenes, ARootSystemChangesEachMatchOnceATick) {
  options.workers = 2;
  game.onStart([](mw::World& root) {
    root.registerSystem([](mw::SceneManager& scenes) {
      for (const auto& scene : scenes.all()) scene->query<Position>().each([](Position& at) { ++at.x; });
    });
  });
  addType("dots", {.seats = 1});
  mw::Client &ann = join("ann"), &bob = join("bob");
  const float annBefore = xOf(ann), bobBefore = xOf(bob);
  server().tick(50);
  EXPECT_EQ(xOf(ann) - annBefore, 50);
  EXPECT_EQ(xOf(bob) - bobBefore, 50);
}

}  // namespace
}  // namespace dots

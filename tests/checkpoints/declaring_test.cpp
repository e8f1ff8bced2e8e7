// What a game must declare, what it is told when it has not, and when a checkpoint has to wait.
#include <gmock/gmock.h>

#include "checkpoints/rig.hpp"

namespace checkpoints {
namespace {

using testing::HasSubstr;

struct Coin {
  int worth = 0;
};
struct Half {
  float kept = 0, lost = 0;
};
struct Padded {
  char first = 0;
  double second = 0;
  bool third = false;
};
struct Nest {
  Half inner;
};
struct NoDefault {
  explicit NoDefault(int given) : value{given} {}
  int value;
};
struct Stray {};

struct Declaring : testing::Test {
  Declaring() {
    game.save<Coin>("coin", {mw::field("worth", &Coin::worth)});
    game.message<Coin>("tip", {mw::field("worth", &Coin::worth).range(0, 9)});
  }

  std::string add(const std::function<void(mw::Match&)>& setUp, bool checkpoints = true) {
    std::string name = "type " + std::to_string(game.matchTypes().size());
    game.match(name, {.checkpoints = checkpoints}, setUp);
    return name;
  }
  /// What a checkpoint says once `act` has run in a match with one player.
  std::string lossAfter(
      const std::function<void(mw::Match&)>& act,
      const std::function<void(mw::Match&)>& setUp = [](mw::Match&) {}) {
    Rig rig{game, add([&](mw::Match& match) {
              setUp(match);
              match.onJoin([&](mw::Player&) { act(match); });
            })};
    rig.step({record::Join{ann, {}}});
    return textOf<mw::UndeclaredState>([&] { rig.take(); });
  }

  mw::Game game{"game"};
};

TEST_F(Declaring, AllThatIsUndeclaredIsNamedAtOnceWithItsRemedy) {
  const int line = __LINE__ + 2;
  const auto act = [](mw::Match& match) {
    match.after(1s, [] {});
    match.world().despawn(match.world().spawn(Stray{}));
    match.world().bindResource(Coin{}, "bank");
    match.player(ann)->state = Half{};
    match.world().createScene("cellar");
    match.world().events().send(Padded{});
  };
  const std::string text = lossAfter(act, [](mw::Match& match) {
    match.world().registerSystem(mw::System{[](mw::EventReader<Padded>) {}}.runIf([] { return false; }));
  });
  for (const std::string& part :
       {"declaring_test.cpp:" + std::to_string(line), std::string{"Stray (declare it with Game::save,"}}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  for (const char* part :
       {"Coin \"bank\" (declare it with Game::saveState", "Half (declare it with Game::savePlayerState",
        "the child scene \"cellar\"", "Padded (declare it with Game::saveEvent", "Game::timer"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Declaring, WhatIsWiredAfterTheSetUpIsNamed) {
  mw::RuleId rule{};
  mw::Subscription observer;
  const auto setUp = [&](mw::Match& match) {
    rule = match.setRule([](const mw::Player&, mw::Entity) { return true; });
    observer = match.world().observe<Coin>([](const Coin&) {});
    match.world().registerSystem("old", [] {});
    match.onMessage<Coin>([](mw::Player&, const Coin&) {});
  };
  const std::pair<std::function<void(mw::Match&)>, const char*> cases[] = {
      {[](mw::Match& match) { match.onDrain([] {}); }, "an onDrain hook that was added"},
      {[](mw::Match& match) { match.onMessage<Coin>([](mw::Player&, const Coin&) {}); },
       "a message handler that was added"},
      {[](mw::Match& match) { match.onCommand("go", [](const std::string& text) { return text; }); },
       "command \"go\" that was added"},
      {[](mw::Match& match) { match.world().registerSystem("new", [] {}); }, "system \"new\" that was added"},
      {[](mw::Match& match) { match.world().unregisterSystem("old"); }, "system \"old\" that was removed"},
      {[](mw::Match& match) { match.world().onEntityDespawn([](const mw::RemovalEvent&) {}); },
       "a removal hook that was added"},
      {[](mw::Match& match) { match.setTeamRule([](mw::TeamId, mw::Entity) { return true; }); },
       "rule that was added"},
      {[&](mw::Match& match) { match.removeRule(rule); }, "rule that was removed"},
      {[&](mw::Match&) { observer.dispose(); }, "an observer that was removed"}};
  for (const auto& [act, named] : cases) EXPECT_THAT(lossAfter(act, setUp), HasSubstr(named));
  EXPECT_EQ(
      lossAfter([](mw::Match& match) { match.world().observe<Coin>([](const Coin&) {}).dispose(); }, setUp),
      "");
}

TEST_F(Declaring, MembersThatAreLeftOutAreNamedUnlessTheyAreRebuilt) {
  const mw::Fields<Half> half{mw::field("kept", &Half::kept)};
  game.save<Half>("half", half);
  game.save<Nest>("nest", {mw::field("inner", &Nest::inner).of(half)});
  game.hash<NoDefault>("odd", {mw::field("value", &NoDefault::value)});
  game.save<Padded>("padded", {mw::field("first", &Padded::first), mw::field("second", &Padded::second),
                               mw::field("third", &Padded::third)});
  const auto lossOf = [&](auto value) {
    return lossAfter([&](mw::Match& match) { match.world().spawn(value); });
  };
  EXPECT_THAT(lossOf(Half{}), HasSubstr("Half (it has members that are not among its fields"));
  EXPECT_THAT(lossOf(Nest{}), HasSubstr("Nest (it has members that are not among its fields"));
  EXPECT_THAT(lossOf(NoDefault{1}), HasSubstr("NoDefault (it needs a default constructor"));
  EXPECT_EQ(lossOf(Padded{}), "");
  EXPECT_THROW(game.timer<Half>("half", half), std::invalid_argument);
  game.rebuild<Half>("rest of half");
  EXPECT_EQ(lossOf(Half{}), "");
}

TEST_F(Declaring, ASetUpThatSpawnsOrBindsUndeclaredStateFailsAtOnce) {
  const auto faultOf = [&](const std::function<void(mw::Match&)>& setUp, bool checkpoints = true) {
    return textOf<mw::UndeclaredState>([&] { const Rig rig{game, add(setUp, checkpoints)}; });
  };
  const auto spawns = [](mw::Match& match) { match.world().commands().spawn(Coin{}); };
  const auto binds = [](mw::Match& match) { match.world().bindResource(Stray{}); };
  EXPECT_THAT(faultOf(spawns), HasSubstr("spawn them in Match::onCreate"));
  EXPECT_THAT(faultOf([](mw::Match& match) {
                match.world().registerSystem(mw::Schedule::Startup,
                                             [](mw::World& world) { world.spawn(Coin{}); });
              }),
              HasSubstr("spawn them in Match::onCreate"));
  EXPECT_THAT(faultOf(binds), HasSubstr("Stray (declare it with Game::saveState"));
  EXPECT_EQ(faultOf(spawns, false), "");
  game.rebuildState<Stray>();
  EXPECT_EQ(faultOf(binds), "");
}

TEST_F(Declaring, ATimerNeedsItsDeclarationAndItsHandler) {
  game.timer<Coin>("coin", {mw::field("worth", &Coin::worth)});
  EXPECT_THROW(game.timer<Stray>("coin"), std::invalid_argument);
  const Rig rig{game, add([](mw::Match&) {})};
  EXPECT_THAT(textOf<std::logic_error>([&] { rig.match().after(1s, Stray{}); }),
              HasSubstr("Stray with Game::timer"));
  EXPECT_THAT(textOf<std::logic_error>([&] { rig.match().after(1s, Coin{}); }), HasSubstr("call onTimer"));
}

TEST_F(Declaring, ARestoreRunsOnRestoreAloneAndAsksForNothing) {
  std::string heard;
  const std::string type = add([&](mw::Match& match) {
    match.world().get<mw::MutationHooks>().onSpawn([&](const mw::MutationEvent&) { heard += "spawn "; });
    match.onCreate([&] { heard += "create ", match.world().spawn(Coin{}); });
    match.onRestore([&] { heard += "restore ", match.startJob([] {}); });
    match.onJoin([&](mw::Player&) { match.startJob([] {}); });
    match.startJob([] {}, [&](const mw::JobResult&) { heard += "done "; });
    match.lock();
  });
  Rig live{game, type};
  live.step();
  EXPECT_FALSE(live.ready());
  EXPECT_THROW(live.take(), std::logic_error);
  live.step({record::JobDone{1, {}}});
  EXPECT_EQ(std::exchange(heard, ""), "create spawn done ");

  Rig restored{game, type, live.save()};
  EXPECT_EQ(heard, "restore ");
  EXPECT_TRUE(restored.ready());
  EXPECT_EQ(std::get<mw::hosting::request::Job>(restored.step({record::Join{ann, {}}}).back()).number, 2U);
}

TEST_F(Declaring, WhatPassesIsWaitedFor) {
  Rig rig{game, add([](mw::Match&) {})};
  EXPECT_TRUE(rig.ready());
  rig.world().commands().spawn(Coin{});
  EXPECT_FALSE(rig.ready());
  rig.step();
  EXPECT_TRUE(rig.ready());
  rig.match().lock();
  EXPECT_FALSE(rig.ready());
  rig.step({record::Close{mw::EndReason::Finished}});
  EXPECT_FALSE(rig.ready());
  EXPECT_FALSE(Rig(game, add([](mw::Match&) {}, false)).ready());
}

TEST_F(Declaring, AStartUpThatIsHeldPutsOffOnCreateAndDoesNotHoldARestore) {
  const std::string type = add([](mw::Match& match) {
    match.world().registerSystem(mw::Schedule::Startup, [&match](mw::LifeCycle& life) {
      match.startJob([] {}, [hold = life.holdStartup()](const mw::JobResult&) mutable { hold.finish(); });
    });
    match.world().registerSystem([](mw::Query<Coin> coins) { coins.each([](Coin& coin) { ++coin.worth; }); });
    match.onCreate([&match] { match.world().spawn(Coin{}); });
  });
  Rig live{game, type};
  live.skip(2);
  EXPECT_EQ(live.world().entityCount(), 0U);
  live.step({record::JobDone{1, {}}});
  live.skip(2);
  Rig restored{game, type, live.save()};
  live.skip(2);
  restored.skip(2);
  EXPECT_EQ(restored.world().entityCount(), 1U);
  EXPECT_TRUE(restored.save() == live.save());
}

}  // namespace
}  // namespace checkpoints

// Why a player has or lacks an entity, and where a match's bytes and time go.
#include <gmock/gmock.h>

#include "host/dots.hpp"

namespace dots {
namespace {

using Why = mw::Sighting::Reason;
using Delivery = mw::Sighting::Delivery;

struct Diary {
  int pages = 0;
};

class Debugging : public DotsTest {
 protected:
  Debugging() {
    game.replicate<Diary>("diary", {mw::field("pages", &Diary::pages).range(0, 99)}, mw::Audience::Owner);
  }

  /// Runs until the answer comes.
  template <class Read>
  std::string look(const mw::Client& client, mw::PlayerId player, Read read) {
    std::optional<std::string> outcome;
    host().look(client.session().matchId, player, [&](const mw::Outcome<const mw::MatchView*>& view) {
      if (view) read(**view);
      outcome = view ? "ok" : mw::name(view.error().code);
    });
    EXPECT_TRUE(server().runUntil([&] { return outcome.has_value(); }));
    return outcome.value_or("");
  }
  mw::Sighting sighting(const mw::Client& client, mw::Entity entity) {
    mw::Sighting told;
    EXPECT_EQ(look(client, client.session().player,
                   [&](const mw::MatchView& view) { told = view.outlook->of(entity); }),
              "ok");
    return told;
  }
  mw::MatchProfile profile(
      const mw::Client& client, mw::transport::Duration duration,
      const std::function<void()>& meanwhile = [] {}) {
    std::optional<mw::MatchProfile> measured;
    host().profile(client.session().matchId, duration,
                   [&](mw::Outcome<mw::MatchProfile> outcome) { measured = *outcome; });
    server().tick(2);
    meanwhile();
    EXPECT_TRUE(server().runUntil([&] { return measured.has_value(); }));
    return measured.value();
  }
  static double secondsIn(const mw::MatchProfile& measured, mw::TickStage stage) {
    return measured.stages[static_cast<std::size_t>(stage)].count();
  }
};

TEST_F(Debugging, EachEntityHasTheReasonThatDecidesIt) {
  mw::Entity locked;
  unsigned ruleLine = 0;
  addType("dots", {}, [&](mw::Match& match) {
    match.setInterest<Position>({.radius = 50});
    match.setRule([](const mw::Player&, mw::Entity) { return true; });
    ruleLine = std::source_location::current().line() + 1;
    match.setRule([&](const mw::Player&, mw::Entity entity) { return entity != locked; });
  });
  mw::Client& ann = join("ann");
  mw::World& world = server().matchOf(ann).world();
  const mw::Entity near = world.spawn(Position{130, 140}), far = world.spawn(Position{100, 400});
  locked = world.spawn(Position{101, 100});
  const mw::Entity handle = world.spawn(Position{101, 100}),
                   room = world.spawn(mw::Visibility{mw::Audience::Team});
  const mw::Entity inRoom = world.spawn(Position{100, 100});
  world.setParent(handle, locked);
  world.setParent(inRoom, room);

  EXPECT_EQ(sighting(ann, server().playerOf(ann).entity()).reason, Why::Owner);
  EXPECT_EQ(sighting(ann, near).reason, Why::Near);
  EXPECT_EQ(sighting(ann, near).distance, 50);
  EXPECT_EQ(sighting(ann, far).reason, Why::Distance);
  EXPECT_EQ(sighting(ann, far).distance, 300);
  EXPECT_EQ(sighting(ann, handle).parent, locked);
  EXPECT_EQ(sighting(ann, inRoom).parent, room);
  EXPECT_EQ(sighting(ann, world.spawn(Steer{})).reason, Why::NotReplicated);
  EXPECT_EQ(sighting(ann, world.spawn(Diary{})).audience, mw::Audience::Owner);
  EXPECT_EQ(sighting(ann, world.spawn(Position{}, mw::Visibility{.always = true})).reason, Why::Always);
  EXPECT_THAT(sighting(ann, world.spawn(Position{100, 100}, Diary{})).withheld,
              testing::ElementsAre(*mw::findType(game.components(), "diary")));
  look(ann, ann.session().player, [&](const mw::MatchView& view) {
    EXPECT_EQ(view.rules.at(view.outlook->of(locked).rule).where.line(), ruleLine);
  });

  world.despawn(server().playerOf(ann).entity());
  EXPECT_EQ(sighting(ann, near).reason, Why::NoFocus);
}

TEST_F(Debugging, ACopyAgesWhileTheLinkIsSilentAndAPausedMatchStillAnswers) {
  mw::Client& ann = join("ann");
  const mw::Entity own = server().playerOf(ann).entity();
  server().run(200ms);
  EXPECT_EQ(sighting(ann, own).delivery, Delivery::Current);
  EXPECT_EQ(sighting(ann, own).age, 0U);

  server().blackout(ann, 20s);
  xOf(ann) += 1;
  server().run(1s);
  ASSERT_TRUE(host().pause(ann.session().matchId));
  EXPECT_EQ(sighting(ann, own).delivery, Delivery::InFlight);
  EXPECT_GE(sighting(ann, own).age, 60U);
  server().run(6s);
  EXPECT_EQ(sighting(ann, own).delivery, Delivery::Away);
}

TEST_F(Debugging, WhatWaitsForTheBudgetSaysSo) {
  addType("dots", {.budget = mw::minBudget});
  mw::Client& ann = join("ann");
  mw::Entity last;
  for (int index = 0; index < 2000; ++index)
    last = server().matchOf(ann).world().spawn(
        Position{static_cast<float>(index * 37 % 1000), static_cast<float>(index % 991)});
  const mw::Sighting waiting = sighting(ann, last);
  EXPECT_EQ(std::tuple(waiting.seen(), waiting.delivery, waiting.age),
            std::tuple(true, Delivery::Budget, std::nullopt));
  const mw::SnapshotUsage tight = profile(ann, 1s).clients.at(ann.session().player).state;
  EXPECT_EQ(tight.overBudget, tight.snapshots);
  server().run(30s);
  EXPECT_EQ(sighting(ann, last).delivery, Delivery::Current);
  EXPECT_EQ(profile(ann, 1s).clients.at(ann.session().player).state.overBudget, 0U);
}

TEST_F(Debugging, AQuestionThatCannotBeAnsweredIsRefused) {
  mw::Client& ann = join("ann");
  EXPECT_EQ(look(ann, mw::PlayerId{9}, [](const mw::MatchView&) {}), "not_found");
  std::map<std::string, int> errors;
  const auto note = [&](const auto& outcome) { ++errors[std::string{mw::name(outcome.error().code)}]; };
  for (int count = 0; count < 33; ++count) {
    host().profile(ann.session().matchId, 1min, note);
    host().look(ann.session().matchId, ann.session().player, note);
  }
  ASSERT_TRUE(host().close(ann.session().matchId));
  EXPECT_EQ(errors, (std::map<std::string, int>{{"not_found", 64}, {"overloaded", 2}}));
}

TEST_F(Debugging, AProfileCountsWhatEachClientWasSentEvenIfItLeaves) {
  addType("dots", {}, [](mw::Match& match) {
    match.onMessage<Chat>([&match](mw::Player&, const Chat& chat) { match.sendToAll(chat); });
  });
  mw::Client &ann = join("ann"), &bob = join("bob");
  const mw::PlayerId bobsId = bob.session().player;
  ann.setInput(Steer{1});
  server().run(1s);
  const auto sentToAnn = [&] {
    return static_cast<double>(host().inspect(ann.session().matchId)->players[0].bytesSent);
  };
  const double before = sentToAnn();
  const mw::MatchProfile measured = profile(ann, 2s, [&] {
    ann.send(Chat{std::string(500, 'a')});
    server().run(1s);
    server().removeClient(bob);
  });
  EXPECT_NEAR(measured.duration.count(), 2, 0.02);
  EXPECT_NEAR(static_cast<double>(measured.ticks), 120, 1);
  const mw::ClientUsage &anns = measured.clients.at(ann.session().player),
                        &bobs = measured.clients.at(bobsId);
  EXPECT_NEAR(static_cast<double>(anns.bytesSent), sentToAnn() - before, 100);
  EXPECT_NEAR(static_cast<double>(bobs.state.snapshots), 31, 2);
  EXPECT_GT(anns.inputBytes, 0U);
  EXPECT_EQ(std::tuple(anns.messages.at(0).received.count, bobs.messages.at(0).received.count,
                       bobs.messages.at(0).sent.count),
            std::tuple(1U, 0U, 1U));
  EXPECT_NEAR(static_cast<double>(bobs.messages.at(0).sent.bytes), 510, 10);
}

TEST_F(Debugging, AProfilePutsTimeDownToItsStageAndItsRule) {
  mw::RuleId slow{};
  addType("dots", {}, [&](mw::Match& match) {
    match.world().registerSystem("think", [this] { server().spend(300us); });
    match.setRule([](const mw::Player&, mw::Entity) { return true; });
    slow = match.setTeamRule([this](mw::TeamId, mw::Entity) {
      if (running) running->spend(10us);  // the close takes a last snapshot
      return true;
    });
  });
  mw::Client& ann = join("ann");
  for (int index = 0; index < 100; ++index) server().matchOf(ann).world().spawn(Position{});
  const mw::MatchProfile measured = profile(ann, 3s);
  EXPECT_NEAR(secondsIn(measured, mw::TickStage::Simulate), 300e-6 * static_cast<double>(measured.ticks),
              1e-6);
  EXPECT_EQ(measured.rules.at(slow).calls, 100 * measured.snapshots);
  const double inRule = 10e-6 * static_cast<double>(measured.rules.at(slow).calls);
  EXPECT_NEAR(measured.rules.at(slow).time.count(), inRule, 0.15 * inRule);
  EXPECT_NEAR(secondsIn(measured, mw::TickStage::Rules) + secondsIn(measured, mw::TickStage::Views), inRule,
              1e-6);
  EXPECT_EQ(measured.rules.begin()->second.time.count(), 0);
  EXPECT_EQ(secondsIn(measured, mw::TickStage::Capture), 0);
}

}  // namespace
}  // namespace dots

#include "netcode/probes.hpp"

namespace netcode {
namespace {

class Predicting : public Probes {
 protected:
  using Own = mw::Prediction<Push, Cart>;

  void begin(const mw::transport::LinkConditions& link, Own::Outside outside = {}) {
    own.emplace(
        start(link),
        [this](Cart& predicted, const Push& push, mw::PredictionStep& step) {
          roll(predicted, push);
          odometer += push.dx;
          if (!step.replaying) ++effects[step.number];
          if (push.fire && step.spawn(predicted.shots)) ++standIns;
        },
        mw::PredictionOptions{.spawnKey = "pellet.serial", .tolerance = 0}, std::move(outside));
    own->onSpawnSettled([this](std::int64_t key, mw::NetId entity) { settled.emplace_back(key, entity); });
    join();
    server->run(1s);
  }
  void tap() {
    client->setInput(Push{.fire = true});
    client->setInput(Push{});
  }

  std::optional<Own> own;
  std::map<std::uint64_t, int> effects;
  std::vector<std::pair<std::int64_t, mw::NetId>> settled;
  double odometer = 0;  // outside the components
  int standIns = 0;
};

TEST_F(Predicting, IsExactWhateverTheStepsOfInputAndComponent) {
  begin(steadyLink);
  client->setInput(Push{0.3333F});
  server->run(2s);
  client->setInput(Push{});
  server->run(1s);
  EXPECT_GT(cart().x, 3);
  EXPECT_EQ(own->predicted<Cart>()->x, cart().x);
  EXPECT_EQ(own->stats().corrections, 0U);
}

TEST_F(Predicting, MovesEvenlyBetweenTicks) {
  begin(steadyLink);
  client->setInput(Push{1});
  server->run(100ms);
  double last = own->shown<Cart>()->x;
  watch(1s, [&] {
    EXPECT_NEAR(own->shown<Cart>()->x - std::exchange(last, own->shown<Cart>()->x), 6.0 / 144, 0.003);
  });
}

TEST_F(Predicting, ACorrectionIsReplayedOnceAndShownGradually) {
  begin(steadyLink);
  std::vector<mw::Correction> corrections;
  own->onCorrection([&](const mw::Correction& correction) { corrections.push_back(correction); });
  cart().x = 2;
  double last = 0;
  watch(2s, [&] {
    const double stride = own->shown<Cart>()->x - last;
    last += stride;
    EXPECT_GE(stride, 0);
    EXPECT_LT(stride, 0.15);
  });
  EXPECT_EQ(last, 2);
  ASSERT_EQ(corrections.size(), 1U);
  EXPECT_EQ(corrections[0].distance, 2);
  EXPECT_GE(corrections[0].replayed, 9U);
  for (const auto& [number, times] : effects) EXPECT_EQ(times, 1) << "input " << number;
  EXPECT_EQ(effects.size(), effects.rbegin()->first - effects.begin()->first + 1);
}

TEST_F(Predicting, ALargeCorrectionIsNotSmoothed) {
  begin(steadyLink);
  cart().x = 100;
  watch(1s, [&] { EXPECT_EQ(std::fmod(own->shown<Cart>()->x, 100), 0); });
  EXPECT_EQ(own->shown<Cart>()->x, 100);
}

TEST_F(Predicting, OutsideStateCountsEachInputOnceThroughReplays) {
  std::array<double, mw::predictionSlots> saved{};
  double toldX = 0;
  begin(roughLink, {[&](std::size_t slot) { saved.at(slot) = odometer; },
                    [&](std::optional<std::size_t> slot, const Cart& state) {
                      odometer = slot ? saved.at(*slot) : 0;
                      toldX = state.x;
                    }});
  int pushes = 0;
  client->onInput([&](std::uint64_t, std::span<const mw::Word>) { ++pushes; });
  client->setInput(Push{1});
  for (int nudge = 0; nudge < 10; ++nudge) {
    cart().x += 1;
    server->run(300ms);
  }
  EXPECT_GE(own->stats().corrections, 9U);
  EXPECT_EQ(odometer, pushes);
  EXPECT_EQ(toldX, own->predicted<Cart>()->x);
}

TEST_F(Predicting, ASpawnIsMatchedToThePlayersOwnEntity) {
  begin(steadyLink);
  tap();
  match().world().spawn(Pellet{1});
  ASSERT_TRUE(server->runUntil([&] { return cart().shots == 1; }));
  server->run(50ms);
  EXPECT_TRUE(settled.empty());
  match().world().spawn(Pellet{1}, mw::Owner{client->session().player});
  server->run(1s);
  EXPECT_EQ(standIns, 1);
  ASSERT_EQ(settled.size(), 1U);
  ASSERT_NE(settled[0].second, mw::NetId::None);
  EXPECT_EQ(client->replica().find(settled[0].second)->owner(), client->session().player);
}

TEST_F(Predicting, ASpawnThatTheServerNeverMakesIsWithdrawn) {
  begin(steadyLink);
  tap();
  server->run(1s);
  EXPECT_EQ(standIns, 1);
  EXPECT_EQ(settled, (decltype(settled){{1, mw::NetId::None}}));
}

TEST_F(Predicting, ASpawnThatAReplayDoesNotRepeatIsWithdrawnAtOnce) {
  begin(steadyLink);
  cart().shots = 7;
  tap();
  ASSERT_TRUE(server->runUntil([&] { return own->stats().corrections == 1; }));
  EXPECT_EQ(settled, (decltype(settled){{1, mw::NetId::None}}));
  EXPECT_EQ(standIns, 2) << "the replay predicts the eighth shot in its place";
}

TEST_F(Predicting, StandsStillWhileTheMatchWaits) {
  rules.minPlayers = 2;
  begin(steadyLink);
  client->setInput(Push{1});
  server->run(1s);
  EXPECT_EQ(own->shown<Cart>()->x, 0);
  EXPECT_EQ(own->stats().corrections, 0U);
}

TEST_F(Predicting, AgreesAgainAfterAnOutageOrAResume) {
  begin(roughLink);
  for (const auto outage : {1s, 4s, 12s}) {
    client->setInput(Push{1});
    server->blackout(*client, outage);
    server->run(outage + 5s);
    client->setInput(Push{});
    server->run(3s);
    EXPECT_EQ(own->shown<Cart>()->x, cart().x);
  }
  EXPECT_EQ(client->stats().resumes, 1U);
}

TEST_F(Predicting, EndsWithItsEntityAndTakesUpTheNext) {
  begin(steadyLink);
  match().world().despawn(server->playerOf(*client).entity());
  server->run(1s);
  EXPECT_FALSE(own->shown<Cart>());
  server->playerOf(*client).spawn(Cart{3});
  server->run(200ms);
  EXPECT_EQ(own->shown<Cart>()->x, 3);
}

TEST_F(Predicting, FollowsAChosenEntityUntilItIsToldNoneOrTheMatchChanges) {
  begin(steadyLink);
  const mw::NetId oldest = own->entity();
  const mw::NetId other = server->netIdOf(match(), server->playerOf(*client).spawn(Cart{3}));
  for (const mw::NetId chosen : {other, mw::NetId::None, other}) {
    own->follow(chosen);
    server->run(500ms);
    EXPECT_EQ(own->entity(), chosen == other ? other : oldest);
  }
  client->leave();
  server->run(1s);
  join();
  server->run(1s);
  EXPECT_EQ(own->entity(), server->netIdOf(match(), server->playerOf(*client).entity()));
}

TEST_F(Predicting, TakesTheEntityThatArrivedFirstAndKeepsItsOwnThroughAResume) {
  begin(steadyLink);
  mw::World& world = match().world();
  const auto hidden = [&] {
    const mw::Entity made = server->playerOf(*client).spawn(Cart{3}, mw::Visibility{mw::Audience::Owner});
    server->run(200ms);
    return made;
  };
  const mw::Entity first = server->playerOf(*client).entity();
  const std::array later{hidden(), hidden(), hidden(), hidden(), hidden(), hidden()};
  world.removeComponent<Cart>(first);
  for (const mw::Entity next : std::span{later}.first(later.size() - 1)) {
    server->run(500ms);
    EXPECT_EQ(own->entity(), server->netIdOf(match(), next));
    world.despawn(next);
  }
  server->run(500ms);
  world.addComponent(first, Cart{});
  server->run(500ms);
  server->blackout(*client, 12s);
  server->run(20s);
  EXPECT_EQ(client->stats().resumes, 1U);
  EXPECT_EQ(own->entity(), server->netIdOf(match(), later.back()));
}

TEST_F(Predicting, AComponentsNameMayHaveDots) {
  struct Sail {
    int trim = 0;
  };
  const mw::Fields<Sail> fields{mw::field("trim", &Sail::trim)};
  game.replicate<Sail>("cart.sail", fields);
  game.predict<Sail>();
  start(steadyLink).replica().replicate<Sail>("cart.sail", fields);
  const mw::Prediction<Push, Sail> sails{
      *client, [](Sail&, const Push&, mw::PredictionStep&) {}, {.teleports = {"cart.sail.trim"}}};
  const mw::Interpolation view{*client, {.stepped = {"cart.x"}}};
  join();
  server->playerOf(*client).spawn(Sail{7});
  server->run(1s);
  EXPECT_EQ(sails.shown<Sail>()->trim, 7);
  EXPECT_EQ(view.find(sails.entity())->get<Sail>().trim, 7);
}

TEST_F(Predicting, WorksFromTheSchemaAlone) {
  const mw::Predictor byName{start(steadyLink), {"cart"}, {.step = [](mw::PredictionStep& step) {
                               mw::FieldRef x = step.state[0]["x"];
                               x.set(x.number() + step.input["dx"].number() * 0.1);
                             }}};
  join();
  client->setInput(Push{1});
  server->run(2s);
  EXPECT_GT((*byName.predicted(0))["x"].number(), cart().x);
  EXPECT_EQ(byName.stats().corrections, 0U);
}

TEST_F(Predicting, NamesAComponentThatTheServerDoesNotPredict) {
  const mw::Predictor wrong{start(steadyLink), {"probe"}, {.step = [](mw::PredictionStep&) {}}};
  try {
    join();
    FAIL();
  } catch (const std::invalid_argument& error) {
    EXPECT_STREQ(error.what(), "the server has not declared \"probe\" with predict()");
  }
}

}  // namespace
}  // namespace netcode

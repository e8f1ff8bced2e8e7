// The ferry, the truck and the crate on every screen. Each test prints its figures, for docs/performance.md.
#include "outpost/rig.hpp"

namespace outpost {
namespace {

mw::Pose poseOf(const Body& body) {
  return {body.at, {0, std::sin(body.yaw / 2), 0, std::cos(body.yaw / 2)}};
}
float apart(mw::Vec3 from, mw::Vec3 to) { return std::hypot(to.x - from.x, to.y - from.y, to.z - from.z); }

struct Riding : ::testing::TestWithParam<int>, Rig {
  Riding() : Rig(GetParam()) {}
  void eachFrame(mw::transport::Duration time, const std::function<void(int)>& look) {
    for (int frame = 0; frame < time * ticksPerSecond / 1s; ++frame) {
      server.tick();
      look(frame);
    }
  }
  /// Counts a screen's corrections from now on, in percent of its snapshots.
  static std::function<double()> meter(const Screen& screen) {
    return [&screen, corrections = screen.prediction.stats().corrections,
            snapshots = screen.client.stats().snapshots] {
      return 100.0 * (screen.prediction.stats().corrections - corrections) /
             (screen.client.stats().snapshots - snapshots);
    };
  }
  static void report(const std::string& what, double value) {
    std::cout << "[  FIGURE  ] " << what << ": " << value << '\n';
  }
  std::string board(Screen& screen, int seat) {
    return ask(screen, Board{screen.nearest<Truck>()->handle(), seat});
  }
  /// Ann drives and Bob rides, on a plain, while the others watch from the camp.
  void setOff() {
    for (int x = 60; x < 110; ++x) {
      for (int z = 90; z < 170; ++z) world().get<Terrain>().levels.at(x, z) = 3;
    }
    for (Screen* rider : {&ann, &bob}) put(*rider, 94, 128);
    ASSERT_EQ(board(ann, 1), "ok");
    ASSERT_EQ(board(bob, 2), "ok");
  }

  std::array<Screen*, 4> four = joinFour();
  Screen &ann = *four[0], &bob = *four[1], &cat = *four[2];
  mw::NetId truck = idOf(all<Truck>().front());
};
INSTANTIATE_TEST_SUITE_P(Seeds, Riding, ::testing::Range(1, 3));

TEST_P(Riding, OnTheFerryNobodyIsCorrectedOrSlides) {
  const mw::Entity ferry = all<Ferry>().front();
  const mw::Vec3 deck = placeOf(ferry);
  placeOf(survivor(ann)) = {deck.x - 2, deckHeight, deck.z + 2};
  placeOf(survivor(bob)) = {deck.x, deckHeight, deck.z - 1};
  put(cat, 112, 128);
  server.run(1500ms);
  const mw::Vec3 spot = mw::toLocal(poseOf(world().get<Body>(ferry)), placeOf(survivor(ann)));
  const mw::NetId hull = idOf(ferry), stander = idOf(survivor(ann));
  const auto standing = meter(ann), walking = meter(bob);
  float worst = 0, furthest = 0;
  eachFrame(24s, [&](int frame) {
    const float heading = static_cast<float>(frame) / 15;
    bob.client.setInput(Controls{.x = std::cos(heading), .z = std::sin(heading), .jump = frame % 200 == 0});
    for (const Screen& screen : screens)
      worst =
          std::max(worst, apart(shown(screen, stander).at, mw::toWorld(poseOf(shown(screen, hull)), spot)));
    furthest = std::max(furthest, std::min(placeOf(survivor(ann)).x, placeOf(survivor(bob)).x));
  });
  report("corrections standing, %", standing());
  report("corrections walking, %", walking());
  report("from its spot on the deck, m", worst);
  EXPECT_GT(furthest, 133);
  EXPECT_LT(standing(), 1);
  EXPECT_LT(walking(), 1);
  EXPECT_LT(worst, 0.05);
}

TEST_P(Riding, InTheTruckNobodyIsCorrectedOrLeavesTheSeat) {
  setOff();
  server.run(1s);
  const std::array riders{idOf(survivor(ann)), idOf(survivor(bob))};
  const auto driving = meter(ann), riding = meter(bob);
  float worst = 0, travel = 0;
  eachFrame(20s, [&](int frame) {
    ann.client.setInput(
        Controls{.x = frame % 90 < 70 ? -1.0F : -0.5F, .z = frame % 300 < 260 ? 1.0F : -1.0F});
    travel += world().get<Truck>(all<Truck>().front()).speed / ticksPerSecond;
    for (const Screen& screen : screens) {
      for (std::size_t seat = 0; seat < riders.size(); ++seat)
        worst = std::max(worst, apart(shown(screen, riders[seat]).at,
                                      mw::toWorld(poseOf(shown(screen, truck)), seats[seat])));
    }
  });
  report("corrections driving, %", driving());
  report("corrections riding, %", riding());
  report("from its seat, m", worst);
  EXPECT_GT(travel, 120);
  EXPECT_LT(driving(), 1);
  EXPECT_LT(riding(), 1);
  EXPECT_LT(worst, 0.05);
}

TEST_P(Riding, AChangeOfDriverMakesNoJump) {
  setOff();
  for (Screen* rider : {&ann, &bob}) rider->client.setInput(Controls{.x = -1, .z = 1});
  server.run(5s);
  const float normal = world().get<Truck>(all<Truck>().front()).speed / ticksPerSecond;
  std::map<const Screen*, mw::Vec3> last;
  float worst = 0;
  eachFrame(8s, [&](int frame) {
    Screen& driver = frame / 120 % 2 == 0 ? ann : bob;
    if (frame % 120 == 0)
      driver.client.ask<Done>(Board{driver.nearest<Truck>()->handle(), 2}, [](const auto&) {});
    if (frame % 120 == 110) {
      EXPECT_FALSE(driver.prediction.predicts(truck));
      EXPECT_TRUE((&driver == &ann ? bob : ann).prediction.predicts(truck));
    }
    for (const Screen& screen : screens) {
      const mw::Vec3 now = shown(screen, truck).at;
      if (frame > 0) worst = std::max(worst, apart(last[&screen], now));
      last[&screen] = now;
    }
  });
  report("longest frame at a change of driver, in normal ones", worst / normal);
  EXPECT_GT(normal, 0.19);
  EXPECT_LE(worst, 2 * normal);
}

TEST_P(Riding, TwoPushOneCrateAndBothSeeItAnswerAtOnce) {
  const mw::Entity crate = all<Crate>().front();
  put(crate, 96, 120);
  put(ann, 95, 120);
  put(bob, 96, 119);
  server.tick(120);
  const mw::NetId id = idOf(crate);
  ann.client.setInput(Controls{.x = 1});
  bob.client.setInput(Controls{.z = 1});
  const mw::Vec3 forAnn = shown(ann, id).at, forBob = shown(bob, id).at;
  server.tick();
  report("moved in the first frame for one, m", shown(ann, id).at.x - forAnn.x);
  report("and for the other, m", shown(bob, id).at.z - forBob.z);
  EXPECT_GT(shown(ann, id).at.x - forAnn.x, 0.01);
  EXPECT_GT(shown(bob, id).at.z - forBob.z, 0.01);
  EXPECT_EQ(placeOf(crate).x, 96);

  for (Screen* pusher : {&ann, &bob}) pusher->client.setInput(Controls{});
  server.run(1s);
  put(crate, 92, 124);
  put(ann, 91, 123.6F);
  put(bob, 91, 124.4F);
  server.run(1s);
  for (Screen* pusher : {&ann, &bob}) pusher->client.setInput(Controls{.x = 1});
  server.run(1s);
  float worst = 0;
  eachFrame(1s, [&](int) { worst = std::max(worst, apart(shown(ann, id).at, shown(bob, id).at)); });
  report("between their two crates as they push side by side, m", worst);
  EXPECT_GT(placeOf(crate).x, 97);
  EXPECT_LT(worst, 0.3);
}

TEST_P(Riding, SeatsAreTakenGivenUpAndLeftBehind) {
  EXPECT_EQ(board(cat, 3), "No truck is in reach");
  setOff();
  EXPECT_EQ(board(bob, 1), "That seat is taken");
  ann.client.setInput(Controls{.z = 1});
  server.run(1s);
  ann.client.leave();
  server.run(5s);
  EXPECT_EQ(world().get<Truck>(all<Truck>().front()).speed, 0);
  EXPECT_GT(placeOf(survivor(bob)).z, 135);
  EXPECT_EQ(board(bob, 1), "ok");
  EXPECT_EQ(board(bob, 0), "ok");
  EXPECT_FALSE(world().has<mw::Owner>(all<Truck>().front()));
}

}  // namespace
}  // namespace outpost

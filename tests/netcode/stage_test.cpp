#include <deque>
#include <filesystem>
#include <random>

#include "matchwood/client/group_prediction.hpp"
#include "matchwood/client/prediction.hpp"
#include "netcode/harbour_game.hpp"
#include "netcode/links.hpp"

namespace harbour {
namespace {

using namespace std::chrono_literals;
using mw::testing::TestServer;

double apart(const mw::Vec3& one, const mw::Vec3& other) {
  return std::hypot(one.x - other.x, one.y - other.y, one.z - other.z);
}

mw::Pose poseOfBody(const Body& body) {
  return {body.at, {0, std::sin(body.yaw / 2), 0, std::cos(body.yaw / 2)}};
}

mw::Client& declared(mw::Client& client) {
  client.replica().replicate<Body>("body", bodyFields);
  client.replica().replicate<Walker>("walker", walkerFields);
  client.replica().replicate<Truck>("truck", truckFields);
  client.replica().replicate<Ferry>("ferry");
  client.replica().replicate<Crate>("crate");
  client.input<Controls>(controlFields);
  return client;
}

struct Screen {
  explicit Screen(mw::Client& given) : client(declared(given)) {}

  [[nodiscard]] bool choose(const mw::ReplicaEntity& entity, bool own) const {
    if (predictsAll) return true;
    return own || (predictsFerry && entity.has<Ferry>()) || entity.has<Crate>();
  }

  mw::Client& client;
  bool predictsFerry = true, predictsAll = false;
  mw::Interpolation view{client};
  mw::GroupPrediction<Controls, Body, Truck> group{
      view, step, [this](const mw::ReplicaEntity& entity, bool own) { return choose(entity, own); }};
  mw::Entity walker;
};

class Harbour : public ::testing::Test {
 protected:
  void open(std::size_t players, bool shares = false, const std::filesystem::path& state = {}) {
    game.emplace(harbourGame(shares));
    server.emplace(*game, mw::testing::TestOptions{.link = {.delay = 50ms, .loss = 0.01}, .state = state});
    while (screens.size() < players) {
      Screen& screen = screens.emplace_back(server->addClient());
      server->join(screen.client, {.match = "harbour"});
      screen.walker = server->playerOf(screen.client).entity();
    }
  }
  mw::Match& match() { return server->matchOf(screens.front().client); }
  mw::World& world() { return match().world(); }
  Body& body(mw::Entity entity) { return world().get<Body>(entity); }
  mw::NetId idOf(mw::Entity entity) { return server->netIdOf(match(), entity); }
  Body shown(const Screen& screen, mw::Entity entity) {
    const mw::InterpolatedEntity* found = screen.view.find(idOf(entity));
    if (!found) throw std::runtime_error("it is not on screen");
    return found->get<Body>();
  }
  mw::Vec3 shownOn(const Screen& screen, mw::Entity rider, mw::Entity base) {
    return mw::toLocal(poseOfBody(shown(screen, base)), shown(screen, rider).at);
  }
  void watch(int frames, const std::function<void()>& check) {
    for (int frame = 0; frame < frames && !HasFailure(); ++frame) {
      server->tick();
      check();
    }
  }
  /// The furthest that an entity moves in one frame, on any screen.
  double longestStride(mw::Entity entity, int frames, const std::function<void()>& meanwhile = [] {}) {
    std::vector<mw::Vec3> last;
    last.reserve(screens.size());
    for (const Screen& screen : screens) last.push_back(shown(screen, entity).at);
    double longest = 0;
    watch(frames, [&] {
      for (std::size_t index = 0; index < screens.size(); ++index) {
        const mw::Vec3 now = shown(screens[index], entity).at;
        longest = std::max(longest, apart(std::exchange(last[index], now), now));
      }
      meanwhile();
    });
    return longest;
  }

  mw::Entity launchFerry() {
    const mw::Entity ferry = world().spawn(ferryAt(match().tick()), Ferry{});
    for (const Screen& screen : screens) body(screen.walker).at = body(ferry).at;
    server->run(2s);
    return ferry;
  }
  /// The first player drives.
  mw::Entity boardTruck() {
    const mw::Entity truck = world().spawn(Body{shore}, Truck{});
    for (const Screen& screen : screens) {
      world().get<Walker>(screen.walker).seated = true;
      mw::MatchStage{match()}.attach(screen.walker, truck, mw::Pose{.at = seat});
    }
    server->playerOf(screens[0].client).steer(truck);
    screens[0].client.setInput(Controls{0.25F, 1});
    server->run(3s);
    return truck;
  }
  /// The share of snapshots with a correction while `work` runs, on the worst screen.
  double corrected(const std::function<void()>& work) {
    std::vector<mw::PredictionStats> before;
    before.reserve(screens.size());
    for (const Screen& screen : screens) before.push_back(screen.group.stats());
    work();
    double worst = 0;
    for (std::size_t index = 0; index < screens.size(); ++index) {
      const mw::PredictionStats& now = screens[index].group.stats();
      EXPECT_GT(now.snapshots, before[index].snapshots + 20);
      worst = std::max(worst, static_cast<double>(now.corrections - before[index].corrections) /
                                  static_cast<double>(now.snapshots - before[index].snapshots));
    }
    RecordProperty("corrected", std::to_string(worst));
    return worst;
  }

  std::optional<mw::Game> game;
  std::optional<TestServer> server;
  std::deque<Screen> screens;
};

TEST_F(Harbour, StandingAndWalkingOnTheFerryNeedNoCorrections) {
  open(2);
  const mw::Entity ferry = launchFerry();
  const mw::Vec3 spot = world().get<mw::Attachment>(screens[0].walker).at;
  int frame = 0;
  double furthest = 0;
  const auto pace = [&] {
    screens[1].client.setInput(Controls{++frame % 80 < 40 ? 1.0F : -1.0F, 0});
    for (const Screen& screen : screens)
      furthest = std::max(furthest, apart(shownOn(screen, screens[0].walker, ferry), spot));
  };
  EXPECT_LT(corrected([&] { watch(1200, pace); }), 0.01);
  RecordProperty("furthest", std::to_string(furthest));
  EXPECT_LT(furthest, 0.05);
  EXPECT_EQ(world().get<mw::Attachment>(screens[0].walker).at, spot);
  EXPECT_EQ(mw::MatchStage{match()}.baseOf(screens[1].walker), ferry);
}

TEST_F(Harbour, RidersKeepTheirSeatsOnEveryScreen) {
  open(3);
  const mw::Entity truck = boardTruck();
  int frame = 0;
  double furthest = 0;
  const auto swerve = [&] {
    screens[0].client.setInput(Controls{++frame % 100 < 70 ? 0.75F : -0.5F, 1});
    for (const Screen& screen : screens) {
      for (const Screen& rider : screens)
        furthest = std::max(furthest, apart(shownOn(screen, rider.walker, truck), seat));
    }
  };
  EXPECT_LT(corrected([&] { watch(1200, swerve); }), 0.01);
  RecordProperty("furthest", std::to_string(furthest));
  EXPECT_LT(furthest, 0.05);
  EXPECT_TRUE(screens[0].group.predicts(idOf(truck)));
  EXPECT_FALSE(screens[1].group.predicts(idOf(truck)));
  EXPECT_LT(apart(body(screens[1].walker).at, mw::toWorld(poseOfBody(body(truck)), seat)), 0.001);
}

TEST_F(Harbour, AChangeOfDriverNeverDoublesTheTrucksStride) {
  open(3);
  const mw::Entity truck = boardTruck();
  const auto keepSeats = [&] {
    for (const Screen& screen : screens)
      EXPECT_LT(apart(shownOn(screen, screens[2].walker, truck), seat), 0.05);
  };
  double longest = 0;
  // The last driver does not touch the pedal.
  for (const std::size_t next : {1, 0, 2}) {
    if (next != 2) screens[next].client.setInput(Controls{0.25F, 1});
    server->playerOf(screens[next].client).steer(truck);
    longest = std::max(longest, longestStride(truck, 120, keepSeats) / (truckSpeed / 60));
    for (std::size_t index = 0; index < screens.size(); ++index)
      EXPECT_EQ(screens[index].group.predicts(idOf(truck)), index == next);
  }
  RecordProperty("longest", std::to_string(longest));
  EXPECT_GT(longest, 1);
  EXPECT_LT(longest, 2);
}

TEST_F(Harbour, ACrateAnswersEachPusherInTheSameFrame) {
  open(2, true);
  const mw::Entity crate = world().spawn(Body{shore}, Crate{});
  for (Screen& screen : screens) screen.predictsAll = true;
  server->run(2s);
  screens[0].client.setInput(Controls{0.125F, 0});
  screens[1].client.setInput(Controls{0, 0.125F});
  const std::uint64_t frames = screens[1].view.stats().frames;
  ASSERT_TRUE(server->runUntil([&] { return screens[1].view.stats().frames > frames; }));
  ASSERT_EQ(screens[1].view.stats().frames, frames + 1);
  EXPECT_GT(shown(screens[0], crate).at.x, shore.x);
  EXPECT_GT(shown(screens[1], crate).at.z, shore.z);
  EXPECT_EQ(body(crate).at, shore);

  // Once each knows the other's input, both pushes are foreseen.
  server->run(500ms);
  EXPECT_LT(corrected([&] { server->run(3s); }), 0.02);
  for (Screen& screen : screens) screen.client.setInput(Controls{});
  server->run(2s);
  EXPECT_GT(std::min(body(crate).at.x - shore.x, body(crate).at.z), 0.8);
  for (const Screen& screen : screens) EXPECT_LT(apart(shown(screen, crate).at, body(crate).at), 0.02);
}

TEST_F(Harbour, OnlyTheFieldsThatAGameSharesReachOthers) {
  for (const bool shares : {false, true}) {
    screens.clear();
    server.reset();
    open(2, shares);
    screens[0].client.setInput(Controls{1, 0, true});
    server->run(500ms);
    const auto input = screens[1].client.replica().find(idOf(screens[0].walker))->find("(shared input)");
    ASSERT_EQ(input.has_value(), shares);
    if (!shares) continue;
    EXPECT_EQ((*input)["dx"].number(), 1);
    EXPECT_EQ(input->info().find("secret"), nullptr);
  }
}

TEST_F(Harbour, GettingOnAndOffIsSmoothWhoeverPredictsTheFerry) {
  open(3);
  screens[2].predictsFerry = false;
  const mw::Entity ferry = launchFerry();
  const mw::Entity walker = screens[0].walker;
  const double fastest = (walkSpeed + 1.5 * ferrySpeed) / 60;
  screens[0].client.setInput(Controls{-1, 0});
  EXPECT_LT(longestStride(walker, 180), fastest);
  EXPECT_FALSE(mw::MatchStage{match()}.baseOf(walker));

  screens[0].client.setInput(Controls{});
  body(walker).at = ferryAt(match().tick() + 200).at;
  server->run(1s);
  EXPECT_FALSE(mw::MatchStage{match()}.baseOf(walker));
  EXPECT_LT(corrected([&] { EXPECT_LT(longestStride(walker, 180), 1.6 * ferrySpeed / 60); }), 0.03);
  EXPECT_EQ(mw::MatchStage{match()}.baseOf(walker), ferry);
}

TEST_F(Harbour, RidersNestAndCyclesAreRefused) {
  open(2);
  const mw::Entity ferry = launchFerry();
  const mw::Entity truck = world().spawn(Body{}, Truck{}, mw::Attachment{});
  const mw::Entity rider = screens[0].walker;
  world().get<Walker>(rider).seated = true;
  mw::MatchStage stage{match()};
  EXPECT_TRUE(stage.attach(truck, ferry, mw::Pose{{2, 0, 0}, poseOfBody({{}, 1}).facing}));
  EXPECT_TRUE(stage.attach(rider, truck, mw::Pose{.at = seat}));
  EXPECT_FALSE(stage.attach(truck, rider));
  EXPECT_FALSE(stage.attach(rider, rider));
  EXPECT_FALSE(stage.attach(rider, world().spawn(Crate{})));
  EXPECT_THROW(stage.attach(ferry, rider), std::logic_error);
  server->run(2s);
  const mw::Vec3 onDeck = mw::toWorld(poseOfBody({{2, 0, 0}, 1}), seat);
  watch(120, [&] {
    for (const Screen& screen : screens) EXPECT_LT(apart(shownOn(screen, rider, ferry), onDeck), 0.02);
  });

  // One that is written by hand is broken.
  world().get<mw::Attachment>(truck).base = rider;
  server->run(1s);
  EXPECT_NE(static_cast<bool>(stage.baseOf(truck)), static_cast<bool>(stage.baseOf(rider)));
}

TEST_F(Harbour, ARiderIsShownWhereItIsWithoutItsBaseAndStaysWhenThatGoes) {
  open(2);
  const mw::Entity truck = boardTruck();
  const mw::Entity rider = screens[0].walker;
  match().setRule([truck](const mw::Player&, mw::Entity entity) { return entity != truck; });
  EXPECT_LT(longestStride(rider, 90), 2 * truckSpeed / 60);
  EXPECT_EQ(screens[1].view.find(idOf(truck)), nullptr);
  EXPECT_LT(apart(shown(screens[1], rider).at, body(rider).at), truckSpeed / 4);

  const mw::NetId gone = idOf(truck);
  const mw::Vec3 last = body(rider).at;
  world().despawn(truck);
  server->run(2s);
  EXPECT_EQ(body(rider).at, last);
  EXPECT_FALSE(world().get<mw::Attachment>(rider).base);
  EXPECT_FALSE(screens[0].group.predicts(gone));
  for (const Screen& screen : screens) EXPECT_LT(apart(shown(screen, rider).at, last), 0.02);
}

TEST_F(Harbour, ARiderTellsNothingOfABaseThatIsHidden) {
  open(3);
  const mw::Entity truck = boardTruck();
  const mw::Entity rider = screens[1].walker;
  const auto offsetOn = [&](const Screen& screen, const char* component) {
    const mw::FieldView at = (*screen.client.replica().find(idOf(rider))->find(component))["at"];
    return std::hypot(at["x"].number(), at["y"].number(), at["z"].number());
  };
  EXPECT_GT(offsetOn(screens[2], "attachment"), 0.1);
  match().setRule([truck](const mw::Player&, mw::Entity entity) { return entity != truck; });
  server->run(1s);
  EXPECT_GT(offsetOn(screens[0], "attachment"), 0.1) << "the driver still sees the truck";
  EXPECT_EQ(offsetOn(screens[2], "attachment"), 0);
  EXPECT_EQ(offsetOn(screens[1], "attachment/exact"), 0);
}

TEST_F(Harbour, ARiderThatRespawnsDoesNotSlide) {
  open(2);
  boardTruck();
  const mw::Entity rider = screens[1].walker;
  const mw::Vec3 camp{500, 50, 500};
  mw::MatchStage{match()}.detach(rider);
  body(rider).at = camp;
  int arrived = 0;
  watch(60, [&] {
    for (const Screen& screen : screens) {
      const double away = apart(shown(screen, rider).at, camp);
      EXPECT_TRUE(away < 0.02 || away > 400) << away;
      arrived += away < 0.02 ? 1 : 0;
    }
  });
  EXPECT_GT(arrived, 80);
}

TEST_F(Harbour, InterestFollowsARider) {
  open(2);
  match().setInterest<Body>({.radius = 20});
  const mw::Entity landmark = world().spawn(Body{shore}, Crate{});
  const mw::Entity truck = boardTruck();
  ASSERT_GT(apart(body(truck).at, shore), 25);
  EXPECT_NE(screens[1].view.find(idOf(truck)), nullptr);
  EXPECT_EQ(screens[1].view.find(idOf(landmark)), nullptr);
}

TEST_F(Harbour, LagCompensationSeesRidersWhereEachShooterDid) {
  open(3, true);
  const mw::Entity truck = boardTruck();
  screens[2].predictsAll = true;
  server->run(1s);
  // What each client had on screen as it took an input, by that input's view tick.
  std::map<std::pair<const Screen*, long>, std::vector<mw::Vec3>> seen;
  const auto moment = [](double tick) { return static_cast<long>(tick * 256); };
  const auto& past = world().get<mw::LagCompensation<Body>>();
  int compared = 0;
  watch(120, [&] {
    for (const Screen& screen : screens) {
      seen[{&screen, moment(screen.view.tick())}] = {shown(screen, screens[1].walker).at,
                                                     shown(screen, truck).at};
      const mw::Player& shooter = server->playerOf(screen.client);
      const auto then = seen.find({&screen, moment(shooter.viewTick())});
      if (then == seen.end()) continue;
      ++compared;
      const Body rider = past.seenBy<Body>(shooter, screens[1].walker).value();
      const Body base = past.seenBy<Body>(shooter, truck).value();
      EXPECT_LT(apart(mw::toLocal(poseOfBody(base), rider.at), seat), 0.02);
      // What is predicted is known to within a tick's travel.
      const double slack = screen.group.predicts(idOf(truck)) ? 0.03 + truckSpeed / 60 : 0.03;
      EXPECT_LT(apart(rider.at, then->second[0]), slack);
      EXPECT_LT(apart(base.at, then->second[1]), slack);
    }
  });
  EXPECT_GT(compared, 300);
}

TEST_F(Harbour, APauseAndAResumeLeaveRidersInTheirSeats) {
  open(2);
  const mw::Entity truck = boardTruck();
  const auto keepSeats = [&] {
    for (const Screen& screen : screens)
      EXPECT_LT(apart(shownOn(screen, screens[1].walker, truck), seat), 0.05);
  };
  world().pause();
  watch(120, keepSeats);
  for (const Screen& screen : screens) EXPECT_LT(apart(shown(screen, truck).at, body(truck).at), 0.02);
  world().resume();
  watch(60, keepSeats);

  server->blackout(screens[0].client, 12s);
  server->run(16s);
  ASSERT_EQ(screens[0].client.stats().resumes, 1U);
  EXPECT_TRUE(screens[0].group.predicts(idOf(truck)));
  EXPECT_LT(corrected([&] { watch(120, keepSeats); }), 0.04);
}

TEST_F(Harbour, AResetAndTheEndEmptyTheGroup) {
  open(1);
  launchFerry();
  Screen& screen = screens[0];
  EXPECT_EQ(screen.group.entities().size(), 2U);
  world().unmount();
  world().mount();
  server->run(1s);
  EXPECT_TRUE(screen.group.entities().empty());
  const mw::Entity again = server->playerOf(screen.client).spawn(Body{shore}, Walker{}, mw::Attachment{});
  server->run(1s);
  const mw::NetId id = idOf(again);
  EXPECT_EQ(screen.group.predicted<Body>(id)->at, shore);
  screen.client.leave();
  server->run(1s);
  EXPECT_TRUE(screen.group.entities().empty());
  EXPECT_FALSE(screen.group.predicted<Body>(id));
}

TEST_F(Harbour, RidersOutliveARestart) {
  const auto folder = std::filesystem::temp_directory_path() / ("harbour-" + std::to_string(getpid()));
  open(2, true, folder);
  boardTruck();
  server->restart({.planned = true});
  server->run(5s);
  const mw::Entity rider = server->playerOf(screens[1].client).entity();
  const mw::Entity truck = mw::MatchStage{match()}.baseOf(rider);
  ASSERT_TRUE(truck);
  for (const Screen& screen : screens) EXPECT_LT(apart(shownOn(screen, rider, truck), seat), 0.05);
  screens.clear();
  server.reset();
  std::filesystem::remove_all(folder);
}

TEST_F(Harbour, APredictionOfOneFollowsWhatThePlayerDoesNotOwn) {
  open(1);
  const mw::Entity ferry = launchFerry();
  mw::Client& client = declared(server->addClient());
  mw::Prediction<Controls, Body> one{client,
                                     [](Body& hull, const Controls& controls, mw::PredictionStep& now) {
                                       hull = ferryAt(now.tick());
                                       EXPECT_EQ(controls.dx, 0);
                                     }};
  server->join(client, {.match = "harbour"});
  one.follow(idOf(ferry));
  server->run(1s);
  client.setInput(Controls{1, 0});
  const std::uint64_t corrections = one.stats().corrections;
  server->run(1s);
  EXPECT_EQ(one.entity(), idOf(ferry));
  EXPECT_EQ(one.stats().corrections, corrections);
  const double ticksAhead = apart(one.predicted<Body>()->at, body(ferry).at) / (ferrySpeed / 60);
  EXPECT_NEAR(ticksAhead, 6, 3);
}

TEST_F(Harbour, AnEntityThatComesInALaterDatagramIsComparedAtItsOwnTick) {
  open(1);
  Screen& screen = screens[0];
  server->playerOf(screen.client).setBudget(1'000'000);
  std::vector<mw::Entity> litter;
  while (litter.size() < 600) litter.push_back(world().spawn(Body{}));
  const mw::Entity ferry = launchFerry();
  const mw::NetId id = idOf(ferry);
  int behind = 0;
  screen.client.onSnapshot([&](const mw::SnapshotInfo& snapshot) {
    behind += screen.client.replica().find(id)->tick() < snapshot.tick ? 1 : 0;
  });
  std::minstd_rand random{1};
  const auto scatter = [&] {
    for (const mw::Entity each : litter) body(each).at = {static_cast<float>(random() % 999), 0, 500};
  };
  EXPECT_LT(corrected([&] { EXPECT_LT(longestStride(ferry, 180, scatter), 1.1 * ferrySpeed / 60); }), 0.03);
  EXPECT_GT(behind, 20);
}

TEST_F(Harbour, OutsideStateFollowsAGroupThroughReplaysAndAWrongWriteIsNamed) {
  open(1);
  launchFerry();
  mw::Client& client = declared(server->addClient());
  mw::Interpolation view{client};
  std::array<int, mw::predictionSlots> saved{};
  int steps = 0, fresh = 0, replays = 0;
  const auto counted = [&](mw::Stage& stage) {
    step(stage);
    ++steps;
    ++(stage.replaying() ? replays : fresh);
    stage.each<const Walker, Body>([&](mw::Entity self, const Walker&, Body&) {
      EXPECT_THROW(static_cast<void>(stage.find<Walker>(self)), std::logic_error);
    });
  };
  const auto restore = [&](std::optional<std::size_t> slot, mw::Stage& stage) {
    steps = slot ? saved.at(*slot) : 0;
    int bodies = 0;
    stage.each<Body>([&](mw::Entity, Body&) { ++bodies; });
    EXPECT_EQ(bodies, 1);
  };
  const mw::GroupPrediction<Controls, Body, Truck> group{
      view, counted, {}, {}, {[&](std::size_t slot) { saved.at(slot) = steps; }, restore}};
  server->join(client, {.match = "harbour"});
  server->run(1s);
  const int taken = steps - fresh;
  server->run(1s);
  EXPECT_EQ(steps - fresh, taken);
  EXPECT_GT(replays, fresh);
}

TEST(DeclareStage, TurnsRidersInTwoDimensionsAndNamesWhatItCannotUse) {
  struct Flat {
    double x = 0, y = 0;
    float heading = 0;
  };
  mw::Game game{"flat"};
  game.replicate<Walker>("walker", walkerFields);
  EXPECT_THROW(mw::declareStage<Flat>(game), std::invalid_argument);
  EXPECT_THROW(mw::declareStage<Walker>(game), std::invalid_argument);
  EXPECT_THROW(mw::shareInput<Controls>(game, moveFields), std::invalid_argument);
  game.replicate<Flat>("flat", {mw::field("x", &Flat::x), mw::field("y", &Flat::y),
                                mw::field("heading", &Flat::heading).angle()});
  EXPECT_THROW(mw::declareStage<Flat>(game, {.rotation = "x"}), std::invalid_argument);
  mw::declareStage<Flat>(game);
  game.match("flat", {}, [](mw::Match& match) { mw::runStage(match); });

  TestServer server{game};
  mw::Match& match = server.matchOf(server.join({.match = "flat"}));
  mw::World& world = match.world();
  const mw::Entity base = world.spawn(Flat{10, 0});
  const mw::Entity rider = world.spawn(Flat{12, 0}, mw::Attachment{});
  mw::MatchStage{match}.attach(rider, base);
  world.get<Flat>(base) = {20, 0, std::numbers::pi_v<float> / 2};
  world.get<Flat>(rider).x += 1;
  server.tick();
  EXPECT_NEAR(world.get<Flat>(rider).x, 20, 1e-5);
  EXPECT_NEAR(world.get<Flat>(rider).y, 3, 1e-5);
  EXPECT_NEAR(world.get<Flat>(rider).heading, std::numbers::pi / 2, 1e-5);
}

}  // namespace
}  // namespace harbour

// Who owns, steers and sees what, as players come, go and change vehicles.
#include "host/dots.hpp"

namespace dots {
namespace {

struct Campfire {};

struct Owning : DotsTest {
  void SetUp() override {
    addType("dots", {}, [](mw::Match& made) { made.setInterest<Position>({.radius = 10}); });
    annsClient = &join("ann");
    bobsClient = &join("bob");
    match = &server().matchOf(*annsClient);
    ann = &server().playerOf(*annsClient);
    bob = &server().playerOf(*bobsClient);
  }

  mw::World& world() { return match->world(); }
  void holdThrottle(mw::Client& client) {
    client.setInput(Steer{.dx = 1});
    server().run(300ms);
  }
  bool moves(mw::Entity entity) {
    server().tick();
    const float before = world().get<Position>(entity).x;
    server().tick(5);
    return world().get<Position>(entity).x != before;
  }
  bool annSees(mw::Entity entity) {
    server().run(200ms);
    return annsClient->replica().find(server().netIdOf(*match, entity)) != nullptr;
  }
  /// Whether ann sees what is near that place.
  bool annLooksAt(float x) { return annSees(world().spawn(Position{x + 1, 100})); }
  void leave(mw::Client& client) {
    client.leave();
    server().run(200ms);
  }

  mw::Client *annsClient = nullptr, *bobsClient = nullptr;
  mw::Match* match = nullptr;
  mw::Player *ann = nullptr, *bob = nullptr;
};

TEST_F(Owning, TheViewFollowsANewLifeAndNotACampfire) {
  const mw::Entity first = ann->entity();
  ann->spawn(Position{300, 100}, Campfire{});
  world().spawn(Position{400, 100}, mw::Owner{ann->id()});
  EXPECT_TRUE(annLooksAt(100));
  world().despawn(first);
  server().run(1s);
  ann->spawn(Position{900, 100});
  EXPECT_TRUE(annLooksAt(900));
  ann->spawn(Position{600, 100}, Campfire{});
  EXPECT_TRUE(annLooksAt(900));
  EXPECT_FALSE(annLooksAt(300));
}

TEST_F(Owning, TheViewFollowsAVehicleAndReturnsUnlessAFocusIsChosen) {
  const mw::Entity hero = ann->entity();
  const mw::Entity car = world().spawn(Position{500, 100}), tower = world().spawn(Position{700, 100});
  ann->steer(car);
  EXPECT_TRUE(annLooksAt(500));
  ann->setFocus(tower);
  EXPECT_TRUE(annLooksAt(700));
  world().despawn(tower);
  EXPECT_TRUE(annLooksAt(500));
  world().despawn(car);
  EXPECT_TRUE(annLooksAt(100));
  EXPECT_EQ(ann->entity(), hero);
  world().despawn(hero);
  EXPECT_FALSE(ann->entity());
}

TEST_F(Owning, ACarStopsHoweverItLosesItsDriver) {
  const mw::Entity hero = ann->entity();
  const mw::Entity car = world().spawn(Position{});
  const std::array<std::function<void()>, 3> ways{[&] { ann->release(car); },
                                                  [&] { world().removeComponent<mw::Owner>(car); },
                                                  [&] { world().get<mw::Owner>(car).player = {}; }};
  holdThrottle(*annsClient);
  for (const auto& letGo : ways) {
    ann->control(car);
    EXPECT_EQ(ann->entity(), car);
    EXPECT_TRUE(moves(car));
    letGo();
    EXPECT_FALSE(moves(car));
    EXPECT_EQ(ann->entity(), hero);
  }
}

TEST_F(Owning, WhatNobodyOwnsKeepsAnInputThatTheGameGivesIt) {
  const mw::Entity hero = ann->entity();
  ann->release(hero);
  world().get<Steer>(hero).dx = 1;
  EXPECT_TRUE(moves(hero));
}

TEST_F(Owning, ASteeredCarStaysAndStopsWhenItsDriverLeaves) {
  const mw::Entity car = world().spawn(Position{}, mw::Team{mw::TeamId{7}}), hero = ann->entity();
  world().setParent(car, hero);
  ann->steer(car);
  ann->setTeam(mw::TeamId{1});
  holdThrottle(*annsClient);
  bob->release(car);
  EXPECT_TRUE(moves(car));
  leave(*annsClient);
  EXPECT_FALSE(world().alive(hero));
  EXPECT_FALSE(moves(car));
  EXPECT_FALSE(world().has<mw::Owner>(car) || world().has<mw::Borrowed>(car));
  EXPECT_EQ(world().get<mw::Team>(car).id, mw::TeamId{7});
}

TEST_F(Owning, ABorrowedEntityGoesBackAsItWas) {
  const mw::Entity parked = world().spawn(Position{}, mw::Owner{ann->id()}), hero = ann->entity();
  holdThrottle(*annsClient);
  bob->steer(parked);
  bob->steer(hero);
  EXPECT_FALSE(moves(hero));
  leave(*bobsClient);
  EXPECT_EQ(ann->entity(), hero);
  EXPECT_TRUE(moves(hero));
  EXPECT_EQ(world().get<mw::Owner>(parked).player, ann->id());
  EXPECT_FALSE(moves(parked));
}

TEST_F(Owning, ACarStaysWithItsDriverWhenItsOwnerLeaves) {
  const mw::Entity car = ann->spawn(Position{});
  bob->steer(car);
  holdThrottle(*bobsClient);
  leave(*annsClient);
  EXPECT_TRUE(moves(car));
  bob->release(car);
  EXPECT_FALSE(world().has<mw::Owner>(car));
}

TEST_F(Owning, APassengerStaysWhenTheDriverTakesTheCarAway) {
  const mw::Entity ferry = world().spawn(Position{}), seat = world().spawn(), car = ann->spawn(Position{});
  const mw::Entity passenger = bob->entity(), hat = world().spawn(), gift = ann->spawn(), pet = bob->spawn();
  for (const auto& [child, parent] : {std::pair{car, ferry},
                                      {seat, car},
                                      {passenger, seat},
                                      {hat, passenger},
                                      {gift, passenger},
                                      {pet, gift}}) {
    world().setParent(child, parent);
  }
  leave(*annsClient);
  EXPECT_FALSE(world().alive(car) || world().alive(seat) || world().alive(gift));
  EXPECT_EQ(world().parentOf(passenger), ferry);
  EXPECT_EQ(world().childrenOf(passenger), (std::vector{hat, pet}));
}

TEST_F(Owning, RulesAddUpAndEachCanBeRemoved) {
  const std::array loot{world().spawn(Position{100, 100}), world().spawn(Position{100, 100}),
                        world().spawn(Position{100, 100})};
  const std::array rules{
      match->setRule([&](const mw::Player&, mw::Entity entity) { return entity != loot[0]; }),
      match->setRule([&](const mw::Player&, mw::Entity entity) { return entity != loot[1]; }),
      match->setTeamRule([&](mw::TeamId, mw::Entity entity) { return entity != loot[2]; })};
  match->setTeamRule([](mw::TeamId, mw::Entity) { return true; });
  for (std::size_t removed = 0; removed <= rules.size(); ++removed) {
    for (std::size_t index = 0; index < loot.size(); ++index)
      EXPECT_EQ(annSees(loot.at(index)), index < removed);
    match->removeRule(rules.at(removed % rules.size()));
  }
  EXPECT_THROW(match->setRule({}), std::invalid_argument);
}

}  // namespace
}  // namespace dots

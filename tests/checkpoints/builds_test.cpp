// A checkpoint in another build of its game, and the manual's example.
#include <gmock/gmock.h>

#include "checkpoints/rig.hpp"

namespace checkpoints {
namespace {

using testing::HasSubstr;

struct Ship {
  int hull = 100;
  float fuel = 1;
};
struct Score {
  int wrecks = 0;
};
struct Respawn {
  mw::PlayerId player = mw::PlayerId::None;
};

void declareShips(mw::Game& game) {
  game.replicate<Ship>("ship", {mw::field("hull", &Ship::hull).range(0, 100)});
  game.save<Ship>("tank", {mw::field("fuel", &Ship::fuel)});
  game.saveState<Score>("score", {mw::field("wrecks", &Score::wrecks)});
  game.timer<Respawn>("respawn", {mw::field("player", &Respawn::player)});

  game.match("ships", {.checkpoints = true}, [](mw::Match& match) {
    mw::World& world = match.world();
    Score& score = world.bindResource(Score{});
    match.onCreate([&] { world.spawn(Ship{.hull = 50}); });
    match.onJoin([](mw::Player& player) { player.spawn(Ship{}); });
    match.onTimer<Respawn>([&](const Respawn& respawn) {
      if (mw::Player* player = match.player(respawn.player)) player->spawn(Ship{});
    });
    world.registerSystem("wreck", [&](mw::Query<const Ship, const mw::Owner> ships) {
      ships.each([&](mw::Entity entity, const Ship& ship, const mw::Owner& owner) {
        if (ship.hull > 0) return;
        ++score.wrecks;
        world.commands().despawn(entity);
        match.after(3s, Respawn{owner.player});
      });
    });
  });
}

struct Builds : testing::Test {
  Builds() {
    declareShips(old);
    Rig rig{old, "ships"};
    rig.step({record::Join{ann, {}}, record::Join{bob, {}}});
    rig.world().get<Ship>(rig.match().player(ann)->entity()).hull = 0;
    rig.world().get<Ship>(rig.match().player(bob)->entity()) = {70, 0.25};
    rig.skip(60);
    bytes = rig.save();
  }

  [[nodiscard]] std::string refusal(const std::string& type = "ships") const {
    return textOf<mw::CheckpointError>([&] { const Rig rig{next, type, bytes}; });
  }

  mw::Game old{"ships"}, next{"ships"};
  Bytes bytes;
};

TEST_F(Builds, TheManualsShipRespawnsOnTime) {
  Rig rig{old, "ships", bytes};
  EXPECT_EQ(rig.world().get<Score>().wrecks, 1);
  rig.skip(120);
  EXPECT_FALSE(rig.match().player(ann)->entity());
  rig.step();
  EXPECT_TRUE(rig.match().player(ann)->entity());
}

struct NewShip {
  double shield = 5;
  std::int64_t hull = 0;
};
struct Tank {
  float fuel = 0;
};
struct Weather {
  int wind = 3;
};

TEST_F(Builds, WhatIsAddedHasItsDefaultAndWhatIsRemovedMustBeRetired) {
  next.save<NewShip>("ship", {mw::field("shield", &NewShip::shield), mw::field("hull", &NewShip::hull)});
  next.saveState<Weather>("weather", {mw::field("wind", &Weather::wind)});
  next.save<Tank>("tank", mw::asTag);
  next.match("ships", {.checkpoints = true},
             [](mw::Match& match) { match.world().bindResource(Weather{9}); });
  for (const std::string gone : {"score", "tank.fuel", "respawn"}) {
    EXPECT_THAT(refusal(), HasSubstr("The checkpoint has \"" + gone + "\", which the game does not declare"));
    next.retire(gone);
  }
  const Rig rig{next, "ships", bytes};
  const NewShip& ship = rig.world().get<NewShip>(rig.match().player(bob)->entity());
  EXPECT_EQ(ship.hull, 70);
  EXPECT_EQ(ship.shield, 5);
  EXPECT_EQ(rig.world().get<Weather>().wind, 9);
}

TEST_F(Builds, TablesThatDifferedByARetiredComponentBecomeOne) {
  for (mw::Game* game : {&old, &next}) {
    game->save<Weather>("weather", {mw::field("wind", &Weather::wind)});
    game->match("sky", {.checkpoints = true}, [](mw::Match&) {});
  }
  next.retire("ship");
  next.retire("tank");
  Rig before{old, "sky"};
  before.world().spawn(Weather{1}, Ship{});
  before.world().spawn(Weather{2});
  const Rig after{next, "sky", before.save()};
  std::vector<int> winds;
  after.world().query<mw::With<Weather>>().each(
      [&](mw::Entity each) { winds.push_back(after.world().get<Weather>(each).wind); });
  EXPECT_THAT(winds, testing::ElementsAre(1, 2));
}

TEST_F(Builds, AnotherTypeOrOneThatCannotGoOnIsRefused) {
  next.match("other", {.checkpoints = true}, [](mw::Match&) {});
  next.match("eager", {.checkpoints = true}, [](mw::Match& match) { match.world().spawn(Ship{}); });
  next.match("plain", {}, [](mw::Match&) {});
  next.match("ships", {.checkpoints = true}, [](mw::Match&) {});
  next.timer<Respawn>("respawn", {mw::field("player", &Respawn::player)});
  for (const char* gone : {"ship", "tank", "score"}) next.retire(gone);
  EXPECT_THAT(refusal("other"), HasSubstr("is of the match type \"ships\""));
  EXPECT_THAT(refusal("eager"), HasSubstr("spawn them in Match::onCreate"));
  EXPECT_THAT(refusal("plain"), HasSubstr("does not have checkpoints"));
  EXPECT_THAT(refusal(), HasSubstr("the timer \"respawn\", and the set-up calls no onTimer"));
}

TEST_F(Builds, TheSetUpsTimersAreMatchedUpThoughOthersAreAddedOrEdited) {
  std::string fired;
  const auto note = [&](mw::Match& match, const char* name) {
    return [&fired, &match, name] { fired += name + std::to_string(match.tick()) + ' '; };
  };
  old.match("clock", {.checkpoints = true}, [&](mw::Match& match) {
    match.after(0.5s, note(match, "spent"));
    match.every(1s, note(match, "beat"));
    match.after(2s, note(match, "end"));
  });
  next.match("clock", {.checkpoints = true}, [&](mw::Match& match) {
    match.every(1.5s, note(match, "new"));
    match.after(2.5s, note(match, "end"));
    match.every(1s, note(match, "beat"));
    match.after(0.5s, note(match, "spent"));
  });
  Rig before{old, "clock"};
  before.skip(70);
  Rig after{next, "clock", before.save()};
  after.skip(100);
  EXPECT_EQ(fired, "spent30 beat60 beat120 end150 new160 ");
}

}  // namespace
}  // namespace checkpoints

// Entities that messages name.
#include "host/mail.hpp"
#include "matchwood/client/interpolation.hpp"

namespace dots {
namespace {

using Named = MailTest;

TEST_F(Named, OneThatOnJoinSpawnedHasArrivedBeforeTheMessage) {
  addType("dots", {}, [](mw::Match& match) {
    match.setInterest<Position>({.radius = 10});
    match.onJoin(
        [&match](mw::Player& player) { player.send(Boom{match.world().spawn(Position{105, 100})}); });
  });
  mw::Client& ann = addClient();
  std::size_t shown = 0;
  ann.onMessage<Boomed>([&](const Boomed&) { shown = ann.replica().entities().size(); });
  server().join(ann, {.match = "dots"});
  server().run(100ms);
  EXPECT_EQ(inboxOf(ann).booms, Numbers{105});
  EXPECT_EQ(shown, 2U);
}

TEST_F(Named, RocketsCanBeReadHoweverBrieflyTheyLive) {
  options.link = {.delay = 50ms, .jitter = 20ms, .loss = 0.2};
  addType("dots", {}, [](mw::Match& match) { match.setInterest<Position>({.radius = 200}); });
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  for (const bool sendFirst : {true, false}) {
    for (const int life : {30, 2, 1, 0}) {
      for (int number = 0; number < 20; ++number) {
        const mw::Entity rocket = match.world().spawn(Position{static_cast<float>(number), 100});
        server().tick(life);
        if (sendFirst) match.sendAbout(rocket, Boom{rocket});
        match.world().despawn(rocket);
        if (!sendFirst) match.sendAbout(rocket, Boom{rocket});
        server().tick(number % 3);  // with none, the next takes its place in the world at once
      }
      server().run(3s);
      EXPECT_EQ(std::exchange(inboxOf(ann).booms, {}), upTo(20))
          << life << " ticks, sent first: " << sendFirst;
      EXPECT_EQ(ann.replica().entities().size(), 1U);
    }
  }
}

TEST_F(Named, OneThatTheBudgetHoldsBackCanBeReadOnlyInTheHandler) {
  addType("dots", {.budget = 2000});
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  server().run(1s);
  mw::Entity last;
  for (int number = 1; number <= 5000; ++number)
    last = match.world().spawn(Position{static_cast<float>(number), 0});
  match.sendToAll(Boom{last});
  server().run(300ms);
  EXPECT_EQ(inboxOf(ann).booms, Numbers{5000});
  EXPECT_EQ(ann.replica().find(server().netIdOf(match, last)), nullptr);
}

TEST_F(Named, APlayerWhoseShipDiesCanReadItsKiller) {
  addType("dots", {}, [](mw::Match& match) { match.setInterest<Position>({.radius = 10}); });
  mw::Client& ann = join("ann");
  mw::World& world = server().matchOf(ann).world();
  const mw::Entity killer = world.spawn(Position{105, 100}), cloaked = world.spawn(Position{106, 100});
  server().run(500ms);
  const mw::Entity rocket = world.spawn(Position{101, 100});
  world.addComponent(cloaked, mw::Visibility{mw::Audience::Nobody});
  for (const mw::Entity entity : {killer, cloaked, rocket})
    server().matchOf(ann).sendAbout(entity, Boom{entity});
  world.despawn(rocket);
  world.despawn(server().playerOf(ann).entity());
  server().run(200ms);
  EXPECT_EQ(inboxOf(ann).booms, (Numbers{105, 101}));
}

TEST_F(Named, AHandlerSeesAChangeThatTheBudgetHoldsBack) {
  addType("dots", {.budget = 4000}, [](mw::Match& match) {
    match.world().registerSystem([](mw::Query<Position> all, mw::Match& self) {
      all.each([&](Position& at) { at.y = static_cast<float>(self.world().random().integer(0, 999)); });
    });
  });
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  const mw::Entity door = match.world().spawn(Position{});
  for (int count = 0; count < 1000; ++count) match.world().spawn(Position{});
  server().run(5s);
  match.world().registerSystem([door, ticks = 0](mw::Match& self) mutable {
    ++ticks;
    if (ticks % 11 != 0 || ticks > 20 * 11) return;
    const int number = ticks / 11 - 1;
    self.world().get<Position>(door).x = static_cast<float>(number);
    self.sendToAll(Boom{door});
  });
  server().run(5s);
  EXPECT_EQ(inboxOf(ann).booms, upTo(20));
}

TEST_F(Named, ThoseThatCameAndWentDuringAnOutageOrAResetCanBeRead) {
  addType("dots", {}, [](mw::Match& match) { match.setInterest<Position>({.radius = 10}); });
  mw::Client& ann = join("ann");
  mw::Match& match = server().matchOf(ann);
  server().blackout(ann, 9s);
  server().run(7s);
  for (const float x : {101.0F, 500.0F}) {
    const mw::Entity rocket = match.world().spawn(Position{x, 100});
    server().tick(10);
    match.sendAbout(rocket, Boom{rocket});
    match.world().despawn(rocket);
  }
  match.world().reset(mw::RemovalReason::SceneReplace);
  for (int count = 0; count < 5; ++count) server().playerOf(ann).spawn(Position{7, 7});
  server().run(5s);
  EXPECT_EQ(inboxOf(ann).booms, Numbers{101});
}

TEST_F(Named, WhatAClientMayNotSeeIsNeitherNamedNorCopied) {
  addType("dots", {}, [](mw::Match& match) {
    match.setInterest<Position>({.radius = 50});
    match.setRule([&match](const mw::Player&, mw::Entity entity) {
      return match.world().get<Position>(entity).x != 113;
    });
    match.setTeamRule(
        [&match](mw::TeamId, mw::Entity entity) { return match.world().get<Position>(entity).x != 114; });
  });
  mw::Client &ann = join("ann"), &bob = join("bob");
  mw::Match& match = server().matchOf(ann);
  mw::World& world = match.world();
  std::map<const mw::Client*, int> purses;
  for (mw::Client* client : {&ann, &bob}) {
    client->onMessage<Boomed>([&purses, client](const Boomed& boom) {
      if (const auto* entity = client->replica().find(boom.what))
        purses[client] += entity->has<Purse>() ? 1 : 0;
    });
  }
  const mw::Owner annOwns{ann.session().player};
  for (const int life : {-1, 0, 5}) {
    const std::array entities{
        world.spawn(Position{110, 100}, Purse{9}, annOwns),
        world.spawn(Position{111, 100}, annOwns, mw::Visibility{mw::Audience::Owner}),
        world.spawn(Position{112, 100}, mw::Team{mw::TeamId{3}}, mw::Visibility{mw::Audience::Team}),
        world.spawn(Position{113, 100}),
        world.spawn(Position{114, 100}),
        world.spawn(Position{900, 100}),
        world.spawn(Position{115, 100}, annOwns, mw::Visibility{mw::Audience::Nobody})};
    server().tick(std::max(life, 0));
    for (const mw::Entity entity : entities) {
      match.sendToAll(Boom{entity});
      if (life >= 0) world.despawn(entity);
    }
    server().run(200ms);
    EXPECT_EQ(std::exchange(inboxOf(ann).booms, {}), (Numbers{110, 111, -1, -1, -1, -1, -1})) << life;
    EXPECT_EQ(std::exchange(inboxOf(bob).booms, {}), (Numbers{110, -1, -1, -1, -1, -1, -1})) << life;
  }
  EXPECT_EQ(purses[&ann], 3);
  EXPECT_EQ(purses[&bob], 0);
}

TEST_F(Named, OnTheTimelineAMessageComesWhileItsEntityIsOnScreen) {
  options.link = {.delay = 50ms, .jitter = 10ms};
  mw::Client& ann = addClient();
  mw::Interpolation view{ann};
  Strings order;
  view.onSpawn([&](const mw::InterpolatedEntity& entity) {
    if (entity.owner() == mw::PlayerId::None) order.emplace_back("spawn");
  });
  view.onDespawn([&](const mw::InterpolatedEntity&, mw::DespawnReason) { order.emplace_back("despawn"); });
  view.onMessage<Boomed>([&](const Boomed& boom, std::uint64_t tick) {
    order.emplace_back(view.find(boom.what) ? "boom" : "boom off screen");
    EXPECT_NE(ann.replica().find(boom.what), nullptr);
    EXPECT_NEAR(view.tick(), static_cast<double>(tick) + 1.5, 1.51);
  });
  view.onMessage<Note>([&](const Note&) { order.emplace_back("note"); });
  server().join(ann, {.match = "dots"});
  server().run(1s);
  mw::Match& match = server().matchOf(ann);
  for (int phase = 0; phase < 2; ++phase) {
    const mw::Entity rocket = match.world().spawn(Position{});
    match.sendToAll(Boom{rocket});
    server().tick(30);
    match.sendToAll(Boom{rocket});
    match.world().despawn(rocket);
    server().tick(31);
    EXPECT_EQ(std::exchange(order, {}), (Strings{"spawn", "boom", "boom", "despawn"}));
  }
  match.sendToAll(Note{});
  match.close();
  EXPECT_EQ(endOf(ann), "finished");
  EXPECT_EQ(std::ranges::count(order, "note"), 1);
}

}  // namespace
}  // namespace dots

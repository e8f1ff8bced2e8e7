// Backpacks and chests, and that no crash or second server duplicates an item.
#include <numeric>

#include "outpost/rig.hpp"

namespace outpost {
namespace {

namespace fs = std::filesystem;

TEST(Vaults, ActOnceForEachJobAndEachYield) {
  Vault vault;
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(vault.yield("1", "world", 1, Item::Stone, "ann"), "");
    EXPECT_EQ(vault.yield("2", "world", 2, Item::Stone, "ann"), "");
    EXPECT_EQ(vault.spend("3", Item::Salve, "ann"), "There is none in the backpack");
    EXPECT_EQ(vault.yield("4", "world", 1, Item::Salve, "ann"), "");
    EXPECT_EQ(vault.spend("5", Item::Stone, "ann"), "");
    EXPECT_EQ(vault.move("6", Item::Salve, "ann", 0, "chest"), "That is no longer there");
    EXPECT_EQ(vault.move("7", Item::Stone, "ann", 0, "chest"), "");
    EXPECT_THAT(vault.yield("8", "world", 2, Item::Stone, "ann"), HasSubstr("went back in time"));
  }
  EXPECT_EQ(vault.read("ann"), (Slots{{{}, {Item::Salve, 1}}}));
  EXPECT_EQ(vault.read("chest"), (Slots{{{Item::Stone, 1}}}));
}

TEST(Vaults, HoldSixtyStacksAndLoseNothingWhenFull) {
  Vault vault;
  int number = 0;
  const auto dig = [&](const char* to) {
    return ++number, vault.yield(std::to_string(number), "world", number, Item::Stone, to);
  };
  while (number < slotCount * fullStack) ASSERT_EQ(dig("ann"), "");
  EXPECT_EQ(dig("ann"), "The backpack is full");
  dig("chest");
  EXPECT_EQ(vault.move("move", Item::Stone, "chest", 0, "ann"), "There is no room");
  EXPECT_EQ(countOf(vault.read("ann"), Item::Stone), 1200);
  EXPECT_EQ(countOf(vault.read("chest"), Item::Stone), 1);
}

TEST(Vaults, OpenFormatOneAndNoOtherFile) {
  e2e::TempFolder folder;
  Vault vault;
  EXPECT_THROW(vault.open(folder.write("notes.txt", "These are not items, and must not be overwritten.")),
               std::runtime_error);
  fs::copy_file(MATCHWOOD_SOURCE_DIR "/tests/outpost/fixtures/items-1.db", folder.path("items.db"));
  vault.open(folder.path("items.db"));
  EXPECT_EQ(vault.read("backpack/ann").at(59), (Stack{Item::Salve, 7}));
  EXPECT_EQ(vault.spend("old", Item::Salve, "backpack/ann"), "There is none in the backpack");
  EXPECT_NE(vault.yield("new", "world", 7, Item::Salve, "backpack/ann"), "");
}

Shape underfoot(const Screen& screen, bool build = false) {
  const mw::Vec3 at = screen.self()->get<Body>().at;
  return {static_cast<int>(at.x), static_cast<int>(at.z), build};
}

TEST(Chests, AreSeenOnlyByThoseWhoOpenThem) {
  Rig rig;
  const auto [ann, bob, cat, dan] = rig.joinFour();
  const auto chestOf = [](const Screen* screen) { return screen->nearest<Chest>(); };
  ASSERT_EQ(rig.ask(*ann, underfoot(*ann)), "ok");
  EXPECT_EQ(rig.ask(*ann, Shift{chestOf(ann)->handle(), false, 0, Item::Stone}), "Open the chest first");
  EXPECT_EQ(rig.ask(*ann, Open{ann->nearest<Truck>()->handle()}), "No chest is in reach");
  ASSERT_EQ(rig.ask(*ann, Open{chestOf(ann)->handle()}), "ok");
  ASSERT_EQ(rig.ask(*bob, Open{chestOf(bob)->handle()}), "ok");
  ASSERT_EQ(rig.ask(*ann, Shift{chestOf(ann)->handle(), false, 0, Item::Stone}), "ok");
  EXPECT_EQ(countOf(chestOf(bob)->get<Contents>().slots, Item::Stone), 1);
  EXPECT_FALSE(chestOf(cat)->has<Contents>());
  EXPECT_EQ(std::ranges::count_if(cat->client.replica().entities(), &mw::ReplicaEntity::has<Backpack>), 1);

  ann->client.ask<Done>(Shift{chestOf(ann)->handle(), true, 0, Item::Stone}, [](const auto&) {});
  rig.ask(*bob, Shift{chestOf(bob)->handle(), true, 0, Item::Stone});
  EXPECT_EQ(carried(*ann, Item::Stone) + carried(*bob, Item::Stone), 1);
  bob->client.setInput(Controls{.x = 1});
  rig.server.run(2s);
  EXPECT_FALSE(chestOf(bob)->has<Contents>());
  EXPECT_EQ(rig.ask(*bob, Open{chestOf(bob)->handle()}), "No chest is in reach");
}

TEST(Backpacks, OutliveTheMatchUnlessTheyAreAGuests) {
  Rig rig;
  Screen& ann = rig.join("ann");
  Screen& guest = rig.join("");
  const std::string guests = "backpack/" + guest.client.joinReply().userId;
  for (Screen* screen : {&ann, &guest}) rig.ask(*screen, underfoot(*screen));
  EXPECT_EQ(countOf(rig.services.vault.read(guests), Item::Stone), 1);
  for (Screen* screen : {&ann, &guest}) screen->client.leave();
  ASSERT_TRUE(rig.server.runUntil([&] { return rig.server.host().matches().empty(); }));
  const Screen& again = rig.join("ann");
  rig.server.run(500ms);
  EXPECT_EQ(carried(again, Item::Stone), 1);
  EXPECT_EQ(rig.services.vault.read(guests), Slots{});
}

/// A server with the world "home", in which Ann and Bob play. Several share one file of items.
struct Site : Rig {
  Site(std::uint64_t seed, const e2e::TempFolder& folder, const std::string& name)
      : Rig(seed, folder.path(name)), state(folder.path(name)) {
    services.vault.open(folder.path("items.db"));
    id = createWorld();
    join("ann");
    join("bob");
    groundAtFirst = ground();
    // The disk keeps real time.
    EXPECT_TRUE(
        e2e::eventually([&] { return server.tick(), fs::exists(state / "worlds" / (id + ".mwrec")); }));
  }

  int ground() {
    const auto& cells = world().get<const Terrain>().levels.cells;
    return std::accumulate(cells.begin(), cells.end(), 0);
  }
  int stonesTaken() { return groundAtFirst - ground(); }

  static void shapeNear(Screen& screen, bool build, mw::Random& random) {
    Shape shape = underfoot(screen, build);
    shape.x += static_cast<int>(random.integer(-2, 2));
    shape.z += static_cast<int>(random.integer(-2, 2));
    screen.client.ask<Done>(shape, [](const auto&) {});
  }

  /// Asks for anything, and does not wait.
  void fidget(mw::Random& random) {
    Screen& screen = screens.at(random.integer(0, 1));
    if (screen.client.state() == mw::ClientState::Ended)
      screen.client.join({.matchId = id, .name = &screen == &screens[0] ? "ann" : "bob"});
    const mw::ReplicaEntity* chest = screen.self() ? screen.nearest<Chest>() : nullptr;
    if (!chest) return;
    if (random.chance(0.5)) return shapeNear(screen, random.chance(0.3), random);
    const auto send = [&](const auto& request) { screen.client.ask<Done>(request, [](const auto&) {}); };
    if (!chest->has<Contents>()) return send(Open{chest->handle()});
    send(Shift{chest->handle(), random.chance(0.5), 0, Item::Stone});
  }

  /// As by a power cut: the journals are lost, and the world wakes from its last checkpoint.
  void fallBack() {
    server.restart({.meanwhile = [&] {
      for (const auto& file : fs::directory_iterator{state}) {
        if (file.path().extension() == ".ahead") fs::remove(file);
      }
      fs::remove_all(state / "journals");
    }});
    for (Screen& screen : screens) screen.client.leave();
  }

  void settle() {
    server.holdJobs(false);
    server.run(2s);
    for (Screen& screen : screens) {
      if (screen.client.state() == mw::ClientState::Ended)
        server.join(screen.client, {.matchId = id, .name = &screen == &screens[0] ? "ann" : "bob"});
    }
    server.run(500ms);
  }

  /// Digs until the world yields again.
  void payDebts() {
    for (int cell = 0; cell < 400; ++cell) {
      const Shape dig{94 + cell / 20 % 12, 118 + cell % 20};
      put(screens[0], static_cast<float>(dig.x), static_cast<float>(dig.z));
      const int before = stonesKept();
      ask(screens[0], dig);
      if (stonesKept() > before) return;
    }
    ADD_FAILURE() << "the world never yields again";
  }

  int stonesKept() {
    int stones = 0;
    for (const char* holder : {"backpack/ann", "backpack/bob", "chest/1/home"})
      stones += countOf(services.vault.read(holder), Item::Stone);
    return stones;
  }

  fs::path state;
  std::string id;
  int groundAtFirst = 0;
};

struct Storm : ::testing::TestWithParam<int> {
  /// Both users play on both servers at once, which die at random, with jobs waiting or just done.
  void blow(bool powerCuts) {
    for (int round = 0; round < 6; ++round) {
      for (std::int64_t moves = random.integer(10, 30); moves > 0; --moves) {
        for (Site* site : {&east, &west}) {
          site->fidget(random);
          site->server.holdJobs(random.chance(0.4));
          site->server.tick(random.integer(1, 4));
        }
      }
      Site& victim = random.chance(0.5) ? east : west;
      victim.settle();
      victim.server.holdJobs();
      for (Screen& screen : victim.screens) {
        for (const bool build : {false, false, true}) Site::shapeNear(screen, build, random);
      }
      victim.server.run(300ms);
      // The database then has what the match has yet to hear of.
      if (round % 3 != 0) victim.server.host().runJobs();
      powerCuts&& round % 2 == 1 ? victim.fallBack() : victim.server.restart();
    }
    for (Site* site : {&east, &west}) site->settle();
  }

  e2e::TempFolder folder;
  mw::Random random{mw::Seed{static_cast<std::uint64_t>(GetParam())}};
  Site east{random(), folder, "east"}, west{random(), folder, "west"};
};

TEST_P(Storm, KillsOnTwoServersNeitherMakeNorLoseAStone) {
  blow(false);
  EXPECT_GT(east.stonesKept(), 10);
  EXPECT_EQ(east.stonesKept(), east.stonesTaken() + west.stonesTaken());
  for (Site* site : {&east, &west})
    EXPECT_EQ(site->server.host().stats().counts[mw::Count::MatchesNotRestored], 0U);
}

TEST_P(Storm, WorldsThatGoBackInTimeGiveNoStoneTwice) {
  blow(true);
  for (Site* site : {&east, &west}) site->payDebts();
  EXPECT_GT(east.stonesKept(), 10);
  EXPECT_LE(east.stonesKept(), east.stonesTaken() + west.stonesTaken());
}
INSTANTIATE_TEST_SUITE_P(Seeds, Storm, ::testing::Range(1, 3));

TEST(Chests, DoNotRefillWhenTheirWorldGoesBack) {
  e2e::TempFolder folder;
  Site site{1, folder, "state"};
  Screen& ann = site.screens[0];
  const auto chest = [&] { return ann.nearest<Chest>()->handle(); };
  site.ask(ann, underfoot(ann));
  site.ask(ann, Open{chest()});
  ASSERT_EQ(site.ask(ann, Shift{chest(), false, 0, Item::Stone}), "ok");
  site.server.restart({.planned = true});
  ASSERT_EQ(site.ask(ann, Shift{chest(), true, 0, Item::Stone}), "ok");

  site.fallBack();
  site.settle();
  ASSERT_EQ(countOf(site.world().get<Contents>(site.all<Chest>().front()).slots, Item::Stone), 1)
      << "an old picture";
  site.ask(ann, Open{chest()});
  EXPECT_EQ(ann.nearest<Chest>()->get<Contents>().slots, Slots{});
  EXPECT_EQ(site.ask(ann, Shift{chest(), true, 0, Item::Stone}), "That is no longer there");
  EXPECT_EQ(carried(ann, Item::Stone), 1);
}

}  // namespace
}  // namespace outpost

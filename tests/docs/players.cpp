// The code that docs/players.md shows.
#include "docs/manual.hpp"

namespace manual::players {

struct Position {
  float x = 0;
};
struct Away {};
struct Steer {
  float dx = 0;
};

void setUp(mw::Match& match) {
  mw::World& world = match.world();
  match.onAdmit([](const mw::PlayerInfo& who) -> std::optional<std::string> {
    if (who.name.empty()) return "Choose a name first";
    return std::nullopt;
  });
  match.onJoin([](mw::Player& player) { player.spawn(Position{}); });
  match.onDrop([&world](mw::Player& player) { world.addComponent(player.entity(), Away{}); });
  match.onResume([&world](mw::Player& player) { world.removeComponent<Away>(player.entity()); });
  match.onLeave([&match](mw::Player& player, mw::EndReason reason) {
    if (reason == mw::EndReason::Expired) match.sendToAll(Notice{player.name() + " did not come back"});
  });
}

void walk(mw::Query<Position, const Steer> walkers, const mw::Time& time) {
  walkers.each([&](Position& at, const Steer& steer) { at.x += steer.dx * 5 * time.delta; });
}

void addBots(mw::Match& match) {
  match.fillWithBots({.players = 4}, [](mw::Player& bot) {
    const Position& at = bot.match().world().get<const Position>(bot.entity());
    return Steer{.dx = at.x < 10 ? 1.0F : 0.0F};  // walks to x = 10, and stops
  });
}

struct PlayersPage : testing::Test {
  static mw::Game makeGame() {
    mw::Game game{"field"};
    game.replicate<Position>("position", {mw::field("x", &Position::x)});
    game.replicate<Away>("away");
    game.message<Notice>("notice", noticeFields);
    game.input<Steer>({mw::field("dx", &Steer::dx).range(-1, 1)});
    game.match("field", {.grace = 5s}, [](mw::Match& match) {
      setUp(match);
      match.world().registerSystem(walk);
      if (match.option("bots") == "yes") addBots(match);
    });
    return game;
  }

  Strings heard;
  const mw::Game game = makeGame();
  TestServer server{game};
};

TEST_F(PlayersPage, APlayerIsAdmittedDropsResumesAndExpires) {
  EXPECT_THAT([&] { server.join({.match = "field"}); }, isRefusedWith("Choose a name first"));
  const mw::Client& ann = server.join(addListener(server, heard), {.match = "field", .name = "Ann"});
  mw::Client& bob = server.join({.match = "field", .name = "Bob"});
  server.blackout(bob, 6s);
  EXPECT_TRUE(server.runUntil([&] { return countOf(ann, "away") == 1; }));
  EXPECT_TRUE(server.runUntil([&] { return countOf(ann, "away") == 0; }));
  EXPECT_EQ(countOf(ann, "position"), 2);

  bob.disconnect();
  server.run(11s);
  EXPECT_EQ(heard, Strings{"Bob did not come back"});
  EXPECT_EQ(countOf(ann, "position"), 1);
}

TEST_F(PlayersPage, BotsFillTheMatchAndWalkByTheirInput) {
  mw::Match& match =
      server.matchOf(server.join({.match = "field", .options = {{"bots", "yes"}}, .name = "A"}));
  server.run(3s);
  ASSERT_EQ(match.players().size(), 4U);
  for (const mw::Player* player : match.players())
    EXPECT_NEAR(match.world().get<Position>(player->entity()).x, player->isBot() ? 10 : 0, 0.1);
}

}  // namespace manual::players

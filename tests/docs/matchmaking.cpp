// The code that docs/matchmaking.md shows.
#include <map>

#include "docs/manual.hpp"

namespace manual::matchmaking {

void setUpDuel(mw::Match& match) {
  const std::string map = match.option("map", "dunes");
  if (map != "dunes" && map != "docks") throw mw::JoinRefused{"There is no such map"};
}

void setUpLobby(mw::Match& match) {
  match.onJoin([&match](mw::Player&) {
    if (match.players().size() < 2) return;
    match.moveTogether(match.players(), {.match = "duel", .mode = mw::JoinMode::Create}, {{"round", "1"}});
  });
  match.onMoveFailed([](mw::Player& player, const std::string& reason) { player.send(Notice{reason}); });
}

mw::Game makeGame() {
  mw::Game game{"duels"};
  game.message<Notice>("notice", noticeFields);
  game.match("lobby", {.seats = 2}, setUpLobby);
  game.match("duel", {.seats = 2}, setUpDuel);
  return game;
}

TEST(MatchmakingPage, PlayersMeetByOptionsOrByACode) {
  const mw::Game game = makeGame();
  TestServer server{game};
  mw::Client &ann = server.addClient(), &bob = server.addClient(), &cy = server.addClient();
  ann.join({.match = "duel", .options = {{"map", "docks"}}});  // opens a match
  bob.join({.match = "duel", .options = {{"map", "docks"}}});  // joins Ann
  cy.join({.match = "duel", .isPrivate = true});               // opens one that only a code lets others into
  server.run(1s);
  EXPECT_EQ(&server.matchOf(ann), &server.matchOf(bob));
  EXPECT_NE(&server.matchOf(server.join({.match = "duel"})), &server.matchOf(cy));
  EXPECT_EQ(&server.matchOf(server.join({.code = cy.session().code})), &server.matchOf(cy));
  EXPECT_THAT([&] { server.join({.match = "duel", .options = {{"map", "moon"}}}); },
              isRefusedWith("There is no such map"));
}

TEST(MatchmakingPage, AFullLobbyMovesToOneDuel) {
  const mw::Game game = makeGame();
  TestServer server{game};
  const mw::Client &ann = server.join({.match = "lobby"}), &bob = server.join({.match = "lobby"});
  server.run(1s);
  EXPECT_EQ(ann.session().match, "duel");
  EXPECT_EQ(ann.session().matchId, bob.session().matchId);
  EXPECT_EQ(server.playerOf(bob).info().data.at("round"), "1");
}

struct Account {
  std::string id, name;
  int rating = 0;
};

void requireSignIn(mw::Game& game, const std::map<std::string, Account>& accountsByToken) {
  game.authenticate([&accountsByToken](const mw::JoinOptions& join, const mw::AuthReply& reply) {
    const auto found = accountsByToken.find(join.credentials);
    if (found == accountsByToken.end()) return reply.refuse("Sign in first");
    const Account& user = found->second;
    reply.accept({.userId = user.id, .name = user.name, .data = {{"rating", std::to_string(user.rating)}}});
  });
}

TEST(MatchmakingPage, SignedInPlayersMeetAsTheirRangeWidens) {
  const std::map<std::string, Account> accounts{{"a", {"u1", "Ann", 1000}}, {"b", {"u2", "Bob", 1300}}};
  mw::Game game{"duels"};
  requireSignIn(game, accounts);
  const mw::RatingRule rating{.within = 100, .perSecond = 20, .limit = 500};
  game.match("ranked", {.seats = 2, .minPlayers = 2, .rating = rating}, setUpDuel);
  TestServer server{game};

  EXPECT_THAT([&] { server.join({.match = "ranked"}); }, isRefusedWith("Sign in first"));
  const mw::Client& ann = server.join({.match = "ranked", .credentials = "a"});
  const mw::Client& bob = server.join({.match = "ranked", .credentials = "b"});
  EXPECT_EQ(server.playerOf(ann).info().userId, "u1");
  server.run(9s);
  EXPECT_NE(ann.session().matchId, bob.session().matchId);
  server.run(2s);
  EXPECT_EQ(ann.session().matchId, bob.session().matchId);
}

}  // namespace manual::matchmaking

// The code that docs/matches.md shows.
#include "docs/manual.hpp"

namespace manual::matches {

struct Runner {
  float metres = 0;
};
struct Effort {
  float speed = 0;
};

void setUpRace(mw::Match& match) {
  match.onJoin([](mw::Player& player) { player.spawn(Runner{}); });
  match.world().registerSystem([&match](mw::Query<Runner, const Effort> runners, const mw::Time& time) {
    runners.each([&](Runner& runner, const Effort& effort) {
      runner.metres += effort.speed * time.delta;
      if (runner.metres >= 100) match.close("We have a winner");
    });
  });
}

mw::Game makeGame() {
  mw::Game game{"athletics"};
  game.replicate<Runner>("runner", {mw::field("metres", &Runner::metres).range(0, 110).step(0.01)});
  game.input<Effort>({mw::field("speed", &Effort::speed).range(0, 10)});
  game.match("race", {.seats = 8, .minPlayers = 2}, setUpRace);
  return game;
}

TEST(MatchesPage, ARaceWaitsForTwoAndEndsAtTheLine) {
  const mw::Game game = makeGame();
  TestServer server{game};
  mw::Client& ann = server.addClient();
  ann.input<Effort>({mw::field("speed", &Effort::speed)});
  server.join(ann, {.match = "race"}).setInput(Effort{10});
  server.run(1s);
  EXPECT_EQ(ann.matchState(), mw::MatchState::Waiting);
  EXPECT_EQ(server.matchOf(ann).world().get<Runner>(server.playerOf(ann).entity()).metres, 0);

  server.join({.match = "race"});
  ASSERT_TRUE(server.runUntil([&] { return ann.state() == mw::ClientState::Ended; }, 11s));
  EXPECT_EQ(ann.ending().reason, mw::EndReason::Finished);
  EXPECT_EQ(ann.ending().message, "We have a winner");
}

void setUpRound(mw::Match& match) {
  const mw::TimerId reminder = match.every(2s, [&match] { match.sendToAll(Notice{"Hurry up"}); });
  match.after(5s, [&match, reminder] {
    match.cancel(reminder);
    match.sendToAll(Notice{"Time is up"});
  });
}

TEST(MatchesPage, TimersRepeatUntilTheyAreCancelled) {
  Strings heard;
  mw::Game game{"rounds"};
  game.message<Notice>("notice", noticeFields);
  game.match("round", {}, setUpRound);
  TestServer server{game};
  server.join(addListener(server, heard), {.match = "round"});
  server.run(9s);
  EXPECT_EQ(heard, (Strings{"Hurry up", "Hurry up", "Time is up"}));
}

void takeAnnouncements(mw::Match& match) {
  match.onCommand("announce", [&match](const std::string& text) {
    match.sendToAll(Notice{text});
    return "told " + std::to_string(match.players().size());
  });
}

TEST(MatchesPage, ACommandComesFromAnOperatorOrAnotherMatch) {
  Strings heard;
  std::string answer;
  mw::Game game{"town"};
  game.message<Notice>("notice", noticeFields);
  game.match("lobby", {.seats = 1}, takeAnnouncements);
  TestServer server{game};
  const std::string lobbyId = server.join(addListener(server, heard), {.match = "lobby"}).session().matchId;
  mw::Match& match = server.matchOf(server.join({.match = "lobby"}));

  server.host().command(lobbyId, "announce", "Back in five",
                        [&](const mw::Outcome<std::string>& outcome) { answer = *outcome; });
  server.run(200ms);
  match.tell(lobbyId, "announce", "Ann has won the final");
  server.run(200ms);
  EXPECT_EQ(answer, "told 1");
  EXPECT_EQ(heard, (Strings{"Back in five", "Ann has won the final"}));
}

}  // namespace manual::matches

#include "arena/game.hpp"

#include "arena/duel_match.hpp"

namespace arena {

void define(mw::Game& game, Leaderboard* leaderboard) {
  declareComponents(game);
  game.predict<Position>();
  declareInput(game);
  declareNames(game);
  game.match("arena", {.seats = 16, .spectators = 16, .snapshotInterval = 2},
             [leaderboard](mw::Match& match) {
               setUpArena(match);
               answerNames(match);
               if (leaderboard != nullptr && leaderboard->isOpen()) keepScores(match, *leaderboard);
             });
  hashArenaState(game);
  declareFrontier(game);
  game.match("frontier", {.seats = 100, .snapshotInterval = 2}, setUpFrontier);
  duel::define(game);
}

void keepScores(mw::Match& match, Leaderboard& leaderboard) {
  match.onLeave([&leaderboard](mw::Player& player) {
    mw::Match& played = player.match();
    const Pilot* pilot = played.world().tryGet<Pilot>(player.entity());
    if (pilot == nullptr) return;
    leaderboard.add({played.id(), player.info().userId, player.name(), pilot->score});
    played.startJob([&leaderboard] { leaderboard.save(); });
  });
}

}  // namespace arena

#include "arena/game.hpp"

#include "arena/duel_match.hpp"

namespace arena {

void define(mw::Game& game, Leaderboard* leaderboard) {
  declareComponents(game);
  game.predict<Position>();
  declareInput(game);
  declareNames(game);
  game.match("arena", {.seats = 16, .spectators = 16, .snapshotInterval = 2, .checkpoints = true},
             [leaderboard](mw::Match& match) {
               setUpArena(match);
               answerNames(match);
               announceDrain(match);
               if (leaderboard != nullptr && leaderboard->isOpen()) keepScores(match, *leaderboard);
             });
  hashArenaState(game);
  declareFrontier(game);
  game.match("frontier", {.seats = 100, .snapshotInterval = 2, .checkpoints = true}, [](mw::Match& match) {
    setUpFrontier(match);
    announceDrain(match);
  });
  duel::define(game, {}, [](mw::Match& match) {
    announceDrain(match);
    announceAbsences(match);
  });
  declareNews(game);
}

void keepScores(mw::Match& match, Leaderboard& leaderboard) {
  // A job starts once its tick is over, so all who leave in one tick, as at the close, share one.
  using Results = std::vector<Leaderboard::Result>;
  match.onLeave([&leaderboard, batch = std::shared_ptr<Results>{},
                 batchTick = std::uint64_t{0}](mw::Player& player) mutable {
    mw::Match& played = player.match();
    const Pilot* pilot = played.world().tryGet<Pilot>(player.entity());
    if (pilot == nullptr) return;
    if (std::exchange(batchTick, played.tick()) != played.tick()) {
      batch = std::make_shared<Results>();
      played.startJob([&leaderboard, batch](const mw::JobId& job) { leaderboard.save(job.text, *batch); });
    }
    batch->push_back({played.id(), player.info().userId, player.name(), pilot->score});
  });
}

}  // namespace arena

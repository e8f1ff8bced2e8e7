// The arena as a game that any host can run: the server program, a test or a benchmark.
#pragma once

#include <matchwood/server/game.hpp>

#include "arena/components.hpp"
#include "arena/leaderboard.hpp"

namespace arena {

/// Declares the components, the input and every match type. A leaderboard must outlive the server.
void define(mw::Game& game, Leaderboard* leaderboard = nullptr);

/// Sets up a match of the type "arena": sixteen pilots who shoot at each other among drones and pickups.
void setUpArena(mw::Match& match);

/// Adds what the arena does not replicate to the hashes in recordings.
void hashArenaState(mw::Game& game);

/// The match type "frontier": a hundred pilots in four teams, who each see a small part of 10,000 drones.
void declareFrontier(mw::Game& game);
void setUpFrontier(mw::Match& match);

/// The request "names", and a match's answer to it.
void declareNames(mw::Game& game);
void answerNames(mw::Match& match);

/// The message "news", by which a match tells that the server is about to stop, or who has dropped or left.
void declareNews(mw::Game& game);
void announceDrain(mw::Match& match);
void announceAbsences(mw::Match& match);

/// Saves each player's score as it leaves, however that comes about.
void keepScores(mw::Match& match, Leaderboard& leaderboard);

}  // namespace arena

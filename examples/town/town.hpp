// One large match: a crowd of players among thirty times as many villagers. Each sees about 250 of them.
#pragma once

#include <matchwood/server/game.hpp>

namespace town {

/// Declares the match types "town", for 1,000 players, and "city", which has three times as much of
/// everything.
void define(matchwood::Game& game);

}  // namespace town

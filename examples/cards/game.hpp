// Hearts for four. Bots play the chairs that nobody holds.
#pragma once

#include <matchwood/server/game.hpp>

namespace cards {

/// The game ends once someone has this many points, and the lowest score wins.
inline constexpr int losingScore = 50;

matchwood::Game makeGame();

}  // namespace cards

// The match type "duel": two fighters among walls, with a hitscan beam, a slow bolt, knockback and rounds.
#pragma once

#include <matchwood/server/game.hpp>
#include <matchwood/server/lag_compensation.hpp>

#include "arena/duel.hpp"

namespace arena::duel {

/// Declares the duel's types and its match type. `extend` runs after each match's set-up.
void define(mw::Game& game, const mw::LagOptions& lag = {},
            const std::function<void(mw::Match&)>& extend = {});

}  // namespace arena::duel

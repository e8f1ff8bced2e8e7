// Where a match's bytes and time go, as rates.
#pragma once

#include <matchwood/server/game.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

void profileMatch(const Game& game, Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving

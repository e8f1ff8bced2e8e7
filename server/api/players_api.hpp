// Finds players across all of a server's matches.
#pragma once

#include "api/common.hpp"

namespace matchwood::serving {

void findPlayers(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving

// A draining server's side of a fleet's hand-over: each offer of a gateway takes one match to another server.
#pragma once

#include <matchwood/http/router.hpp>

#include "process/mover.hpp"

namespace matchwood::serving {

/// Handles `POST /v1/departures`, once the API key has been checked. It answers when the move has ended.
void depart(Mailbox& mailbox, Mover& mover, const HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving

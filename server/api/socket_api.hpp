// GET /v1/socket: the WebSocket handshake, which carries the ticket.
#pragma once

#include <matchwood/http/message.hpp>
#include "process/mailbox.hpp"
#include "process/monitor.hpp"

namespace matchwood::serving {

/// The answer that upgrades the connection and then passes it to the host. Throws a 400 or 426 for a request
/// that is no such handshake.
HttpResponse acceptSocket(const HttpRequest& request, const transport::Address& caller, Mailbox& mailbox,
                          StreamBytes& counts, transport::Duration timeout);

}  // namespace matchwood::serving

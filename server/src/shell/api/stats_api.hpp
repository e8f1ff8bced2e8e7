// The figures that the dashboard charts. They come from the monitor, so the tick's thread does nothing.
#pragma once

#include "shell/http/json.hpp"
#include "shell/tick_loop.hpp"

namespace matchwood::shell {

void reportStats(const TickLoop& loop, const HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::shell

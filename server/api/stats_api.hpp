// The figures that the dashboard charts. They come from the monitor, so the tick's thread does nothing.
#pragma once

#include <matchwood/http/json.hpp>
#include "process/tick_loop.hpp"

namespace matchwood::serving {

void reportStats(const TickLoop& loop, const HttpRequest& request, const HttpReply& reply);

}  // namespace matchwood::serving

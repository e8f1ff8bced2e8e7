// The server's Prometheus metrics. Every label has a fixed set of values.
#pragma once

#include <matchwood/service/logging.hpp>
#include <matchwood/service/public_gate.hpp>
#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// The text of /metrics. Safe from any thread.
std::string renderMetrics(const TickLoop& loop, const HttpCounts& http, const Logging& logging);

}  // namespace matchwood::serving

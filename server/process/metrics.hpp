// The server's Prometheus metrics. Every label has a fixed set of values.
#pragma once

#include <matchwood/service/logging.hpp>
#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// What the public API counts. Safe from any thread.
struct HttpCounts {
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::uint64_t> limited = 0;  ///< Refused by a limit on their source.
};

/// The text of /metrics. Safe from any thread.
std::string renderMetrics(const TickLoop& loop, const HttpCounts& http, const Logging& logging);

}  // namespace matchwood::serving

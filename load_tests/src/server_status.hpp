// What the server says of itself at /v1/status, which needs no token.
#pragma once

#include <matchwood/load/run.hpp>
#include <matchwood/support/histogram.hpp>

namespace matchwood::load {

struct ServerStatus {
  std::vector<std::string> matchTypes;
  std::size_t matches = 0;
  std::size_t players = 0;
  double ticksPerSecond = 0;
  FineHistogram latenessMs;  ///< Since the server started, as is the next.
  FineHistogram tickTimeMs;
};

/// Blocks for up to five seconds. Throws std::runtime_error when nothing answers, and gives nothing when
/// the answer is not a status, as from a gateway.
std::optional<ServerStatus> fetchStatus(const Plan& plan);

}  // namespace matchwood::load

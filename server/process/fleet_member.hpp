// Puts a server in an Agones Fleet.
#pragma once

#include <matchwood/fleet/sidecar.hpp>

#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// Null unless the server runs beside Agones' sidecar. `loop` must outlive it.
inline std::unique_ptr<Sidecar> joinFleet(const Config& config, TickLoop& loop) {
  if (config.agonesPort == 0) return nullptr;
  return std::make_unique<Sidecar>(
      FleetMember{.sidecarPort = config.agonesPort,
                  .maxMatches = config.maxMatches,
                  .allocationTimeout = config.allocationTimeout,
                  .knowsItsAddress = !config.publicAddress.empty(),
                  .stats = [&loop] { return loop.monitor().read().host; },
                  .draining = [&loop] { return loop.monitor().draining.load(); },
                  .takePlace = [&loop](const FleetPlace& place) { return loop.takePlace(place); },
                  .retire = [&loop] { return loop.retire(); }});
}

}  // namespace matchwood::serving

// Puts a server in an Agones Fleet.
#pragma once

#include <matchwood/fleet/sidecar.hpp>

#include "api/public_api.hpp"
#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// Asks the host anew each time, and gives its last answer, so that the sidecar's thread never waits for a
/// tick.
inline std::function<bool()> whetherItTakesPlayers(TickLoop& loop) {
  return [&loop, answer = std::make_shared<std::atomic<bool>>(true)] {
    std::ignore = loop.mailbox().post(Mailbox::Lane::Operator, [answer](Host& host, Time /*now*/) {
      *answer = host.vacancy().takesPlayers;
    });
    return answer->load();
  };
}

/// Null unless the server runs beside Agones' sidecar. `loop` and `api` must outlive it.
inline std::unique_ptr<Sidecar> joinFleet(const Config& config, TickLoop& loop, const PublicApi& api) {
  if (config.agonesPort == 0) return nullptr;
  return std::make_unique<Sidecar>(
      FleetMember{.sidecarPort = config.agonesPort,
                  .maxMatches = config.maxMatches,
                  .allocationTimeout = config.allocationTimeout,
                  .knowsItsAddress = !config.publicAddress.empty(),
                  .stats = [&loop] { return loop.monitor().read().host; },
                  .draining = [&loop] { return loop.monitor().draining.load(); },
                  .takesPlayers = whetherItTakesPlayers(loop),
                  .needed = [&api] { return api.neededByGateway(); },
                  .takePlace = [&loop](const FleetPlace& place) { return loop.takePlace(place); },
                  .retire = [&loop] { return loop.retire(); }});
}

}  // namespace matchwood::serving

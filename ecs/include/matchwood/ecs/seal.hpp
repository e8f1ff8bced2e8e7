// For a host that must know of everything that enters a scene, as one that records it does.
#pragma once

#include <matchwood/ecs/fwd.hpp>

namespace matchwood {

/// Between ticks. From now on a `sendTo` from outside this world and its descendants into any of them throws,
/// with `advice` in the message. `advice` must outlive the world.
void seal(World& world, const char* advice);

}  // namespace matchwood

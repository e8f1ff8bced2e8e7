// Blended lists are made again for each frame. Each thread keeps their boxes, so that this needs no
// allocation.
#pragma once

#include "matchwood/protocol/component_values.hpp"

namespace matchwood::client_detail {

/// Clears `values`, and keeps those of its small boxes that nothing else has.
void recycle(ComponentValues& values);
/// Replaces a box that is shared with a copy, if there is a spare one to hold it.
void unshare(BoxRef& box);

}  // namespace matchwood::client_detail

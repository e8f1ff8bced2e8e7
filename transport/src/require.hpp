// The check of options that a caller gives.
#pragma once

#include <stdexcept>

namespace matchwood::transport {

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

}  // namespace matchwood::transport

// The largest schema that a server sends and a client takes, as a FlatBuffer.
#pragma once

#include <cstddef>

namespace matchwood {

inline constexpr std::size_t maxSchemaBytes = 32'000'000;

}  // namespace matchwood

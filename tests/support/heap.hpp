// Counts what goes through operator new. Linking this replaces that operator for the whole program.
#pragma once

#include <cstdint>

namespace heap {

std::int64_t allocations();
std::int64_t frees();
std::int64_t liveBytes();
/// All that malloc has lent, `realloc` included. Under a sanitizer it is 0.
std::int64_t mallocBytes();

}  // namespace heap

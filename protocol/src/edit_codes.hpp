// What the writer and the reader of edits must agree on.
#pragma once

#include "matchwood/protocol/edits.hpp"
#include "quantize.hpp"

namespace matchwood::edit_codes {

// The orders of Golomb codes.
inline constexpr unsigned keptOrder = 4;
inline constexpr unsigned runOrder = 4;
inline constexpr unsigned differenceOrder = 3;

/// A wider word may go as its difference from before.
inline constexpr unsigned widestPlainWord = 8;
/// Fewer items than this are never coded as runs.
inline constexpr std::size_t leastWithRuns = 8;

}  // namespace matchwood::edit_codes

// Whole-number arithmetic for what both ends must work out alike. No result passes 2^53, so JavaScript
// agrees.
#pragma once

#include <cmath>
#include <cstdint>

namespace matchwood::replication {

/// Rounded down. The float only gives it a place to start.
inline std::int64_t squareRoot(std::int64_t square) {
  auto root = static_cast<std::int64_t>(std::sqrt(static_cast<double>(square)));
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return root;
}

/// For a divisor above zero.
constexpr std::int64_t dividedDown(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// The low `bits` of a difference, as a signed number, so that an angle goes the short way round.
constexpr std::int32_t wrapped(std::uint32_t difference, unsigned bits) {
  return static_cast<std::int32_t>(difference << (32 - bits)) >> (32 - bits);
}

}  // namespace matchwood::replication

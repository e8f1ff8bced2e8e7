// How much of a match one client is sent: how far it sees, and how many bytes it gets.
#pragma once

#include <cstddef>

namespace matchwood {

/// A client sees the entities within `radius` of its focus, and keeps them until they are `hysteresis` times
/// the radius further out.
struct Interest {
  double radius = 0;
  double hysteresis = 0.1;
};

/// Bytes a second to each client.
inline constexpr std::size_t defaultBudget = 64'000;
inline constexpr std::size_t minBudget = 1'000;

}  // namespace matchwood

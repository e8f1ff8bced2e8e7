// How much of a match one client is sent: how far it sees, and how many bytes it gets.
#pragma once

#include <cstddef>
#include <cstdint>

namespace matchwood {

/// A client sees the entities within `radius` of its focus, and keeps them until they are `hysteresis` times
/// the radius further out.
struct Interest {
  double radius = 0;
  double hysteresis = 0.1;
};

/// One of a match's rules of visibility.
enum class RuleId : std::uint32_t { None };

/// Bytes a second to each client.
inline constexpr std::size_t defaultBudget = 64'000;
inline constexpr std::size_t minBudget = 1'000;

}  // namespace matchwood

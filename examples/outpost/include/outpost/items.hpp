// What players carry and store.
#pragma once

#include <array>
#include <cstdint>

namespace outpost {

enum class Item : std::uint8_t { None, Stone, Salve };

inline constexpr int slotCount = 60;
inline constexpr int fullStack = 20;

struct Stack {
  Item item = Item::None;
  int count = 0;
  friend bool operator==(const Stack&, const Stack&) = default;
};
using Slots = std::array<Stack, slotCount>;

}  // namespace outpost

// Entity: the handle by which a game refers to a row of a scene.
#pragma once

#include <compare>
#include <cstdint>

namespace matchwood {

/// A 12-byte handle, null when zeroed. Once its entity is gone it is never alive again, in any scene.
class Entity {
 public:
  constexpr Entity() = default;
  /// Rebuilds a handle from its parts. Parts that name no entity give a handle that is not alive.
  constexpr Entity(std::uint64_t registryId, std::uint32_t index, std::uint16_t generation)
      : stampLow_{static_cast<std::uint32_t>(registryId << 16U) | generation},
        stampHigh_{static_cast<std::uint32_t>(registryId >> 16U)},
        index_{index} {}

  /// Dense and small within a scene, so it can index a side table. Reused after a despawn.
  [[nodiscard]] constexpr std::uint32_t index() const { return index_; }
  /// Tells apart the successive holders of an index.
  [[nodiscard]] constexpr std::uint16_t generation() const { return static_cast<std::uint16_t>(stampLow_); }
  /// The scene it belongs to. This alone depends on other scenes: keep it out of state hashes.
  [[nodiscard]] constexpr std::uint64_t registryId() const { return stamp() >> 16U; }
  /// Unique within its scene for ever, and the same in a replay.
  [[nodiscard]] constexpr std::uint64_t id() const { return std::uint64_t{generation()} << 32U | index_; }
  /// Registry id and generation in one word, so that one comparison checks both.
  [[nodiscard]] constexpr std::uint64_t stamp() const { return std::uint64_t{stampHigh_} << 32U | stampLow_; }

  constexpr explicit operator bool() const { return stamp() != 0; }
  friend constexpr auto operator<=>(Entity, Entity) = default;

 private:
  // In this order the stamp travels in one register and the index in another.
  std::uint32_t stampLow_ = 0;
  std::uint32_t stampHigh_ = 0;
  std::uint32_t index_ = 0;
};

/// A name for an entity that survives saving and loading. Made on first request, and never zero.
enum class Uid : std::uint64_t {};

}  // namespace matchwood

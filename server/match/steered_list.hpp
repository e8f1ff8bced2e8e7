// The entities that one player has been given, oldest first. It finds `Player::entity`, and the character
// that the player's view follows.
#pragma once

#include <map>
#include <vector>

#include "matchwood/replication/components.hpp"
#include "matchwood/replication/type_access.hpp"

namespace matchwood::hosting {

class SteeredList {
 public:
  enum class Way : std::uint8_t { Spawned, Controlled, Borrowed };

  /// `kind` is the same for entities that came with the same components.
  void add(const World& world, Entity entity, Way way, const void* kind);
  void remove(Entity entity);

  [[nodiscard]] Entity last(const World& world, PlayerId player) const;
  /// Among those that have a `position`: the newest that was handed over, or was spawned with the same
  /// components as the first. Failing that, the newest. So a new life wins over the shots and campfires of
  /// any life.
  [[nodiscard]] Entity character(World& world, PlayerId player, const TypeAccess& position);

  /// For checkpoints, in which a kind is a number.
  struct Image {
    struct Item {
      Entity entity;
      Way way = Way::Spawned;
      std::uint32_t kind = 0;
    };
    std::vector<Item> items;
    std::size_t sweepAt = 0;
    std::uint32_t characterKind = 0;
  };
  [[nodiscard]] Image image(const std::map<const void*, std::uint32_t>& numberOfKind) const;
  /// Throws `CheckpointError`.
  void restore(const Image& image, std::span<const void* const> kinds);

 private:
  struct Entry {
    Entity entity;
    Way way;
    const void* kind;
  };

  /// Removals are applied together, so that giving up many entities costs no more than one pass.
  void settle() const;

  mutable std::vector<Entry> entries_;
  mutable std::vector<std::uint64_t> removed_;  // by `Entity::id()`
  std::size_t sweepAt_ = 16;
  const void* characterKind_ = nullptr;
};

}  // namespace matchwood::hosting

// Hashes a match's state, part by part. The hashes are stored, so how they are made is part of the format.
#pragma once

#include <map>
#include <unordered_map>

#include "journal/shapes.hpp"
#include "matchwood/ecs/writes.hpp"
#include "matchwood/replication/game_types.hpp"

namespace matchwood::recording {

struct PartHash {
  std::uint32_t part, value;
};
/// In order of part, and without those that are 0.
using PartHashes = std::vector<PartHash>;

/// Calls `visit(PartHash)` for each part whose hash is not in `after` as it is in `before`.
template <class Visit>
void eachChange(const PartHashes& before, const PartHashes& after, const Visit& visit) {
  auto old = before.begin();
  for (const PartHash& hash : after) {
    for (; old != before.end() && old->part < hash.part; ++old) visit(PartHash{old->part, 0});
    const bool wasThere = old != before.end() && old->part == hash.part;
    if (!wasThere || old->value != hash.value) visit(hash);
    if (wasThere) ++old;
  }
  for (; old != before.end(); ++old) visit(PartHash{old->part, 0});
}

/// What the large tables of one world added to each part, so that they are not read again until they may have
/// changed.
class HashMemo {
 public:
  /// Gives `sum()`, or what that gave last time. `type` is null for a sum over the entities alone.
  template <class Sum>
  std::uint64_t recall(const World& world, std::uint32_t part, const ComponentType* type,
                       std::span<const Entity> entities, const Sum& sum) {
    constexpr std::size_t leastRows = 64;
    if (entities.size() < leastRows) return sum();
    const auto [table, number] = ecs_detail::tableHolding(world, entities.front());
    Known& known = known_[{world.uid(), part, number}];
    if (type ? table.mayHaveChanged(*type, known.era) : table.rearrangedIn >= known.era)
      known = {ecs_detail::eraOf(world), sum()};
    return known.sum;
  }

 private:
  struct Known {
    ecs_detail::Era era = 0;
    std::uint64_t sum = 0;
  };

  std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint16_t>, Known> known_;
};

/// Covers which entities live, the random source, and the declared members of each replicated or hashed type
/// at full precision. Padding, addresses and the order of rows or keys do not count. Immutable.
class StateHasher {
 public:
  /// `version` is the recording's.
  StateHasher(const GameTypes& game, std::uint8_t version);

  [[nodiscard]] const std::vector<Shape>& parts() const { return shapes_; }
  /// A component that no entity has hashes to 0, and costs nothing.
  void hash(World& world, PartHashes& hashes, HashMemo& memo) const;
  void hash(World& world, PartHashes& hashes) const {
    HashMemo empty;
    hash(world, hashes, empty);
  }

 private:
  std::vector<RegisteredType> types_;  // by part, after those that are no type
  std::vector<Shape> shapes_;
  std::unordered_multimap<const void*, std::uint32_t> componentParts_;  // by the ECS's key
  std::vector<std::uint32_t> resourceParts_;
  std::uint8_t version_;
};

}  // namespace matchwood::recording

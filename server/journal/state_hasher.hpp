// Hashes a match's state, part by part. The hashes are stored, so how they are made is part of the format.
#pragma once

#include <unordered_map>

#include "journal/shapes.hpp"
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

/// Covers which entities live, the random source, and the declared members of each replicated or hashed type
/// at full precision. Padding, addresses and the order of rows or keys do not count. Immutable.
class StateHasher {
 public:
  /// `version` is the recording's.
  StateHasher(const GameTypes& game, std::uint8_t version);

  [[nodiscard]] const std::vector<Shape>& parts() const { return shapes_; }
  /// A component that no entity has hashes to 0, and costs nothing.
  void hash(World& world, PartHashes& hashes) const;

 private:
  std::vector<RegisteredType> types_;  // by part, after those that are no type
  std::vector<Shape> shapes_;
  std::unordered_multimap<const void*, std::uint32_t> componentParts_;  // by the ECS's key
  std::vector<std::uint32_t> resourceParts_;
  std::uint8_t version_;
};

}  // namespace matchwood::recording

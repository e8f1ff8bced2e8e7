// Hashes a match's state, part by part. The hashes are stored, so how they are made is part of the format.
#pragma once

#include "journal/shapes.hpp"
#include "matchwood/replication/game_types.hpp"

namespace matchwood::recording {

/// Covers which entities live, the random source, and the declared members of each replicated or hashed type
/// at full precision. Padding, addresses and the order of rows do not count. Immutable.
class StateHasher {
 public:
  explicit StateHasher(const GameTypes& game);

  [[nodiscard]] const std::vector<Shape>& parts() const { return shapes_; }
  /// One for each part. A component that no entity has hashes to 0.
  void hash(World& world, std::vector<std::uint32_t>& hashes) const;

 private:
  std::vector<RegisteredType> types_;
  std::vector<Shape> shapes_;
};

}  // namespace matchwood::recording

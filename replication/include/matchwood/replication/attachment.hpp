// What carries an entity: a seat, a deck, a parent. `Stage::attach` sets it.
#pragma once

#include <array>

#include "matchwood/ecs/entity.hpp"
#include "matchwood/protocol/vectors.hpp"

namespace matchwood {

/// In 2D, z is 0 and the rotation is about z.
struct Pose {
  Vec3 at;
  Quat facing;
};

/// A point that is given relative to `pose`, in the world; and the reverse.
[[nodiscard]] Vec3 toWorld(const Pose& pose, const Vec3& local);
[[nodiscard]] Vec3 toLocal(const Pose& pose, const Vec3& world);

enum class Axis : std::uint8_t { X, Y, Z };

namespace attaching {

/// A pose at the precision of any game's position.
struct Place {
  std::array<double, 3> at{};
  std::array<double, 4> facing{0, 0, 0, 1};
  bool operator==(const Place&) const = default;
};

}  // namespace attaching

/// Spawn whatever can ride with one. The entity's own position stays in the world's coordinates.
struct Attachment {
  Entity base;  ///< Null while nothing carries it.
  Vec3 at;      ///< Relative to the base, as is `facing`.
  Quat facing;

  // Where it was last carried to. What has moved it since then is its own motion.
  attaching::Place carriedTo;
  bool wasCarried = false;
};

}  // namespace matchwood

// Rotations that turn at a steady rate, in whole numbers. Straight lines through a rotation's words would
// miss the curve, and jump whenever another component becomes the largest.
#pragma once

#include <array>

#include "matchwood/protocol/schema.hpp"

namespace matchwood::replication {

inline constexpr std::int64_t quaternionOne = 1 << 24;
/// x, y, z and w, in parts of `quaternionOne`.
using FixedRotation = std::array<std::int64_t, 4>;

/// A quaternion's phase, which is half the angle that it turns by, has this many units to a full circle.
inline constexpr std::int64_t spinCircle = 1 << 26;
/// The axis, with the phase for each tick as its length. No component is further from zero than `maxSpin`.
using Spin = std::array<std::int64_t, 3>;
inline constexpr std::int64_t maxSpin = spinCircle / 4;

/// `ticks` counts modulo `spinCircle`, so it can go back too.
FixedRotation turned(const FixedRotation& from, const Spin& spin, std::uint32_t ticks);
/// The one that goes the short way, near enough. `ticks` is from 1 to 65,535.
Spin spinBetween(const FixedRotation& from, const FixedRotation& to, std::uint32_t ticks);

/// The grid of a quantized quaternion's components.
class RotationGrid {
 public:
  RotationGrid() = default;
  explicit RotationGrid(const FieldInfo& field);
  /// A much finer or coarser step is past what these numbers hold.
  static bool serves(const FieldInfo& field) {
    return field.kind == FieldKind::Quaternion && field.step >= 1e-5 && field.step <= 0.25;
  }

  [[nodiscard]] FixedRotation rotationIn(const Word* words) const;
  /// How far, in sixteenths of a step, the `rank`th word that is sent is past `word`, when `largest` is left
  /// out.
  [[nodiscard]] std::int64_t ahead(const FixedRotation& rotation, Word largest, unsigned rank,
                                   Word word) const;
  /// A quarter of a step, in parts of `quaternionOne`.
  [[nodiscard]] std::int64_t grain() const { return unit_ >> 18; }

 private:
  std::int64_t lowest_ = 0;
  std::int64_t unit_ = 0;  // the step, in parts of 2^40
};

/// The first of the largest components.
Word largestOf(const FixedRotation& rotation);

}  // namespace matchwood::replication

// Values between two ticks. Clients and lag compensation share these rules, so both see the same motion.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace matchwood::blend {

inline constexpr double turn = 2 * std::numbers::pi;

/// A number at a tick.
struct Point {
  double tick = 0, value = 0;
};

/// The least change that can be a teleport, for a field of that step, which is 0 if it has none.
inline double leastJump(double step) { return step > 0 ? 100 * step : 1; }

/// Whether a change is so much faster than the motion on either side of it that it must be a teleport.
inline bool isJump(std::optional<Point> before, Point from, Point to, std::optional<Point> after) {
  constexpr double abruptness = 4;
  const auto speed = [](Point a, Point b) { return std::abs(b.value - a.value) / (b.tick - a.tick); };
  if (!before && !after) return false;
  const double around = std::max(before ? speed(*before, from) : 0, after ? speed(to, *after) : 0);
  return speed(from, to) > abruptness * around;
}

/// The short way from one angle to another, from -π to π.
inline double angleBetween(double from, double to) { return std::remainder(to - from, turn); }

/// The same direction, from 0 up to 2π.
inline double wrapped(double angle) { return angle - turn * std::floor(angle / turn); }

/// x, y, z and w.
using Rotation = std::array<double, 4>;

inline double dot(const Rotation& a, const Rotation& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/// Turns the short way at a steady rate. A share above 1 goes on turning.
inline Rotation slerp(const Rotation& from, const Rotation& to, double share) {
  const double cosine = dot(from, to);
  const double angle = std::acos(std::min(std::abs(cosine), 1.0));
  const bool tiny = angle < 1e-4;
  const double ofFrom = tiny ? 1 - share : std::sin((1 - share) * angle) / std::sin(angle);
  const double ofTo = (tiny ? share : std::sin(share * angle) / std::sin(angle)) * (cosine < 0 ? -1 : 1);
  Rotation between{};
  for (std::size_t axis = 0; axis < between.size(); ++axis)
    between[axis] = ofFrom * from[axis] + ofTo * to[axis];
  return between;
}

}  // namespace matchwood::blend

#include "pages/rotation_forecast.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::replication {
namespace {

constexpr double hair = 1.234e-6;

std::array<double, 4> rotationIn(const FieldInfo& field, const Word* words) {
  std::array<double, 4> rotation{};
  double squares = 0;
  for (Word axis = 0, next = 1; axis < 4; ++axis) {
    if (axis == words[0]) continue;
    rotation[axis] = static_cast<double>(field.lowest + words[next++]) * field.step;
    squares += rotation[axis] * rotation[axis];
  }
  rotation[words[0]] = squares < 0.9 ? std::sqrt(1 - squares) : 0;
  return rotation;
}

}  // namespace

RotationForecast::RotationForecast(const FieldInfo& field, const Word* newer, const Word* older, double reach)
    : rotation_(rotationIn(field, newer)), largest_(newer[0]) {
  const std::array<double, 4> before = rotationIn(field, older);
  double dot = 0;
  for (std::size_t axis = 0; axis < 4; ++axis) dot += rotation_[axis] * before[axis];
  const double sign = dot < -hair ? -1 : 1;
  const double angle = std::acos(std::clamp(sign * dot, 0.0, 1 - hair));
  const double ofNewer = std::sin((1 + reach) * angle) / std::sin(angle);
  const double ofOlder = sign * std::sin(reach * angle) / std::sin(angle);
  for (std::size_t axis = 0; axis < 4; ++axis)
    rotation_[axis] = ofNewer * rotation_[axis] - ofOlder * before[axis];
  for (Word axis = 0; axis < 4; ++axis) {
    if (std::abs(rotation_[axis]) > std::abs(rotation_[largest_]) + hair) largest_ = axis;
  }
}

Word RotationForecast::expected(const FieldInfo& field, Word largest, unsigned rank) const {
  const double component =
      rotation_[rank < largest ? rank : rank + 1] * (rotation_[largest] < -hair ? -1 : 1);
  const double word = component / field.step - static_cast<double>(field.lowest) + 0.5 + 1000 * hair;
  return static_cast<Word>(std::clamp(word, 0.0, static_cast<double>(field.maxWord)));
}

}  // namespace matchwood::replication

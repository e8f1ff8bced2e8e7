#include "pages/spin.hpp"

#include <algorithm>

#include "pages/fixed_point.hpp"

namespace matchwood::replication {
namespace {

/// In radians, as parts of `quaternionOne`.
constexpr std::int64_t quarterCircle = 26'353'589;

FixedRotation product(const FixedRotation& a, const FixedRotation& b) {
  return {(a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]) >> 24,
          (a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0]) >> 24,
          (a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3]) >> 24,
          (a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]) >> 24};
}

struct SineAndCosine {
  std::int64_t sine, cosine;
};

/// By their series. `phase` is from 0 up to `spinCircle`.
SineAndCosine sineAndCosine(std::int64_t phase) {
  const std::int64_t angle = (phase % maxSpin) * quarterCircle >> 24;
  const std::int64_t square = angle * angle >> 24;
  std::int64_t sine = quaternionOne, cosine = quaternionOne;
  for (std::int64_t term = 12; term > 0; term -= 2) {
    sine = quaternionOne - (square * sine >> 24) / (term * (term + 1));
    cosine = quaternionOne - (square * cosine >> 24) / (term * (term - 1));
  }
  SineAndCosine result{angle * sine >> 24, cosine};
  for (std::int64_t quarters = phase / maxSpin; quarters > 0; --quarters)
    result = {result.cosine, -result.sine};
  return result;
}

std::int64_t lengthOf(std::int64_t x, std::int64_t y, std::int64_t z) {
  return squareRoot(x * x + y * y + z * z);
}

}  // namespace

FixedRotation turned(const FixedRotation& from, const Spin& spin, std::uint32_t ticks) {
  const std::int64_t largest = std::max({std::abs(spin[0]), std::abs(spin[1]), std::abs(spin[2])});
  if (largest == 0) return from;
  // Scaled up, so that the length of a slow spin is exact enough to divide by.
  std::int64_t scale = 1;
  while (largest * scale < maxSpin / 2) scale *= 2;
  const std::int64_t length = lengthOf(spin[0] * scale, spin[1] * scale, spin[2] * scale);
  const auto [sine, cosine] = sineAndCosine((length + scale / 2) / scale * (ticks % spinCircle) % spinCircle);
  const auto along = [&, size = sine](std::size_t axis) {
    return dividedDown(spin[axis] * scale * size, length);
  };
  return product({along(0), along(1), along(2), cosine}, from);
}

Spin spinBetween(const FixedRotation& from, const FixedRotation& to, std::uint32_t ticks) {
  const FixedRotation change = product(to, {-from[0], -from[1], -from[2], from[3]});
  const std::int64_t sign = change[3] < 0 ? -1 : 1;
  const std::int64_t sine = lengthOf(change[0], change[1], change[2]), cosine = sign * change[3];
  if (sine == 0) return {};
  // A close guess at the angle, and one step of Newton's method.
  const auto inPhase = [](std::int64_t radians) { return dividedDown(radians * maxSpin, quarterCircle); };
  std::int64_t phase = std::min(inPhase(3 * sine * quaternionOne / (2 * quaternionOne + cosine)), maxSpin);
  const SineAndCosine guessed = sineAndCosine(phase);
  phase = std::clamp<std::int64_t>(phase + inPhase((sine * guessed.cosine - cosine * guessed.sine) >> 24), 0,
                                   maxSpin);
  const auto along = [&](std::size_t axis) { return dividedDown(sign * change[axis] * phase, sine * ticks); };
  return {along(0), along(1), along(2)};
}

RotationGrid::RotationGrid(const FieldInfo& field)
    : lowest_(field.lowest), unit_(static_cast<std::int64_t>(field.step * 0x1p40)) {}

FixedRotation RotationGrid::rotationIn(const Word* words) const {
  FixedRotation rotation{};
  std::int64_t rest = quaternionOne * quaternionOne;
  for (Word axis = 0, next = 1; axis < 4; ++axis) {
    if (axis == words[0]) continue;
    rotation[axis] = std::clamp((lowest_ + words[next++]) * unit_ >> 16, -quaternionOne, quaternionOne);
    rest -= rotation[axis] * rotation[axis];
  }
  rotation[words[0]] = squareRoot(std::max<std::int64_t>(rest, 0));
  return rotation;
}

std::int64_t RotationGrid::ahead(const FixedRotation& rotation, Word largest, unsigned rank,
                                 Word word) const {
  const std::int64_t component =
      rotation[rank < largest ? rank : rank + 1] * (rotation[largest] < 0 ? -1 : 1);
  return dividedDown(component * (1 << 20), unit_) - 16 * (lowest_ + word);
}

Word largestOf(const FixedRotation& rotation) {
  return static_cast<Word>(
      std::ranges::max_element(rotation, {}, [](std::int64_t part) { return std::abs(part); }) -
      rotation.begin());
}

}  // namespace matchwood::replication

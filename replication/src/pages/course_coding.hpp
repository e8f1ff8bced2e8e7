// A new course, coded against what the words themselves and the last course say of it.
#pragma once

#include "pages/fixed_point.hpp"
#include "pages/page_layout.hpp"
#include "pages/symbols.hpp"

namespace matchwood::replication {

/// A first course has its speeds rounded to multiples of this, which makes it cheaper. One that lasts is
/// refined.
inline constexpr std::int64_t coarseSpeed = 16;

/// One entity, as both ends know it once its words are coded.
struct CourseSetting {
  const ColumnGroup& group;
  const std::uint8_t* bits;  ///< Of each of the component's columns.
  const Word* before;        ///< Its words and courses in the newer baseline, if it is there.
  std::uint32_t tick, age;
};

namespace course_detail {

using Speeds = std::array<std::int64_t, 3>;

/// `slope` is what its words suggest, and rounding alone can put that off by `doubt`. False for speeds past
/// `limit`.
template <class Coder>
bool codeSpeeds(Coder& coder, Speeds& speeds, std::size_t axes, const Speeds& slope, std::int64_t doubt,
                const std::optional<Speeds>& last, std::int64_t limit) {
  // Most are of an entity that has been steady for as long as its words tell.
  const std::int64_t reach = doubt / coarseSpeed + 1;
  const auto stepsOff = [&](std::size_t axis) {
    return speeds[axis] / coarseSpeed - dividedDown(slope[axis] + coarseSpeed / 2, coarseSpeed);
  };
  bool isNear = true;
  for (std::size_t axis = 0; axis < axes; ++axis)
    isNear &= speeds[axis] % coarseSpeed == 0 && std::abs(stepsOff(axis)) <= reach;
  if (doubt > 0 && coder.flag(isNear, last ? chance::quarter : chance::likely)) {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      if (slope[axis] == 0 && coder.flag(speeds[axis] == 0, chance::usual)) continue;
      const std::int64_t off =
          coder.oneOf(static_cast<Word>(stepsOff(axis) + reach), static_cast<Word>(2 * reach + 1)) - reach;
      speeds[axis] = (dividedDown(slope[axis] + coarseSpeed / 2, coarseSpeed) + off) * coarseSpeed;
      if (std::abs(speeds[axis]) > limit) return false;
    }
    return true;
  }
  const auto sizeFrom = [&](const Speeds& guess, std::int64_t unit) {
    std::size_t bits = 0;
    for (std::size_t axis = 0; axis < axes; ++axis)
      bits += speeds[axis] == 0 ? 0 : bitsFor(std::abs(speeds[axis] - guess[axis]) / unit);
    return static_cast<Word>(
        bits / std::max<std::size_t>(axes - std::count(speeds.begin(), speeds.begin() + axes, 0), 1));
  };
  const bool refines = last && coder.flag(sizeFrom(*last, 1) < sizeFrom(slope, 1), chance::quarter);
  const Speeds& guess = refines ? *last : slope;
  const bool isCoarse =
      std::ranges::all_of(speeds, [](std::int64_t speed) { return speed % coarseSpeed == 0; });
  const std::int64_t unit = coder.flag(isCoarse, refines ? chance::seldom : chance::usual) ? coarseSpeed : 1;
  const unsigned order = 2 * coder.oneOf(std::min<Word>((sizeFrom(guess, unit) + 1) / 2, 11), 12);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (axes > 1 && coder.flag(speeds[axis] == 0, chance::seldom)) continue;
    const std::int64_t near = dividedDown(guess[axis], unit);
    speeds[axis] =
        (near + codeSigned(coder, static_cast<std::int32_t>(speeds[axis] / unit - near), order)) * unit;
    if (std::abs(speeds[axis]) > limit) return false;
  }
  return true;
}

/// In eighths of a step. A course that starts in this snapshot is within half a step of its word.
template <class Coder>
std::int32_t codeStart(Coder& coder, std::int32_t off) {
  if (coder.flag(std::abs(off) > 4, chance::rare)) return codeSigned(coder, off, 3);
  return static_cast<std::int32_t>(coder.oneOf(off + 4, 9)) - 4;
}

template <class Coder>
bool codeAxes(Coder& coder, const CourseSetting& at, const Word* words, Word* course) {
  const ColumnGroup& group = at.group;
  const bool hadOne = at.before && group.isOnCourse(at.before);
  Speeds speeds{}, slope{}, last{};
  for (std::size_t axis = 0; axis < group.columns.size(); ++axis) {
    const std::uint32_t column = group.columns[axis];
    speeds[axis] = AxisCourse::in(course[axis]).speed;
    if (!at.before) continue;
    const std::int64_t moved = wrapped(words[column] - at.before[column], at.bits[column]);
    slope[axis] = std::clamp<std::int64_t>(dividedDown(moved << AxisCourse::fineBits, at.age),
                                           -AxisCourse::maxSpeed, AxisCourse::maxSpeed);
    last[axis] = AxisCourse::in(at.before[group.course + axis]).speed;
  }
  if (!codeSpeeds(coder, speeds, group.columns.size(), slope,
                  at.before ? (1 << AxisCourse::fineBits) / at.age : 0,
                  hadOne ? std::optional{last} : std::nullopt, AxisCourse::maxSpeed))
    return false;
  for (std::size_t axis = 0; axis < group.columns.size(); ++axis) {
    // It starts on an eighth of a step, near to where its word puts it.
    AxisCourse made{static_cast<std::int32_t>(speeds[axis])};
    const Word near =
        ((words[group.columns[axis]] << AxisCourse::fineBits) - made.placeAt(at.tick) + 256) >> 9;
    if (made.speed != 0)
      made.start = static_cast<std::uint8_t>(
          2 * (near + codeStart(coder, wrapped(AxisCourse::in(course[axis]).start / 2 - near, 7))));
    course[axis] = made.word();
  }
  return true;
}

template <class Coder>
bool codeRotation(Coder& coder, const CourseSetting& at, const Word* words, Word* course) {
  const ColumnGroup& group = at.group;
  const FixedRotation now = group.grid.rotationIn(words + group.columns[0]);
  RotationCourse made = RotationCourse::in(course);
  const Spin slope =
      at.before ? spinBetween(group.grid.rotationIn(at.before + group.columns[0]), now, at.age) : Spin{};
  const bool hadOne = at.before && group.isOnCourse(at.before);
  if (!codeSpeeds(coder, made.spin, 3, slope, 0,
                  hadOne ? std::optional{RotationCourse::in(at.before + group.course).spin} : std::nullopt,
                  maxSpin))
    return false;

  // A rotation and its negative are the same.
  const FixedRotation start = turned(now, made.spin, 0 - at.tick);
  const Word largest = largestOf(start);
  const std::int64_t sign =
      coder.flag((made.start[largest] < 0) != (start[largest] < 0), chance::even) ? -1 : 1;
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    const std::int64_t near = dividedDown(sign * start[axis] + group.grid.grain() / 2, group.grid.grain());
    made.start[axis] = near + codeSigned(coder, static_cast<std::int32_t>(made.start[axis] - near), 2);
    if (std::abs(made.start[axis]) > 2 * quaternionOne / group.grid.grain()) return false;
  }
  made.store(course);
  return true;
}

}  // namespace course_detail

/// `words` are the entity's, and `course` is zeros for the decoder to fill.
template <class Coder>
void codeCourse(Coder& coder, const CourseSetting& at, const Word* words, Word* course) {
  const bool isRotation = at.group.kind == ColumnGroup::Kind::Rotation;
  if (isRotation ? course_detail::codeRotation(coder, at, words, course)
                 : course_detail::codeAxes(coder, at, words, course))
    return;
  std::fill_n(course, at.group.courseWords, 0);
  coder.fail();
}

}  // namespace matchwood::replication

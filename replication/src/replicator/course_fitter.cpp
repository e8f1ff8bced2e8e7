#include "replicator/course_fitter.hpp"

#include <numbers>

#include "matchwood/protocol/native.hpp"
#include "pages/course_coding.hpp"

namespace matchwood::replication {
namespace {

constexpr double fineStep = 1 << AxisCourse::fineBits;
/// In steps: how far a move may be from the last ones and still be steady, and how far a course may be off.
constexpr double steadiness = 0.04;
constexpr double tolerance = 0.25;

/// How long one group has been steady, in captures, and what to do about it.
struct Run {
  static constexpr std::uint8_t paidFor = 30;
  static constexpr std::uint8_t firstPatience = 32, waryPatience = 16, leastPatience = 2, mostPatience = 200;

  std::uint8_t patience;  // zero until the group has been seen once
  std::uint8_t sinceFit;
  std::uint16_t length;

  enum class Next : std::uint8_t { Keep, Drop, Fit, Refine };

  /// `hasDrifted()` is asked only about a course whose motion is still steady.
  template <class Drifted>
  Next after(bool isSteady, bool isMoving, bool hasCourse, Drifted hasDrifted) {
    constexpr std::uint16_t longest = 1000;
    sinceFit += sinceFit < paidFor ? 1 : 0;
    const bool drifted = isSteady && hasCourse && hasDrifted();
    if (isSteady && (!drifted || sinceFit >= paidFor)) {
      length += length < longest ? 1 : 0;
      if (!drifted && (hasCourse || !isMoving || length < patience)) return Next::Keep;
      sinceFit = 0;
      return drifted ? Next::Refine : Next::Fit;
    }
    if (drifted) {
      patience = static_cast<std::uint8_t>(std::clamp(4 * patience, int{waryPatience}, int{mostPatience}));
    } else if (length >= paidFor + (hasCourse ? patience / 2 : 0)) {
      patience = leastPatience;
    } else if (hasCourse) {
      patience = static_cast<std::uint8_t>(std::clamp(2 * patience, int{waryPatience}, int{mostPatience}));
    }
    length = 1;
    return Next::Drop;
  }

  /// Takes the latest speed into the mean of this run's.
  void average(Word& mean, float speed) const {
    const float before = std::bit_cast<float>(mean);
    mean = std::bit_cast<Word>(length <= 1 ? speed : before + (speed - before) / static_cast<float>(length));
  }
};

/// For a course's speed.
std::int64_t rounded(Word mean, Run::Next next) {
  const std::int64_t unit = next == Run::Next::Refine ? 1 : coarseSpeed;
  return std::llround(std::bit_cast<float>(mean) / static_cast<double>(unit)) * unit;
}

}  // namespace

CourseFitter::CourseFitter(const ComponentLayout& layout, const Codec& codec)
    : words_(layout.width - layout.fields->words) {
  for (const ColumnGroup& columns : layout.groups) {
    if (columns.courseWords == 0) continue;
    const bool isRotation = columns.kind == ColumnGroup::Kind::Rotation;
    Group group{&columns, columns.course - layout.fields->words, words_};
    for (const std::uint32_t column :
         std::span{columns.columns}.first(isRotation ? 1 : columns.columns.size())) {
      for (const auto& [field, native, offset] : codec.sourcesOf(column)) {
        const bool isAngle = field->kind == FieldKind::Angle;
        const double step = isAngle ? 2 * std::numbers::pi / field->count : field->step;
        group.axes.push_back({native, offset, fineStep / step, fineStep * static_cast<double>(field->lowest),
                              field->min, field->max, isAngle});
        if (isAngle) group.axes.back().max = 2 * std::numbers::pi;
      }
    }
    if (group.axes.size() != columns.columns.size()) continue;
    constexpr std::array forAxes{followAxes<1>, followAxes<2>, followAxes<3>};
    group.follow = isRotation ? followRotation : forAxes.at(group.axes.size() - 1);
    // The run, then the last numbers, then the mean speeds.
    words_ += static_cast<std::uint32_t>(1 + group.axes.size() + (isRotation ? 3 : group.axes.size()));
    groups_.push_back(std::move(group));
  }
}

template <std::size_t Count>
bool CourseFitter::followAxes(const Group& group, const char* object, std::uint32_t tick, std::uint32_t ticks,
                              Word* kept) {
  Word* const course = kept + group.course;
  Word* const means = kept + group.notes + 1 + Count;
  Run run = std::bit_cast<Run>(kept[group.notes]);
  const auto time = static_cast<float>(ticks);
  std::array<Word, Count> places;
  std::array<float, Count> moves;
  float farthest = 0, surprise = 0;
  Word anyCourse = 0;
  for (std::size_t index = 0; index < Count; ++index) {
    const Axis& axis = group.axes[index];
    double number = loadFloat(axis.native, object + axis.offset);
    const bool isAngle = Count == 1 && axis.isAngle;
    if (isAngle) number -= axis.max * std::floor(number / axis.max);
    number = number > axis.min ? std::min(number, axis.max) : axis.min;
    places[index] = static_cast<Word>(static_cast<std::int64_t>(number * axis.scale - axis.origin));
    double move = static_cast<std::int32_t>(places[index] -
                                            std::exchange(kept[group.notes + 1 + index], places[index]));
    if (const double circle = axis.max * axis.scale; isAngle && 2 * std::abs(move) > circle)
      move -= std::copysign(circle, move);
    moves[index] = static_cast<float>(move);
    farthest = std::max(farthest, std::abs(moves[index]));
    surprise = std::max(surprise, std::abs(moves[index] - std::bit_cast<float>(means[index]) * time));
    anyCourse |= course[index];
  }
  if (run.patience == 0) {
    kept[group.notes] = std::bit_cast<Word>(Run{Run::firstPatience});
    return true;
  }
  const auto hasDrifted = [&] {
    constexpr auto allowed = static_cast<std::int32_t>(tolerance * fineStep);
    for (std::size_t index = 0; index < Count; ++index) {
      const AxisCourse axis = AxisCourse::in(course[index]);
      if (axis.speed != 0 && std::abs(wrapped(axis.placeAt(tick) - places[index], 16)) > allowed) return true;
    }
    return false;
  };
  const bool isSteady =
      surprise <= float{steadiness * fineStep} && farthest < float{AxisCourse::maxSpeed - coarseSpeed} * time;
  if (isSteady && farthest == 0 && anyCourse == 0 && run.length >= Run::paidFor) {
    std::fill_n(means, Count, 0);
    return false;
  }
  // One that seldom reaches another step is cheap already.
  const Run::Next next = run.after(isSteady, farthest > float{fineStep / 8}, anyCourse != 0, hasDrifted);
  kept[group.notes] = std::bit_cast<Word>(run);
  for (std::size_t index = 0; index < Count; ++index) run.average(means[index], moves[index] / time);
  if (next == Run::Next::Keep) return true;
  for (std::size_t index = 0; index < Count; ++index) {
    const std::int64_t speed = next == Run::Next::Drop ? 0 : rounded(means[index], next);
    AxisCourse axis{static_cast<std::int32_t>(
        std::clamp<std::int64_t>(speed, -AxisCourse::maxSpeed, AxisCourse::maxSpeed))};
    if (axis.speed != 0)
      axis.start = static_cast<std::uint8_t>(2 * ((places[index] - axis.placeAt(tick) + 256) >> 9));
    course[index] = axis.word();
  }
  return true;
}

bool CourseFitter::followRotation(const Group& group, const char* object, std::uint32_t tick,
                                  std::uint32_t ticks, Word* kept) {
  using Quaternion = std::array<double, 4>;
  Word* const course = kept + group.course;
  Word* const last = kept + group.notes + 1;
  Word* const means = last + 4;
  Run run = std::bit_cast<Run>(kept[group.notes]);
  Quaternion now, before;
  for (std::size_t axis = 0; axis < 4; ++axis)
    now[axis] = loadFloat(group.axes[axis].native, object + group.axes[axis].offset);
  const double size = std::sqrt(now[0] * now[0] + now[1] * now[1] + now[2] * now[2] + now[3] * now[3]);
  FixedRotation fixed;
  const std::array<Word, 4> was{last[0], last[1], last[2], last[3]};
  for (std::size_t axis = 0; axis < 4; ++axis) {
    now[axis] = std::isnormal(size) ? now[axis] / size : axis == 3 ? 1 : 0;
    before[axis] = static_cast<std::int32_t>(
                       std::exchange(last[axis], static_cast<Word>(std::llround(now[axis] * 0x1p30)))) /
                   0x1p30;
    fixed[axis] = static_cast<std::int32_t>(last[axis]) >> 6;
  }
  if (run.patience == 0) {
    kept[group.notes] = std::bit_cast<Word>(Run{Run::firstPatience});
    return true;
  }

  // The turn from `before` to `now`, as a spin over all the ticks.
  const double cosine = now[0] * before[0] + now[1] * before[1] + now[2] * before[2] + now[3] * before[3];
  std::array<double, 3> moves;
  for (std::size_t x = 0; x < 3; ++x) {
    const std::size_t y = (x + 1) % 3, z = (x + 2) % 3;
    moves[x] = now[x] * before[3] - now[3] * before[x] - now[y] * before[z] + now[z] * before[y];
  }
  const double sine = std::sqrt(moves[0] * moves[0] + moves[1] * moves[1] + moves[2] * moves[2]);
  const double perRadian = spinCircle / (2 * std::numbers::pi);
  const double step = fineStep / group.axes.front().scale;
  bool isSteady = std::abs(cosine) > 0.5;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    moves[axis] *=
        sine > 0 ? std::copysign(std::atan2(sine, std::abs(cosine)) / sine * perRadian, cosine) : 0;
    isSteady &= std::abs(moves[axis] - double{std::bit_cast<float>(means[axis])} * ticks) <=
                steadiness * step * perRadian;
  }
  const RotationGrid& grid = group.columns->grid;
  const auto hasDrifted = [&] {
    const FixedRotation expected = RotationCourse::in(course).at(grid, tick);
    const Word largest = largestOf(fixed);
    const std::int64_t sign = (expected[largest] < 0) == (fixed[largest] < 0) ? 1 : -1;
    for (std::size_t axis = 0; axis < 4; ++axis) {
      if (static_cast<double>(std::abs(sign * expected[axis] - fixed[axis])) >
          1.5 * tolerance * step * quaternionOne)
        return true;
    }
    return false;
  };
  const bool hasCourse =
      std::any_of(course, course + RotationCourse::words, [](Word word) { return word != 0; });
  if (isSteady && !hasCourse && run.length >= Run::paidFor && std::equal(was.begin(), was.end(), last)) {
    std::fill_n(means, 3, 0);
    return false;
  }
  const Run::Next next = run.after(isSteady, sine > step / 8, hasCourse, hasDrifted);
  kept[group.notes] = std::bit_cast<Word>(run);
  for (std::size_t axis = 0; axis < 3; ++axis)
    run.average(means[axis], static_cast<float>(moves[axis] / ticks));
  if (next == Run::Next::Keep) return true;
  RotationCourse made{};
  if (next != Run::Next::Drop) {
    for (std::size_t axis = 0; axis < 3; ++axis) made.spin[axis] = rounded(means[axis], next);
    made.start = turned(fixed, made.spin, 0 - tick);
    for (std::int64_t& part : made.start) part = dividedDown(part + grid.grain() / 2, grid.grain());
  }
  made.store(course);
  return true;
}

}  // namespace matchwood::replication

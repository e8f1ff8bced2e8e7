// How a page holds each component: its words as columns, in groups that move together, and then its courses.
//
// A *course* says where a group will be at any tick, more finely than a step, for as long as it moves or
// spins steadily. The server works it out, and it travels and is acknowledged as part of the frame. It only
// makes the words cheaper to send: a client shows those words, and never the course.
#pragma once

#include "matchwood/protocol/by_component.hpp"
#include "pages/page_frame.hpp"
#include "pages/spin.hpp"

namespace matchwood::replication {

struct ColumnGroup {
  enum class Kind : std::uint8_t {
    Axes,      ///< A vector, the fields x, y and z, or an angle.
    Rotation,  ///< A quantized quaternion.
    Others,
  };
  Kind kind;
  std::vector<std::uint32_t> columns;
  /// Where its course is among the slot's words. They are all zero while it has none.
  std::uint32_t course = 0, courseWords = 0;
  RotationGrid grid;

  [[nodiscard]] bool isOnCourse(const Word* words) const {
    return std::any_of(words + course, words + course + courseWords, [](Word word) { return word != 0; });
  }
};

/// A course has a word for each axis: its speed, in 4,096ths of a step for each tick, times 256, plus its
/// place at tick 0, in sixteenths of a step, modulo 16 steps.
struct AxisCourse {
  static constexpr unsigned fineBits = 12;
  static constexpr std::int32_t maxSpeed = (1 << 23) - 1;

  std::int32_t speed = 0;
  std::uint8_t start = 0;

  static AxisCourse in(Word word) {
    return {static_cast<std::int32_t>(word) >> 8, static_cast<std::uint8_t>(word)};
  }
  [[nodiscard]] Word word() const { return static_cast<Word>(speed) << 8 | start; }
  /// Where it is at that tick, in 4,096ths of a step, modulo 16 steps.
  [[nodiscard]] Word placeAt(std::uint32_t tick) const {
    return (Word{start} << 8) + static_cast<Word>(speed) * tick;
  }
};

/// A rotation's course is its rotation at tick 0, in the grid's grains, and then its spin.
struct RotationCourse {
  static constexpr std::uint32_t words = 7;

  FixedRotation start;
  Spin spin;

  static RotationCourse in(const Word* from);
  void store(Word* to) const;
  [[nodiscard]] FixedRotation at(const RotationGrid& grid, std::uint32_t tick) const;
};

struct ComponentLayout {
  explicit ComponentLayout(const FieldInfo& root);

  const FieldInfo* fields;
  std::vector<std::uint8_t> bits;  ///< Of each column.
  std::vector<ColumnGroup> groups;
  std::uint32_t width;  ///< Of its words and its courses together.
  std::vector<const FieldInfo*> boxes;
  bool isPlain;  ///< It has only numbers and references, so every word is always in use.
};

/// The most that a new value takes in a page, beyond its whole bits.
std::size_t framingBitsOf(const ComponentLayout& layout);

class PageLayout {
 public:
  explicit PageLayout(std::span<const ComponentInfo> components) : components_(components) {}

  /// Whether that is a component's number, or the number of its mark.
  [[nodiscard]] bool has(std::uint64_t number) const {
    return number < 2 * streamedMark && number % streamedMark < components_.size();
  }
  /// Made on first need.
  [[nodiscard]] const ComponentLayout& of(std::uint32_t number) const;
  /// After this, several threads may ask about the component at once.
  void prepare(std::uint32_t component) const {
    std::ignore = of(component);
    std::ignore = of(streamedMark + component);
  }

 private:
  std::span<const ComponentInfo> components_;
  mutable ByComponent<std::unique_ptr<ComponentLayout>> used_;
};

}  // namespace matchwood::replication

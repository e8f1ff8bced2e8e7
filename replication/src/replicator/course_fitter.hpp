// Watches a component's unrounded numbers, and gives a course to each group that moves or spins steadily.
//
// A course costs about as much as it saves in thirty snapshots. So an entity must be steady for a while to
// get one, and for less or for longer according to how its earlier courses paid.
#pragma once

#include "matchwood/protocol/codec.hpp"
#include "pages/page_layout.hpp"

namespace matchwood::replication {

class CourseFitter {
 public:
  CourseFitter(const ComponentLayout& layout, const Codec& codec);

  /// What it keeps for one entity: the courses as a page holds them, and then its own notes. They start as
  /// zeros.
  [[nodiscard]] std::uint32_t words() const { return words_; }
  /// `ticks` is the time since the last capture. False once the object has stood still for so long that calls
  /// have no effect until it moves.
  bool follow(const void* object, std::uint32_t tick, std::uint32_t ticks, Word* kept) const {
    bool goesOn = false;
    for (const Group& group : groups_)
      goesOn |= group.follow(group, static_cast<const char*>(object), tick, ticks, kept);
    return goesOn;
  }

 private:
  /// An axis in 4,096ths of a step is its number times `scale`, less `origin`.
  struct Axis {
    Native native;
    std::size_t offset;
    double scale, origin, min, max;
    bool isAngle;
  };
  struct Group {
    const ColumnGroup* columns;
    std::uint32_t course, notes;  // among the kept words
    std::vector<Axis> axes;
    bool (*follow)(const Group&, const char* object, std::uint32_t tick, std::uint32_t ticks, Word* kept);
  };

  template <std::size_t Count>
  static bool followAxes(const Group& group, const char* object, std::uint32_t tick, std::uint32_t ticks,
                         Word* kept);
  static bool followRotation(const Group& group, const char* object, std::uint32_t tick, std::uint32_t ticks,
                             Word* kept);

  std::vector<Group> groups_;
  std::uint32_t words_;
};

}  // namespace matchwood::replication

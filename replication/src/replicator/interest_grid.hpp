// Finds the entities near a point. Rebuilt at each capture, from quantized positions.
#pragma once

#include <cmath>

#include "matchwood/replication/interest.hpp"
#include "replicator/page_set.hpp"

namespace matchwood::replication {

class InterestGrid {
 public:
  using Point = std::array<float, 3>;

  /// Throws `std::invalid_argument` if the component has no axes or the radius is no use.
  InterestGrid(const Capture& capture, std::size_t component, const Interest& interest);

  [[nodiscard]] bool hasPosition(const CapturedEntity& captured) const {
    return captured.kind->find(component_) != nullptr;
  }
  [[nodiscard]] Point positionOf(Place place) const {
    const CapturedEntity& captured = capture_[place];
    return positionIn(capture_.values().of(captured, *captured.kind->find(component_)).words);
  }
  /// The copy must have one.
  [[nodiscard]] Point positionOf(const EntityCopy& copy) const;
  [[nodiscard]] bool areWithinRadius(const Point& first, const Point& second) const {
    return squaredDistance(first, second) <= interest_.radius * interest_.radius;
  }
  /// Whether a centre that moves like this can lose sight of what it had within its radius.
  [[nodiscard]] bool isJump(const Point& from, const Point& to) const {
    return std::sqrt(squaredDistance(from, to)) > interest_.radius * interest_.hysteresis;
  }

  [[nodiscard]] const Interest& interest() const { return interest_; }
  [[nodiscard]] double distanceBetween(Place first, Place second) const {
    return std::sqrt(squaredDistance(positionOf(first), positionOf(second)));
  }
  /// In radii. Nothing beyond the radius plus its hysteresis.
  [[nodiscard]] std::optional<double> distanceInReach(const Point& centre, Place place) const {
    const double distance = std::sqrt(squaredDistance(positionOf(place), centre)) / interest_.radius;
    return distance <= 1 + interest_.hysteresis ? std::optional{distance} : std::nullopt;
  }

  void rebuild(std::span<const Place> places, Crew& crew);
  void trim() {
    trimLists(items_, order_, starts_, indexOfPlace_, sorted_[0], sorted_[1], sorted_[2], members_);
  }

  /// Which entities one viewer keeps with no further thought. One serves any number of viewers in turn.
  class Kept {
   public:
    void trim() { trimLists(stamps_); }

   private:
    friend InterestGrid;
    std::vector<std::uint32_t> stamps_;  // in the grid's order
    std::uint32_t stamp_ = 0;
  };
  /// For the next viewer.
  void keepNone(Kept& kept) const;
  /// Adds those of a page's entities that are within reach, and whose view depends on nothing else: any
  /// client may see them, and they have no children. Gives their slots.
  Slots keepInReach(const Page& page, const Point& centre, Kept& kept) const;
  [[nodiscard]] bool isKept(Place place, const Kept& kept) const {
    const std::size_t index = indexOf(place);
    return members_[index].place == place && kept.stamps_[index] == kept.stamp_;
  }

  /// True only if distance alone keeps it from that viewer, unless it is the viewer's own.
  [[nodiscard]] bool isOutOfReach(const CapturedEntity& entity, const Point& centre) const {
    const Place place = capture_.placeOfIndex(entity.entity.index());
    if (place >= indexOfPlace_.size() || entity.id == NetId::None) return false;
    const std::size_t index = indexOf(place);
    return members_[index].idIfOrdinary == entity.id && squaredDistance(index, centre) > squaredReach_;
  }

  struct Near {
    Place place;
    float squaredDistance;
  };
  /// Lists the other entities within the radius plus its hysteresis.
  void listNear(const Point& centre, const Kept& kept, std::vector<Near>& found) const;
  [[nodiscard]] double inRadii(const Near& found) const {
    return std::sqrt(found.squaredDistance) / interest_.radius;
  }
  /// Points whose ranks are close have much of their view in common.
  [[nodiscard]] std::uint64_t rankOf(const Point& point) const {
    constexpr std::int64_t rowsInBand = 2 * cellsInReach;
    return static_cast<std::uint64_t>(cellOf(point[rowAxis_]) / rowsInBand << 32 | cellOf(point[0]));
  }

 private:
  struct Axis {
    const FieldInfo* field;
    std::size_t offset;
  };
  struct Member {
    Place place = noPlace;
    NetId idIfOrdinary = NetId::None;
  };
  struct Item {
    Point at;
    Member member;
    std::uint32_t bucket;
  };

  static constexpr std::int64_t cellsInReach = 2;
  static constexpr std::int64_t leastSide = 8;

  static float squaredDistance(const Point& from, const Point& to) {
    const float x = from[0] - to[0], y = from[1] - to[1], z = from[2] - to[2];
    return x * x + y * y + z * z;
  }
  [[nodiscard]] float squaredDistance(std::size_t index, const Point& to) const {
    return squaredDistance({sorted_[0][index], sorted_[1][index], sorted_[2][index]}, to);
  }
  /// For a place that is not in the grid, any index.
  [[nodiscard]] std::size_t indexOf(Place place) const {
    return std::min<std::size_t>(indexOfPlace_[place], items_.size());
  }
  void readItems(std::span<const Place> places, Item* items) const;
  [[nodiscard]] Point positionIn(const Word* words) const;
  [[nodiscard]] std::int64_t cellOf(float coordinate) const;
  /// The grid repeats, so that it covers any world in memory that depends only on the number of entities.
  [[nodiscard]] std::size_t bucketOf(std::int64_t column, std::int64_t row) const {
    return static_cast<std::size_t>((row & (side_ - 1)) * side_ + (column & (side_ - 1)));
  }

  const Capture& capture_;
  std::size_t component_;
  Interest interest_;
  double cellsPerUnit_;
  std::vector<Axis> axes_;
  std::size_t rowAxis_ = 1;  // y or z, whichever the entities spread along more
  std::int64_t side_ = leastSide;
  float squaredReach_;
  std::vector<Item> items_;
  std::vector<std::uint32_t> starts_, order_, indexOfPlace_;
  // In the order of their buckets, and then a page's worth of blanks, so that a scan can take that many at
  // once.
  std::array<std::vector<float>, 3> sorted_;
  std::vector<Member> members_;
};

}  // namespace matchwood::replication

// Finds the entities near a point. Rebuilt at each capture, from quantized positions.
#pragma once

#include <cmath>

#include "matchwood/replication/interest.hpp"
#include "replicator/capture.hpp"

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

  /// In radii. Nothing beyond the radius plus its hysteresis.
  [[nodiscard]] std::optional<double> distanceInReach(const Point& centre, Place place) const {
    const double distance = std::sqrt(squaredDistance(positionOf(place), centre)) / interest_.radius;
    return distance <= 1 + interest_.hysteresis ? std::optional{distance} : std::nullopt;
  }

  void rebuild(std::span<const Place> places);
  void trim() { trimLists(items_, sorted_, buckets_, starts_); }

  struct Near {
    Place place;
    float squaredDistance;
  };
  /// The entities within the radius plus its hysteresis. They are put in `room`.
  [[nodiscard]] std::span<const Near> near(const Point& centre, std::vector<Near>& room) const;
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
  struct Item {
    Point at;
    Place place;
  };

  static constexpr std::int64_t cellsInReach = 2;
  static constexpr std::int64_t leastSide = 8;

  static float squaredDistance(const Point& from, const Point& to) {
    const float x = from[0] - to[0], y = from[1] - to[1], z = from[2] - to[2];
    return x * x + y * y + z * z;
  }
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
  std::vector<Item> items_, sorted_;
  std::vector<std::uint32_t> buckets_;  // of each item
  std::vector<std::uint32_t> starts_;
};

}  // namespace matchwood::replication

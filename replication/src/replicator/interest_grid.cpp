#include "replicator/interest_grid.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "matchwood/protocol/record.hpp"

namespace matchwood::replication {

InterestGrid::InterestGrid(const Capture& capture, std::size_t component, const Interest& interest)
    : capture_(capture),
      component_(component),
      interest_(interest),
      cellsPerUnit_(cellsInReach / (interest.radius * (1 + interest.hysteresis))) {
  if (!(interest.radius > 0) || !(interest.hysteresis >= 0) || !(cellsPerUnit_ > 0)) {
    throw std::invalid_argument(
        "interest needs a finite radius above zero, and a hysteresis of zero or more");
  }
  const ComponentInfo& info = capture.components()[component];
  const auto vector = std::ranges::find(info.root.children, FieldKind::Vector, &FieldInfo::kind);
  const FieldInfo& holder = info.root.find("x") || vector == info.root.children.end() ? info.root : *vector;
  for (const char* name : {"x", "y", "z"}) {
    const FieldInfo* axis = holder.find(name);
    if (axis && axis->isNumber()) axes_.push_back({axis, holder.offset + axis->offset});
  }
  if (axes_.size() < 2 || info.matchWide) {
    throw std::invalid_argument("interest cannot use \"" + info.name() +
                                "\": it needs a component with the fields x and y, or with a vector field");
  }
}

InterestGrid::Point InterestGrid::positionOf(const EntityCopy& copy) const {
  return positionIn(copy.values.find(component_)->words);
}

InterestGrid::Point InterestGrid::positionIn(const Word* words) const {
  Point point{};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    point[axis] = static_cast<float>(FieldView{*axes_[axis].field, words + axes_[axis].offset}.number());
  }
  return point;
}

std::int64_t InterestGrid::cellOf(float coordinate) const {
  // Shifted to be positive, so that the cast rounds down.
  constexpr double furthest = 0x1p30;
  return static_cast<std::int64_t>(std::clamp(coordinate * cellsPerUnit_, -furthest, furthest) + furthest);
}

void InterestGrid::rebuild(std::span<const Place> places) {
  items_.clear();
  Point spread{};
  for (const Place place : places) {
    const Item& item = items_.emplace_back(Item{positionOf(place), place});
    for (const std::size_t axis : {1, 2}) spread[axis] += std::abs(item.at[axis] - items_.front().at[axis]);
  }
  rowAxis_ = spread[2] > spread[1] ? 2 : 1;
  while (static_cast<std::size_t>(side_ * side_) * 4 < items_.size()) side_ *= 2;
  while (side_ > leastSide && static_cast<std::size_t>(side_ * side_) > 4 * items_.size()) side_ /= 2;

  // A counting sort: each start is first its bucket's end, and comes down as the bucket fills.
  starts_.assign(static_cast<std::size_t>(side_ * side_) + 1, 0);
  buckets_.clear();
  for (const Item& item : items_) {
    buckets_.push_back(static_cast<std::uint32_t>(bucketOf(cellOf(item.at[0]), cellOf(item.at[rowAxis_]))));
    ++starts_[buckets_.back()];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  sorted_.resize(items_.size());
  for (std::size_t index = 0; index < items_.size(); ++index)
    sorted_[--starts_[buckets_[index]]] = items_[index];
}

std::span<const InterestGrid::Near> InterestGrid::near(const Point& centre, std::vector<Near>& room) const {
  const auto reach = static_cast<float>(interest_.radius * (1 + interest_.hysteresis));
  std::size_t count = 0;
  const auto scan = [&](std::size_t firstBucket, std::size_t endBucket) {
    const std::span<const Item> items{sorted_.data() + starts_[firstBucket],
                                      sorted_.data() + starts_[endBucket]};
    if (room.size() < count + items.size()) room.resize(2 * (count + items.size()));
    Near* const out = room.data();
    // Without a branch, which would be wrong for every other one.
    for (const Item& item : items) {
      out[count] = {item.place, squaredDistance(item.at, centre)};
      count += out[count].squaredDistance <= reach * reach ? 1 : 0;
    }
  };
  const std::int64_t column = cellOf(centre[0]), middleRow = cellOf(centre[rowAxis_]);
  for (std::int64_t row = middleRow - cellsInReach; row <= middleRow + cellsInReach; ++row) {
    const std::size_t first = bucketOf(column - cellsInReach, row),
                      last = bucketOf(column + cellsInReach, row);
    scan(first, first < last ? last + 1 : bucketOf(side_ - 1, row) + 1);
    if (last < first) scan(bucketOf(0, row), last + 1);
  }
  return std::span{room}.first(count);
}

}  // namespace matchwood::replication

#include "replicator/interest_grid.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "matchwood/ecs/crew.hpp"
#include "matchwood/protocol/record.hpp"

namespace matchwood::replication {

InterestGrid::InterestGrid(const Capture& capture, std::size_t component, const Interest& interest)
    : capture_(capture),
      component_(component),
      interest_(interest),
      cellsPerUnit_(cellsInReach / (interest.radius * (1 + interest.hysteresis))),
      squaredReach_(std::pow(static_cast<float>(interest.radius * (1 + interest.hysteresis)), 2.0F)) {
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

void InterestGrid::readItems(std::span<const Place> places, Item* items) const {
  const Kind* kind = nullptr;
  const Kind::Entry* position = nullptr;
  for (const Place place : places) {
    const CapturedEntity& captured = capture_[place];
    if (std::exchange(kind, captured.kind) != captured.kind) position = kind->find(component_);
    const bool isOrdinary = captured.audience == Audience::Everyone && !captured.onlyChosen &&
                            !capture_.hierarchy().hasChildren(place);
    const Point at = positionIn(capture_.values().of(captured, *position).words);
    *items++ = {at,
                {place, isOrdinary ? captured.id : NetId::None},
                static_cast<std::uint32_t>(bucketOf(cellOf(at[0]), cellOf(at[rowAxis_])))};
  }
}

void InterestGrid::rebuild(std::span<const Place> places, Crew& crew) {
  constexpr std::size_t runLength = 4096, samples = 64;
  const std::size_t count = places.size();
  Point spread{};
  for (std::size_t index = 0; axes_.size() > 2 && index < count; index += count / samples + 1) {
    const Point at = positionOf(places[index]), first = positionOf(places.front());
    for (const std::size_t axis : {1, 2}) spread[axis] += std::abs(at[axis] - first[axis]);
  }
  rowAxis_ = spread[2] > spread[1] ? 2 : 1;
  while (static_cast<std::size_t>(side_ * side_) * 4 < count) side_ *= 2;
  while (side_ > leastSide && static_cast<std::size_t>(side_ * side_) > 4 * count) side_ /= 2;
  items_.resize(count);
  forEachRun(crew, count, runLength, [&](std::size_t first, std::size_t end) {
    readItems(places.subspan(first, end - first), items_.data() + first);
  });

  // A counting sort: each start is first its bucket's end, and comes down as the bucket fills.
  starts_.assign(static_cast<std::size_t>(side_ * side_) + 1, 0);
  for (const Item& item : items_) ++starts_[item.bucket];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(count);
  indexOfPlace_.resize(capture_.all().size());
  for (std::uint32_t index = 0; index < count; ++index)
    order_[indexOfPlace_[places[index]] = --starts_[items_[index].bucket]] = index;

  for (std::vector<float>& axis : sorted_) axis.resize(count + pageSlots);
  members_.resize(count + 1);
  members_.back() = {};
  forEachRun(crew, count, runLength, [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      const Item& item = items_[order_[index]];
      for (std::size_t axis = 0; axis < item.at.size(); ++axis) sorted_[axis][index] = item.at[axis];
      members_[index] = item.member;
    }
  });
}

void InterestGrid::keepNone(Kept& kept) const {
  if (++kept.stamp_ == 0) kept = {};
  kept.stamp_ = std::max(kept.stamp_, 1U);
  kept.stamps_.resize(items_.size() + pageSlots);
}

Slots InterestGrid::keepInReach(const Page& page, const Point& centre, Kept& kept) const {
  const Point from = centre;
  const float reach = squaredReach_;
  const std::uint32_t stamp = kept.stamp_;
  Slots others = 0;
  for (const unsigned slot : EachSlot{page.occupied}) {
    const std::size_t index = indexOf(page.places[slot]);
    if (members_[index].idIfOrdinary == page.ids[slot] && squaredDistance(index, from) <= reach) [[likely]] {
      kept.stamps_[index] = stamp;
    } else {
      others |= slotBit(slot);
    }
  }
  return page.occupied & ~others;
}

void InterestGrid::listNear(const Point& centre, const Kept& kept, std::vector<Near>& found) const {
  found.clear();
  const auto scan = [&](std::size_t firstBucket, std::size_t endBucket) {
    for (std::size_t first = starts_[firstBucket], end = starts_[endBucket]; first < end;
         first += pageSlots) {
      const float *x = &sorted_[0][first], *y = &sorted_[1][first], *z = &sorted_[2][first];
      const std::uint32_t* stamps = &kept.stamps_[first];
      const Slots near = slotsWhere([=, reach = squaredReach_, stamp = kept.stamp_](std::size_t slot) {
        return int{squaredDistance({x[slot], y[slot], z[slot]}, centre) <= reach} &
               int{stamps[slot] != stamp};
      });
      for (const unsigned slot : EachSlot{near & firstSlots(end - first)})
        found.push_back({members_[first + slot].place, squaredDistance(first + slot, centre)});
    }
  };
  const std::int64_t column = cellOf(centre[0]), middleRow = cellOf(centre[rowAxis_]);
  for (std::int64_t row = middleRow - cellsInReach; row <= middleRow + cellsInReach; ++row) {
    const std::size_t first = bucketOf(column - cellsInReach, row),
                      last = bucketOf(column + cellsInReach, row);
    scan(first, first < last ? last + 1 : bucketOf(side_ - 1, row) + 1);
    if (last < first) scan(bucketOf(0, row), last + 1);
  }
}

}  // namespace matchwood::replication

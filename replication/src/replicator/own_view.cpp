#include "replicator/own_view.hpp"

#include <algorithm>

namespace matchwood::replication {
namespace {

/// Where the inner rings end, in radii, and how far past a border an entity goes before it changes ring.
constexpr std::array<double, rings - 1> ringEnds{0.25, 0.55};
constexpr double ringSlack = 0.08;
constexpr std::size_t ownedRing = 0;
constexpr std::size_t unplacedRing = 1;
constexpr unsigned holdingBits = 2 * rings;

std::size_t ringAt(double distance) {
  return static_cast<std::size_t>(
      std::ranges::count_if(ringEnds, [=](double end) { return distance > end; }));
}

}  // namespace

void OwnView::markHoldings() {
  firstMark_ = std::exchange(bindery_.nextMark, bindery_.nextMark + (1U << holdingBits));
  for (std::size_t ring = 0; ring < rings; ++ring) {
    for (std::size_t index = 0; index < books_[ring].size(); ++index) {
      const Page& page = books_[ring][index];
      for (const unsigned slot : EachSlot{page.occupied}) {
        const Place place = page.places[slot];
        if (bindery_.capture[place].id != page.ids[slot]) continue;
        const unsigned bits = (page.since[slot] <= page.confirmed ? 1U | (1U << rings) : 1U) << ring;
        bindery_.marks[place] = std::max(bindery_.marks[place], firstMark_) + bits;
      }
    }
  }
}

OwnView::Holding OwnView::holdingOf(Place place) const {
  const auto bits = static_cast<unsigned>(std::max(bindery_.marks[place], firstMark_) - firstMark_);
  return {bits & ((1U << rings) - 1), bits >> rings};
}

void OwnView::want(Place place, std::size_t ring, Holding holding) {
  // An entity stays in its old ring until the client has it in the new one, so that it never blinks.
  const unsigned target = 1U << ring;
  const unsigned keep = (holding.confirmed & target) != 0 ? target : target | holding.held;
  for (const unsigned each : EachSlot{keep}) bindery_.wanted[each].push_back(place);
}

void OwnView::update(const Viewer& viewer, std::optional<Place> centre, const Audiences& audiences) {
  const Capture& capture = bindery_.capture;
  const PlayerId player = viewer.player();
  for (std::vector<Place>& list : bindery_.wanted) list.clear();
  markHoldings();

  const auto admits = [&](Place place) {
    return !capture[place].isOwnedBy(player) && audiences.admits(viewer, capture[place]);
  };
  for (const Place place : audiences.ownedBy(player)) {
    if (!audiences.isShared(capture[place], viewer.team())) want(place, ownedRing, holdingOf(place));
  }
  for (const Place place : audiences.unplaced()) {
    if (admits(place)) want(place, unplacedRing, holdingOf(place));
  }
  if (centre) {
    audiences.grid->near(audiences.grid->positionOf(*centre), [&](Place place, double distance) {
      const Holding holding = holdingOf(place);
      if ((distance > 1 && holding.held == 0) || !admits(place)) return;
      const unsigned tolerable = (1U << ringAt(distance - ringSlack)) | (1U << ringAt(distance + ringSlack));
      const unsigned stay =
          (holding.confirmed & tolerable) != 0 ? holding.confirmed & tolerable : holding.held & tolerable;
      want(place, stay != 0 ? *EachSlot{stay} : ringAt(distance), holding);
    });
  }
  for (std::size_t ring = 0; ring < rings; ++ring) books_[ring].update(bindery_.wanted[ring]);
}

bool OwnView::lists(NetId id) const {
  return std::ranges::any_of(books_, [&](const Book& book) { return book.lists(id); });
}

}  // namespace matchwood::replication

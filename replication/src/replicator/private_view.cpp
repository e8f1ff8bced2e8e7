// Most of what a client holds stays where it is, which the grid finds by distance alone. The rest is decided
// here, from parents down. Either way gives the same pages.
#include "replicator/private_view.hpp"

namespace matchwood::replication {
namespace {

/// Where the inner rings end, in radii, and how far past a border an entity goes before it changes ring.
constexpr std::array<double, PrivateView::rings - 1> ringEnds{0.25, 0.55};
constexpr double ringSlack = 0.08;
constexpr std::size_t outsideGridRing = 1;
constexpr std::size_t fewEntities = 3;
constexpr unsigned holdingBits = 2 * PrivateView::rings;

std::size_t ringAt(double distance) {
  return static_cast<std::size_t>(
      std::ranges::count_if(ringEnds, [=](double end) { return distance > end; }));
}

}  // namespace

void PrivateView::keepInReach(const InterestGrid& grid, const InterestGrid::Point& centre) {
  for (const PageSet& set : sets_) {
    for (std::size_t index = 0; index < set.size(); ++index)
      set[index].staying = grid.keepInReach(set[index], centre, scratch_->kept);
  }
}

bool PrivateView::markHoldings() {
  PlaceMarks& marks = scratch_->marks;
  bool allConfirmed = true;
  marks.resize(capture_.all().size());
  firstMark_ = marks.fresh(1U << holdingBits);
  for (std::size_t ring = 0; ring < rings; ++ring) {
    for (std::size_t index = 0; index < sets_[ring].size(); ++index) {
      const Page& page = sets_[ring][index];
      allConfirmed &= page.filledAt <= page.confirmed;
      for (const unsigned slot : EachSlot{page.occupied & ~page.staying}) {
        const Place place = page.places[slot];
        if (capture_[place].id != page.ids[slot]) continue;
        const unsigned bits = (page.since[slot] <= page.confirmed ? 1U | (1U << rings) : 1U) << ring;
        marks[place] = firstMark_ + ((std::max(marks[place], firstMark_) - firstMark_) | bits);
      }
    }
  }
  return allConfirmed;
}

PrivateView::Holding PrivateView::holdingOf(Place place) const {
  const auto bits = static_cast<unsigned>(std::max(scratch_->marks[place], firstMark_) - firstMark_);
  return {bits & ((1U << rings) - 1), bits >> rings};
}

void PrivateView::want(Place place, std::size_t ring, Holding holding) {
  // An entity stays in its old ring until the client has it in the new one, so that it never blinks.
  const unsigned target = 1U << ring;
  const unsigned keep = (holding.confirmed & target) != 0 ? target : target | holding.held;
  hasTwins_ |= keep != target;
  for (const unsigned each : EachSlot{keep}) scratch_->wanted[each].push_back(place);
}

void PrivateView::wantAt(Place place, double distance, Holding holding, bool isTight) {
  const unsigned tolerable =
      isTight ? (1U << ringAt(distance - ringSlack)) | (1U << ringAt(distance + ringSlack)) : tolerated_;
  const unsigned stay =
      (holding.confirmed & tolerable) != 0 ? holding.confirmed & tolerable : holding.held & tolerable;
  want(place, stay != 0 ? *EachSlot{stay} : isTight ? ringAt(distance) : usualRing_, holding);
}

void PrivateView::update(const Viewer& viewer, std::optional<Place> focus, const SharedViews& shared,
                         bool isTight, Scratch& scratch) {
  const std::tuple inputs{focus, viewer.team(), isTight};
  if (shared.isAtRest() && settledFor_ == inputs) {
    for (PageSet& set : sets_) set.rest();
    return;
  }
  settledFor_.reset();
  const PlayerId player = viewer.player();
  const Hierarchy& hierarchy = capture_.hierarchy();
  const std::optional<InterestGrid>& grid = shared.grid();
  const InterestGrid::Point centre = focus ? grid->positionOf(*focus) : InterestGrid::Point{};
  scratch_ = &scratch;
  for (std::vector<Place>& list : scratch.wanted) list.clear();
  // At ease, a few entities are not worth a page of their own.
  usualRing_ = grid ? rings - 1 : outsideGridRing;
  const std::size_t nearest = sets_[0].count();
  tolerated_ = isTight ? 0 : nearest > 0 && nearest <= fewEntities ? ~1U : ~0U;
  const bool hadTwins =
      std::exchange(hasTwins_, false) || std::ranges::any_of(sets_, &PageSet::isClosingGaps);
  if (focus) grid->keepNone(scratch.kept);
  if (focus && tolerated_ == ~0U && !hadTwins && !shared.hasRules()) keepInReach(*grid, centre);
  const bool allConfirmed = markHoldings();

  // Each of these gives true if it has put the entity in view.
  const auto admits = [&](Place place) {
    const CapturedEntity& captured = capture_[place];
    if (captured.onlyChosen &&
        !isPicked(captured, viewer.team(), capture_.values().isChosen(captured, player)))
      return false;
    return !isOwn(captured, player) && shared.admits(viewer, captured);
  };
  const auto considerAt = [&](Place place, double distance) {
    const Holding holding = holdingOf(place);
    if ((distance > 1 && holding.held == 0) || !admits(place)) return false;
    wantAt(place, distance, holding, isTight);
    return true;
  };
  const auto consider = [&](Place place) {
    if (shared.isLimitedByDistance(capture_[place])) {
      const std::optional<double> distance = focus ? grid->distanceInReach(centre, place) : std::nullopt;
      return distance && considerAt(place, *distance);
    }
    if (!admits(place)) return false;
    if (!capture_[place].bare) want(place, outsideGridRing, holdingOf(place));
    return true;
  };

  for (const Place place : shared.ownedBy(player)) {
    if (shared.isShared(place, viewer.team()) || (focus && grid->isKept(place, scratch.kept))) continue;
    if (!capture_[place].bare) wantAt(place, 0, holdingOf(place), isTight);
    hierarchy.below(place, consider);
  }
  for (const Place place : shared.outsideGrid()) hierarchy.from(place, consider);
  for (const Place place : shared.chosenFor(player)) hierarchy.from(place, consider);
  for (const Place place : shared.undecidedFor(viewer.team())) hierarchy.from(place, consider);
  if (focus) {
    grid->listNear(centre, scratch.kept, scratch.near);
    for (const InterestGrid::Near& found : scratch.near) {
      if (considerAt(found.place, grid->inRadii(found))) hierarchy.below(found.place, consider);
    }
  }
  for (std::size_t ring = 0; ring < rings; ++ring) sets_[ring].update(scratch.wanted[ring], scratch);
  if (allConfirmed && sets_[0].count() == nearest && std::ranges::all_of(sets_, &PageSet::isSettled))
    settledFor_ = inputs;
}

bool PrivateView::lists(const CapturedEntity& entity) const {
  return std::ranges::any_of(sets_, [&](const PageSet& set) { return set.lists(entity); });
}

}  // namespace matchwood::replication

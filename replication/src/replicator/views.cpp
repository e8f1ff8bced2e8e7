// Works out who sees which entities of a capture, and puts each in a `PageSet`.
//
//   SharedViews   sorts the entities: for everyone, for one team, or to be decided for each client
//   PrivateView   decides those last ones for one client, by distance and by the game's rules
//
// Both go from parents down, and come to a child only where its parent is seen.
#include "replicator/views.hpp"

#include <algorithm>

namespace matchwood::replication {
namespace {

/// Where the inner rings end, in radii, and how far past a border an entity goes before it changes ring.
constexpr std::array<double, PrivateView::rings - 1> ringEnds{0.25, 0.55};
constexpr double ringSlack = 0.08;
constexpr std::size_t ownedRing = 0;
constexpr std::size_t outsideGridRing = 1;
constexpr unsigned holdingBits = 2 * PrivateView::rings;

std::size_t ringAt(double distance) {
  return static_cast<std::size_t>(
      std::ranges::count_if(ringEnds, [=](double end) { return distance > end; }));
}

}  // namespace

const PageSet& SharedViews::join(TeamId team) {
  TeamView& joined = teams_.try_emplace(team, builder_).first->second;
  if (++joined.members == 1) sortedFor_.reset();
  return joined.pages;
}

void SharedViews::leave(TeamId team) {
  if (--teams_.at(team).members != 0) return;
  teams_.erase(team);
  sortedFor_.reset();
}

void SharedViews::removeRule(RuleId id) {
  std::erase_if(rules_, [id](const auto& rule) { return rule.id == id; });
  std::erase_if(teamRules_, [id](const auto& rule) { return rule.id == id; });
}

bool SharedViews::dependsOnViewer(const CapturedEntity& captured) const {
  return captured.onlyChosen || (!captured.always && !captured.bare && !rules_.empty()) ||
         isLimitedByDistance(captured);
}

bool SharedViews::isLimitedByDistance(const CapturedEntity& captured) const {
  return grid_ && !captured.always && !captured.bare && grid_->hasPosition(captured);
}

std::span<const Place> SharedViews::chosenFor(PlayerId player) const {
  const auto found = chosen_.find(player);
  return found != chosen_.end() ? std::span{found->second} : std::span<const Place>{};
}

// A rule that names an entity in a message can move the capture, so these read it first.

bool SharedViews::passesForTeam(const CapturedEntity& captured, TeamId team) const {
  if (captured.isOnTeam(team)) return captured.audience <= Audience::Team;
  const auto passes = [team, entity = captured.entity](const auto& rule) {
    return rule.passes(team, entity);
  };
  return captured.audience == Audience::Everyone &&
         (captured.always || captured.bare || std::ranges::all_of(teamRules_, passes));
}

bool SharedViews::admits(const Viewer& viewer, const CapturedEntity& captured) const {
  const bool exempt = captured.always || captured.bare;
  const auto passes = [&, entity = captured.entity](const auto& rule) { return rule.passes(viewer, entity); };
  return passesForTeam(captured, viewer.team()) && (exempt || std::ranges::all_of(rules_, passes));
}

bool SharedViews::isShared(Place place, TeamId team) const {
  return capture_[place].isPublic || teams_.at(team).pages.holds(place, capture_[place].id);
}

std::span<const Place> SharedViews::ownedBy(PlayerId player) const {
  return std::ranges::equal_range(owned_, player, {}, [this](Place place) { return capture_[place].owner; });
}

std::optional<Place> SharedViews::focusOf(PlayerId player, Entity chosen) const {
  const auto serves = [&](Place place) { return grid_ && grid_->hasPosition(capture_[place]); };
  const Place place = capture_.placeOfIndex(chosen.index());
  if (chosen && place < capture_.all().size() && capture_[place].entity == chosen &&
      capture_[place].serial != EntitySerial::None && serves(place)) {
    return place;
  }
  const std::span<const Place> owned = ownedBy(player);
  const auto oldest = std::ranges::find_if(owned, serves);
  return oldest == owned.end() ? std::nullopt : std::optional{*oldest};
}

void SharedViews::sortFor(TeamId id, TeamView& team, Place top) {
  capture_.hierarchy().from(top, [&](Place place) {
    if (dependsOnViewer(capture_[place])) {
      team.undecided.push_back(place);
      return false;
    }
    if (!passesForTeam(capture_[place], id)) return false;
    if (!capture_[place].bare) team.wanted.push_back(place);
    return true;
  });
}

bool SharedViews::sort(Place place) {
  const CapturedEntity& captured = capture_[place];
  if (captured.audience >= Audience::Owner) return false;
  if (isLimitedByDistance(captured)) {
    inGrid_.push_back(place);
  } else if (captured.onlyChosen && !captured.alsoTeam) {
    for (const Word player : capture_.values().viewersOf(captured))
      chosen_[PlayerId{player}].push_back(place);
  } else if (dependsOnViewer(captured)) {
    outsideGrid_.push_back(place);
  } else if (captured.audience == Audience::Team) {
    const auto team = teams_.find(captured.team);
    if (team != teams_.end()) sortFor(team->first, team->second, place);
  } else if (captured.always || captured.bare || teamRules_.empty()) {
    if (!captured.bare) forEveryone_.push_back(place);
    return true;
  } else {
    for (auto& [id, team] : teams_) sortFor(id, team, place);
  }
  return false;
}

void SharedViews::sortAll() {
  sortedFor_.reset();
  for (std::vector<Place>* list : {&forEveryone_, &inGrid_, &outsideGrid_, &owned_}) list->clear();
  for (auto& [id, team] : teams_) {
    team.wanted.clear();
    team.undecided.clear();
  }
  std::erase_if(chosen_, [](const auto& entry) { return entry.second.empty(); });
  for (auto& [player, places] : chosen_) places.clear();
  const Hierarchy& hierarchy = capture_.hierarchy();
  for (Place place = 0; place < capture_.all().size(); ++place) {
    const CapturedEntity& captured = capture_[place];
    if (captured.audience == Audience::Nobody || (captured.bare && !hierarchy.hasChildren(place))) continue;
    if (isOwn(captured, captured.owner)) owned_.push_back(place);
    if (captured.parent == noParent) hierarchy.from(place, [this](Place each) { return sort(each); });
  }
  capture_.publish(forEveryone_);
  const auto isPublic = [&](Place place) { return capture_[place].isPublic; };
  const auto hasUndecided = [](const auto& team) { return !team.second.undecided.empty(); };
  needsPrivateViews_ = grid_ || hasRules() || !chosen_.empty() || !outsideGrid_.empty() ||
                       std::ranges::any_of(teams_, hasUndecided) || !std::ranges::all_of(owned_, isPublic);
  std::ranges::sort(owned_, {}, [&](Place place) {
    return std::tuple{capture_[place].owner, capture_.birthOf(place), place};
  });
  if (!hasRules()) sortedFor_ = capture_.arrangement();
}

void SharedViews::update() {
  const bool isSorted = !hasRules() && sortedFor_ == capture_.arrangement();
  isAtRest_ = isSorted && capture_.changed().empty();
  if (!isSorted) sortAll();
  builder_.marks().resize(capture_.all().size());
  const auto updateSet = [this](PageSet& set, std::span<const Place> wanted) {
    isAtRest_&& set.isSettled() ? set.rest() : set.update(wanted);
  };
  updateSet(everyone_, forEveryone_);
  for (auto& [id, team] : teams_) updateSet(team.pages, team.wanted);
  if (grid_ && !isAtRest_) grid_->rebuild(inGrid_);
}

void SharedViews::clear() {
  sortedFor_.reset();
  owned_.clear();
  everyone_.clear();
  for (auto& [id, team] : teams_) team.pages.clear();
}

void SharedViews::trim(std::span<const Place> newPlaces) {
  everyone_.trim(newPlaces);
  for (auto& [id, team] : teams_) {
    team.pages.trim(newPlaces);
    trimLists(team.wanted, team.undecided);
  }
  trimLists(forEveryone_, inGrid_, outsideGrid_, owned_);
  if (grid_) grid_->trim();
}

bool PrivateView::markHoldings() {
  bool allConfirmed = true;
  firstMark_ = marks_.fresh(1U << holdingBits);
  for (std::size_t ring = 0; ring < rings; ++ring) {
    for (std::size_t index = 0; index < sets_[ring].size(); ++index) {
      const Page& page = sets_[ring][index];
      for (const unsigned slot : EachSlot{page.occupied}) {
        const Place place = page.places[slot];
        if (capture_[place].id != page.ids[slot]) continue;
        const bool isConfirmed = page.since[slot] <= page.confirmed;
        allConfirmed &= isConfirmed;
        const unsigned bits = (isConfirmed ? 1U | (1U << rings) : 1U) << ring;
        marks_[place] = firstMark_ + ((std::max(marks_[place], firstMark_) - firstMark_) | bits);
      }
    }
  }
  return allConfirmed;
}

PrivateView::Holding PrivateView::holdingOf(Place place) const {
  const auto bits = static_cast<unsigned>(std::max(marks_[place], firstMark_) - firstMark_);
  return {bits & ((1U << rings) - 1), bits >> rings};
}

void PrivateView::want(Place place, std::size_t ring, Holding holding) {
  // An entity stays in its old ring until the client has it in the new one, so that it never blinks.
  const unsigned target = 1U << ring;
  const unsigned keep = (holding.confirmed & target) != 0 ? target : target | holding.held;
  for (const unsigned each : EachSlot{keep}) scratch_.wanted[each].push_back(place);
}

void PrivateView::wantAt(Place place, double distance, Holding holding, bool isTight) {
  const unsigned tolerable =
      isTight ? (1U << ringAt(distance - ringSlack)) | (1U << ringAt(distance + ringSlack)) : ~0U;
  const unsigned stay =
      (holding.confirmed & tolerable) != 0 ? holding.confirmed & tolerable : holding.held & tolerable;
  want(place, stay != 0 ? *EachSlot{stay} : isTight ? ringAt(distance) : rings - 1, holding);
}

void PrivateView::update(const Viewer& viewer, std::optional<Place> focus, const SharedViews& shared,
                         bool isTight) {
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
  for (std::vector<Place>& list : scratch_.wanted) list.clear();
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
    if (shared.isShared(place, viewer.team())) continue;
    if (!capture_[place].bare) want(place, ownedRing, holdingOf(place));
    hierarchy.below(place, consider);
  }
  for (const Place place : shared.outsideGrid()) hierarchy.from(place, consider);
  for (const Place place : shared.chosenFor(player)) hierarchy.from(place, consider);
  for (const Place place : shared.undecidedFor(viewer.team())) hierarchy.from(place, consider);
  const bool asksNothing = !isTight && !shared.hasRules() && hierarchy.empty();
  for (const InterestGrid::Near& found :
       focus ? grid->near(centre, scratch_.near) : std::span<const InterestGrid::Near>{}) {
    const CapturedEntity& captured = capture_[found.place];
    const unsigned held = holdingOf(found.place).held;
    if (asksNothing && std::has_single_bit(held) && captured.audience == Audience::Everyone &&
        !captured.onlyChosen && !captured.isOwnedBy(player)) {
      scratch_.wanted[*EachSlot{held}].push_back(found.place);  // most stay as they are
    } else if (considerAt(found.place, grid->inRadii(found))) {
      hierarchy.below(found.place, consider);
    }
  }
  for (std::size_t ring = 0; ring < rings; ++ring) sets_[ring].update(scratch_.wanted[ring]);
  if (allConfirmed && std::ranges::all_of(sets_, &PageSet::isSettled)) settledFor_ = inputs;
}

bool PrivateView::lists(const CapturedEntity& entity) const {
  return std::ranges::any_of(sets_, [&](const PageSet& set) { return set.lists(entity); });
}

}  // namespace matchwood::replication

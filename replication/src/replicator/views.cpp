// It goes from parents down, and comes to a child only where its parent is seen.
#include "replicator/views.hpp"

#include <algorithm>

namespace matchwood::replication {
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

template <class Who>
bool SharedViews::passesAll(const std::vector<Rule<Who>>& rules, std::type_identity_t<Who> who,
                            Entity entity) const {
  for (const Rule<Who>& rule : rules) {
    if (rule.passes(who, entity)) continue;
    refusals_.note(who, entity, rule.id);
    return false;
  }
  return true;
}

bool SharedViews::passesForTeam(const CapturedEntity& captured, TeamId team) const {
  if (captured.isOnTeam(team)) return captured.audience <= Audience::Team;
  return captured.audience == Audience::Everyone &&
         (captured.always || captured.bare || passesAll(teamRules_, team, captured.entity));
}

bool SharedViews::admits(const Viewer& viewer, const CapturedEntity& captured) const {
  const bool exempt = captured.always || captured.bare;
  const Entity entity = captured.entity;
  return passesForTeam(captured, viewer.team()) && (exempt || passesAll(rules_, viewer, entity));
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

bool SharedViews::awaitsClients() const {
  return everyone_.awaitsClients() ||
         std::ranges::any_of(teams_, [](const auto& team) { return team.second.pages.awaitsClients(); });
}

void SharedViews::update(Crew& crew) {
  refusals_.startCapture();
  const bool isSorted = !hasRules() && sortedFor_ == capture_.arrangement();
  isAtRest_ = isSorted && capture_.changed().empty();
  if (!isSorted) sortAll();
  scratch_.marks.resize(capture_.all().size());
  const auto updateSet = [this](PageSet& set, std::span<const Place> wanted) {
    isAtRest_&& set.isSettled() ? set.rest() : set.update(wanted, scratch_);
  };
  updateSet(everyone_, forEveryone_);
  for (auto& [id, team] : teams_) updateSet(team.pages, team.wanted);
  if (grid_ && !isAtRest_) grid_->rebuild(inGrid_, crew);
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
  scratch_.trim();
  if (grid_) grid_->trim();
}

}  // namespace matchwood::replication

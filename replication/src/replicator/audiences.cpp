#include "replicator/audiences.hpp"

#include <algorithm>

namespace matchwood::replication {

const Book& Audiences::join(TeamId team) {
  TeamBook& joined = teams_.try_emplace(team, bindery_).first->second;
  ++joined.readers;
  return joined.book;
}

void Audiences::leave(TeamId team) {
  if (--teams_.at(team).readers == 0) teams_.erase(team);
}

bool Audiences::dependsOnViewer(const Captured& captured) const {
  return !captured.always && (rule || (grid && grid->hasPosition(captured)));
}

bool Audiences::passesForTeam(const Captured& captured, TeamId team) const {
  if (captured.isOnTeam(team)) return captured.audience <= Audience::Team;
  return captured.audience == Audience::Everyone &&
         (captured.always || !teamRule || teamRule(team, captured.entity));
}

bool Audiences::isShared(const Captured& captured, TeamId team) const {
  return !dependsOnViewer(captured) && passesForTeam(captured, team);
}

bool Audiences::admits(const Viewer& viewer, const Captured& captured) const {
  const Entity entity = captured.entity;  // a rule that asks for a new id moves the capture
  return passesForTeam(captured, viewer.team()) && (!rule || rule(viewer, entity));
}

std::span<const Place> Audiences::ownedBy(PlayerId player) const {
  return std::ranges::equal_range(owned_, player, {},
                                  [this](Place place) { return bindery_.capture[place].owner; });
}

void Audiences::sort(Place place, const Captured& captured) {
  if (captured.owner != PlayerId::None) owned_.push_back(place);
  if (captured.audience == Audience::Owner) return;
  if (dependsOnViewer(captured)) {
    (grid && grid->hasPosition(captured) ? placed_ : unplaced_).push_back(place);
  } else if (captured.audience == Audience::Team) {
    const auto team = teams_.find(captured.team);
    if (team != teams_.end() && captured.team != TeamId::None) team->second.wanted.push_back(place);
  } else if (captured.always || !teamRule) {
    forEveryone_.push_back(place);
  } else {
    for (auto& [id, team] : teams_) {
      if (passesForTeam(bindery_.capture[place], id)) team.wanted.push_back(place);
    }
  }
}

void Audiences::update() {
  for (std::vector<Place>* list : {&forEveryone_, &placed_, &unplaced_, &owned_}) list->clear();
  for (auto& [id, team] : teams_) team.wanted.clear();
  const Capture& capture = bindery_.capture;
  for (Place place = 0; place < capture.all().size(); ++place) {
    if (capture[place].audience != Audience::Nobody) sort(place, capture[place]);
  }
  const auto isPublic = [&](Place place) { return capture[place].audience == Audience::Everyone; };
  needsOwnViews_ = grid || rule || teamRule || !std::ranges::all_of(owned_, isPublic);
  std::ranges::sort(owned_, {},
                    [&](Place place) { return std::pair{capture[place].owner, capture[place].id}; });

  bindery_.marks.resize(capture.all().size());
  everyone_.update(forEveryone_);
  for (auto& [id, team] : teams_) team.book.update(team.wanted);
  if (grid) grid->rebuild(placed_);
}

void Audiences::clear() {
  owned_.clear();
  everyone_.clear();
  for (auto& [id, team] : teams_) team.book.clear();
}

}  // namespace matchwood::replication

// What each system's change filters have yet to show it.
//
// Changed compares values. Which columns were lent only says where it need not look, so a read has no effect
// on what a system sees: not even one that a replay does not make.
#include <algorithm>

#include "scene.hpp"

namespace matchwood::ecs_detail {
namespace {

void dropArrival(ChangeTracker& tracker, Entity entity) {
  const std::uint32_t position = tracker.positions.valueAt(entity.index());
  if (position == 0) return;
  const Entity last = tracker.arriving.back();
  tracker.arriving[position - 1] = last;
  tracker.positions[last.index()] = position;
  tracker.positions[entity.index()] = 0;
  tracker.arriving.pop_back();
}

/// Whether the entities of a table are among those whose coming or going the filter reports.
bool isInside(const ChangeTracker& tracker, const Table* table) {
  if (table == nullptr) return false;
  if (tracker.subject.type != nullptr) return table->has(*tracker.subject.type);
  return tracker.change == Change::Spawned || tableMatches(*tracker.query->definition, *table);
}

void compareCopies(ChangeTracker& tracker, bool reports) {
  if (tracker.change != Change::Changed) return;
  QueryState& state = *tracker.query;
  prepareQuery(state);
  const StructureLock lock{*state.scene};
  bool allEqual = true;
  for (const Table* table : state.tables) {
    for (const auto& copies : tracker.subject.copies) {
      if (table->mayHaveChanged(copies->type, tracker.comparedIn))
        allEqual = copies->update(*table, tracker.differing) && allEqual;
    }
  }
  // A value that does not equal itself differs each time, whether or not it was lent.
  tracker.comparedIn = allEqual ? state.scene->era : 0;
  for (const Entity entity : tracker.differing) {
    if (reports && tracker.positions.valueAt(entity.index()) == 0) addArrival(tracker, entity);
  }
  tracker.differing.clear();
}

}  // namespace

void addArrival(ChangeTracker& tracker, Entity entity) {
  std::uint32_t& position = tracker.positions[entity.index()];
  tracker.arriving.push_back(entity);
  position = static_cast<std::uint32_t>(tracker.arriving.size());
}

std::shared_ptr<ChangeTracker> trackChanges(QueryState& state, Change change, Subject subject) {
  state.scene->watched = true;
  return state.scene->queries.track(state, change, std::move(subject));
}

std::shared_ptr<ChangeTracker> Queries::track(QueryState& state, Change change, Subject subject) {
  const std::shared_ptr<ChangeTracker> tracker{new ChangeTracker{&state, change, std::move(subject)},
                                               [this](ChangeTracker* ended) {
                                                 std::erase(trackers_, ended);
                                                 delete ended;
                                               }};
  trackers_.push_back(tracker.get());
  if (isDeparture(change)) return tracker;
  // To a new system, the entities that are there already are new too.
  prepareQuery(state);
  for (const Table* table : state.tables) {
    for (const Entity entity : std::span{table->entities, table->size}) addArrival(*tracker, entity);
  }
  return tracker;
}

void publishChanges(ChangeTracker& tracker) {
  compareCopies(tracker, true);
  tracker.published.clear();
  tracker.published.swap(tracker.arriving);
  if (isDeparture(tracker.change)) return;
  for (const Entity entity : tracker.published) tracker.positions[entity.index()] = 0;
}

void acceptOwnWrites(ChangeTracker& tracker) { compareCopies(tracker, false); }

std::span<const Entity> changesOf(const ChangeTracker& tracker) { return tracker.published; }

void Queries::compareValues(bool reports) {
  for (ChangeTracker* tracker : trackers_) compareCopies(*tracker, reports);
}

void Queries::trackMove(Entity entity, const Table* from, const Table* to) {
  for (ChangeTracker* tracker : trackers_) {
    const bool before = isInside(*tracker, from);
    if (before == isInside(*tracker, to)) continue;
    if (isDeparture(tracker->change)) {
      if (before && tableMatches(*tracker->query->definition, *from)) tracker->arriving.push_back(entity);
    } else if (before) {
      dropArrival(*tracker, entity);
      for (const auto& copies : tracker->subject.copies) copies->forget(entity);
    } else {
      addArrival(*tracker, entity);
    }
  }
}

void Queries::forgetChanges() noexcept {
  for (ChangeTracker* tracker : trackers_) {
    for (const auto& copies : tracker->subject.copies) copies->clear();
    *tracker = {tracker->query, tracker->change, std::move(tracker->subject)};
  }
}

void Queries::trim() {
  for (ChangeTracker* tracker : trackers_) {
    trimLists(tracker->arriving, tracker->published);
    if (tracker->differing.capacity() > tracker->arriving.capacity() + tracker->published.capacity())
      trimLists(tracker->differing);
    tracker->positions.trim();
    for (const auto& copies : tracker->subject.copies) copies->trim();
  }
}

void Queries::checkDepartures() const {
  for (const ChangeTracker* tracker : trackers_) {
    if (!isDeparture(tracker->change)) continue;
    checkUnread(*tracker->query->scene, tracker->arriving.size(),
                tracker->change == Change::Exited ? "Exited" : "Removed");
  }
}

}  // namespace matchwood::ecs_detail

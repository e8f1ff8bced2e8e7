// Queries: the tables that match each of a scene's queries, and the change filters of its systems.
#pragma once

#include <matchwood/ecs/query.hpp>

#include "matchwood/support/sparse_array.hpp"
#include "storage.hpp"

namespace matchwood::ecs_detail {

/// One query definition in one scene. It lives as long as the World object, so a Query never dangles.
struct QueryState {
  Scene* scene;
  std::uint64_t layoutSeen = 0;
  Era lentIn = 0;
  std::vector<void*> cells;  // see Iteration::cells
  std::vector<Column*> written;
  const QueryDefinition* definition;
  std::vector<Table*> tables;
  std::size_t tablesSeen = 1;
};

bool tableMatches(const QueryDefinition& definition, const TableView& table);
/// Brings its tables up to date. Throws if this thread may not use the scene.
void prepareQuery(QueryState& state);

struct ChangeTracker {
  QueryState* query;
  Change change;
  Subject subject;
  std::vector<Entity> arriving;
  std::vector<Entity> published;
  SparseArray<std::uint32_t> positions;  // by entity index: its place in `arriving` from 1, or 0
  Era comparedIn = 0;
  std::vector<Entity> differing;
};

void addArrival(ChangeTracker& tracker, Entity entity);

class Queries {
 public:
  QueryState& stateOf(Scene& scene, const QueryDefinition& definition);
  [[nodiscard]] std::span<const std::unique_ptr<QueryState>> all() const { return states_; }

  /// Whether any system has a change filter.
  [[nodiscard]] bool tracking() const { return !trackers_.empty(); }
  std::shared_ptr<ChangeTracker> track(QueryState& state, Change change, Subject subject);
  /// Tells the change filters that an entity changed table. Null stands for before spawn and after despawn.
  void trackMove(Entity entity, const Table* from, const Table* to);
  /// Brings the copies of each Changed filter up to date. With `reports`, systems will hear what differed.
  void compareValues(bool reports);
  /// So that between ticks, all that a filter has yet to show is in its list, which an image holds.
  void endTick() {
    if (tracking()) compareValues(true);
  }
  void checkDepartures() const;
  void forgetChanges() noexcept;
  /// Before the scene drops its tables.
  void forgetTables() noexcept;
  void trim();
  void listMemory(MemoryList& out) const;

 private:
  std::vector<ChangeTracker*> trackers_;
  std::vector<std::unique_ptr<QueryState>> states_;
  PointerMap<QueryState> byDefinition_;
};

}  // namespace matchwood::ecs_detail

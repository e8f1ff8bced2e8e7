// Queries: the tables that match each of a scene's queries, and the entities that entered or left them.
#pragma once

#include <matchwood/ecs/query.hpp>

#include "matchwood/support/sparse_array.hpp"
#include "storage.hpp"

namespace matchwood::ecs_detail {

/// One query definition in one scene. It lives as long as the World object, so a Query never dangles.
struct QueryState {
  Scene* scene;
  std::uint64_t layoutSeen = 0;
  std::vector<void*> cells;  // see Iteration::cells
  const QueryDefinition* definition;
  std::vector<Table*> tables;
  std::size_t tablesSeen = 1;
};

struct ChangeTracker {
  QueryState* query;
  Change change;
  std::vector<Entity> arriving;
  std::vector<Entity> published;
  SparseArray<std::uint32_t> positions;  // by entity index: its place in `arriving` from 1, or 0
};

void addArrival(ChangeTracker& tracker, Entity entity);

class Queries {
 public:
  QueryState& stateOf(Scene& scene, const QueryDefinition& definition);
  [[nodiscard]] std::span<const std::unique_ptr<QueryState>> all() const { return states_; }

  /// Whether any system has a change filter.
  [[nodiscard]] bool tracking() const { return !trackers_.empty(); }
  std::shared_ptr<ChangeTracker> track(QueryState& state, Change change);
  /// Tells the change filters that an entity changed table. Null stands for before spawn and after despawn.
  void trackMove(Entity entity, const Table* from, const Table* to);
  void checkExits() const;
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

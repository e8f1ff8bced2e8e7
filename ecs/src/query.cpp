// Matching tables to queries, and remembering which entities entered or left them.
#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool tableMatches(const QueryDefinition& definition, const TableView& table) {
  return std::all_of(definition.terms.begin(), definition.terms.end(), [&](const QueryTerm& term) {
    return term.use == Use::Optional || table.has(*term.type) == (term.use != Use::Without);
  });
}

void* columnFor(Table& table, const ComponentType& type) {
  const std::uint16_t column = table.find(type);
  if (column == TableView::absent) return nullptr;
  // A tag's pointer is never followed. It only has to differ from null.
  return column == TableView::tag ? static_cast<void*>(&table) : table.columns[column].data;
}

/// Looks at the tables made since last time, and takes the arrays' addresses afresh.
[[gnu::noinline]] void refresh(QueryState& state) {
  const Scene& scene = *state.scene;
  for (; state.tablesSeen < scene.tableList.size(); ++state.tablesSeen) {
    Table& table = scene.table(state.tablesSeen);
    if (tableMatches(*state.definition, table)) state.tables.push_back(&table);
  }
  state.cells.clear();
  for (Table* table : state.tables) {
    state.cells.push_back(static_cast<TableView*>(table));
    for (const QueryTerm& term : state.definition->terms) {
      if (term.use == Use::Read || term.use == Use::Optional)
        state.cells.push_back(columnFor(*table, *term.type));
    }
  }
  state.layoutSeen = scene.layout;
}

inline void prepareQuery(QueryState& state) {
  const Scene& scene = *state.scene;
  if (!isPlainlyOwn(scene) || scene.disposed()) [[unlikely]] {
    checkUsable(scene, "A query");
  }
  if (state.layoutSeen != scene.layout) refresh(state);
}

void addArrival(ChangeTracker& tracker, Entity entity) {
  if (entity.index() >= tracker.positions.size()) tracker.positions.resize(entity.index() + 1, noIndex);
  tracker.arriving.push_back(entity);
  tracker.positions[entity.index()] = static_cast<std::uint32_t>(tracker.arriving.size() - 1);
}

void dropArrival(ChangeTracker& tracker, Entity entity) {
  if (entity.index() >= tracker.positions.size()) return;
  const std::uint32_t position = tracker.positions[entity.index()];
  if (position == noIndex) return;
  const Entity last = tracker.arriving.back();
  tracker.arriving[position] = last;
  tracker.positions[last.index()] = position;
  tracker.positions[entity.index()] = noIndex;
  tracker.arriving.pop_back();
}

}  // namespace

Iteration::Iteration(QueryState& state) : directory{state.scene}, state_{state} {
  prepareQuery(state);
  cells = state.cells;
  ++state.scene->locks;
}

Iteration::~Iteration() {
  if (--state_.scene->locks == 0) settle(*state_.scene->group);
}

QueryState& queryStateOf(Scene& scene, const QueryDefinition& definition) {
  if (!isPlainlyOwn(scene) || scene.disposed()) checkUsable(scene, "A query");
  if (QueryState* known = scene.queryByDefinition.find(&definition)) return *known;
  scene.family->registry.registerQuery(definition);
  scene.queries.push_back(
      std::make_unique<QueryState>(QueryState{.scene = &scene, .definition = &definition}));
  scene.queryByDefinition.insert(&definition, scene.queries.back().get());
  return *scene.queries.back();
}

bool isMatch(const QueryState& state, Entity entity) {
  const Scene& scene = *state.scene;
  reach(scene);
  return scene.alive(entity) &&
         tableMatches(*state.definition, scene.table(scene.slots[entity.index()].table));
}

std::size_t countMatches(QueryState& state, const ChangeTracker* changes) {
  prepareQuery(state);
  std::size_t count = 0;
  if (changes == nullptr) {
    for (const Table* table : state.tables) count += table->size;
    return count;
  }
  if (changes->change == Change::Exited) return changes->published.size();
  for (const Entity entity : changes->published) count += isMatch(state, entity) ? 1 : 0;
  return count;
}

std::shared_ptr<ChangeTracker> trackChanges(QueryState& state, Change change) {
  Scene& scene = *state.scene;
  const std::shared_ptr<ChangeTracker> tracker{new ChangeTracker{&state, change},
                                               [&scene](ChangeTracker* ended) {
                                                 std::erase(scene.trackers, ended);
                                                 scene.tracked = !scene.trackers.empty();
                                                 delete ended;
                                               }};
  scene.trackers.push_back(tracker.get());
  scene.tracked = scene.watched = true;
  if (change == Change::Exited) return tracker;
  // To a new system, the entities that are there already are new too.
  prepareQuery(state);
  for (const Table* table : state.tables) {
    for (const Entity entity : std::span{table->entities, table->size}) addArrival(*tracker, entity);
  }
  return tracker;
}

void publishChanges(ChangeTracker& tracker) {
  tracker.published.clear();
  tracker.published.swap(tracker.arriving);
  if (tracker.change == Change::Exited) return;
  for (const Entity entity : tracker.published) tracker.positions[entity.index()] = noIndex;
}

std::span<const Entity> changesOf(const ChangeTracker& tracker) { return tracker.published; }

void trackMove(Scene& scene, Entity entity, const Table* from, const Table* to) {
  for (ChangeTracker* tracker : scene.trackers) {
    const auto inside = [&](const Table* table) {
      return table != nullptr &&
             (tracker->change == Change::Spawned || tableMatches(*tracker->query->definition, *table));
    };
    const bool before = inside(from);
    if (before == inside(to)) continue;
    if (tracker->change == Change::Exited) {
      if (before) tracker->arriving.push_back(entity);
    } else if (before) {
      dropArrival(*tracker, entity);
    } else {
      addArrival(*tracker, entity);
    }
  }
}

void resetTrackers(Scene& scene) noexcept {
  for (ChangeTracker* tracker : scene.trackers) *tracker = {tracker->query, tracker->change};
}

}  // namespace ecs_detail

ecs_detail::QueryState& Entities::queryState(const ecs_detail::QueryDefinition& definition) {
  return queryStateOf(ecs_detail::sceneOf(directory_), definition);
}

}  // namespace matchwood

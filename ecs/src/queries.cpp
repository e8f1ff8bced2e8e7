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
  for (; state.tablesSeen < scene.allTables().size(); ++state.tablesSeen) {
    Table& table = scene.table(state.tablesSeen);
    if (tableMatches(*state.definition, table)) state.tables.push_back(&table);
  }
  state.cells.clear();
  for (Table* table : state.tables) {
    if (table->capacity == 0) continue;
    state.cells.push_back(static_cast<TableView*>(table));
    for (const QueryTerm& term : state.definition->terms) {
      if (term.use == Use::Read || term.use == Use::Optional)
        state.cells.push_back(columnFor(*table, *term.type));
    }
  }
  state.layoutSeen = scene.layout();
}

inline void prepareQuery(QueryState& state) {
  const Scene& scene = *state.scene;
  if (!isPlainlyOwn(scene) || scene.disposed()) [[unlikely]] {
    checkUsable(scene, "A query");
  }
  if (state.layoutSeen != scene.layout()) refresh(state);
}

void dropArrival(ChangeTracker& tracker, Entity entity) {
  const std::uint32_t position = tracker.positions.valueAt(entity.index());
  if (position == 0) return;
  const Entity last = tracker.arriving.back();
  tracker.arriving[position - 1] = last;
  tracker.positions[last.index()] = position;
  tracker.positions[entity.index()] = 0;
  tracker.arriving.pop_back();
}

}  // namespace

void addArrival(ChangeTracker& tracker, Entity entity) {
  std::uint32_t& position = tracker.positions[entity.index()];
  tracker.arriving.push_back(entity);
  position = static_cast<std::uint32_t>(tracker.arriving.size());
}

Iteration::Iteration(QueryState& state) : directory{state.scene}, state_{state} {
  prepareQuery(state);
  cells = state.cells;
  state.scene->lock();
}

Iteration::~Iteration() {
  state_.scene->unlock();
  if (!state_.scene->locked()) settle(*state_.scene->group);
}

QueryState& queryStateOf(Scene& scene, const QueryDefinition& definition) {
  if (!isPlainlyOwn(scene) || scene.disposed()) checkUsable(scene, "A query");
  return scene.queries.stateOf(scene, definition);
}

QueryState& Queries::stateOf(Scene& scene, const QueryDefinition& definition) {
  if (QueryState* known = byDefinition_.find(&definition)) return *known;
  scene.family->registry.registerQuery(definition);
  states_.push_back(std::make_unique<QueryState>(QueryState{.scene = &scene, .definition = &definition}));
  byDefinition_.insert(&definition, states_.back().get());
  return *states_.back();
}

bool isMatch(const QueryState& state, Entity entity) {
  const Scene& scene = *state.scene;
  reach(scene);
  return scene.alive(entity) && tableMatches(*state.definition, scene.tableAt(entity));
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
  state.scene->watched = true;
  return state.scene->queries.track(state, change);
}

std::shared_ptr<ChangeTracker> Queries::track(QueryState& state, Change change) {
  const std::shared_ptr<ChangeTracker> tracker{new ChangeTracker{&state, change},
                                               [this](ChangeTracker* ended) {
                                                 std::erase(trackers_, ended);
                                                 delete ended;
                                               }};
  trackers_.push_back(tracker.get());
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
  for (const Entity entity : tracker.published) tracker.positions[entity.index()] = 0;
}

std::span<const Entity> changesOf(const ChangeTracker& tracker) { return tracker.published; }

void Queries::trackMove(Entity entity, const Table* from, const Table* to) {
  for (ChangeTracker* tracker : trackers_) {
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

void Queries::forgetChanges() noexcept {
  for (ChangeTracker* tracker : trackers_) *tracker = {tracker->query, tracker->change};
}

void Queries::forgetTables() noexcept {
  for (const auto& state : states_) *state = {.scene = state->scene, .definition = state->definition};
}

void Queries::trim() {
  for (ChangeTracker* tracker : trackers_) {
    trimLists(tracker->arriving, tracker->published);
    tracker->positions.trim();
  }
}

void Queries::checkExits() const {
  for (const ChangeTracker* tracker : trackers_) {
    if (tracker->change == Change::Exited)
      checkUnread(*tracker->query->scene, tracker->arriving.size(), "Exited");
  }
}

}  // namespace ecs_detail

ecs_detail::QueryState& Entities::queryState(const ecs_detail::QueryDefinition& definition) {
  return queryStateOf(ecs_detail::sceneOf(directory_), definition);
}

}  // namespace matchwood

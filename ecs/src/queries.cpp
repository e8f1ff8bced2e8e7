#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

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
  state.written.clear();
  for (Table* table : state.tables) {
    if (table->capacity == 0) continue;
    state.cells.push_back(static_cast<TableView*>(table));
    for (const QueryTerm& term : state.definition->terms) {
      if (term.use == Use::Read || term.use == Use::Optional)
        state.cells.push_back(columnFor(*table, *term.type));
      if (term.writes && table->has(*term.type))
        state.written.push_back(&table->columns[table->find(*term.type)]);
    }
  }
  state.layoutSeen = scene.layout();
  state.lentIn = 0;
}

/// Throws if this thread may not use the scene. The lock is held while a query is made or brought up to date.
inline std::unique_lock<std::mutex> admitQuery(const Scene& scene) {
  if (isPlainlyOwn(scene) && !scene.disposed()) [[likely]] {
    return {};
  }
  if (ParallelLoop* loop = loopOver(scene)) return loop->lockQueries();
  checkUsable(scene, "A query");
  return {};
}

}  // namespace

bool tableMatches(const QueryDefinition& definition, const TableView& table) {
  return std::all_of(definition.terms.begin(), definition.terms.end(), [&](const QueryTerm& term) {
    return term.use == Use::Optional || table.has(*term.type) == (term.use != Use::Without);
  });
}

void prepareQuery(QueryState& state) {
  const Scene& scene = *state.scene;
  const auto lock = admitQuery(scene);
  if (state.layoutSeen != scene.layout()) refresh(state);
}

Iteration::Iteration(QueryState& state, bool ofTables) : directory{state.scene}, state_{state} {
  Scene& scene = *state.scene;
  prepareQuery(state);
  cells = state.cells;
  if (loopOver(scene) != nullptr) [[unlikely]] {
    ParallelLoop::checkNested(state);
    return;
  }
  if (ofTables && state.lentIn != scene.era) {
    const Era era = state.lentIn = scene.era;
    for (Column* column : state.written) column->lentIn = era;
  }
  scene.lock();
}

Iteration::~Iteration() {
  Scene& scene = *state_.scene;
  if (loopOver(scene) != nullptr) return;
  scene.unlock();
  if (!scene.locked()) settle(*scene.group);
}

QueryState& queryStateOf(Scene& scene, const QueryDefinition& definition) {
  const auto lock = admitQuery(scene);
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
  if (isDeparture(changes->change)) return changes->published.size();
  for (const Entity entity : changes->published) count += isMatch(state, entity) ? 1 : 0;
  return count;
}

void Queries::forgetTables() noexcept {
  for (const auto& state : states_) *state = {.scene = state->scene, .definition = state->definition};
}

}  // namespace ecs_detail

ecs_detail::QueryState& Entities::queryState(const ecs_detail::QueryDefinition& definition) {
  return queryStateOf(ecs_detail::sceneOf(directory_), definition);
}

}  // namespace matchwood

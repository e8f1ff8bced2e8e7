#include <matchwood/ecs/writes.hpp>

#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t maxTables = UINT16_MAX;

inline bool watchesInsertion(const Scene& scene) {
  return scene.queries.tracking() || scene.group->hasMutationHooks;
}

[[gnu::noinline]] void* addWithHooks(Scene& scene, Entity entity, const ComponentType& type) {
  checkStructural(scene, "addComponent");
  Table& from = scene.liveTable(entity, "addComponent");
  scene.hooks.beforeAdd(from, type);
  return scene.makeCell(entity, from, type);
}

}  // namespace

void checkUnlocked(const Scene& scene, std::string_view call) {
  checkUsable(scene, call);
  if (!scene.locked()) return;
  misuse({call, " on ", label(scene),
          scene.hooks.running() ? " from a hook or a component's destructor: use the event's commands"
                                : " while a query is being visited: use Commands"});
}

Storage::Storage() {
  // 48 bits: at a million scenes a second, enough for eight years.
  static std::atomic<std::uint64_t> lastUid{0};
  stamp = ++lastUid << 16U;
  // Shared by every scene and never written: the table of slots that are not live.
  static const Archetype noTypes;
  static Table* const nowhere = new Table{noTypes, 0};
  tableList_.reserve(4);
  tableList_.push_back(nowhere);
  tables = tableList_.data();
}

const Scene& Storage::owner() const { return static_cast<const Scene&>(*this); }

void Storage::reserveRows(const Bundle& bundle, std::size_t count) {
  growSlots(count - std::min(count, slotCount - entityCount_));
  Table& table = tableOf(bundle);
  growTable(table, table.size + count);
}

void Storage::forgetEdges() noexcept {
  tableByBundle_.clear();
  lastEdge_ = nullptr;
  for (std::size_t index = 1; index < tableList_.size(); ++index) table(index).forgetEdges();
}

Table& Storage::tableOf(const Archetype& archetype) {
  if (Table* known = tableByArchetype_.find(&archetype)) return *known;
  if (tableList_.size() > maxTables) {
    misuse({label(owner()), " has 65,535 combinations of components, which is the limit"});
  }
  auto table = std::make_unique<Table>(archetype, static_cast<std::uint16_t>(tableList_.size()));
  tableList_.push_back(table.get());
  tables = tableList_.data();
  ++layout_;
  Table& added = *table.release();
  tableByArchetype_.insert(&archetype, &added);
  return added;
}

[[gnu::noinline]] Table& Storage::addBundle(const Bundle& bundle) {
  Table& table = tableOf(owner().family->registry.archetypeOf({}, bundle.types));
  tableByBundle_.insert(&bundle, &table);
  return table;
}

inline Table& Storage::tableOf(const Bundle& bundle) {
  Table* known = tableByBundle_.find(&bundle);
  return known != nullptr ? *known : addBundle(bundle);
}

Edge& Storage::addEdge(Table& from, const ComponentType& type) {
  Types types = from.archetype->types;
  const bool removing = std::erase(types, &type) != 0;
  const ComponentType* added[] = {&type};
  Table& to = tableOf(owner().family->registry.archetypeOf(std::move(types), {added, removing ? 0U : 1U}));
  Edge& edge = *from.edges.emplace_back(new Edge{&type, &from, &to, from.index, !removing});
  from.edgeByType.insert(&type, &edge);
  return edge;
}

/// Fills, in the row about to be added to `table`, the cells that only a requirement put there.
[[gnu::noinline]] void Storage::constructRequired(Table& table, const Table& from, TypeList given) {
  const StructureLock lock{*this};
  const auto isDefault = [&](const Column& column) {
    return !from.has(*column.type) && std::find(given.begin(), given.end(), column.type) == given.end();
  };
  std::size_t done = 0;
  try {
    for (const Column& column : table.allColumns()) {
      if (isDefault(column)) column.type->constructDefault.load()(cellOf(column, table.size));
      ++done;
    }
    prepareSlot();  // again, in case a constructor queued a spawn
  } catch (...) {
    for (const Column& column : table.allColumns().first(done)) {
      if (isDefault(column)) destroy(column, table.size);
    }
    throw;
  }
}

/// Everything in a spawn that can fail.
inline Table& Storage::prepareSpawn(const Bundle& bundle) {
  Table& table = tableOf(bundle);
  prepareRow(table);
  if (table.typeCount != bundle.types.size()) constructRequired(table, this->table(0), bundle.types);
  return table;
}

inline std::uint32_t Storage::placeEntity(Table& table, Entity entity) noexcept {
  const std::uint32_t row = table.size++;
  table.rearrangedIn = era++;
  table.entities[row] = entity;
  slots[entity.index()] = {row, table.index, entity.generation()};
  ++entityCount_;
  return row;
}

/// Makes an empty cell for a type, whatever that takes.
[[gnu::noinline]] void* Storage::makeCell(Entity entity, Table& from, const ComponentType& type) {
  const StructureLock lock{*this};
  const std::uint32_t row = slots[entity.index()].row;
  if (const std::uint16_t column = from.find(type); column != TableView::absent) {
    if (column == TableView::tag) return nullptr;
    from.columns[column].lentIn = era;
    destroy(from.columns[column], row);
    return from.cell(column, row);
  }
  Table& to = *prepareEdge(from, type).to;
  const ComponentType* given[] = {&type};
  if (to.typeCount != from.typeCount + 1) constructRequired(to, from, given);
  return to.cell(to.find(type), moveEntity(entity, from, to));
}

void Storage::throwNotAlive(Entity entity, std::string_view call) const {
  if (owner().disposed()) checkUsable(owner(), call);
  if (!entity) misuse({call, " on ", label(owner()), ": the entity is null"});
  const char* why = entity.registryId() != uid() ? " belongs to another world"
                    : slotOf(entity) != nullptr  ? " is not spawned until its command is applied"
                                                 : " is stale: it has been despawned";
  misuse({call, " on ", label(owner()), ": entity ", std::to_string(entity.index()), "v",
          std::to_string(entity.generation()), why});
}

Edge& Storage::prepareEdge(Table& from, const ComponentType& type) {
  Edge* known = from.edgeByType.find(&type);
  Edge& edge = known != nullptr ? *known : addEdge(from, type);
  prepareRow(*edge.to);
  if (edge.layoutSeen != layout_) edge.plan();
  edge.layoutSeen = layout_;
  return edge;
}

void Storage::growTable(Table& table, std::size_t rows) {
  const StructureLock lock{*this};
  ++layout_;
  table.reserve(rows);
}

void Storage::trimTables() {
  constexpr std::size_t fewTables = 32;  // past this many, queries should not have to pass the empty ones
  const StructureLock lock{*this};
  for (std::size_t index = 1; index < tableList_.size(); ++index) {
    Table& each = table(index);
    if (each.capacity <= 4 * std::size_t{each.size}) continue;
    ++layout_;
    each.size == 0 && tableList_.size() > fewTables ? each.release() : each.trim();
  }
}

void Storage::releaseStorage() noexcept {
  lock();
  slotCount = slotCapacity_ = 0;
  firstFree_ = firstSpare_ = noIndex;
  generationByRun_ = std::vector<std::uint16_t>{};
  lastEdge_ = nullptr;
  std::free(std::exchange(slots, nullptr));
  for (std::size_t index = 1; index < tableList_.size(); ++index) delete &table(index);
  tableList_.clear();
  tables = nullptr;
  tableByBundle_.clear();
  tableByArchetype_.clear();
}

/// Frees every live slot, lowest index first to be reused, and then every row.
void Storage::dropAllRows() noexcept {
  for (std::uint32_t index = slotCount; index-- > 0;) {
    if (slots[index].table != 0) freeSlot(index);
  }
  entityCount_ = 0;
  ++layout_;
  for (std::size_t index = 1; index < tableList_.size(); ++index) {
    table(index).rearrangedIn = era++;
    table(index).release();
  }
}

Era eraOf(const World& world) { return Scene::of(world).era; }

NumberedTable tableHolding(const World& world, Entity entity) {
  const Table& table = Scene::of(world).tableAt(entity);
  return {table, table.index};
}

std::uint64_t relinksOf(const World& world) { return Scene::of(world).relinks; }

}  // namespace ecs_detail

using namespace ecs_detail;

Entities::Placement Entities::beginSpawn(const Bundle& bundle) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "spawn");
  scene.prepareSlot();
  Table& table = scene.prepareSpawn(bundle);
  return {&table, scene.placeEntity(table, scene.takeSlot()), watchesInsertion(scene)};
}

Entities::Placement Entities::beginSpawn(const Bundle& bundle, Entity reserved) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "spawn");
  Table& table = scene.prepareSpawn(bundle);
  return {&table, scene.placeEntity(table, reserved), watchesInsertion(scene)};
}

Entities::Insertion Entities::beginAdd(Entity entity, const ComponentType& type) {
  Scene& scene = sceneOf(directory_);
  const bool plain = isPlainlyOwn(scene) && !watchesInsertion(scene);
  const Edge* edge = plain ? scene.readyEdge(entity, type, true) : nullptr;
  if (edge == nullptr) return {addWithHooks(scene, entity, type), watchesInsertion(scene)};
  std::byte* cell = edge->added + std::size_t{edge->to->size} * type.size;
  movePlain(scene, entity, *edge);
  return {cell, false};
}

void Entities::finishSpawn(Entity entity) { sceneOf(directory_).hooks.afterSpawn(entity); }
void Entities::finishAdd(Entity entity) { sceneOf(directory_).hooks.afterAdd(entity); }

void Entities::reserveRows(const Bundle& bundle, std::size_t count) {
  checkStructural(sceneOf(directory_), "spawnMany");
  sceneOf(directory_).reserveRows(bundle, count);
}

std::size_t Entities::entityCount() const { return reached(directory_).entityCount(); }

std::span<const ComponentType* const> Entities::componentsOf(Entity entity) const {
  const Scene& scene = reached(directory_);
  return scene.liveTable(entity, "componentsOf").archetype->types;
}

void Entities::throwMissing(Entity entity, const ComponentType& type) const {
  const Scene& scene = sceneOf(directory_);
  const std::string call = "get<" + std::string{type.name} + ">";
  scene.liveTable(entity, call);
  misuse({call, " on ", label(scene), ": entity ", std::to_string(entity.index()),
          " has no such component; use tryGet where it may be missing"});
}

}  // namespace matchwood

// Tables, slots, and the changes that add: spawning and inserting.
#include "storage.hpp"

#include <algorithm>

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t maxTables = UINT16_MAX;
constexpr std::size_t maxSlots = noIndex;

Table& tableOf(Scene& scene, const Archetype& archetype) {
  if (Table* known = scene.tableByArchetype.find(&archetype)) return *known;
  if (scene.tableList.size() > maxTables) {
    misuse({label(scene), " has 65,535 combinations of components, which is the limit"});
  }
  auto table = std::make_unique<Table>(archetype, static_cast<std::uint16_t>(scene.tableList.size()));
  scene.tableList.push_back(table.get());
  scene.tables = scene.tableList.data();
  ++scene.layout;
  Table& added = *table.release();
  scene.tableByArchetype.insert(&archetype, &added);
  return added;
}

[[gnu::noinline]] Table& addBundle(Scene& scene, const Bundle& bundle) {
  Table& table = tableOf(scene, scene.family->registry.archetypeOf({}, bundle.types));
  scene.tableByBundle.insert(&bundle, &table);
  return table;
}

inline Table& tableOf(Scene& scene, const Bundle& bundle) {
  Table* known = scene.tableByBundle.find(&bundle);
  return known != nullptr ? *known : addBundle(scene, bundle);
}

Edge& addEdge(Scene& scene, Table& from, const ComponentType& type) {
  Types types = from.archetype->types;
  const bool removing = std::erase(types, &type) != 0;
  const ComponentType* added[] = {&type};
  Table& to =
      tableOf(scene, scene.family->registry.archetypeOf(std::move(types), {added, removing ? 0U : 1U}));
  Edge& edge = *from.edges.emplace_back(new Edge{&type, &from, &to, from.index, !removing});
  from.edgeByType.insert(&type, &edge);
  return edge;
}

/// Fills, in the row about to be added to `table`, the cells that only a requirement put there.
[[gnu::noinline]] void constructRequired(Scene& scene, Table& table, const Table& from, TypeList given) {
  const StructureLock lock{scene};
  const auto isDefault = [&](const Column& column) {
    return !from.has(*column.type) && std::find(given.begin(), given.end(), column.type) == given.end();
  };
  std::size_t done = 0;
  try {
    for (const Column& column : table.allColumns()) {
      if (isDefault(column)) column.type->constructDefault.load()(cellOf(column, table.size));
      ++done;
    }
    prepareSlot(scene);  // again, in case a constructor queued a spawn
  } catch (...) {
    for (const Column& column : table.allColumns().first(done)) {
      if (isDefault(column)) destroy(column, table.size);
    }
    throw;
  }
}

/// Everything in a spawn that can fail.
inline Table& prepareSpawn(Scene& scene, const Bundle& bundle) {
  Table& table = tableOf(scene, bundle);
  prepareRow(scene, table);
  if (table.typeCount != bundle.types.size()) constructRequired(scene, table, scene.table(0), bundle.types);
  return table;
}

inline std::uint32_t placeEntity(Scene& scene, Table& table, Entity entity) noexcept {
  const std::uint32_t row = table.size++;
  table.entities[row] = entity;
  scene.slots[entity.index()] = {row, table.index, entity.generation()};
  ++scene.entityCount;
  return row;
}

inline bool watchesInsertion(const Scene& scene) { return scene.tracked || scene.group->hasMutationHooks; }

/// Makes an empty cell for a type, whatever that takes.
[[gnu::noinline]] void* makeCell(Scene& scene, Entity entity, const ComponentType& type) {
  checkStructural(scene, "addComponent");
  Table& from = scene.table(liveSlot(scene, entity, "addComponent").table);
  scene.addedFrom = &from;
  scene.addedType = &type;
  const StructureLock lock{scene};
  const std::uint32_t row = scene.slots[entity.index()].row;
  if (const std::uint16_t column = from.find(type); column != TableView::absent) {
    if (column != TableView::tag) destroy(from.columns[column], row);
    return from.cell(column, row);
  }
  Table& to = *prepareEdge(scene, from, type).to;
  const ComponentType* given[] = {&type};
  if (to.typeCount != from.typeCount + 1) constructRequired(scene, to, from, given);
  return to.cell(to.find(type), moveEntity(scene, entity, from, to));
}

}  // namespace

void checkUnlocked(const Scene& scene, std::string_view call) {
  checkUsable(scene, call);
  if (scene.locks == 0) return;
  misuse({call, " on ", label(scene),
          scene.inOperation ? " from a hook or a component's destructor: use the event's commands"
                            : " while a query is being visited: use Commands"});
}

void throwNotAlive(const Scene& scene, Entity entity, std::string_view call) {
  if (scene.disposed()) checkUsable(scene, call);
  if (!entity) misuse({call, " on ", label(scene), ": the entity is null"});
  const char* why = entity.registryId() != scene.uid() ? " belongs to another world"
                    : scene.slotOf(entity) != nullptr  ? " is not spawned until its command is applied"
                                                       : " is stale: it has been despawned";
  misuse({call, " on ", label(scene), ": entity ", std::to_string(entity.index()), "v",
          std::to_string(entity.generation()), why});
}

Edge& prepareEdge(Scene& scene, Table& from, const ComponentType& type) {
  Edge* known = from.edgeByType.find(&type);
  Edge& edge = known != nullptr ? *known : addEdge(scene, from, type);
  prepareRow(scene, *edge.to);
  if (edge.layoutSeen != scene.layout) edge.plan();
  edge.layoutSeen = scene.layout;
  return edge;
}

void growTable(Scene& scene, Table& table, std::size_t rows) {
  const StructureLock lock{scene};
  ++scene.layout;
  table.reserve(rows);
}

void growSlots(Scene& scene, std::size_t count) {
  if (count > maxSlots - scene.slotCount) misuse({label(scene), " cannot hold 2^32 entities"});
  if (scene.slotCount + count <= scene.slotCapacity) return;
  const std::size_t wanted =
      std::max({scene.slotCount + count, std::size_t{2} * scene.slotCapacity, std::size_t{16}});
  const std::size_t capacity = std::min(wanted, maxSlots);
  scene.slots = static_cast<Slot*>(resizeBlock(scene.slots, capacity * sizeof(Slot)));
  scene.slotCapacity = static_cast<std::uint32_t>(capacity);
}

void initStorage(Scene& scene) {
  // Shared by every scene and never written: the table of slots that are not live.
  static const Archetype noTypes;
  static Table* const nowhere = new Table{noTypes, 0};
  scene.tableList.reserve(4);
  scene.tableList.push_back(nowhere);
  scene.tables = scene.tableList.data();
}

void releaseStorage(Scene& scene) noexcept {
  scene.slotCount = scene.slotCapacity = 0;
  scene.freeSlot = noIndex;
  scene.lastEdge = nullptr;
  freeBlock(std::exchange(scene.slots, nullptr));
  for (std::size_t index = 1; index < scene.tableList.size(); ++index) delete &scene.table(index);
  scene.tableList.clear();
  scene.tables = nullptr;
  scene.tableByBundle.clear();
  scene.tableByArchetype.clear();
}

}  // namespace ecs_detail

using namespace ecs_detail;

Entities::Placement Entities::beginSpawn(const Bundle& bundle) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "spawn");
  prepareSlot(scene);
  Table& table = prepareSpawn(scene, bundle);
  return {&table, placeEntity(scene, table, takeSlot(scene)), watchesInsertion(scene)};
}

Entities::Placement Entities::beginSpawn(const Bundle& bundle, Entity reserved) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "spawn");
  Table& table = prepareSpawn(scene, bundle);
  return {&table, placeEntity(scene, table, reserved), watchesInsertion(scene)};
}

void Entities::finishSpawn(Entity entity) {
  Scene& scene = sceneOf(directory_);
  runOperation(scene, [&] {
    const Table& table = scene.table(scene.slots[entity.index()].table);
    trackMove(scene, entity, nullptr, &table);
    if (!scene.group->hasMutationHooks) return;
    fireMutation(scene, SpawnMutation, entity, nullptr);
    for (const ComponentType* type : table.archetype->types)
      fireMutation(scene, InsertMutation, entity, type);
  });
}

Entities::Insertion Entities::beginAdd(Entity entity, const ComponentType& type) {
  Scene& scene = sceneOf(directory_);
  const bool plain = isPlainlyOwn(scene) && !watchesInsertion(scene);
  const Edge* edge = plain ? readyEdge(scene, entity, type, true) : nullptr;
  if (edge == nullptr) return {makeCell(scene, entity, type), watchesInsertion(scene)};
  std::byte* cell = edge->added + std::size_t{edge->to->size} * type.size;
  movePlain(scene.slots, entity, *edge);
  return {cell, false};
}

void Entities::finishAdd(Entity entity) {
  Scene& scene = sceneOf(directory_);
  runOperation(scene, [&] {
    const Table& from = *scene.addedFrom;
    const Table& to = scene.table(scene.slots[entity.index()].table);
    trackMove(scene, entity, &from, &to);
    if (!scene.group->hasMutationHooks) return;
    fireMutation(scene, InsertMutation, entity, scene.addedType);
    for (const ComponentType* type : to.archetype->types) {
      if (type != scene.addedType && !from.has(*type)) fireMutation(scene, InsertMutation, entity, type);
    }
  });
}

void Entities::reserveRows(const Bundle& bundle, std::size_t count) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "spawnMany");
  const std::size_t unused = scene.slotCount - scene.entityCount;
  growSlots(scene, count - std::min(count, unused));
  Table& table = tableOf(scene, bundle);
  growTable(scene, table, table.size + count);
}

std::size_t Entities::entityCount() const { return reached(directory_).entityCount; }

std::span<const ComponentType* const> Entities::componentsOf(Entity entity) const {
  const Scene& scene = reached(directory_);
  return scene.table(liveSlot(scene, entity, "componentsOf").table).archetype->types;
}

void Entities::throwMissing(Entity entity, const ComponentType& type) const {
  const Scene& scene = sceneOf(directory_);
  const std::string call = "get<" + std::string{type.name} + ">";
  liveSlot(scene, entity, call);
  misuse({call, " on ", label(scene), ": entity ", std::to_string(entity.index()),
          " has no such component; use tryGet where it may be missing"});
}

}  // namespace matchwood

// The steps that structural changes are made of, inline because each is a few instructions.
#pragma once

#include "scene.hpp"

namespace matchwood::ecs_detail {

[[noreturn]] void throwLocked(const Scene& scene, std::string_view call);
[[noreturn]] void throwNotAlive(const Scene& scene, Entity entity, std::string_view call);
Table& addEdge(Scene& scene, Table& from, const ComponentType& type);
void growTable(Scene& scene, Table& table, std::size_t rows);
void growSlots(Scene& scene, std::size_t count);
void initStorage(Scene& scene);
void releaseStorage(Scene& scene) noexcept;

inline void checkStructural(const Scene& scene, std::string_view call) {
  if (scene.locks != 0 || isForeign(scene)) [[unlikely]] {
    throwLocked(scene, call);
  }
}

inline Slot& liveSlot(const Scene& scene, Entity entity, std::string_view call) {
  if (!scene.alive(entity)) [[unlikely]] {
    throwNotAlive(scene, entity, call);
  }
  return scene.slots[entity.index()];
}

/// Refuses structural changes while the game's code runs in the middle of one.
class StructureLock {
 public:
  explicit StructureLock(Scene& scene) : scene_{scene} { ++scene.locks; }
  StructureLock(const StructureLock&) = delete;
  StructureLock& operator=(const StructureLock&) = delete;
  ~StructureLock() { --scene_.locks; }

 private:
  Scene& scene_;
};

/// Makes sure that `takeSlot` will succeed.
inline void prepareSlot(Scene& scene) {
  if (scene.freeSlot == noIndex && scene.slotCount == scene.slotCapacity) [[unlikely]] {
    growSlots(scene, 1);
  }
}

inline Entity takeSlot(Scene& scene) noexcept {
  std::uint32_t index = scene.freeSlot;
  if (index != noIndex) {
    scene.freeSlot = scene.slots[index].row;
  } else {
    index = scene.slotCount++;
    scene.slots[index] = {0, 0, 1};
  }
  return scene.entityAt(index);
}

/// Makes every handle to the slot stale. The last generation is never given out: the slot retires on it.
inline void freeSlot(Scene& scene, std::uint32_t index) noexcept {
  Slot& slot = scene.slots[index];
  slot.table = 0;
  if (++slot.generation != UINT16_MAX) slot.row = std::exchange(scene.freeSlot, index);
}

inline void prepareRow(Scene& scene, Table& table) {
  if (table.size == table.capacity) [[unlikely]] {
    growTable(scene, table, std::size_t{table.size} + 1);
  }
}

/// The table that differs from `from` by having, or lacking, this type.
inline Table& neighbour(Scene& scene, Table& from, const ComponentType& type) {
  Table* known = from.edges.find(&type);
  return known != nullptr ? *known : addEdge(scene, from, type);
}

/// Moves the last row's handle into `row`, whose cells the caller has filled from there.
inline void closeRow(Scene& scene, Table& table, std::uint32_t row) noexcept {
  const std::uint32_t last = --table.size;
  if (row == last) return;
  const Entity moved = table.entities[last];
  table.entities[row] = moved;
  scene.slots[moved.index()].row = row;
}

/// Destroys an entity's components and frees its slot.
inline void eraseEntity(Scene& scene, std::uint32_t index) noexcept {
  const Slot slot = scene.slots[index];
  Table& table = scene.table(slot.table);
  const std::uint32_t last = table.size - 1;
  // Dead first, so that a destructor cannot reach a half-destroyed row through its handle.
  freeSlot(scene, index);
  --scene.entityCount;
  if (!table.trivial) {
    for (const Column& column : table.allColumns()) destroy(column, slot.row);
  }
  if (slot.row != last) {
    for (const Column& column : table.allColumns()) {
      relocate(column, cellOf(column, slot.row), cellOf(column, last));
    }
  }
  closeRow(scene, table, slot.row);
}

/// Moves an entity to a prepared row of `to`. A cell that `to` lacks must have been destroyed already, and
/// one that only `to` has is left as it is.
inline std::uint32_t moveEntity(Scene& scene, Entity entity, Table& from, Table& to) noexcept {
  Slot& slot = scene.slots[entity.index()];
  const std::uint32_t row = slot.row;
  const std::uint32_t last = from.size - 1;
  const std::uint32_t newRow = to.size++;
  for (const Column column : from.allColumns()) {
    const std::uint16_t target = to.find(column.id);
    if (target != TableView::absent)
      relocate(column, cellOf(to.columns[target], newRow), cellOf(column, row));
    if (row != last) relocate(column, cellOf(column, row), cellOf(column, last));
  }
  to.entities[newRow] = entity;
  closeRow(scene, from, row);
  slot.row = newRow;
  slot.table = to.index;
  return newRow;
}

/// Runs the hooks' commands, and throws what the operation gathered.
void finishOperation(Scene& scene);

/// A structural change that runs hooks. Those made by its hooks' commands are part of it.
template <class F>
void runOperation(Scene& scene, F&& body) {
  const Busy busy{scene};
  const bool outermost = !scene.inOperation;
  const Setting inOperation{scene.inOperation, true};
  attempt(scene.hookErrors, [&] {
    const StructureLock lock{scene};
    body();
  });
  if (outermost && (scene.hookCommands.size() != 0 || !scene.hookErrors.empty())) finishOperation(scene);
}

void fireMutation(Scene& scene, Mutation kind, Entity entity, const ComponentType* type);

}  // namespace matchwood::ecs_detail

// The steps that structural changes are made of, inline because each is a few instructions.
#pragma once

#include "scene.hpp"

namespace matchwood::ecs_detail {

[[gnu::cold]] void checkUnlocked(const Scene& scene, std::string_view call);
[[noreturn]] void throwNotAlive(const Scene& scene, Entity entity, std::string_view call);
/// The edge for a type, with its addresses current and a row ready at its end.
Edge& prepareEdge(Scene& scene, Table& from, const ComponentType& type);
void growTable(Scene& scene, Table& table, std::size_t rows);
void growSlots(Scene& scene, std::size_t count);
void initStorage(Scene& scene);
void releaseStorage(Scene& scene) noexcept;

inline void checkStructural(const Scene& scene, std::string_view call) {
  if (!isPlainlyOwn(scene) || scene.locks != 0) [[unlikely]] {
    checkUnlocked(scene, call);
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

/// The edge that adds or removes a type, if this entity can go along it by `movePlain` as things stand.
/// The scene must be this thread's own.
[[gnu::always_inline]] inline const Edge* readyEdge(Scene& scene, Entity entity, const ComponentType& type,
                                                    bool adds) {
  const Slot* slot = scene.slotOf(entity);
  if (slot == nullptr || scene.locks != 0) return nullptr;
  Edge* edge = scene.lastEdge;
  if (edge == nullptr || edge->type != &type || edge->fromIndex != slot->table) {
    edge = scene.lastEdge = scene.table(slot->table).edgeByType.find(&type);
  }
  const bool ready = edge != nullptr && edge->adds == adds && edge->layoutSeen == scene.layout &&
                     edge->plain && edge->to->size != edge->to->capacity;
  return ready ? edge : nullptr;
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

template <class Word>
void moveWord(const Edge::Lane& lane, std::size_t row, std::size_t last, std::size_t newRow) noexcept {
  std::byte* const hole = lane.from + row * lane.stride;
  std::byte* const target = lane.to != nullptr ? lane.to + newRow * lane.stride : hole;
  Word leaving;
  Word filling;
  std::memcpy(&leaving, hole, sizeof(Word));
  std::memcpy(&filling, lane.from + last * lane.stride, sizeof(Word));
  std::memcpy(target, &leaving, sizeof(Word));
  std::memcpy(hole, &filling, sizeof(Word));
}

/// `moveEntity` along a ready edge. Each part reads before it writes, because a processor may hold every
/// load until the addresses of earlier stores are known.
[[gnu::always_inline]] inline void movePlain(Slot* slots, Entity entity, const Edge& edge) noexcept {
  Table& from = *edge.from;
  Table& to = *edge.to;
  const std::span lanes{edge.lanes};
  const std::uint32_t row = slots[entity.index()].row;
  const std::uint32_t last = from.size - 1;
  const std::uint32_t newRow = to.size;
  const Entity moved = from.entities[last];
  const Slot slot{newRow, to.index, entity.generation()};
  Entity* const hole = from.entities + row;
  to.entities[newRow] = entity;
  *hole = moved;
  from.size = last;
  to.size = newRow + 1;
  for (const Edge::Lane& lane : lanes) {
    if (lane.width == 8) {
      moveWord<std::uint64_t>(lane, row, last, newRow);
    } else if (lane.width == 4) {
      moveWord<std::uint32_t>(lane, row, last, newRow);
    } else if (lane.width == 2) {
      moveWord<std::uint16_t>(lane, row, last, newRow);
    } else {
      moveWord<std::uint8_t>(lane, row, last, newRow);
    }
  }
  slots[moved.index()].row = row;
  slots[entity.index()] = slot;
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

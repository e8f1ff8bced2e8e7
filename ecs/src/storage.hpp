// Storage: a scene's tables, and the slots that say where each entity is. It runs no hooks. The steps that
// structural changes are made of are inline, because each is a few instructions.
#pragma once

#include "matchwood/support/prefetch.hpp"
#include "table.hpp"

namespace matchwood::ecs_detail {

struct SceneImage;

constexpr std::uint32_t noIndex = UINT32_MAX;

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
[[gnu::always_inline]] inline void movePlain(Directory& scene, Entity entity, const Edge& edge) noexcept {
  Slot* const slots = scene.slots;
  Table& from = *edge.from;
  Table& to = *edge.to;
  const std::span lanes{edge.lanes};
  const std::uint32_t row = slots[entity.index()].row;
  const std::uint32_t last = from.size - 1;
  const std::uint32_t newRow = to.size;
  const Entity moved = from.entities[last];
  const Slot slot{newRow, to.index, entity.generation()};
  Entity* const hole = from.entities + row;
  from.rearrangedIn = to.rearrangedIn = scene.era++;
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

/// The base of Scene, so that inline code gets from a World to its slots through one pointer.
class Storage : public Directory {
 public:
  Storage();

  [[nodiscard]] std::uint64_t uid() const { return stamp >> 16U; }
  [[nodiscard]] Entity entityAt(std::uint32_t index) const { return {uid(), index, slots[index].generation}; }
  [[nodiscard]] Table& table(std::size_t index) const { return static_cast<Table&>(*tables[index]); }
  [[nodiscard]] Table& tableAt(Entity entity) const { return table(slots[entity.index()].table); }
  /// As `tableAt`, but throws unless the entity is alive.
  Table& liveTable(Entity entity, std::string_view call) const {
    if (!alive(entity)) [[unlikely]]
      throwNotAlive(entity, call);
    return tableAt(entity);
  }
  [[noreturn]] void throwNotAlive(Entity entity, std::string_view call) const;
  [[nodiscard]] std::span<TableView* const> allTables() const { return tableList_; }
  [[nodiscard]] std::size_t entityCount() const { return entityCount_; }
  /// Rises when a table is added or its arrays move.
  [[nodiscard]] std::uint64_t layout() const { return layout_; }

  /// Structural changes are refused during loops and hooks, and for good once the storage is released.
  [[nodiscard]] bool locked() const { return locks_ != 0; }
  void lock() { ++locks_; }
  void unlock() { --locks_; }

  /// Makes sure that `takeSlot` will succeed.
  void prepareSlot() {
    if (firstFree_ == noIndex && slotCount == slotCapacity_) [[unlikely]] {
      findSlot();
    }
  }

  Entity takeSlot() noexcept {
    std::uint32_t index = firstFree_;
    if (index != noIndex) {
      firstFree_ = slots[index].row;
    } else {
      index = slotCount++;
      slots[index] = {0, 0, 1};
    }
    return entityAt(index);
  }

  /// Makes every handle to the slot stale. The last generation is never given out: the slot retires on it.
  void freeSlot(std::uint32_t index) noexcept {
    Slot& slot = slots[index];
    slot.table = 0;
    if (++slot.generation != UINT16_MAX)
      slot.row = std::exchange(index < spareFrom_ ? firstFree_ : firstSpare_, index);
  }

  /// The edge that adds or removes a type, if this entity can go along it by `movePlain` as things stand.
  /// The scene must be this thread's own.
  [[gnu::always_inline]] const Edge* readyEdge(Entity entity, const ComponentType& type, bool adds) {
    const Slot* slot = slotOf(entity);
    if (slot == nullptr || locks_ != 0) return nullptr;
    Edge* edge = lastEdge_;
    if (edge == nullptr || edge->type != &type || edge->fromIndex != slot->table) {
      edge = lastEdge_ = table(slot->table).edgeByType.find(&type);
    }
    const bool ready = edge != nullptr && edge->adds == adds && edge->layoutSeen == layout_ && edge->plain &&
                       edge->to->size != edge->to->capacity;
    return ready ? edge : nullptr;
  }

  /// Destroys an entity's components and frees its slot.
  void eraseEntity(std::uint32_t index) noexcept {
    const Slot slot = slots[index];
    Table& table = this->table(slot.table);
    const std::uint32_t last = table.size - 1;
    // Dead first, so that a destructor cannot reach a half-destroyed row through its handle.
    freeSlot(index);
    --entityCount_;
    if (!table.trivial) {
      for (const Column& column : table.allColumns()) destroy(column, slot.row);
    }
    if (slot.row != last) {
      for (const Column& column : table.allColumns()) {
        relocate(column, cellOf(column, slot.row), cellOf(column, last));
      }
    }
    closeRow(table, slot.row);
  }

  /// Moves an entity to a prepared row of `to`. A cell that `to` lacks must have been destroyed already, and
  /// one that only `to` has is left as it is.
  std::uint32_t moveEntity(Entity entity, Table& from, Table& to) noexcept {
    Slot& slot = slots[entity.index()];
    const std::uint32_t row = slot.row;
    const std::uint32_t last = from.size - 1;
    const std::uint32_t newRow = to.size++;
    to.rearrangedIn = era;
    for (const Column column : from.allColumns()) {
      const std::uint16_t target = to.find(column.id);
      if (target != TableView::absent)
        relocate(column, cellOf(to.columns[target], newRow), cellOf(column, row));
      if (row != last) relocate(column, cellOf(column, row), cellOf(column, last));
    }
    to.entities[newRow] = entity;
    closeRow(from, row);
    slot.row = newRow;
    slot.table = to.index;
    return newRow;
  }

  /// The edge for a type, with its addresses current and a row ready at its end.
  Edge& prepareEdge(Table& from, const ComponentType& type);
  Table& prepareSpawn(const Bundle& bundle);
  std::uint32_t placeEntity(Table& table, Entity entity) noexcept;
  void* makeCell(Entity entity, Table& from, const ComponentType& type);
  void reserveRows(const Bundle& bundle, std::size_t count);
  /// Forgets which table a spawn or an add leads to, as a new requirement changes that.
  void forgetEdges() noexcept;
  void dropAllRows() noexcept;
  void releaseStorage() noexcept;
  /// Gives back the room of rows that are gone. References to components do not outlive this.
  void trimTables();
  /// Steers new entities to the lowest indices, and gives back the slots above the highest that is in use.
  /// Recordings hash the ids that follow from this, so it is part of their format.
  void trimSlots();
  void listMemory(MemoryList& out) const;

  // Images. Restoring one is the last three, in this order.
  void writeSlots(SceneImage& image) const;
  void dropTables() noexcept;
  /// Adds rows that no slot leads to yet, and notes in `placed` where they are.
  void appendDefaults(const Archetype& archetype, std::span<const Entity> entities, std::span<Slot> placed);
  void readSlots(const SceneImage& image, std::span<const Slot> placed);

 private:
  void prepareRow(Table& table) {
    if (table.size == table.capacity) [[unlikely]] {
      growTable(table, std::size_t{table.size} + 1);
    }
  }

  /// Moves the last row's handle into `row`, whose cells the caller has filled from there.
  void closeRow(Table& table, std::uint32_t row) noexcept {
    const std::uint32_t last = --table.size;
    table.rearrangedIn = era++;
    if (row == last) return;
    const Entity moved = table.entities[last];
    table.entities[row] = moved;
    slots[moved.index()].row = row;
  }

  [[nodiscard]] const Scene& owner() const;
  Table& tableOf(const Archetype& archetype);
  Table& tableOf(const Bundle& bundle);
  Table& addBundle(const Bundle& bundle);
  Edge& addEdge(Table& from, const ComponentType& type);
  void constructRequired(Table& table, const Table& from, TypeList given);
  void growTable(Table& table, std::size_t rows);
  void findSlot();
  void growSlots(std::size_t count);
  void resizeSlots(std::size_t capacity);
  void freeSpareSlots() noexcept;
  void restoreSlots() noexcept;
  [[nodiscard]] std::uint32_t& endOfFreeList() noexcept;

  std::uint32_t locks_ = 0;
  std::uint64_t layout_ = 1;
  std::vector<TableView*> tableList_;  // owns them
  std::uint32_t slotCapacity_ = 0;
  std::uint32_t firstFree_ = noIndex;
  // After a peak, free slots from this index on are in a list of their own, which is used last.
  std::uint32_t spareFrom_ = noIndex;
  std::uint32_t firstSpare_ = noIndex;
  std::size_t entityCount_ = 0;
  Edge* lastEdge_ = nullptr;  // changes come in runs, so this is tried before any table is looked at
  PointerMap<Table> tableByBundle_;
  PointerMap<Table> tableByArchetype_;
  Entity highest_;  // at the last trim: while it lives, no more slots can be given back
  // For each run of slots that was given back, the highest generation in it, so that no handle comes back to
  // life.
  std::vector<std::uint16_t> generationByRun_;
};

/// Refuses structural changes while the game's code runs in the middle of one.
class StructureLock {
 public:
  explicit StructureLock(Storage& storage) : storage_{storage} { storage.lock(); }
  StructureLock(const StructureLock&) = delete;
  StructureLock& operator=(const StructureLock&) = delete;
  ~StructureLock() { storage_.unlock(); }

 private:
  Storage& storage_;
};

}  // namespace matchwood::ecs_detail

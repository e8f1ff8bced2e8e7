// The part of a scene's storage that inline code reads: from a handle to its row and its columns.
#pragma once

#include <matchwood/ecs/component.hpp>
#include <matchwood/ecs/entity.hpp>

#include <span>

namespace matchwood::ecs_detail {

using TypeList = std::span<const ComponentType* const>;

/// A set of types that are spawned together. Its address keys a scene's cache of tables.
struct Bundle {
  TypeList types;
};

template <class... Ts>
inline constexpr const ComponentType* typesOf[] = {&componentType<Ts>..., nullptr};
template <class... Ts>
inline constexpr Bundle bundleOf{TypeList{typesOf<Ts...>, sizeof...(Ts)}};

/// A scene's era ends with each structural change, and so does every reference to its components. What was
/// lent for writing in an era can therefore have been written at any time in that era, and at no other.
using Era = std::uint64_t;

struct Column {
  /// In `lentIn`, while a parallel loop writes it.
  static constexpr Era claimed = ~Era{0};

  std::byte* data;
  const ComponentType* type;
  std::uint32_t size;  // copies of the type's, so that moving a row reads one cache line
  std::uint32_t id;
  Era lentIn = 0;  // atomic in `Directory::find`, which several scenes may call on their root
};

/// The entities of one scene that have exactly the same types: one array per type, and one of handles.
struct TableView {
  static constexpr std::uint16_t absent = 0xFFFF;
  static constexpr std::uint16_t tag = 0xFFFE;

  Entity* entities = nullptr;
  Column* columns = nullptr;
  const std::uint16_t* columnById = nullptr;  // owned by the family's archetype
  std::uint32_t idLimit = 0;
  std::uint32_t size = 0;
  Era rearrangedIn = 0;  // the last that ended with a row coming, going or moving here

  /// A column's number, `tag` or `absent`.
  [[nodiscard]] std::uint16_t find(std::uint32_t id) const { return id < idLimit ? columnById[id] : absent; }
  [[nodiscard]] std::uint16_t find(const ComponentType& type) const {
    return find(type.id.load(std::memory_order_relaxed));
  }
  [[nodiscard]] bool has(const ComponentType& type) const { return find(type) != absent; }

  /// Whether a value of this type, which it has, may be other than it was at any time in `era`.
  [[nodiscard]] bool mayHaveChanged(const ComponentType& type, Era era) const {
    const std::uint16_t column = find(type);
    return rearrangedIn >= era || (column != tag && columns[column].lentIn >= era);
  }

  /// Fills a cell that holds nothing yet.
  template <class T>
  void construct([[maybe_unused]] std::uint32_t row, [[maybe_unused]] Cell<T>&& cell) const noexcept {
    if constexpr (!TagComponent<T>) {
      const std::uint16_t column = columnById[componentType<T>.id.load(std::memory_order_relaxed)];
      ::new (static_cast<void*>(columns[column].data + row * sizeof(Cell<T>))) Cell<T>(std::move(cell));
    }
  }
};

/// Where an entity is. Eight bytes, because a random access is bound by how many of these fit in cache.
struct Slot {
  std::uint32_t row;    // in a free slot, the next free one
  std::uint16_t table;  // 0, a table that stays empty, unless the slot is live
  std::uint16_t generation;
};

[[noreturn]] void throwAccessInLoop(const ComponentType& type, bool isWritable);

struct Directory {
  /// In `era`, during a parallel loop.
  static constexpr Era lendsNothing = Column::claimed - 1;

  Slot* slots = nullptr;
  TableView** tables = nullptr;
  std::uint64_t stamp = 0;  // Entity::stamp() with a generation of 0
  Era era = 1;
  std::uint32_t slotCount = 0;

  /// The slot that a handle names, live or only reserved; null when the handle is stale or foreign.
  [[nodiscard]] const Slot* slotOf(Entity entity) const {
    if (entity.index() >= slotCount) return nullptr;
    const Slot* slot = slots + entity.index();
    return entity.stamp() == (stamp | slot->generation) ? slot : nullptr;
  }

  [[nodiscard]] bool alive(Entity entity) const {
    const Slot* slot = slotOf(entity);
    return slot != nullptr && slot->table != 0;
  }

  /// Unless T is const, this lends its column. Without `Noted`, the caller has seen to that.
  template <class T, bool Noted = true>
  [[nodiscard]] T* find(Entity entity) const {
    using Plain = std::remove_const_t<T>;
    const Slot* slot = slotOf(entity);
    if (slot == nullptr) return nullptr;
    const TableView& table = *tables[slot->table];
    const std::uint16_t column = table.find(componentType<Plain>);
    if (column == TableView::absent) return nullptr;
    if constexpr (Noted && !TagComponent<Plain>) noteAccess(table.columns[column], !std::is_const_v<T>);
    return std::addressof(valueAt<T>(TagComponent<Plain> ? nullptr : table.columns[column].data, slot->row));
  }

 private:
  /// It seldom stores, since a processor may hold every load until the addresses of earlier stores are known.
  [[gnu::always_inline]] void noteAccess(Column& column, bool isWritable) const {
    const Era last = __atomic_load_n(&column.lentIn, __ATOMIC_RELAXED);
    if (isWritable ? last == era : last != Column::claimed) [[likely]] {
      return;
    }
    if (!isWritable || era == lendsNothing) throwAccessInLoop(*column.type, isWritable);
    __atomic_store_n(&column.lentIn, era, __ATOMIC_RELAXED);
  }
};

}  // namespace matchwood::ecs_detail

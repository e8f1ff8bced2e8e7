// Finds the rows of one of a scene's tables that a capture has to read again.
//
// The ECS says which columns cannot have been written. In the others, small plain values are compared with a
// copy of their bytes, since a system that takes a whole column as writable may change few of its rows.
#pragma once

#include <algorithm>

#include "matchwood/ecs/writes.hpp"
#include "pages/page_frame.hpp"
#include "replicator/kinds.hpp"

namespace matchwood::replication {

class TableWatch {
 public:
  struct Column {
    const ComponentType* type;
    const void* (*find)(const World&, Entity);
    std::uint32_t stride;  ///< 0 unless its values lie in a row.
    bool hasCopy;
    const Kind::Entry* entry;  ///< Null for one that says who sees the entity.

    bool anyDue = false;
    std::vector<Slots> due;  ///< A bit for each row.
    std::vector<std::byte> copy;
  };

  TableWatch(std::span<const ComponentType* const> types, const Kind& kind, const TypeRegistry& registry);

  [[nodiscard]] bool isOf(std::span<const ComponentType* const> types) const {
    return types.data() == types_;
  }
  [[nodiscard]] const Kind& kind() const { return *kind_; }
  /// Whether a capture needs nothing of its entities.
  [[nodiscard]] bool isIdle() const { return kind_->entries.empty() && columns_.empty(); }
  [[nodiscard]] std::span<Column> columns() { return columns_; }

  /// Takes the table's rows as they are now. Lists the entities that are no longer in the row that they had,
  /// and those that are new in theirs, which are then due in every column.
  void followRows(std::span<const Entity> entities, std::vector<Entity>& left, std::vector<Entity>& arrived);

  /// What is known of a column since the last call.
  enum class Suspect : std::uint8_t { Nothing, Bytes, Everything };
  struct Reading {
    Column& column;
    Suspect suspect;
    const World& world;
    const std::byte* values;
  };
  [[nodiscard]] std::size_t rows() const { return entities_.size(); }
  /// Nothing if no row can be due.
  std::optional<Reading> beginReading(Column& column, Suspect suspect, const World& world) const {
    if ((suspect == Suspect::Nothing && !column.anyDue) || entities_.empty()) return std::nullopt;
    column.anyDue = true;
    return Reading{column, suspect, world,
                   static_cast<const std::byte*>(column.find(world, entities_.front()))};
  }
  /// Calls `read(entity, value)` for each of some rows that may have changed, or for which it gave true last
  /// time. `from` is a multiple of 64, and threads may read different rows at once.
  template <class Read>
  void readDue(const Reading& reading, std::size_t from, std::size_t end, Read&& read) const {
    const auto [column, suspect, world, values] = reading;
    for (std::size_t first = from; first < end; first += pageSlots) {
      Slots& due = column.due[first / pageSlots];
      if (suspect != Suspect::Nothing) due |= compare(column, values, first, suspect == Suspect::Everything);
      for (const unsigned slot : EachSlot{due}) {
        const Entity entity = entities_[first + slot];
        const void* value =
            column.stride != 0 ? values + (first + slot) * column.stride : column.find(world, entity);
        if (!read(entity, value)) due &= ~slotBit(slot);
      }
    }
  }
  static void endReading(Column& column) {
    column.anyDue = std::ranges::any_of(column.due, [](Slots due) { return due != 0; });
  }

  void trim();
  void listMemory(MemoryList& out) const;

  std::uint32_t seenIn = 0;  ///< The number of the last capture at which the table had rows.

 private:
  /// Gives those of 64 rows that may differ from their copies, which it brings up to date.
  Slots compare(Column& column, const std::byte* values, std::size_t first, bool suspectsAll) const;

  const ComponentType* const* types_;
  const Kind* kind_;
  std::vector<Entity> entities_;
  std::vector<Column> columns_;
};

}  // namespace matchwood::replication

#include "replicator/table_watch.hpp"

#include <cstring>

#include "matchwood/replication/components.hpp"
#include "matchwood/support/trim.hpp"

namespace matchwood::replication {
namespace {

/// A copy of anything larger would cost more memory than it is worth.
constexpr std::size_t mostCopiedBytes = 256;

template <class T>
void watchAudience(std::span<const ComponentType* const> types, std::vector<TableWatch::Column>& columns) {
  if (std::ranges::count(types, &componentType<T>) == 0) return;
  const auto find = [](const World& world, Entity entity) -> const void* { return world.tryGet<T>(entity); };
  columns.push_back({&componentType<T>, find, sizeof(T), std::is_trivially_copyable_v<T>, nullptr});
}

}  // namespace

TableWatch::TableWatch(std::span<const ComponentType* const> types, const Kind& kind,
                       const TypeRegistry& registry)
    : types_(types.data()), kind_(&kind) {
  for (const Kind::Entry& entry : kind.entries) {
    if (entry.root->children.empty()) continue;
    const RegisteredType& type = registry.typeOf(entry.component);
    const bool hasCopy =
        entry.isContiguous && type.access->layout.isPlain && !entry.isKept && entry.stride <= mostCopiedBytes;
    columns_.push_back({static_cast<const ComponentType*>(type.key), entry.find,
                        entry.isContiguous ? entry.stride : 0, hasCopy, &entry});
  }
  watchAudience<Owner>(types, columns_);
  watchAudience<Team>(types, columns_);
  watchAudience<Visibility>(types, columns_);
  watchAudience<Viewers>(types, columns_);
}

void TableWatch::followRows(std::span<const Entity> entities, std::vector<Entity>& left,
                            std::vector<Entity>& arrived) {
  const std::size_t rows = entities.size();
  if (rows < entities_.size())
    left.insert(left.end(), entities_.begin() + std::ssize(entities), entities_.end());
  entities_.resize(rows);
  for (Column& column : columns_) {
    column.copy.resize(column.hasCopy ? rows * column.stride : 0);
    column.due.resize((rows + pageSlots - 1) / pageSlots);
    if (rows % pageSlots != 0) column.due.back() &= firstSlots(rows % pageSlots);
  }
  for (std::size_t first = 0; first < rows; first += pageSlots) {
    const std::size_t count = std::min<std::size_t>(pageSlots, rows - first);
    if (std::memcmp(&entities_[first], &entities[first], count * sizeof(Entity)) == 0) continue;
    Slots replaced = 0;
    for (unsigned slot = 0; slot < count; ++slot) {
      Entity& known = entities_[first + slot];
      if (known == entities[first + slot]) continue;
      if (known) left.push_back(known);
      arrived.push_back(known = entities[first + slot]);
      replaced |= slotBit(slot);
    }
    for (Column& column : columns_) {
      column.due[first / pageSlots] |= replaced;
      column.anyDue = true;
    }
  }
}

Slots TableWatch::compare(Column& column, const std::byte* values, std::size_t first,
                          bool suspectsAll) const {
  const std::size_t count = std::min<std::size_t>(pageSlots, entities_.size() - first);
  if (!column.hasCopy) return firstSlots(count);
  const std::size_t stride = column.stride;
  const std::byte* now = values + first * stride;
  std::byte* copy = column.copy.data() + first * stride;
  Slots differing = suspectsAll ? firstSlots(count) : 0;
  if (std::memcmp(copy, now, count * stride) == 0) return differing;
  for (const unsigned slot : EachSlot{firstSlots(count) & ~(differing | column.due[first / pageSlots])}) {
    if (std::memcmp(copy + slot * stride, now + slot * stride, stride) != 0) differing |= slotBit(slot);
  }
  std::memcpy(copy, now, count * stride);
  return differing;
}

void TableWatch::trim() {
  trimLists(entities_);
  for (Column& column : columns_) trimLists(column.due, column.copy);
}

}  // namespace matchwood::replication

#include "table.hpp"

#include <algorithm>
#include <bit>

#include "matchwood/support/trim.hpp"

namespace matchwood::ecs_detail {
namespace {

bool reallocates(const ComponentType& type) {
  return type.relocate == nullptr && type.alignment <= alignof(std::max_align_t);
}

void freeColumn(const Column& column) noexcept {
  if (reallocates(*column.type)) {
    std::free(column.data);
  } else {
    ::operator delete(column.data, std::align_val_t{column.type->alignment});
  }
}

void resizeColumn(Column& column, std::size_t used, std::size_t rows) {
  if (reallocates(*column.type)) {
    column.data = static_cast<std::byte*>(resizeBlock(column.data, rows * column.size));
    return;
  }
  auto* data =
      static_cast<std::byte*>(::operator new(rows * column.size, std::align_val_t{column.type->alignment}));
  for (std::size_t row = 0; row < used; ++row)
    relocate(column, data + row * column.size, cellOf(column, row));
  freeColumn(column);
  column.data = data;
}

}  // namespace

void Edge::plan() {
  constexpr std::uint32_t widestCell = 64;  // beyond this, memcpy is faster
  const auto dataOf = [&](const ComponentType& each) {
    const std::uint16_t column = to->find(each);
    return column < TableView::tag ? to->columns[column].data : nullptr;
  };
  added = dataOf(*type);
  lanes.clear();
  plain = from->trivial && to->typeCount <= from->typeCount + 1 &&
          std::ranges::all_of(from->allColumns(), [](const Column& each) { return each.size <= widestCell; });
  if (!plain) return;
  for (const Column& column : from->allColumns()) {
    std::byte* target = dataOf(*column.type);
    for (std::uint32_t offset = 0; offset < column.size; offset += lanes.back().width) {
      lanes.push_back({column.data + offset, target != nullptr ? target + offset : nullptr, column.size,
                       std::min(8U, std::bit_floor(column.size - offset))});
    }
  }
}

Table::Table(const Archetype& its, std::uint16_t position)
    : index{position}, typeCount{static_cast<std::uint16_t>(its.types.size())}, archetype{&its} {
  columnById = its.columnById.data();
  idLimit = static_cast<std::uint32_t>(its.columnById.size());
  const auto count =
      std::count_if(its.types.begin(), its.types.end(), [](auto* type) { return type->size != 0; });
  if (count != 0) columns = new Column[count];
  for (const ComponentType* type : its.types) {
    if (type->size == 0) continue;
    columns[columnCount++] = {nullptr, type, type->size, type->id.load()};
    trivial = trivial && type->relocate == nullptr;
  }
}

Table::~Table() {
  release();
  delete[] columns;
}

void Table::reserve(std::size_t rows) {
  if (rows <= capacity) return;
  rows = std::min<std::size_t>(std::max({rows, std::size_t{2} * capacity, std::size_t{4}}), UINT32_MAX);
  entities = static_cast<Entity*>(resizeBlock(entities, rows * sizeof(Entity)));
  for (Column& column : allColumns()) resizeColumn(column, size, rows);
  capacity = static_cast<std::uint32_t>(rows);
}

void Table::trim() {
  std::size_t rowBytes = sizeof(Entity);
  for (const Column& column : allColumns()) rowBytes += column.size;
  if (!isOversized(capacity, size, rowBytes)) return;
  if (size == 0) return release();
  capacity = 2 * size;  // first, so that it is true of every array if one of them cannot be moved
  entities = static_cast<Entity*>(resizeBlock(entities, capacity * sizeof(Entity)));
  for (Column& column : allColumns()) resizeColumn(column, size, capacity);
}

void Table::forgetEdges() noexcept {
  edgeByType.clear();
  edges.clear();
}

void Table::release() noexcept {
  const std::uint32_t rows = std::exchange(size, 0);
  for (Column& column : allColumns()) {
    if (column.type->destroy != nullptr) {
      for (std::uint32_t row = 0; row < rows; ++row) destroy(column, row);
    }
    freeColumn(column);
    column.data = nullptr;
  }
  std::free(std::exchange(entities, nullptr));
  capacity = 0;
}

}  // namespace matchwood::ecs_detail

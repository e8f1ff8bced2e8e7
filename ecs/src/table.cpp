#include "table.hpp"

#include <algorithm>
#include <cstdlib>

namespace matchwood::ecs_detail {
namespace {

// A large block grows in place, or by remapping its pages, so plain data goes through realloc.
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

void growColumn(Column& column, std::size_t used, std::size_t rows) {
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

void* resizeBlock(void* block, std::size_t bytes) {
  void* resized = std::realloc(block, bytes);
  if (resized == nullptr) throw std::bad_alloc{};
  return resized;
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
  for (Column& column : allColumns()) growColumn(column, size, rows);
  capacity = static_cast<std::uint32_t>(rows);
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

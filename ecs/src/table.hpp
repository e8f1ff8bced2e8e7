// Table: the rows of one archetype in one scene. Rows stay packed: the last one fills a hole.
#pragma once

#include <cstdlib>
#include <cstring>

#include "archetypes.hpp"
#include "pointer_map.hpp"

namespace matchwood::ecs_detail {

/// If it throws, the old block is as it was.
inline void* resizeBlock(void* block, std::size_t bytes) {
  void* resized = std::realloc(block, bytes);
  if (resized == nullptr) throw std::bad_alloc{};
  return resized;
}

/// Moves a value into an empty cell, and leaves its old cell empty.
inline void relocate(const Column& column, std::byte* to, std::byte* from) noexcept {
  // Constant sizes become single instructions, where memcpy would be a call.
  if (column.type->relocate != nullptr) {
    column.type->relocate(to, from);
  } else if (column.size == 8) {
    std::memcpy(to, from, 8);
  } else if (column.size == 4) {
    std::memcpy(to, from, 4);
  } else if (column.size == 12) {
    std::memcpy(to, from, 12);
  } else {
    std::memcpy(to, from, column.size);
  }
}

inline std::byte* cellOf(const Column& column, std::size_t row) { return column.data + row * column.size; }

inline void destroy(const Column& column, std::size_t row) noexcept {
  if (column.type->destroy != nullptr) column.type->destroy(cellOf(column, row));
}

struct Table;

/// The way from one table to the one that differs by having, or lacking, a type.
struct Edge {
  /// A word of every cell in a column. A row of small plain values moves as a few words, with no calls.
  struct Lane {
    std::byte* from;
    std::byte* to;  // null in the column that is removed
    std::uint32_t stride;
    std::uint32_t width;  // 8, 4, 2 or 1
  };

  const ComponentType* type;
  Table* from;
  Table* to;
  std::uint16_t fromIndex;
  bool adds;
  bool plain = false;            // `lanes` is all there is to do
  std::uint64_t layoutSeen = 0;  // the addresses below hold while the scene's layout is this
  std::byte* added = nullptr;    // the type's column in `to`
  std::vector<Lane> lanes;

  /// Takes the arrays' addresses afresh.
  void plan();
};

struct Table : TableView {
  Table(const Archetype& its, std::uint16_t position);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table();

  [[nodiscard]] std::span<Column> allColumns() const { return {columns, columnCount}; }
  /// The cell of a type that it has; null for a tag.
  [[nodiscard]] void* cell(std::uint16_t column, std::uint32_t row) const {
    return column == tag ? nullptr : cellOf(columns[column], row);
  }

  /// If it throws, the rows are intact but may have moved.
  void reserve(std::size_t rows);
  /// Gives back most of the room that its rows do not need. The rows may move.
  void trim();
  /// Destroys every row and frees the arrays.
  void release() noexcept;
  void forgetEdges() noexcept;

  std::uint32_t capacity = 0;
  std::uint16_t index;
  std::uint16_t columnCount = 0;
  std::uint16_t typeCount;
  bool trivial = true;  // moving and destroying its rows runs none of the game's code
  const Archetype* archetype;
  PointerMap<Edge> edgeByType;
  std::vector<std::unique_ptr<Edge>> edges;
};

}  // namespace matchwood::ecs_detail

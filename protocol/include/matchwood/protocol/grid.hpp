// A rectangle of cells, such as a game's terrain, as a field.
//
//   struct Terrain { mw::Grid<std::uint8_t> tiles{256, 256}; };
//   mw::field("tiles", &Terrain::tiles).maxItems(256 * 256)
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace matchwood {

template <class T>
struct Grid {
  std::uint32_t width = 0, height = 0;
  std::vector<T> cells;  ///< Row after row.

  Grid() = default;
  Grid(std::uint32_t columns, std::uint32_t rows, const T& fill = {})
      : width(columns), height(rows), cells(std::size_t{columns} * rows, fill) {}

  /// Throws `std::out_of_range` outside the grid.
  [[nodiscard]] T& at(std::size_t x, std::size_t y) { return cells.at(indexOf(x, y)); }
  [[nodiscard]] const T& at(std::size_t x, std::size_t y) const { return cells.at(indexOf(x, y)); }
  friend bool operator==(const Grid&, const Grid&) = default;

 private:
  [[nodiscard]] std::size_t indexOf(std::size_t x, std::size_t y) const {
    if (x >= width || y >= height) throw std::out_of_range("the cell is outside the grid");
    return y * width + x;
  }
};

}  // namespace matchwood

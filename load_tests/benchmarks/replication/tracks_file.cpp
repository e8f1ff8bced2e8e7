#include "tracks_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <vector>

namespace matchwood::bench {
namespace {

std::vector<std::string> cellsOf(std::string_view line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && (letter == ',' || letter == ';' || letter == '\t')) {
      cells.emplace_back();
    } else if (letter != '\r' && (letter != ' ' || !cells.back().empty())) {
      cells.back() += letter;
    }
  }
  for (std::string& cell : cells) cell.erase(cell.find_last_not_of(' ') + 1);
  return cells;
}

double numberIn(const std::string& cell, const char* column) {
  const char* end = cell.data() + cell.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(cell.data() + (cell.starts_with('+') ? 1 : 0), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value)) {
    throw std::runtime_error(std::string{column} + " is \"" + cell + "\", not a number such as -1.25");
  }
  return value;
}

class TrackReader {
 public:
  void add(std::vector<std::string> cells) {
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    if (width_ == 0) return readHeader(std::move(cells));
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() != width_) {
      throw std::runtime_error("it has " + std::to_string(cells.size()) + " cells and the header has " +
                               std::to_string(width_) + " (a decimal comma must be a point)");
    }
    const double frame = numberIn(cells[columns_[0]], "frame");
    if (frame != std::floor(frame) || std::abs(frame) > 1e15)
      throw std::runtime_error("frame is not a whole number");
    const std::string& id = cells[columns_[1]];
    if (id.empty()) throw std::runtime_error("id is empty");
    const TrackPoint point{numberIn(cells[columns_[2]], "x"), numberIn(cells[columns_[3]], "y")};
    if (!tracks[static_cast<std::int64_t>(frame)].emplace(id, point).second) {
      throw std::runtime_error("id " + id + " has a second row in this frame");
    }
  }

  Tracks tracks;

 private:
  void readHeader(std::vector<std::string> cells) {
    while (cells.back().empty()) cells.pop_back();
    for (std::string& cell : cells) {
      std::ranges::transform(cell, cell.begin(), [](unsigned char letter) { return std::tolower(letter); });
    }
    constexpr std::array names{"frame", "id", "x", "y"};
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (std::ranges::count(cells, names[column]) != 1) {
        throw std::runtime_error(std::string{"the header needs one column \""} + names[column] +
                                 "\": the file must be UTF-8, and start with frame,id,x,y");
      }
      columns_[column] = std::ranges::find(cells, names[column]) - cells.begin();
    }
    width_ = cells.size();
  }

  std::array<std::size_t, 4> columns_{};
  std::size_t width_ = 0;
};

}  // namespace

Tracks readTracks(const std::string& path) {
  std::ifstream file{path};
  if (!file) throw std::runtime_error(path + ": " + std::strerror(errno));
  TrackReader reader;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    try {
      reader.add(cellsOf(line));
    } catch (const std::runtime_error& fault) {
      throw std::runtime_error(path + ", line " + std::to_string(number) + ": " + fault.what());
    }
  }
  if (reader.tracks.empty()) throw std::runtime_error(path + " has no rows");
  return std::move(reader.tracks);
}

}  // namespace matchwood::bench

// A timeline as SVG, which needs no script. Nothing is drawn where nothing was measured.
#pragma once

#include <matchwood/load/report.hpp>

namespace matchwood::load {

struct Series {
  std::string label, path;
};

struct Chart {
  std::string title;
  std::vector<Series> series;
  double unit = 1;  ///< What one of the axis stands for, such as 1,000 for kB.
  std::optional<double> limit;
  std::vector<std::size_t> marked;  ///< Samples, by index, whose time is shaded.
  std::string id;
};

/// The time axis runs on to `plannedEnd`, if the timeline stops short of it. Empty if no series has a value.
std::string figureOf(const Chart& chart, const std::vector<Sample>& timeline, double plannedEnd);

/// Such as "8 s" or "12 min 30 s".
std::string clockTime(double seconds);

}  // namespace matchwood::load

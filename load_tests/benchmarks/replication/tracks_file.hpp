// Reads recorded movement: a CSV file with the columns frame, id, x and y, in any order.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace matchwood::bench {

struct TrackPoint {
  double x = 0, y = 0;
};

/// Who is where, by frame and then by id.
using Tracks = std::map<std::int64_t, std::map<std::string, TrackPoint>>;

/// Throws `std::runtime_error`, naming the line and the cause.
Tracks readTracks(const std::string& path);

}  // namespace matchwood::bench

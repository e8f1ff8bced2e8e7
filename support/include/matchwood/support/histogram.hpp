// Counts values from 0.00001 to 100, each rounded up to two significant digits.
#pragma once

#include <array>
#include <cstdint>

namespace matchwood::serving {

struct Histogram {
  static constexpr std::size_t bucketsPerDecade = 90;
  static constexpr std::size_t size = 7 * bucketsPerDecade + 1;

  /// The largest value in each bucket. The last also takes all that is larger.
  static const std::array<double, size> bounds;

  void add(double value);

  std::array<std::uint64_t, size> counts{};
  std::uint64_t count = 0;
  double sum = 0;
};

}  // namespace matchwood::serving

#include <matchwood/support/histogram.hpp>

#include <algorithm>

namespace matchwood::serving {

constinit const std::array<double, Histogram::size> Histogram::bounds = [] {
  std::array<double, size> values{};
  double millionths = 1;
  for (std::size_t index = 0; index < size; ++index) {
    if (index > 0 && index % bucketsPerDecade == 0) millionths *= 10;
    values[index] = static_cast<double>(10 + index % bucketsPerDecade) * millionths / 1e6;
  }
  return values;
}();

void Histogram::add(double value) {
  ++counts[static_cast<std::size_t>(std::lower_bound(bounds.begin(), bounds.end() - 1, value) -
                                    bounds.begin())];
  ++count;
  sum += value;
}

}  // namespace matchwood::serving

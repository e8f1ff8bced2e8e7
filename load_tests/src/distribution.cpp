#include "distribution.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::load {

void Distribution::add(double value) {
  const double scale = value > 0 ? std::pow(10.0, 2 - std::floor(std::log10(value))) : 1;
  ++counts[std::round(value * scale) / scale];
}

Distribution Distribution::since(const Distribution& earlier) const {
  Distribution later = *this;
  for (const auto& [value, count] : earlier.counts)
    later.counts[value] -= std::min(count, later.counts[value]);
  return later;
}

std::optional<double> Distribution::percentile(double share) const {
  std::uint64_t total = 0;
  for (const auto& entry : counts) total += entry.second;
  std::uint64_t seen = 0;
  for (const auto& [value, count] : counts) {
    seen += count;
    if (count > 0 && static_cast<double>(seen) >= share * static_cast<double>(total)) return value;
  }
  return std::nullopt;
}

}  // namespace matchwood::load

// Counted values, for percentiles. Its size does not grow with the length of a run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace matchwood::load {

struct Distribution {
  std::map<double, std::uint64_t> counts;

  /// Counts a value, rounded to three significant digits.
  void add(double value);
  /// What was counted after `earlier`, an older copy of this.
  [[nodiscard]] Distribution since(const Distribution& earlier) const;
  /// The least value that this share of the values do not exceed. Nothing when there are none.
  [[nodiscard]] std::optional<double> percentile(double share) const;
};

}  // namespace matchwood::load

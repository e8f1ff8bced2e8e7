// Counted values, for percentiles. Its size does not grow with the length of a run.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace matchwood::load {

using Milliseconds = std::chrono::duration<double, std::milli>;
using Seconds = std::chrono::duration<double>;

class Distribution {
 public:
  /// Counts a value from 0 to 10^12, rounded to three significant digits and to thousandths.
  void add(double value, std::uint64_t times = 1);
  void add(Milliseconds time) { add(time.count()); }
  void add(const Distribution& other);
  /// What was counted after `earlier`, an older copy of this.
  [[nodiscard]] Distribution since(const Distribution& earlier) const;
  /// The least value that this share of the values do not exceed. Nothing when there are none.
  [[nodiscard]] std::optional<double> percentile(double share) const;

 private:
  std::vector<std::uint64_t> counts_;  // 1,000 for the values below 1, then 900 for each power of ten
};

}  // namespace matchwood::load

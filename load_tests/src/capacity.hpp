// The search for the most clients that keep the thresholds.
#pragma once

#include <functional>
#include <matchwood/load/report.hpp>

namespace matchwood::load {

/// Doubles from `first` until a run fails or has `most`, then halves the gap until it is within 5%.
Report searchCapacity(std::size_t first, std::size_t most, const std::function<Report(std::size_t)>& runWith,
                      const std::function<void(const Trial&)>& onTrial = {});

}  // namespace matchwood::load

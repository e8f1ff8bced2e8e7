// Wording that the summary, the progress line and the page share.
#pragma once

#include <matchwood/load/report.hpp>

namespace matchwood::load {

/// Measures that differ only in their last name, as "rtt_ms.p50" and "rtt_ms.p99" do.
struct MeasureRow {
  std::string name;
  std::string values;
};

struct CauseList {
  std::string_view title;
  const Causes& causes;
};

/// Safe in HTML, also inside an attribute.
std::string escaped(std::string_view text);
std::string shown(const std::optional<double>& value);
std::optional<double> valueOf(const Measures& measures, std::string_view path);
/// Leaves out what was not measured.
std::vector<MeasureRow> rowsOf(const Measures& measures);
std::vector<CauseList> causesIn(const Report& report);
/// What a reader must know before trusting the figures.
std::vector<std::string> remarksOn(const Report& report);

}  // namespace matchwood::load

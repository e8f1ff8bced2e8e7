#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <matchwood/load/report.hpp>
#include <nlohmann/json.hpp>

namespace matchwood::load {
namespace {

bool isWhole(double value) { return value == std::floor(value) && std::abs(value) < 1e15; }

std::string shown(const std::optional<double>& value) {
  if (!value) return "not measured";
  return fmt::format("{:.{}f}", *value, isWhole(*value) ? 0 : 2);
}

nlohmann::json jsonOf(const std::optional<double>& value) {
  if (!value) return nullptr;
  return isWhole(*value) ? nlohmann::json(static_cast<std::int64_t>(*value)) : nlohmann::json(*value);
}

std::string causeLines(std::string_view title, const std::map<std::string, std::uint64_t>& causes) {
  if (causes.empty()) return {};
  std::string text = fmt::format("\n{}\n", title);
  for (const auto& [cause, count] : causes) text += fmt::format("  {} x {:?}\n", count, cause);
  return text;
}

/// One line for each group, so "rtt_ms.p50" and "rtt_ms.p99" stand together.
std::string measureLines(const Measures& measures) {
  std::string text;
  std::string_view lastGroup;
  for (const auto& [path, value] : measures) {
    const std::size_t dot = path.find('.');
    const std::string_view group = std::string_view{path}.substr(0, dot);
    text += std::exchange(lastGroup, group) == group ? ", " : fmt::format("\n  {:<30}", group);
    text += dot == std::string::npos ? shown(value) : path.substr(dot + 1) + " " + shown(value);
  }
  return text;
}

}  // namespace

bool Report::passed() const {
  return std::ranges::all_of(thresholds,
                             [&](const Threshold& threshold) { return threshold.heldBy(measures); });
}

std::string Report::summary() const {
  std::string text = "Thresholds\n";
  for (const Threshold& threshold : thresholds) {
    text += fmt::format("  {:<9}{:<40} {}\n", threshold.heldBy(measures) ? "ok" : "BREACHED",
                        threshold.text(), shown(measures.at(threshold.path())));
  }
  text += causeLines("Failed joins", joinFailures) + causeLines("Disconnects", disconnects);
  return text + "\nMeasures" + measureLines(measures) +
         (interrupted ? "\n\nThe run was interrupted.\n" : "\n");
}

std::string Report::json() const {
  nlohmann::json root{{"format", 1},
                      {"passed", passed()},
                      {"interrupted", interrupted},
                      {"join_failures", joinFailures},
                      {"disconnects", disconnects}};
  for (const auto& [path, value] : measures) {
    std::string pointer = "/" + path;
    std::ranges::replace(pointer, '.', '/');
    root[nlohmann::json::json_pointer{pointer}] = jsonOf(value);
  }
  for (const Threshold& threshold : thresholds) {
    root["thresholds"].push_back({{"threshold", threshold.text()}, {"held", threshold.heldBy(measures)}});
  }
  return root.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace matchwood::load

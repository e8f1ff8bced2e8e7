#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "meter.hpp"
#include "report_text.hpp"
#include "setting.hpp"

namespace matchwood::load {
namespace {

bool isWhole(double value) { return value == std::floor(value) && std::abs(value) < 1e15; }

nlohmann::json jsonOf(const std::optional<double>& value) {
  if (!value) return nullptr;
  return isWhole(*value) ? nlohmann::json(static_cast<std::int64_t>(*value)) : nlohmann::json(*value);
}

std::string causeLines(std::string_view title, const Causes& causes) {
  if (causes.empty()) return {};
  std::string text = fmt::format("\n{}\n", title);
  for (const auto& [cause, count] : causes) text += fmt::format("  {} x {:?}\n", count, cause);
  return text;
}

nlohmann::json jsonOf(const Measures& measures) {
  nlohmann::json root = nlohmann::json::object();
  for (const auto& [path, value] : measures) {
    std::string pointer = "/" + path;
    std::ranges::replace(pointer, '.', '/');
    root[nlohmann::json::json_pointer{pointer}] = jsonOf(value);
  }
  return root;
}

nlohmann::json jsonOf(const Capacity& capacity) {
  nlohmann::json trials = nlohmann::json::array();
  for (const Trial& trial : capacity.trials)
    trials.push_back(
        {{"clients", trial.clients}, {"breached", trial.breached}, {"saturated", trial.saturated}});
  return {{"clients", capacity.clients},
          {"limited_by", capacity.limitedBy},
          {"error", capacity.error},
          {"trials", trials}};
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool special = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return safe;
}

std::string shown(const std::optional<double>& value) {
  if (!value) return "not measured";
  return fmt::format("{:.{}f}", *value, isWhole(*value) ? 0 : 2);
}

std::optional<double> valueOf(const Measures& measures, std::string_view path) {
  const auto found = measures.find(path);
  return found == measures.end() ? std::nullopt : found->second;
}

std::vector<MeasureRow> rowsOf(const Measures& measures) {
  std::map<std::string, std::string> byName;
  for (const auto& [path, value] : measures) {
    if (!value) continue;
    const std::size_t dot = path.rfind('.');
    std::string& values = byName[path.substr(0, dot)];
    if (!values.empty()) values += ", ";
    values += dot == std::string::npos ? shown(value) : path.substr(dot + 1) + " " + shown(value);
  }
  std::vector<MeasureRow> rows;
  rows.reserve(byName.size());
  for (const auto& [name, values] : byName) rows.push_back({name, values});
  std::ranges::stable_partition(rows, [](const MeasureRow& row) { return !row.name.starts_with("groups."); });
  return rows;
}

std::vector<CauseList> causesIn(const Report& report) {
  return {{"Unanswered requests for the server's status", report.unanswered},
          {"Failed joins", report.joinFailures},
          {"Disconnects", report.disconnects},
          {"Failed messages", report.messageFailures}};
}

std::vector<std::string> remarksOn(const Report& report) {
  std::vector<std::string> remarks;
  if (report.endedEarly()) {
    remarks.push_back(fmt::format("The run ended early, after {:.1f} s of {} s{}.",
                                  valueOf(report.measures, "duration_seconds").value_or(0),
                                  shown(report.setting.plannedSeconds),
                                  report.interrupted ? "" : ", because no bot was left in a match"));
  }
  if (report.capacity) remarks.push_back(report.capacity->describe());
  if (report.saturated()) {
    remarks.push_back(
        fmt::format("The bots were saturated: they ran {} ms late at the 99th percentile, and their busiest "
                    "thread used {}% "
                    "of a core. The timings include their delay. Lower --verify, raise --threads or give "
                    "them more cores.",
                    shown(valueOf(report.measures, "bots.lag_ms.p99")),
                    shown(valueOf(report.measures, "bots.cpu_percent"))));
  }
  const auto count = [&report](std::string_view path) { return valueOf(report.measures, path).value_or(0); };
  if (count("server.unanswered") > 0)
    remarks.emplace_back("The server stopped answering: it died, froze or could not be reached.");
  if (count("stalls") > 0) {
    remarks.push_back(fmt::format(
        "The server stalled: {} waits for a snapshot were over {} s too long, and the longest took {} ms.",
        shown(count("stalls")), stallLength.count(), shown(count("snapshot_gap_ms.max"))));
  }
  if (count("skipped_ticks") + count("degraded_matches") + count("hung_matches") > 0) {
    remarks.push_back(fmt::format(
        "The server did not keep up. Skipped ticks: {}. Most matches degraded at once: {}. Hung matches: {}.",
        shown(count("skipped_ticks")), shown(count("degraded_matches")), shown(count("hung_matches"))));
  }
  if (report.interrupted) remarks.emplace_back("The run was interrupted.");
  return remarks;
}

std::string Trial::describe() const {
  return fmt::format("{} clients: {}{}{}", clients, breached.empty() ? "held" : "breached ",
                     fmt::join(breached, ", "), saturated ? " (the bots were saturated)" : "");
}

std::string Capacity::describe() const {
  if (limitedBy == "thresholds") return fmt::format("Capacity: {} clients.", clients);
  std::string why = "the search was interrupted";
  if (limitedBy == "error") why = "the next trial could not run: " + error;
  if (limitedBy == "bots") why = "beyond that the bots were saturated";
  if (limitedBy == "max_clients") why = "raise --max-clients to try more";
  if (limitedBy == "open_files") why = "raise `ulimit -Hn` to try more";
  return fmt::format("Capacity: at least {} clients; {}.", clients, why);
}

bool Report::saturated() const { return valueOf(measures, "bots.saturated") == 1.0; }

bool Report::endedEarly() const {
  const std::optional<double> played = valueOf(measures, "duration_seconds");
  return played && *played < setting.plannedSeconds;
}

bool Report::completed() const { return !interrupted && !(capacity && capacity->limitedBy == "error"); }

bool Report::passed() const {
  return completed() && std::ranges::all_of(thresholds, [&](const Threshold& threshold) {
           return threshold.heldBy(measures);
         });
}

std::string Report::summary() const {
  std::string text = "Thresholds\n";
  for (const Threshold& threshold : thresholds) {
    text += fmt::format("  {:<9}{:<40} {}\n", threshold.heldBy(measures) ? "ok" : "BREACHED",
                        threshold.text(), shown(measures.at(threshold.path())));
  }
  for (const std::string& remark : remarksOn(*this)) text += "\n" + remark + "\n";
  if (capacity) {
    for (const Trial& trial : capacity->trials) text += "  " + trial.describe() + "\n";
  }
  for (const CauseList& list : causesIn(*this)) text += causeLines(list.title, list.causes);
  text += "\nMeasures\n";
  for (const MeasureRow& row : rowsOf(measures)) text += fmt::format("  {:<30} {}\n", row.name, row.values);
  return text;
}

std::string Report::json() const {
  nlohmann::json root = jsonOf(measures);
  root.update({{"format", 1},
               {"name", name},
               {"passed", passed()},
               {"interrupted", interrupted},
               {"ended_early", endedEarly()},
               {"run", jsonOfSetting(setting)},
               {"join_failures", joinFailures},
               {"disconnects", disconnects},
               {"message_failures", messageFailures},
               {"server_failures", unanswered},
               {"timeline", nlohmann::json::array()}});
  for (const Threshold& threshold : thresholds) {
    root["thresholds"].push_back({{"threshold", threshold.text()}, {"held", threshold.heldBy(measures)}});
  }
  for (const Sample& sample : timeline)
    root["timeline"].emplace_back(jsonOf(sample.measures))["seconds"] = sample.seconds;
  if (capacity) root["capacity"] = jsonOf(*capacity);
  return root.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace matchwood::load

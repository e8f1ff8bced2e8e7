// The report as one page, which needs no script and no other file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "chart.hpp"
#include "report_text.hpp"
#include "totals.hpp"

namespace matchwood::load {
namespace {

constexpr std::string_view pageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --rule: #8884 }
@media (prefers-color-scheme: dark) { :root { --good: #56d364; --bad: #ff7b72 } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: break-word }
h1 { line-height: 1.2 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
tr { border-bottom: 1px solid var(--rule) }
td { padding: .25rem 1.5rem .25rem 0; max-width: min(50rem, 60vw); vertical-align: top }
td:first-child { font-weight: 600 }
@media (max-width: 44rem) {
  h1 { font-size: 1.5rem }
  table, tbody { display: block }
  tr { display: flex; flex-wrap: wrap; gap: 0 .8rem; padding: .25rem 0 }
  td { padding: 0; min-width: 0; max-width: 100% }
}
.good { color: var(--good) } .bad { color: var(--bad); font-weight: 600 }
.remark { border-left: 4px solid #d4a017; padding: .5rem 1rem; background: #d4a01718 }
.charts { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)) }
figure { margin: 0; display: grid; align-content: space-between; grid-template-columns: minmax(0, 1fr) }
figure:target { outline: 2px solid var(--bad); outline-offset: .4rem; scroll-margin: 2rem }
figcaption span { margin-left: .6rem; white-space: nowrap }
svg text { font-size: 12px; fill: currentColor } svg line { stroke: var(--rule) }
svg path { fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }
svg circle { fill: currentColor } svg .s1 circle { fill: none; stroke: currentColor; stroke-width: 2 }
svg .limit { stroke: var(--bad); stroke-width: 1.5; stroke-dasharray: 6 4 }
.breach { fill: var(--bad); opacity: .12 } .unplayed { fill: #8882 }
.s0 { color: #2f81f7 } .s1 { color: #db6d28 } .s2 { color: #a371f7 }
</style>
)";

Chart percentilesChart(std::string title, const std::string& path) {
  return {std::move(title), {{"p50", path + ".p50"}, {"p99", path + ".p99"}}};
}

std::vector<Chart> chartsOfPage() {
  return {
      {"Clients", {{"playing", "clients.playing"}}},
      {"Faults so far",
       {{"failed joins", "clients.failed"}, {"dropped", "clients.dropped"}, {"desyncs", "desyncs"}}},
      {"Lapses so far",
       {{"lost connections", "clients.lost"}, {"stalls", "stalls"}, {"failed messages", "messages.failed"}}},
      {"Server tick, p99 ms", {{"lateness", "tick_lateness_ms.p99"}, {"time", "tick_time_ms.p99"}}},
      {"Skipped ticks a second", {{"skipped", "skipped_ticks"}}},
      {"Matches in trouble",
       {{"degraded", "degraded_matches"}, {"slowed", "slowed_matches"}, {"hung", "hung_matches"}}},
      percentilesChart("Round trip, ms", "rtt_ms"),
      percentilesChart("Input to acknowledgement, ms", "input_ack_ms"),
      percentilesChart("Gaps between snapshots, ms", "snapshot_gap_ms"),
      percentilesChart("Time to join, ms", "join_ms"),
      percentilesChart("Time to resume, ms", "resume_ms"),
      percentilesChart("Time to answer a request, ms", "request_ms"),
      {"Traffic of a client, kB/s",
       {{"down", "down_bytes_per_client_second"}, {"up", "up_bytes_per_client_second"}},
       1000},
      {"Loss, %", {{"down", "loss_percent.down"}, {"up", "loss_percent.up"}}},
      percentilesChart("The bots' own lag, ms", "bots.lag_ms")};
}

/// Where the timeline would have ended, or 0 if it got there.
double plannedEndOf(const Report& report) {
  if (!report.endedEarly() || report.timeline.empty()) return 0;
  const double played = valueOf(report.measures, "duration_seconds").value_or(0);
  return report.timeline.back().seconds - played + report.setting.plannedSeconds;
}

/// A threshold that did not hold, over time.
struct Breach {
  std::string figure;  ///< Empty for a measure that the timeline lacks.
  std::string when;
};

Breach breachOf(const Threshold& threshold, const Report& report, const std::string& id) {
  const std::string& path = threshold.path();
  const std::vector<Sample>& timeline = report.timeline;
  const bool isServersCount = path == "skipped_ticks" || path == "hung_matches";
  const bool grows = isServersCount || path == "server.unanswered" || isCount(path);
  const std::string drawn = isServersCount ? "so_far." + path : path;
  Chart chart{.title = threshold.text(),
              .series = {{grows ? "so far" : "at the time", drawn}},
              .limit = threshold.limit(),
              .id = id};

  // A count that is still too low has not failed yet.
  for (std::size_t index = 0; index < timeline.size(); ++index) {
    const std::optional<double> value = valueOf(timeline[index].measures, drawn);
    if (value && !threshold.heldBy({{path, value}}) && (!grows || *value >= threshold.limit()))
      chart.marked.push_back(index);
  }
  std::string when = "over the whole run";
  if (!chart.marked.empty()) {
    const std::string first = clockTime(timeline[chart.marked.front()].seconds);
    const std::string last = clockTime(timeline[chart.marked.back()].seconds);
    when = grows || first == last ? "at " + first : fmt::format("between {} and {}", first, last);
  }
  return {figureOf(chart, timeline, plannedEndOf(report)), when};
}

std::string tableRows(const std::vector<MeasureRow>& rows) {
  std::string html;
  for (const MeasureRow& row : rows)
    html += fmt::format("<tr><td>{}<td>{}\n", escaped(row.name), escaped(row.values));
  return html;
}

std::string tableSection(std::string_view title, const std::string& rows) {
  return rows.empty() ? "" : fmt::format("<h2>{}</h2>\n<table>\n{}</table>\n", title, rows);
}

std::string chartSection(std::string_view title, const std::string& figures) {
  return figures.empty() ? ""
                         : fmt::format("<h2>{}</h2>\n<div class=\"charts\">\n{}</div>\n", title, figures);
}

std::vector<MeasureRow> settingRows(const RunSetting& setting) {
  if (setting.started.empty()) return {};
  std::vector<MeasureRow> rows{
      {"Started", setting.started},
      {"Server", setting.url},
      {"Plan", fmt::format("{} clients for {} s", setting.clients, shown(setting.plannedSeconds))}};
  for (const auto& [name, match, transport, link] : setting.groups) {
    rows.push_back({setting.groups.size() == 1 ? "Match" : "Group " + name,
                    fmt::format("{} over {}; {}", match, transport, link)});
  }
  return rows;
}

std::string causeRows(const Causes& causes) {
  std::vector<MeasureRow> rows;
  for (const auto& [cause, count] : causes) rows.push_back({fmt::format("{} ×", count), cause});
  return tableRows(rows);
}

/// The table, with the breached ones first, and then a chart of each of those.
std::string thresholdSections(const Report& report) {
  std::string breachedRows, heldRows, figures;
  for (std::size_t index = 0; index < report.thresholds.size(); ++index) {
    const Threshold& threshold = report.thresholds[index];
    const std::optional<double> value = valueOf(report.measures, threshold.path());
    const std::string cells = fmt::format("<td>{}<td>{}<td>", escaped(threshold.text()), shown(value));
    if (threshold.heldBy(report.measures)) {
      heldRows += "<tr><td class=\"good\">ok" + cells + "\n";
      continue;
    }
    const std::string id = fmt::format("breach-{}", index + 1);
    const auto [figure, when] = breachOf(threshold, report, id);
    breachedRows += "<tr><td class=\"bad\">breached" + cells;
    if (value) breachedRows += figure.empty() ? when : fmt::format("<a href=\"#{}\">{}</a>", id, when);
    figures += figure;
  }
  return tableSection("Thresholds", breachedRows + heldRows) + chartSection("Breaches", figures);
}

std::string timelineSection(const Report& report) {
  std::string figures;
  std::vector<std::string> unmeasured;
  for (const Chart& chart : chartsOfPage()) {
    const std::string figure = figureOf(chart, report.timeline, plannedEndOf(report));
    if (figure.empty()) unmeasured.push_back(escaped(chart.title.substr(0, chart.title.find(','))));
    figures += figure;
  }
  if (figures.empty() || unmeasured.empty()) return chartSection("Over time", figures);
  return chartSection("Over time", figures) +
         fmt::format("<p>Not measured in this run: {}.</p>\n", fmt::join(unmeasured, "; "));
}

}  // namespace

std::string Report::html() const {
  std::string page{pageHead};
  page +=
      fmt::format("<title>{0}</title>\n<h1>{0}: <span class=\"{1}\">{2}</span></h1>\n", escaped(name),
                  passed() ? "good" : "bad", interrupted ? "interrupted" : (passed() ? "passed" : "failed"));
  page += "<table>\n" + tableRows(settingRows(setting)) + "</table>\n";
  for (const std::string& remark : remarksOn(*this))
    page += "<p class=\"remark\">" + escaped(remark) + "</p>\n";
  page += thresholdSections(*this);
  if (capacity) {
    std::vector<MeasureRow> trials;
    for (const Trial& trial : capacity->trials)
      trials.push_back({std::to_string(trials.size() + 1), trial.describe()});
    page += tableSection("Trials", tableRows(trials));
  }
  for (const CauseList& list : causesIn(*this)) page += tableSection(list.title, causeRows(list.causes));
  return page + timelineSection(*this) + tableSection("Measures", tableRows(rowsOf(measures))) + "</html>\n";
}

}  // namespace matchwood::load

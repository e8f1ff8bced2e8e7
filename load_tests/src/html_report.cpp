// The report as one page. The charts are SVG, drawn here, so that the page needs no script.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report_text.hpp"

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
body { font: 15px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
h1, td { overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td { padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid var(--rule) }
.good { color: var(--good) } .bad { color: var(--bad); font-weight: 600 }
.remark { border-left: 4px solid #d4a017; padding: .5rem 1rem; background: #d4a01718 }
.charts { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)) }
figure { margin: 0 } figcaption span { margin-left: .6rem; white-space: nowrap }
svg text { font-size: 11px; fill: currentColor } svg line { stroke: var(--rule) }
svg path { fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }
.s0 { color: #2f81f7 } .s1 { color: #db6d28 } .s2 { color: #a371f7 }
</style>
)";

struct Series {
  std::string_view label, path;
};

struct Chart {
  std::string_view title;
  std::vector<Series> series;
};

std::vector<Chart> chartsOfPage() {
  return {
      {"Clients", {{"playing", "clients.playing"}}},
      {"Server tick, p99 ms", {{"lateness", "tick_lateness_ms.p99"}, {"time", "tick_time_ms.p99"}}},
      {"Skipped ticks a second", {{"skipped", "skipped_ticks"}}},
      {"Matches in trouble",
       {{"degraded", "degraded_matches"}, {"slowed", "slowed_matches"}, {"hung", "hung_matches"}}},
      {"Input to acknowledgement, ms", {{"p50", "input_ack_ms.p50"}, {"p99", "input_ack_ms.p99"}}},
      {"Gaps between snapshots, ms", {{"p50", "snapshot_gap_ms.p50"}, {"p99", "snapshot_gap_ms.p99"}}},
      {"Time to join, ms", {{"p50", "join_ms.p50"}, {"p99", "join_ms.p99"}}},
      {"Bytes per client-second",
       {{"down", "down_bytes_per_client_second"}, {"up", "up_bytes_per_client_second"}}},
      {"Loss, %", {{"down", "loss_percent.down"}, {"up", "loss_percent.up"}}},
      {"Faults so far",
       {{"failed joins", "clients.failed"}, {"dropped", "clients.dropped"}, {"desyncs", "desyncs"}}},
      {"Lapses so far",
       {{"lost connections", "clients.lost"}, {"stalls", "stalls"}, {"failed messages", "messages.failed"}}},
      {"The bots' own lag, ms", {{"p50", "bots.lag_ms.p50"}, {"p99", "bots.lag_ms.p99"}}}};
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool special = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return safe;
}

/// The least of 1, 2 and 5 times a power of ten that covers `highest` in four steps.
double axisStep(double highest) {
  const double least = std::max(highest, 1.0) / 4;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

class Plot {
 public:
  Plot(double seconds, double highest)
      : seconds_{std::max(seconds, 1.0)},
        step_{axisStep(highest)},
        steps_{static_cast<int>(std::ceil(std::max(highest, 1.0) / step_))} {}

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (int step = 0; step <= steps_; ++step) {
      svg += fmt::format(R"(<line x1="48" x2="384" y1="{0:.1f}" y2="{0:.1f}"/>)"
                         R"(<text x="42" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
                         y(step * step_), step * step_);
    }
    const double unit = seconds_ > 600 ? 60 : 1;
    const double stride = axisStep(seconds_ / unit);
    for (int step = 0; step * stride * unit <= seconds_; ++step) {
      svg += fmt::format(R"(<text x="{:.1f}" y="178" text-anchor="middle">{:g} {}</text>)",
                         x(step * stride * unit), step * stride, unit == 1 ? "s" : "min");
    }
    return svg;
  }

  /// Breaks where nothing was measured. A lone sample is a dot.
  [[nodiscard]] std::string line(const std::vector<Sample>& timeline, std::string_view path) const {
    std::string commands;
    bool drawing = false;
    for (const Sample& sample : timeline) {
      const std::optional<double> value = valueOf(sample.measures, path);
      if (value)
        commands += fmt::format("{}{:.1f} {:.1f}h0", drawing ? 'L' : 'M', x(sample.seconds), y(*value));
      drawing = value.has_value();
    }
    return commands;
  }

 private:
  [[nodiscard]] double x(double seconds) const { return 48 + 336 * seconds / seconds_; }
  [[nodiscard]] double y(double value) const { return 160 - 150 * value / (steps_ * step_); }

  double seconds_, step_;
  int steps_;
};

std::string figureOf(const Chart& chart, const std::vector<Sample>& timeline) {
  double highest = 0;
  for (const Sample& sample : timeline) {
    for (const Series& series : chart.series)
      highest = std::max(highest, valueOf(sample.measures, series.path).value_or(0));
  }
  const Plot plot{timeline.back().seconds, highest};
  std::string legend, lines;
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    legend += fmt::format(R"( <span class="s{}">{}</span>)", index, chart.series[index].label);
    lines +=
        fmt::format(R"(<path class="s{}" d="{}"/>)", index, plot.line(timeline, chart.series[index].path));
  }
  return fmt::format(R"(<figure><figcaption><b>{0}</b>{1}</figcaption>)"
                     R"(<svg viewBox="0 0 404 184" role="img" aria-label="{0}">{2}{3}</svg></figure>)"
                     "\n",
                     escaped(chart.title), legend, plot.axes(), lines);
}

std::string tableRow(std::string_view first, std::string_view second) {
  return fmt::format("<tr><td>{}<td>{}\n", escaped(first), escaped(second));
}

std::string tableSection(std::string_view title, const std::string& rows) {
  return rows.empty() ? "" : fmt::format("<h2>{}</h2>\n<table>\n{}</table>\n", title, rows);
}

std::string causeRows(const Causes& causes) {
  std::string rows;
  for (const auto& [cause, count] : causes) rows += tableRow(cause, std::to_string(count));
  return rows;
}

std::string thresholdRows(const Report& report) {
  std::string rows;
  for (const Threshold& threshold : report.thresholds) {
    const bool held = threshold.heldBy(report.measures);
    rows +=
        fmt::format("<tr><td class=\"{}\">{}<td>{}<td>{}\n", held ? "good" : "bad", held ? "ok" : "breached",
                    escaped(threshold.text()), shown(valueOf(report.measures, threshold.path())));
  }
  return rows;
}

}  // namespace

std::string Report::html() const {
  std::string page{pageHead};
  page +=
      fmt::format("<title>{0}</title>\n<h1>{0}: <span class=\"{1}\">{2}</span></h1>\n", escaped(name),
                  passed() ? "good" : "bad", interrupted ? "interrupted" : (passed() ? "passed" : "failed"));
  page += tableSection("Thresholds", thresholdRows(*this));
  for (const std::string& remark : remarksOn(*this))
    page += "<p class=\"remark\">" + escaped(remark) + "</p>\n";
  std::string trials, values;
  if (capacity) {
    for (const Trial& trial : capacity->trials) trials += tableRow(trial.describe(), "");
  }
  page += tableSection("Trials", trials);
  for (const CauseList& list : causesIn(*this)) page += tableSection(list.title, causeRows(list.causes));
  if (!timeline.empty()) {
    page += "<h2>Over time</h2>\n<div class=\"charts\">\n";
    for (const Chart& chart : chartsOfPage()) page += figureOf(chart, timeline);
    page += "</div>\n";
  }
  for (const MeasureRow& row : rowsOf(measures)) values += tableRow(row.name, row.values);
  return page + tableSection("Measures", values) + "</html>\n";
}

}  // namespace matchwood::load

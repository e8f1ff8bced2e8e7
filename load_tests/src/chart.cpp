#include "chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report_text.hpp"

namespace matchwood::load {
namespace {

/// The least of 1, 2 and 5 times a power of ten that covers `highest` in four steps.
double axisStep(double highest) {
  const double least = highest / 4;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string axisLabel(double value) {
  return value >= 1e6 ? fmt::format("{:g}M", value / 1e6) : fmt::format("{:g}", value);
}

class Plot {
 public:
  /// An axis of `whole` values has no marks between them.
  Plot(double seconds, double highest, bool whole)
      : seconds_{std::max(seconds, 1.0)},
        step_{std::max(axisStep(std::max(highest, 0.01)), whole ? 1.0 : 0.0)},
        steps_{std::max(1, static_cast<int>(std::ceil(highest / step_)))} {}

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (int step = 0; step <= steps_; ++step) {
      svg += fmt::format(R"(<line x1="52" x2="384" y1="{0:.1f}" y2="{0:.1f}"/>)"
                         R"(<text x="46" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
                         y(step * step_), axisLabel(step * step_));
    }
    const double unit = seconds_ > 600 ? 60 : 1;
    const double stride = axisStep(std::floor(seconds_ / unit));
    for (int step = 0; step * stride * unit <= seconds_; ++step) {
      svg += fmt::format(R"(<text x="{:.1f}" y="178" text-anchor="middle">{:g} {}</text>)",
                         x(step * stride * unit), step * stride, unit == 1 ? "s" : "min");
    }
    return svg;
  }

  /// It breaks where nothing was measured, and a sample without a neighbour is a disc.
  [[nodiscard]] std::string line(const std::vector<Sample>& timeline, std::string_view path,
                                 double unit) const {
    const auto at = [&](std::size_t index) {
      return index < timeline.size() ? valueOf(timeline[index].measures, path) : std::nullopt;
    };
    std::string commands, discs;
    for (std::size_t index = 0; index < timeline.size(); ++index) {
      const std::optional<double> value = at(index);
      if (!value) continue;
      const double left = x(timeline[index].seconds), top = y(*value / unit);
      const bool follows = index > 0 && at(index - 1);
      if (follows || at(index + 1)) {
        commands += fmt::format("{}{:.1f} {:.1f}", follows ? 'L' : 'M', left, top);
      } else {
        discs += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"/>)", left, top);
      }
    }
    return (commands.empty() ? "" : fmt::format(R"(<path d="{}"/>)", commands)) + discs;
  }

  [[nodiscard]] std::string limit(double value) const {
    return fmt::format(R"(<line class="limit" x1="52" x2="384" y1="{0:.1f}" y2="{0:.1f}"/>)", y(value));
  }

  [[nodiscard]] std::string band(std::string_view kind, double from, double to) const {
    return fmt::format(R"(<rect class="{}" x="{:.1f}" y="10" width="{:.1f}" height="150"/>)", kind, x(from),
                       std::max(x(to) - x(from), 2.0));
  }

  [[nodiscard]] std::string unplayed(double from) const {
    const bool hasRoom = x(seconds_) - x(from) > 80;
    return band("unplayed", from, seconds_) +
           (hasRoom ? fmt::format(R"(<text x="{:.1f}" y="28">ended early</text>)", x(from) + 10) : "");
  }

 private:
  [[nodiscard]] double x(double seconds) const { return 52 + 332 * seconds / seconds_; }
  [[nodiscard]] double y(double value) const { return 160 - 150 * value / (steps_ * step_); }

  double seconds_, step_;
  int steps_;
};

/// Neighbours share one band. A sample stands for the time since the one before.
std::string bandsOf(const Plot& plot, const std::vector<std::size_t>& marked,
                    const std::vector<Sample>& timeline) {
  std::string svg;
  for (std::size_t first = 0, last = 0; first < marked.size(); first = ++last) {
    while (last + 1 < marked.size() && marked[last + 1] == marked[last] + 1) ++last;
    const double from = marked[first] == 0 ? 0 : timeline[marked[first] - 1].seconds;
    svg += plot.band("breach", from, timeline[marked[last]].seconds);
  }
  return svg;
}

}  // namespace

std::string figureOf(const Chart& chart, const std::vector<Sample>& timeline, double plannedEnd) {
  double highest = chart.limit.value_or(0);
  bool whole = true;
  std::vector<bool> measured(chart.series.size());
  for (const Sample& sample : timeline) {
    for (std::size_t index = 0; index < chart.series.size(); ++index) {
      const std::optional<double> value = valueOf(sample.measures, chart.series[index].path);
      if (!value) continue;
      measured[index] = true;
      highest = std::max(highest, *value / chart.unit);
      whole &= std::fmod(*value, chart.unit) == 0;
    }
  }
  if (std::ranges::count(measured, true) == 0) return {};

  // What was played keeps a good part of the width, however long the plan was.
  const double end = timeline.back().seconds;
  const Plot plot{std::clamp(plannedEnd, end, 2.5 * std::max(end, 1.0)), highest, whole};
  std::string legend, svg = bandsOf(plot, chart.marked, timeline) + plot.axes();
  if (plannedEnd > end) svg += plot.unplayed(end);
  if (chart.limit >= 0.0) svg += plot.limit(*chart.limit);
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    if (!measured[index]) continue;
    const Series& series = chart.series[index];
    legend += fmt::format(R"( <span class="s{}">{}</span>)", index, escaped(series.label));
    svg += fmt::format(R"(<g class="s{}">{}</g>)", index, plot.line(timeline, series.path, chart.unit));
  }
  if (chart.limit) legend += fmt::format(R"( <span class="bad">limit {:g}</span>)", *chart.limit);
  return fmt::format(R"(<figure{3}><figcaption><b>{0}</b>{1}</figcaption>)"
                     R"(<svg viewBox="0 0 404 184" role="img" aria-label="{0}">{2}</svg></figure>)"
                     "\n",
                     escaped(chart.title), legend, svg, chart.id.empty() ? "" : " id=\"" + chart.id + '"');
}

std::string clockTime(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  return whole < 120 ? fmt::format("{} s", whole) : fmt::format("{} min {} s", whole / 60, whole % 60);
}

}  // namespace matchwood::load

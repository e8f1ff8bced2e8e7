// Builds the text of a /metrics page.
#pragma once

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <limits>

#include <matchwood/service/public_gate.hpp>
#include <matchwood/support/histogram.hpp>

namespace matchwood::serving {

class MetricList {
 public:
  using MetricType = prometheus::MetricType;

  /// Starts a family, to which `sample` then adds.
  MetricList& family(MetricType type, std::string name, std::string help) {
    families_.push_back({std::move(name), std::move(help), type, {}});
    return *this;
  }
  MetricList& counter(std::string_view name, std::string help) {
    return family(MetricType::Counter, "matchwood_" + std::string{name} + "_total", std::move(help));
  }
  MetricList& gauge(const std::string& name, std::string help) {
    return family(MetricType::Gauge, "matchwood_" + name, std::move(help));
  }

  template <class Number>
  MetricList& sample(Number value, std::string label = {}, std::string_view labelValue = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    if (!label.empty()) metric.label.push_back({std::move(label), std::string{labelValue}});
    return *this;
  }

  /// A sample for each of the first `size` values of an enum.
  template <class Key, class Counts>
  void samplesBy(const std::string& label, const Counts& counts, std::size_t size) {
    for (std::size_t index = 0; index < size; ++index)
      sample(counts[static_cast<Key>(index)], label, name(static_cast<Key>(index)));
  }

  /// With the bounds 1, 2.5 and 5 of each decade from `least`, which is a power of ten, to `most`.
  void histogram(const std::string& name, std::string help, const Histogram& values, double least,
                 double most) {
    family(MetricType::Histogram, "matchwood_" + name, std::move(help));
    auto& histogram = families_.back().metric.emplace_back().histogram;
    histogram.sample_count = values.count();
    histogram.sample_sum = values.sum();
    const std::vector<Histogram::Bucket> buckets = values.buckets();
    auto next = buckets.begin();
    std::uint64_t total = 0;
    // In millionths, so that each bound is the very double that a bucket has.
    for (std::int64_t decade = std::llround(least * 1e6); decade <= std::llround(most * 1e6); decade *= 10) {
      for (const double factor : {1.0, 2.5, 5.0}) {
        const double bound = factor * static_cast<double>(decade) / 1e6;
        for (; next != buckets.end() && next->bound <= bound; ++next) total += next->count;
        if (bound <= most) histogram.bucket.push_back({total, bound});
      }
    }
    histogram.bucket.push_back({values.count(), std::numeric_limits<double>::infinity()});
  }

  void addHttp(const HttpCounts& http) {
    counter("http_requests", "Requests to the public API.").sample(http.requests.load());
    counter("http_requests_limited", "Requests refused by a limit on their source.")
        .sample(http.limited.load());
  }

  /// What every process has.
  void addProcess() {
    long pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages >> pages;
    family(MetricType::Gauge, "process_resident_memory_bytes", "Resident memory.")
        .sample(pages * sysconf(_SC_PAGESIZE));
    family(MetricType::Counter, "process_cpu_seconds_total", "User and system CPU time.")
        .sample(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace matchwood::serving

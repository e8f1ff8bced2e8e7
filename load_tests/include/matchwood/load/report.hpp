// What a load test measured, and whether that is good enough.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchwood::load {

/// Numbers by their path in the JSON, such as "clients.joined". One that could not be taken has no value.
using Measures = std::map<std::string, std::optional<double>, std::less<>>;

/// A condition on a measure, such as "tick_lateness_ms.p99<16".
class Threshold {
 public:
  /// Throws std::invalid_argument if it is malformed, or names nothing in `known`.
  Threshold(std::string_view text, const Measures& known);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// False for a measure that was not taken: nothing passes unseen.
  [[nodiscard]] bool heldBy(const Measures& measures) const;

 private:
  std::string text_;
  std::string path_;
  bool below_ = false, equal_ = false, above_ = false;
  double limit_ = 0;
};

/// The user's thresholds, then a default for each of these that they leave alone: no desync, no failed
/// join, no lost connection, and at least one snapshot verified.
std::vector<Threshold> withDefaults(std::vector<Threshold> thresholds, const Measures& known);

struct Report {
  Measures measures;
  std::map<std::string, std::uint64_t> joinFailures;  ///< Bots, by cause.
  std::map<std::string, std::uint64_t> disconnects;   ///< Bots, by cause.
  std::vector<Threshold> thresholds;
  bool interrupted = false;

  [[nodiscard]] bool passed() const;
  /// For people: the thresholds, then the causes of failures, then the measures.
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace matchwood::load

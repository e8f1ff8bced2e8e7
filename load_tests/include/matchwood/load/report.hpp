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
  [[nodiscard]] double limit() const { return limit_; }
  /// False for a measure that was not taken: nothing passes unseen.
  [[nodiscard]] bool heldBy(const Measures& measures) const;

 private:
  std::string text_;
  std::string path_;
  bool below_ = false, equal_ = false, above_ = false;
  double limit_ = 0;
};

/// The user's thresholds, then a default for each fault that they leave alone: a desync, a failed join, a
/// lost match or connection, a stall, a refused message, a server that did not answer, and no snapshot
/// verified. Where they give one for a group, the default holds for the other groups.
std::vector<Threshold> withDefaults(std::vector<Threshold> thresholds, const Measures& known);

/// How often each cause was met.
using Causes = std::map<std::string, std::uint64_t>;

/// One second of a run. In a long run's timeline, the highest values of several.
struct Sample {
  double seconds = 0;  ///< From the start.
  Measures measures;
};

/// One run of a search for capacity. A size has two or three.
struct Trial {
  std::size_t clients = 0;
  std::vector<std::string> breached;  ///< Thresholds.
  bool saturated = false;             ///< The bots could not keep up.

  [[nodiscard]] std::string describe() const;
};

struct Capacity {
  std::size_t clients = 0;  ///< The most that kept the thresholds in two runs of three.
  /// "thresholds"; or else what cut the search short: "bots", "max_clients", "open_files", "interrupt" or
  /// "error".
  std::string limitedBy;
  std::string error;  ///< Why a trial could not run.
  std::vector<Trial> trials;

  [[nodiscard]] std::string describe() const;
};

/// Where one group of bots played, and over what. Each is in words.
struct GroupSetting {
  std::string name, match, transport, link;
};

/// What tells one run from another.
struct RunSetting {
  std::string started;  ///< In UTC, as "2030-01-31T12:00:00Z".
  std::string url;      ///< Without a user or a password.
  std::size_t clients = 0;
  double plannedSeconds = 0;  ///< What "duration_seconds" would be, if nothing cut it short.
  std::vector<GroupSetting> groups;
};

struct Report {
  std::string name;
  Measures measures;
  Causes joinFailures;
  Causes disconnects;
  Causes messageFailures;
  Causes unanswered;  ///< Requests for the server's status.
  std::vector<Threshold> thresholds;
  std::vector<Sample> timeline;
  std::optional<Capacity> capacity;
  bool interrupted = false;
  RunSetting setting;

  /// It stopped before its time, at an interrupt or because no bot was left.
  [[nodiscard]] bool endedEarly() const;
  /// Neither an interrupt nor an error cut it short.
  [[nodiscard]] bool completed() const;
  /// It was completed, and every threshold held.
  [[nodiscard]] bool passed() const;
  /// Whether the bots fell behind, so that the figures tell of them as much as of the server.
  [[nodiscard]] bool saturated() const;
  /// For people: the thresholds, then the causes of failures, then the measures.
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string json() const;
  /// A page with charts, which needs no script and no other file.
  [[nodiscard]] std::string html() const;
};

}  // namespace matchwood::load

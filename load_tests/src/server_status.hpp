// What the server says of itself at /v1/status, which needs no token.
#pragma once

#include <matchwood/load/run.hpp>
#include <matchwood/support/histogram.hpp>
#include <nlohmann/json_fwd.hpp>

namespace matchwood::load {

struct ServerStatus {
  std::vector<std::string> matchTypes;
  double ticksPerSecond = 0;

  // As of now.
  std::size_t matches = 0;
  std::size_t players = 0;
  std::size_t degradedMatches = 0;
  std::size_t slowedMatches = 0;

  // Since the server started.
  std::uint64_t skippedTicks = 0;
  std::uint64_t hungMatches = 0;
  std::uint64_t refusedMessages = 0;
  FineHistogram latenessMs;
  FineHistogram tickTimeMs;

  /// Adds the counts of a later span of time, and keeps the most degraded and slowed matches of the two.
  void add(const ServerStatus& span);
  /// Whether any count has gone back, so that this is from a new process.
  [[nodiscard]] bool hasRestartedSince(const ServerStatus& earlier) const;
  /// This status, with only what was counted after `earlier`.
  [[nodiscard]] ServerStatus since(const ServerStatus& earlier) const;
};

/// What `add` adds up, under its keys in /v1/status. Throws nlohmann::json::exception.
ServerStatus countsIn(const nlohmann::json& json);

struct StatusAnswer {
  std::optional<ServerStatus> status;
  std::string fault;  ///< Why nothing answered, or what a proxy or gateway said of a server that is gone.
  bool reached = false;
};

/// Blocks for up to five seconds.
StatusAnswer askForStatus(const Plan& plan);
/// The same, before a run. Throws std::runtime_error when nothing answers, and gives nothing when
/// the answer is not a status, as from a gateway without servers.
std::optional<ServerStatus> fetchStatus(const Plan& plan);

}  // namespace matchwood::load

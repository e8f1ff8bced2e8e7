// Runs a load test: bots that are real clients on real sockets, and that play any game from its schema.
//
//   const load::Report report = load::run({.url = url, .join = {.match = "arena"}, .clients = 64});
#pragma once

#include <matchwood/client/client.hpp>
#include <matchwood/load/report.hpp>

namespace matchwood::load {

struct Plan {
  std::string url = "http://127.0.0.1:7780";
  JoinOptions join;  ///< Without a destination, bots ask for the server's first match type.
  std::size_t clients = 16;
  double joinsPerSecond = 500;
  transport::Duration duration = std::chrono::seconds{10};  ///< From when all have joined.
  std::optional<transport::LinkConditions> link;            ///< Simulated, in each direction.
  double verify = 1;  ///< The share of bots that decode and check state.
  std::uint64_t seed = 1;
  std::vector<std::string> thresholds;
  std::string caFile;  ///< Certificates to trust in place of the system's.
  std::string apiKey;  ///< Lifts the server's limits on one source.
  /// Sees each bot's client before it joins, to add callbacks of its own.
  std::function<void(Client&, std::size_t index)> onClient;
};

/// How a run is going. Rates and lateness are of the last second.
struct Progress {
  transport::Duration elapsed{};
  std::size_t playing = 0;
  std::size_t failed = 0;
  std::uint64_t desyncs = 0;
  double snapshotsPerSecond = 0;
  double downBytesPerClientSecond = 0;
  std::optional<double> roundTripMs;     ///< The median.
  std::optional<double> tickLatenessMs;  ///< The 99th percentile.
  std::optional<std::size_t> matches;    ///< On the server.
};

struct RunHooks {
  std::function<void(const Progress&)> onProgress;  ///< Once a second.
  std::function<bool()> interrupted;                ///< True ends the run early, with a report.
};

/// Throws std::invalid_argument for a bad plan, and std::runtime_error when it cannot run.
Report run(const Plan& plan, const RunHooks& hooks = {});

/// The whole of matchwood-load. Returns 0, 99 for a breached threshold, 130 when interrupted, 2 for a bad
/// flag, and 1 when it could not run. `plan` holds the defaults.
int runCommandLine(int argc, const char* const* argv, Plan plan = {});

}  // namespace matchwood::load

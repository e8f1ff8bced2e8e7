// Runs a load test: bots that are real clients on real sockets, and that play any game from its schema.
//
//   const load::Report report = load::run({.url = url, .clients = 64});
#pragma once

#include <matchwood/load/plan.hpp>
#include <matchwood/load/report.hpp>

namespace matchwood::load {

/// All are called on the thread that called `run`.
struct RunHooks {
  std::function<void(const Sample&)> onProgress;  ///< Once a second.
  std::function<bool()> interrupted;              ///< True ends the run early, with a report.
  std::function<void(const Trial&)> onTrial;      ///< After each run of a search for capacity.
};

/// Throws std::invalid_argument for a bad plan, and std::runtime_error when it cannot run.
Report run(const Plan& plan, const RunHooks& hooks = {});

/// Runs the plan at different sizes, from its own up to `most`, to find the largest that keeps the
/// thresholds in most of its runs. Gives a report of that size, or of the smallest if none did. Throws as
/// `run` does.
Report findCapacity(Plan plan, std::size_t most, const RunHooks& hooks = {});

/// The whole of matchwood-load. Returns 0, 99 for a breached threshold, 130 when interrupted, 2 for a bad
/// flag or scenario, and 1 when it could not run. `plan` holds the defaults.
int runCommandLine(int argc, const char* const* argv, Plan plan = {});

}  // namespace matchwood::load

#include "capacity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "server_status.hpp"
#include "worker.hpp"

namespace matchwood::load {
namespace {

/// Of three runs, so that no lucky or unlucky one decides a size.
constexpr int majority = 2;

Trial trialOf(std::size_t clients, const Report& report) {
  Trial trial{.clients = clients, .saturated = report.saturated()};
  for (const Threshold& threshold : report.thresholds) {
    if (!threshold.heldBy(report.measures)) trial.breached.push_back(threshold.text());
  }
  return trial;
}

/// Seats that the last run's bots still hold, and matches that it left degraded, would count against the
/// next.
void awaitDeparture(const Plan& plan, const ServerStatus& before, const RunHooks& hooks) {
  for (int round = 0; round < 160 && !(hooks.interrupted && hooks.interrupted()); ++round) {
    const std::optional<ServerStatus> status = fetchStatus(plan);
    if (!status || (status->players <= before.players && status->degradedMatches <= before.degradedMatches))
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds{250});
  }
}

}  // namespace

Report searchCapacity(std::size_t first, std::size_t most, const std::function<Report(std::size_t)>& runWith,
                      const std::function<void(const Trial&)>& onTrial) {
  Capacity found{.limitedBy = "max_clients"};
  Report best;
  std::optional<std::size_t> tooMany;
  int held = 0, breached = 0;  // runs of the present size
  for (std::size_t clients = std::min(first, most); clients > found.clients;) {
    Report report;
    try {
      report = runWith(clients);
    } catch (const std::exception& error) {
      // The last trial may have brought the server down, which is no reason to lose what was found.
      if (found.trials.empty()) throw;
      found.limitedBy = "error";
      found.error = error.what();
      break;
    }
    if (report.interrupted) {
      found.limitedBy = "interrupt";
      if (found.clients == 0) best = std::move(report);
      best.interrupted = true;
      break;
    }
    const Trial& trial = found.trials.emplace_back(trialOf(clients, report));
    if (onTrial) onTrial(trial);
    ++(trial.breached.empty() ? held : breached);
    if (held == majority || found.clients == 0) best = std::move(report);
    if (held == majority) {
      found.clients = clients;
    } else if (breached == majority) {
      tooMany = clients;
      found.limitedBy = trial.saturated ? "bots" : "thresholds";
    } else {
      continue;
    }
    held = breached = 0;
    if (tooMany && *tooMany - found.clients <= found.clients / 20) break;
    clients = tooMany ? (found.clients + *tooMany) / 2 : std::min(2 * clients, most);
  }
  best.capacity = std::move(found);
  return best;
}

Report findCapacity(Plan plan, std::size_t most, const RunHooks& hooks) {
  checkPlan(plan);
  const Measures known = knownMeasures(plan);
  const auto onLateness = [&](const std::string& text) {
    return Threshold{text, known}.path().starts_with("tick_lateness_ms.");
  };
  const bool limitsLateness = std::ranges::count_if(plan.thresholds, onLateness) > 0;
  const std::optional<ServerStatus> before = fetchStatus(plan);
  if (!limitsLateness && before && before->ticksPerSecond > 0)
    plan.thresholds.push_back(fmt::format("tick_lateness_ms.p99<{:.4g}", 1000 / before->ticksPerSecond));
  // A degraded match is on time only because it does less.
  if (before && std::ranges::count(plan.thresholds, "degraded_matches<1") == 0)
    plan.thresholds.emplace_back("degraded_matches<1");

  const auto sized = [&plan](std::size_t clients) {
    Plan copy = plan;
    copy.setPeak(clients);
    return copy;
  };
  const auto runWith = [&](std::size_t clients) {
    if (before) awaitDeparture(plan, *before, hooks);
    return run(sized(clients), hooks);
  };
  const std::size_t allowed = std::clamp<std::size_t>(mostBotsAllowed(sized(most)), 1, most);
  Report report = searchCapacity(plan.peak(), allowed, runWith, hooks.onTrial);
  if (allowed < most && report.capacity->limitedBy == "max_clients")
    report.capacity->limitedBy = "open_files";
  return report;
}

}  // namespace matchwood::load

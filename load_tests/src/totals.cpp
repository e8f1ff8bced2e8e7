#include "totals.hpp"

namespace matchwood::load {
namespace {

void addPercentiles(Measures& measures, const std::string& name, const Distribution& values) {
  measures[name + ".p50"] = values.percentile(0.5);
  measures[name + ".p99"] = values.percentile(0.99);
  measures[name + ".max"] = values.percentile(1);
}

}  // namespace

std::optional<double> Totals::rateSince(const Totals& earlier, std::uint64_t Totals::* bytes) const {
  if (clientSeconds <= earlier.clientSeconds) return std::nullopt;
  return static_cast<double>(this->*bytes - earlier.*bytes) / (clientSeconds - earlier.clientSeconds);
}

Measures measuresOf(const Observations& run) {
  const Totals& totals = run.atEnd;
  Measures measures{{"clients.joined", totals.joined},
                    {"clients.failed", totals.failed},
                    {"clients.dropped", totals.dropped},
                    {"clients.resumes", totals.resumes},
                    {"snapshots.received", totals.snapshots},
                    {"snapshots.verified", totals.verified},
                    {"desyncs", totals.desyncs},
                    {"duration_seconds", run.seconds},
                    {"down_bytes_per_client_second", totals.rateSince(run.atStart, &Totals::bytesDown)},
                    {"up_bytes_per_client_second", totals.rateSince(run.atStart, &Totals::bytesUp)}};
  measures["entities_per_client"] =
      totals.seeing == 0 ? 0 : static_cast<double>(totals.entities) / static_cast<double>(totals.seeing);
  addPercentiles(measures, "join_ms", run.joinMs);
  addPercentiles(measures, "rtt_ms", run.roundTripMs);
  addPercentiles(measures, "tick_lateness_ms", run.latenessMs);
  addPercentiles(measures, "tick_time_ms", run.tickTimeMs);
  return measures;
}

}  // namespace matchwood::load

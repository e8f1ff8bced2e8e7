// The names that metrics and the admin API show.
#include "matchwood/server/host.hpp"

namespace matchwood {

std::string_view name(SeatState state) {
  constexpr std::array<std::string_view, 3> names{"reserved", "connected", "dropped"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name(Count count) {
  constexpr auto names = std::to_array<std::string_view>({"matches_created",
                                                          "matches_reclaimed",
                                                          "matches_restored",
                                                          "matches_not_restored",
                                                          "matches_slow_to_restore",
                                                          "matches_moved_in",
                                                          "matches_moved_out",
                                                          "checkpoints",
                                                          "checkpoints_refused",
                                                          "journals_stopped",
                                                          "joins",
                                                          "connects",
                                                          "drops",
                                                          "resumes",
                                                          "moves",
                                                          "no_shows",
                                                          "snapshots_sent",
                                                          "packets_sent",
                                                          "packets_lost",
                                                          "malformed_packets",
                                                          "stale_packets",
                                                          "resyncs",
                                                          "inputs_applied",
                                                          "inputs_missed",
                                                          "inputs_skipped",
                                                          "messages_received",
                                                          "messages_sent",
                                                          "messages_refused",
                                                          "handlers_failed",
                                                          "messages_dropped",
                                                          "slow_clients",
                                                          "values_clamped",
                                                          "values_not_a_number",
                                                          "values_truncated",
                                                          "values_bad_text",
                                                          "jobs_hung",
                                                          "jobs_done",
                                                          "jobs_failed"});
  static_assert(names.size() == countKinds);
  return names.at(static_cast<std::size_t>(count));
}

}  // namespace matchwood

// What the bots of a run add up to, and the measures that are reported from it.
#pragma once

#include "server_status.hpp"

namespace matchwood::load {

/// Sums over bots, from the start of a run.
struct Totals {
  std::size_t joined = 0;
  std::size_t failed = 0;
  std::size_t dropped = 0;  ///< Lost their match after joining, and not because it finished.
  std::size_t playing = 0;
  std::size_t seeing = 0;    ///< Whose replica has an entity just now.
  std::size_t entities = 0;  ///< In those replicas.
  std::uint64_t resumes = 0;
  std::uint64_t snapshots = 0;
  std::uint64_t verified = 0;
  std::uint64_t desyncs = 0;
  std::uint64_t bytesDown = 0;
  std::uint64_t bytesUp = 0;
  double clientSeconds = 0;  ///< Spent in a match.

  /// `bytes` for each client and second, since `earlier`.
  [[nodiscard]] std::optional<double> rateSince(const Totals& earlier, std::uint64_t Totals::* bytes) const;
};

/// All that a run observed.
struct Observations {
  Totals atStart;  ///< When all had joined.
  Totals atEnd;
  double seconds = 0;  ///< Between the two.
  Distribution joinMs;
  Distribution roundTripMs;
  Distribution latenessMs;
  Distribution tickTimeMs;
};

/// Always gives the same paths, so an empty run tells which there are.
Measures measuresOf(const Observations& run);

}  // namespace matchwood::load

// Passes on the joins that a client has given up: each to its match's server, or to every server if the
// client never heard where it was seated.
#pragma once

#include "directory.hpp"

namespace matchwood::serving::gateway {

struct LeaveResult {
  std::int64_t freed = 0;
  bool complete = true;            ///< Every server that had to be told has answered.
  std::vector<ServerPtr> vacated;  ///< Those that had one of the seats.
};

/// Whether every server has to be asked.
bool needsSearch(const std::vector<JoinClaim>& leaves);

/// On the caller's thread. Without `maySearch`, only the servers that are named are told.
void passOnLeaves(Directory& directory, const std::vector<JoinClaim>& leaves, bool maySearch,
                  std::function<void(const LeaveResult&)> done);

}  // namespace matchwood::serving::gateway

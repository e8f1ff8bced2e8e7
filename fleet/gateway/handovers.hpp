// Finds a server for each match that a draining one has to hand over.
//
// The draining server chooses the match, makes the move and counts its failures. So any number of gateways
// can do this at once, and one can stop at any moment.
#pragma once

#include "allocator.hpp"

namespace matchwood::serving::gateway {

/// For the caller's thread.
class Handovers {
 public:
  struct Counts {
    std::uint64_t moved = 0;
    std::uint64_t failed = 0;
  };

  Handovers(const GatewayConfig& config, Directory& directory, Allocator& allocator)
      : config_{config}, directory_{directory}, allocator_{allocator} {}

  /// After each of a server's reports.
  void review(const ServerPtr& source);
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  void offer(const ServerPtr& source, const ServerPtr& target);

  const GatewayConfig& config_;
  Directory& directory_;
  Allocator& allocator_;
  Counts counts_;
};

}  // namespace matchwood::serving::gateway

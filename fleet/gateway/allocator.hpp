// Asks Agones' allocator for a server with room for one more match.
#pragma once

#include "directory.hpp"

namespace matchwood::serving::gateway {

/// For the caller's thread.
class Allocator {
 public:
  using Done = std::function<void(const Outcome<ServerPtr>&)>;
  struct Counts {
    std::uint64_t granted = 0;
    std::uint64_t noCapacity = 0;
    std::uint64_t failed = 0;
  };

  Allocator(const GatewayConfig& config, Caller& caller, Directory& directory)
      : config_{config}, caller_{caller}, directory_{directory} {}

  void allocate(const Done& done) { attempt(done, 1); }
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  [[nodiscard]] Json selectors() const;
  void attempt(const Done& done, int number);

  const GatewayConfig& config_;
  Caller& caller_;
  Directory& directory_;
  Counts counts_;
  Outage outage_{"Agones' allocator"};
};

}  // namespace matchwood::serving::gateway

// Finds a server with room for one more match.
//
// Agones' allocator is asked first. But it grants each server at most once in each batch of 500 ms, and
// allocations that no match followed can fill a counter. So when it grants none, the match goes straight to a
// server that is in use and has reported room. That server then corrects its own counter.
#pragma once

#include "directory.hpp"

namespace matchwood::serving::gateway {

/// For the caller's thread.
class Allocator {
 public:
  using Done = std::function<void(const Outcome<ServerPtr>&)>;
  using Filter = std::function<bool(const Server&)>;
  struct Counts {
    std::uint64_t granted = 0;
    std::uint64_t direct = 0;  ///< Placed although the allocator had no server, or met contention.
    std::uint64_t noCapacity = 0;
    std::uint64_t failed = 0;
  };

  Allocator(const GatewayConfig& config, Caller& caller, Directory& directory)
      : config_{config}, caller_{caller}, directory_{directory} {}

  void allocate(const Done& done) { attempt({done, {}}, 1); }
  /// The same, among the servers that have reported and pass `only`. If none has room, nobody is asked.
  void allocateAmong(const Filter& only, const Done& done) { attempt({done, only}, 1); }
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  struct Request {
    Done done;
    Filter only;  ///< May be empty.
  };

  [[nodiscard]] std::vector<const Server*> fitServers(const Filter& only) const;
  [[nodiscard]] Json selectors(const Filter& only) const;
  [[nodiscard]] ServerPtr roomiest(const Filter& only) const;
  void attempt(const Request& asked, int number);
  void withoutGrant(const Request& asked, int number, const CallResult& answer);

  const GatewayConfig& config_;
  Caller& caller_;
  Directory& directory_;
  Counts counts_;
  Outage outage_{"Agones' allocator"};
};

}  // namespace matchwood::serving::gateway

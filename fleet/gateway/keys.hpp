// Makes a backend's match key hold across gateways, with a Kubernetes Lease for each key.
//
// The Lease names the server that has the key, and that server gives the same match for it each time. A Lease
// is written only if it is unchanged since it was read, and by two rules:
//
//   A match is given out only once the Lease records its id.
//   A Lease is moved or deleted only if, after it was read, its server was found to have no such match.
//
// So of a gateway that gives out a match and one that takes its key away, one loses the write and starts
// again.
//
// A match that moves leaves its Lease behind, until the key is next asked for. It is found by the id there.
#pragma once

#include <deque>

#include "allocator.hpp"

namespace matchwood::serving::gateway {

/// For the caller's thread.
class MatchKeys {
 public:
  MatchKeys(const GatewayConfig& config, Caller& caller, Kubernetes& kubernetes, Directory& directory,
            Allocator& allocator);

  /// `call` is the `POST /v1/matches` that has this key.
  void create(const std::string& key, Call call, Caller::Done done);
  /// From now on, deletes the Leases of matches that have ended.
  void sweep();

 private:
  struct Claim {
    std::string name;  ///< The Lease's.
    Call call;
    Caller::Done done;
    Json lease;  ///< As last read or written; null if there is none.
    std::string createdMatch;
    int rounds = 0;
  };
  using ClaimPtr = std::shared_ptr<Claim>;

  void read(const ClaimPtr& claim);
  /// For a match whose last known server is gone, or else is `silent`.
  void search(const ClaimPtr& claim, const ServerPtr& silent);
  void moveToNewServer(const ClaimPtr& claim);
  void ask(const ClaimPtr& claim, const ServerPtr& server);
  void write(const ClaimPtr& claim, const Server& server, const std::string& match, Caller::Task then);
  void finish(const ClaimPtr& claim, const CallResult& answer);
  void sweepNext();
  [[nodiscard]] bool isReported(const Json& lease) const;

  const GatewayConfig& config_;
  Caller& caller_;
  Kubernetes& kubernetes_;
  Directory& directory_;
  Allocator& allocator_;
  std::string path_;
  std::map<std::string, std::deque<ClaimPtr>> claims_;  // those for one key take turns

  std::vector<Json> toSweep_;
  Time listedAt_;
  int sweepers_ = 0;
};

}  // namespace matchwood::serving::gateway

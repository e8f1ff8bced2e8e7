// The limits on one source's joins: how often, how many unused tickets, wrong codes and new matches.
#pragma once

#include <matchwood/service/service_config.hpp>

namespace matchwood::serving {

/// Safe from any thread. It must outlive the host, which keeps its leases.
class JoinLimits {
 public:
  /// What is left to settle once it is known whether a join was a wrong guess, or made a new match.
  struct Deposit {
    Address source;
    bool forCode = false;
    bool forCreation = false;
    Time asked;
  };

  explicit JoinLimits(const ServiceConfig& config);

  /// Refuses the join, or else sets its `source`, `lease` and `mayCreate`.
  Outcome<Deposit> admit(const Address& source, JoinRequest& request, Time now);
  /// Charges a wrong code, and returns a creation that the join did not use.
  void settle(const Deposit& deposit, const Outcome<JoinReply>& outcome);
  /// Both steps for a move on a connection from `peer`: see `AdmitMove`.
  Outcome<Answer<JoinReply>> admitMove(const Address& peer, JoinRequest& request, Time now);

 private:
  std::vector<Network> proxies_;
  SourceLimit joins_;
  SourceLimit creations_;
  SourceLimit wrongCodes_;
  SourceQuota tickets_;
};

/// A 429 for too many of `what`.
ApiError tooMany(const std::string& what, Duration wait);

}  // namespace matchwood::serving

// Calls to Kubernetes' API, as the pod's service account.
#pragma once

#include "config.hpp"

namespace matchwood::serving::gateway {

/// For the caller's thread.
class Kubernetes {
 public:
  struct Follower {
    std::function<void(const Json& items)> onList;
    std::function<void(const Json& item, bool deleted)> onChange;
  };

  Kubernetes(const GatewayConfig& config, Caller& caller) : config_{config}, caller_{caller} {}

  /// Of a resource in the Fleet's namespace, such as "leases" in "coordination.k8s.io".
  [[nodiscard]] std::string pathOf(std::string_view group, std::string_view resource) const;
  /// The query for what has a label with the Fleet's name.
  [[nodiscard]] std::string selecting(std::string_view label) const;

  void send(std::string method, const std::string& path, const Json& body, Caller::Done done);
  /// Lists, watches for changes, and lists again whenever the watch ends. The path must have a query.
  void follow(const std::string& path, const Follower& follower);

 private:
  [[nodiscard]] Call callTo(const std::string& path) const;

  const GatewayConfig& config_;
  Caller& caller_;
  Outage outage_{"Kubernetes' API"};
};

}  // namespace matchwood::serving::gateway

// The gateway's settings: a server's for its HTTP ports and limits, and its own for the cluster.
#pragma once

#include <matchwood/fleet/caller.hpp>
#include <matchwood/service/service_config.hpp>

namespace matchwood::serving::gateway {

struct GatewayConfig {
  ServiceConfig common;

  std::string fleet;
  std::string space;  ///< The namespace.
  std::string kubernetesUrl = "https://kubernetes.default.svc";
  std::filesystem::path serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount";
  std::string allocatorUrl;
  std::filesystem::path allocatorCert;
  std::filesystem::path allocatorKey;
  std::filesystem::path allocatorCa;
  Duration pollInterval = std::chrono::seconds{1};
  Duration scalingTime = std::chrono::seconds{10};
  Duration sweepInterval = std::chrono::seconds{30};
  Duration drainTimeout = std::chrono::seconds{5};
  int movesAtOnce = 4;

  [[nodiscard]] std::vector<Flag> flags();
  /// Fills in the namespace. Throws SettingsError if something is missing or unsafe.
  void complete();
};

}  // namespace matchwood::serving::gateway

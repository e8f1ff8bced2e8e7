// The Fleet as if it were one server, from the servers' last reports.
#pragma once

#include <matchwood/service/public_requests.hpp>
#include "server.hpp"

namespace matchwood::serving::gateway {

/// By tag.
using Servers = std::map<std::string, ServerPtr>;

class Overview {
 public:
  struct TypeRules {
    std::int64_t seats = 0;
    bool clientsMayCreate = false;
  };

  explicit Overview(const Servers& servers) : servers_{servers} {}

  /// Adds the ticks and faults between a server's two reports. They stay counted when it has gone.
  void count(const std::optional<Report>& earlier, const Report& later);

  /// A server that has reported and answers, of the newest build if there is one. Null if there is none.
  [[nodiscard]] ServerPtr spokesman() const;
  /// Nothing unless a server of the newest build has the type.
  [[nodiscard]] std::optional<TypeRules> rulesOf(const std::string& type) const;

  // For the public API. Each throws HttpError.
  void requireType(const std::string& type) const;
  [[nodiscard]] Json status(bool draining) const;
  [[nodiscard]] Json openMatches(const MatchFilter& filter) const;

 private:
  const Servers& servers_;
  std::map<std::string, std::map<double, std::int64_t>> histograms_;  // by name, then by bound
  std::map<std::string, std::int64_t> totals_;
};

/// The 503 for a fleet without room, or without servers.
ApiError noCapacity();

}  // namespace matchwood::serving::gateway

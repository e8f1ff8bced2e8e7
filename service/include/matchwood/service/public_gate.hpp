// Who may use a public port, and how much: the same rules on a server and on a gateway.
#pragma once

#include <atomic>
#include <matchwood/service/join_limits.hpp>
#include <matchwood/service/key_ring.hpp>

namespace matchwood::serving {

/// From a gateway to a server: the source whose limits a join counts against, and `JoinRequest::onlyIfOpen`.
inline constexpr const char* sourceHeader = "matchwood-source";
inline constexpr const char* onlyIfOpenHeader = "matchwood-only-if-open";

/// What the public API counts. Safe from any thread.
struct HttpCounts {
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::uint64_t> limited = 0;  ///< Refused by a limit on their source.
};

/// Safe from any thread. Each check throws the HttpError that refuses the request.
class PublicGate {
 public:
  /// A server that is `behindGateways` takes a removed API key for a while, since they may not have the new
  /// one yet. Throws SettingsError.
  explicit PublicGate(const ServiceConfig& config, bool behindGateways = false);

  /// Checks the request's path and origin. False if it was a preflight, which is now answered.
  [[nodiscard]] bool letsThrough(HttpRequest& request, const HttpReply& reply);
  /// Charges a join to its source, as `JoinLimits::admit` does. Nothing for a caller without limits.
  [[nodiscard]] std::optional<JoinLimits::Deposit> admit(const HttpRequest& request, JoinRequest& join,
                                                         JoinLimits& limits);
  void countLookup(const HttpRequest& request);
  /// Charges the request to its source's share of `limit`. Gives how long it must wait, and throws nothing.
  [[nodiscard]] Duration waitFor(const HttpRequest& request, SourceLimit& limit) const;
  void requireApiKey(const HttpRequest& request);
  [[nodiscard]] bool bearsApiKey(const HttpRequest& request) const;

  [[nodiscard]] std::span<const Network> proxies() const { return port_.proxies; }
  [[nodiscard]] const KeyRing& apiKeys() const { return apiKeys_; }
  [[nodiscard]] const HttpCounts& counts() const { return counts_; }

 private:
  void checkOrigin(HttpRequest& request) const;
  /// Nothing for a caller without limits. With the API key, a gateway names the source that it calls for.
  [[nodiscard]] std::optional<Address> sourceToLimit(const HttpRequest& request) const;
  /// Counts a request that met a limit on its source.
  [[nodiscard]] HttpError refusal(const ApiError& error);

  const ServiceConfig& config_;
  KeyRing apiKeys_;
  bool behindGateways_;
  HttpOptions port_;
  SourceLimit lookups_;
  HttpCounts counts_;
};

}  // namespace matchwood::serving

// The gateway's two ports: a server's public API, and probes, metrics and the proxy's routes.
#pragma once

#include <matchwood/http/router.hpp>
#include <matchwood/service/public_gate.hpp>
#include "handovers.hpp"
#include "keys.hpp"
#include "matchmaker.hpp"

namespace matchwood::serving::gateway {

/// Its handlers run on HTTP threads, and pass what needs the directory to the caller's thread.
class GatewayApi {
 public:
  explicit GatewayApi(const GatewayConfig& config);
  ~GatewayApi() { caller_.stop(); }
  GatewayApi(const GatewayApi&) = delete;
  GatewayApi& operator=(const GatewayApi&) = delete;

  void handlePublic(HttpRequest& request, const HttpReply& reply);
  void handleAdmin(HttpRequest& request, const HttpReply& reply);
  /// Fails the readiness probe, and goes on serving.
  void drain() { draining_ = true; }

 private:
  void serve(const std::vector<Route>& routes, HttpRequest& request, const HttpReply& reply) const;
  /// Runs `work` on the caller's thread once the directory is ready. It may throw HttpError.
  void whenReady(const HttpReply& reply, Caller::Task work);
  void respond(const HttpReply& reply, std::function<HttpResponse()> make);
  [[nodiscard]] Call callFor(const HttpRequest& request) const;
  [[nodiscard]] bool maySearch(const HttpRequest& request, const std::vector<JoinClaim>& leaves);
  void submit(JoinRequest join, const HttpRequest& request, const HttpReply& reply);

  void join(const HttpRequest& request, const HttpReply& reply);
  void leave(const HttpRequest& request, const HttpReply& reply);
  void listMatches(const HttpRequest& request, const HttpReply& reply);
  void status(const HttpRequest& request, const HttpReply& reply);
  void createMatch(const HttpRequest& request, const HttpReply& reply);
  void issueTicket(const HttpRequest& request, const HttpReply& reply);

  void health(const HttpRequest& request, const HttpReply& reply);
  void readiness(const HttpRequest& request, const HttpReply& reply);
  void metrics(const HttpRequest& request, const HttpReply& reply);
  void route(const HttpRequest& request, const HttpReply& reply);

  const GatewayConfig& config_;
  HttpOptions adminPort_;
  PublicGate gate_;
  JoinLimits limits_;
  SourceLimit searches_;  // of the whole fleet, for a join that was given up
  std::atomic<bool> draining_ = false;

  Caller caller_;
  Kubernetes kubernetes_{config_, caller_};
  Directory directory_{config_, caller_, kubernetes_, gate_.apiKeys()};
  Allocator allocator_{config_, caller_, directory_};
  Matchmaker matchmaker_{caller_, directory_, allocator_};
  Handovers handovers_{config_, directory_, allocator_};
  MatchKeys keys_{config_, caller_, kubernetes_, directory_, allocator_};

  std::vector<Route> publicRoutes_;
  std::vector<Route> adminRoutes_;
};

}  // namespace matchwood::serving::gateway

// The API for players and for the studio's backend, as docs/openapi/public.json describes it.
#pragma once

#include <matchwood/http/router.hpp>
#include <matchwood/http/web_files.hpp>
#include <matchwood/service/public_gate.hpp>

#include "api/arrivals_api.hpp"
#include "process/mover.hpp"

namespace matchwood::serving {

/// Its handlers run on HTTP threads.
class PublicApi {
 public:
  PublicApi(const Game& game, const Config& config, TickLoop& loop, JoinLimits& limits,
            std::span<const WebFile> web);

  void handle(HttpRequest& request, const HttpReply& reply);

  /// The options of its port.
  [[nodiscard]] HttpOptions port();
  [[nodiscard]] const std::vector<Route>& routes() const { return routes_; }
  [[nodiscard]] const HttpCounts& counts() const { return gate_.counts(); }
  [[nodiscard]] const KeyRing& apiKeys() const { return gate_.apiKeys(); }
  [[nodiscard]] Mover& mover() { return mover_; }
  /// Whether a gateway has asked this server not to retire yet.
  [[nodiscard]] bool neededByGateway() const {
    return std::chrono::steady_clock::now() < neededUntil_.load();
  }

 private:
  HttpHandler withApiKey(void (ArrivalsApi::*handler)(const HttpRequest&, const HttpReply&));
  void submit(JoinRequest join, const HttpRequest& request, const HttpReply& reply);

  void join(const HttpRequest& request, const HttpReply& reply);
  void leave(const HttpRequest& request, const HttpReply& reply);
  void openSocket(const HttpRequest& request, const HttpReply& reply);
  void listMatches(const HttpRequest& request, const HttpReply& reply);
  void status(const HttpRequest& request, const HttpReply& reply);
  void report(const HttpRequest& request, const HttpReply& reply);
  void handOver(const HttpRequest& request, const HttpReply& reply);
  void createMatch(const HttpRequest& request, const HttpReply& reply);
  void issueTicket(const HttpRequest& request, const HttpReply& reply);

  const Game& game_;
  const Config& config_;
  TickLoop& loop_;
  JoinLimits& joinLimits_;
  PublicGate gate_;
  WebFiles web_;
  ArrivalsApi arrivals_;
  Mover mover_;
  std::atomic<Time> neededUntil_{};
  std::vector<Route> routes_;
};

}  // namespace matchwood::serving

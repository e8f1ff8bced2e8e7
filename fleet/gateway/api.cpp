#include "api.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/http/checks.hpp>
#include <matchwood/service/metric_list.hpp>
#include "leaves.hpp"

namespace matchwood::serving::gateway {
namespace {

void passOn(const HttpReply& reply, const CallResult& answer) {
  reply([answer] {
    HttpResponse response{.status = answer.status, .body = answer.body};
    if (const std::int64_t wait = answer.ok() ? 0 : numberIn(jsonOf(answer), {"retry_after"}))
      response.headers["Retry-After"] = std::to_string(wait);
    return response;
  });
}

void refuseSocket(const HttpRequest& /*request*/, const HttpReply& /*reply*/) {
  throw HttpError{404, "not_found", "A gateway carries no WebSockets: the proxy in front of it routes them."};
}

}  // namespace

GatewayApi::GatewayApi(const GatewayConfig& config)
    : config_{config},
      adminPort_{config.common.adminHttp()},
      gate_{config.common},
      limits_{config.common},
      searches_{config.common.sourceCreates},
      publicRoutes_{{"POST", "/v1/join", std::bind_front(&GatewayApi::join, this)},
                    {"POST", "/v1/leave", std::bind_front(&GatewayApi::leave, this)},
                    {"GET", "/v1/socket", refuseSocket},
                    {"GET", "/v1/matches", std::bind_front(&GatewayApi::listMatches, this)},
                    {"GET", "/v1/status", std::bind_front(&GatewayApi::status, this)},
                    {"POST", "/v1/matches", std::bind_front(&GatewayApi::createMatch, this)},
                    {"POST", "/v1/tickets", std::bind_front(&GatewayApi::issueTicket, this)}},
      adminRoutes_{{"GET", "/healthz", std::bind_front(&GatewayApi::health, this)},
                   {"GET", "/readyz", std::bind_front(&GatewayApi::readiness, this)},
                   {"GET", "/metrics", std::bind_front(&GatewayApi::metrics, this)},
                   {"GET", "/route", std::bind_front(&GatewayApi::route, this)}} {
  caller_.post([this] {
    directory_.start(std::bind_front(&Handovers::review, &handovers_));
    keys_.sweep();
  });
}

void GatewayApi::handlePublic(HttpRequest& request, const HttpReply& reply) {
  if (gate_.letsThrough(request, reply)) serve(publicRoutes_, request, reply);
}

void GatewayApi::handleAdmin(HttpRequest& request, const HttpReply& reply) {
  serve(adminRoutes_, request, reply);
}

void GatewayApi::serve(const std::vector<Route>& routes, HttpRequest& request, const HttpReply& reply) const {
  // So that the proxy connects anew, to another gateway.
  if (draining_) request.replyHeaders["Connection"] = "close";
  dispatch(routes, request, reply);
}

void GatewayApi::whenReady(const HttpReply& reply, Caller::Task work) {
  caller_.post([this, reply, work = std::move(work)] {
    try {
      if (!directory_.ready()) throw HttpError{noAnswerFrom("Kubernetes or the game servers")};
      work();
    } catch (const HttpError& error) {
      reply([response = error.response()] { return response; });
    }
  });
}

void GatewayApi::respond(const HttpReply& reply, std::function<HttpResponse()> make) {
  whenReady(reply, [reply, make = std::move(make)] { reply([response = make()] { return response; }); });
}

Call GatewayApi::callFor(const HttpRequest& request) const {
  return {.method = "POST",
          .url = request.path,
          .body = request.body,
          .timeout = config_.common.authTimeout + std::chrono::seconds{2}};
}

bool GatewayApi::maySearch(const HttpRequest& request, const std::vector<JoinClaim>& leaves) {
  return needsSearch(leaves) && gate_.waitFor(request, searches_).count() == 0;
}

void GatewayApi::submit(JoinRequest join, const HttpRequest& request, const HttpReply& reply) {
  Call call = callFor(request);
  JoinLimits::Deposit deposit;
  if (const auto admitted = gate_.admit(request, join, limits_)) {
    deposit = *admitted;
    // Only the server sees whether a ticket is used, so it counts those.
    join.lease.reset();
    call.headers.push_back(std::string{sourceHeader} + ": " + deposit.source.host());
  }
  const auto done = [this, deposit, reply](const CallResult& answer, bool allocated) {
    // An allocation counts as a match created, whatever came of it.
    limits_.settle(deposit, allocated ? Outcome<JoinReply>{JoinReply{.created = true}}
                                      : parseJoinReply(static_cast<int>(answer.status), answer.body));
    passOn(reply, answer);
  };
  const bool search = maySearch(request, join.options.leaves);
  whenReady(reply, [this, search, errand = Errand{std::move(call), std::move(join), done}] {
    if (errand.join.options.leaves.empty()) return matchmaker_.place(errand);
    passOnLeaves(directory_, errand.join.options.leaves, search, [this, errand](const LeaveResult& left) {
      Errand next = errand;
      next.vacated = left.vacated;
      matchmaker_.place(std::move(next));
    });
  });
}

void GatewayApi::join(const HttpRequest& request, const HttpReply& reply) {
  submit({.options = valueOrThrow(parseJoinOptions(request.body))}, request, reply);
}

void GatewayApi::leave(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  const std::vector<JoinClaim> leaves = valueOrThrow(parseLeaves(request.body));
  const bool search = maySearch(request, leaves);
  const ApiError incomplete = search || !needsSearch(leaves)
                                  ? noAnswerFrom("a game server")
                                  : tooMany("leaves that name no match", std::chrono::seconds{1});
  whenReady(reply, [this, leaves, search, incomplete, reply] {
    passOnLeaves(directory_, leaves, search, [incomplete, reply](const LeaveResult& left) {
      if (!left.complete) return passOn(reply, answerOf(incomplete));
      reply([freed = left.freed] { return jsonResponse({{"freed", freed}}); });
    });
  });
}

void GatewayApi::issueTicket(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  submit(ticketRequestIn(request), request, reply);
}

void GatewayApi::createMatch(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  const CreateRequest create = createRequestIn(request);
  if (!create.key.empty()) {
    return whenReady(reply, [this, create, call = callFor(request), reply] {
      directory_.overview().requireType(create.match);
      keys_.create(create.key, call, std::bind_front(passOn, reply));
    });
  }
  // It goes wherever a player who creates a match would, with the roster as the party.
  const JoinOptions options{.match = create.match,
                            .mode = JoinMode::Create,
                            .options = create.options,
                            .isPrivate = create.isPrivate,
                            .partySize = static_cast<std::uint32_t>(create.roster.size())};
  submit({.options = options, .identity = Identity{}}, request, reply);
}

void GatewayApi::listMatches(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  respond(reply, [this, filter = matchFilterIn(request)] {
    return jsonResponse({{"matches", directory_.overview().openMatches(filter)}});
  });
}

void GatewayApi::status(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  respond(reply, [this] { return jsonResponse(directory_.overview().status(draining_)); });
}

void GatewayApi::health(const HttpRequest& /*request*/, const HttpReply& reply) {
  caller_.post([reply] { reply(okResponse); });
}

void GatewayApi::readiness(const HttpRequest& /*request*/, const HttpReply& reply) {
  if (draining_)
    throw HttpError{ApiError{ErrorCode::Draining, "The gateway is stopping.", std::chrono::seconds{1}}};
  respond(reply, okResponse);
}

void GatewayApi::metrics(const HttpRequest& /*request*/, const HttpReply& reply) {
  caller_.post([this, reply] {
    std::map<std::string_view, int> servers{{"open", 0}, {"refusing", 0}, {"superseded", 0}, {"down", 0}};
    for (const auto& [tag, server] : directory_.servers())
      ++servers[server->down || !server->report ? "down"
                : server->superseded            ? "superseded"
                : server->refuses               ? "refusing"
                                                : "open"];
    MetricList list;
    list.gauge("gateway_servers", "The Fleet's servers, as this gateway sees them.");
    for (const auto& [state, count] : servers) list.sample(count, "state", state);
    list.counter("gateway_allocations", "Requests to Agones' allocator.")
        .sample(allocator_.counts().granted, "outcome", "granted")
        .sample(allocator_.counts().direct, "outcome", "direct")
        .sample(allocator_.counts().noCapacity, "outcome", "no_capacity")
        .sample(allocator_.counts().failed, "outcome", "failed");
    list.counter("gateway_moves", "Matches of draining servers for which it found another.")
        .sample(handovers_.counts().moved, "outcome", "moved")
        .sample(handovers_.counts().failed, "outcome", "failed");
    list.counter("gateway_retries", "Joins that a server could not take, and that looked again.")
        .sample(matchmaker_.retries());
    list.addHttp(gate_.counts());
    list.addProcess();
    reply([text = list.text()] {
      return HttpResponse{.body = text, .contentType = "text/plain; version=0.0.4"};
    });
  });
}

// The proxy asks where a request goes: a WebSocket to its ticket's server, and the game's page to any.
void GatewayApi::route(const HttpRequest& request, const HttpReply& reply) {
  requireProtectedPath(request, adminPort_);
  std::optional<std::string> tag;
  if (request.header("sec-websocket-protocol")) {
    tag = socketTicketOf(request);
    tag->resize(FleetPlace::tagLength, '-');
  }
  respond(reply, [this, tag] {
    const std::vector<ServerPtr> owners =
        tag ? directory_.withTagPrefix(*tag) : std::vector{directory_.overview().spokesman()};
    if (owners.empty()) throw HttpError{403, "refused", "No server of this fleet made that ticket."};
    if (!owners.front()) throw HttpError{noCapacity()};
    return HttpResponse{.status = 204, .headers = {{"Matchwood-Server", owners.front()->address}}};
  });
}

}  // namespace matchwood::serving::gateway

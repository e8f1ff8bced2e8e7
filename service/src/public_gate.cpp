#include <matchwood/service/public_gate.hpp>

#include <algorithm>

#include <matchwood/http/checks.hpp>

namespace matchwood::serving {
namespace {

HttpResponse preflight() {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                      {"Access-Control-Allow-Headers", "Content-Type"},
                      {"Access-Control-Max-Age", "7200"}}};
}

/// Whether it can do nothing without a seat's secret, ticket or claim.
bool isOfASeat(const HttpRequest& request) {
  if (request.path == "/v1/socket" || request.path == "/v1/leave") return true;
  if (request.path != "/v1/join") return false;
  if (request.method == "OPTIONS") return true;
  const Outcome<JoinOptions> join = parseJoinOptions(request.body);
  return join && !join->resume.empty();
}

}  // namespace

PublicGate::PublicGate(const ServiceConfig& config, bool behindGateways)
    : config_{config},
      apiKeys_{"the API key", config.apiKey, config.apiKeyFile},
      behindGateways_{behindGateways},
      port_{config.publicHttp()},
      lookups_{config.sourceLookups} {}

bool PublicGate::letsThrough(HttpRequest& request, const HttpReply& reply) {
  ++counts_.requests;
  requireProtectedPath(request, port_);
  checkOrigin(request);
  if (request.method != "OPTIONS") return true;
  reply(preflight);
  return false;
}

HttpError PublicGate::refusal(const ApiError& error) {
  ++counts_.limited;
  return HttpError{error};
}

bool PublicGate::bearsApiKey(const HttpRequest& request) const {
  return request.header("authorization") &&
         bearsOneOf(request, behindGateways_ ? apiKeys_.withRemoved() : apiKeys_.current());
}

void PublicGate::checkOrigin(HttpRequest& request) const {
  const auto origin = request.header("origin");
  if (!origin) return;
  const std::string host{request.header("host").value_or("")};
  const bool own = *origin == "https://" + host || (*origin == "http://" + host && port_.certificate.empty());
  const auto allows = [&](const std::string& allowed) { return allowed == "*" || allowed == *origin; };
  // A server with an API key can be handed a match, whose players' pages came from the server before.
  const auto followsMove = [&] {
    return config_.origins.empty() && !apiKeys_.current().empty() && isOfASeat(request);
  };
  if (!own && std::ranges::none_of(config_.origins, allows) && !followsMove()) {
    throw HttpError{403, "origin_not_allowed",
                    "Pages from this origin may not call the server; its --origins can allow them."};
  }
  request.replyHeaders = {{"Access-Control-Allow-Origin", std::string{*origin}}, {"Vary", "Origin"}};
}

std::optional<Address> PublicGate::sourceToLimit(const HttpRequest& request) const {
  if (bearsApiKey(request)) return Address::parseHost(request.header(sourceHeader).value_or(""));
  auto forwardedFor = request.header("x-forwarded-for");
  if (!forwardedFor && (request.header("forwarded") || request.header("x-real-ip"))) forwardedFor = "";
  return limitedSource(request.peer, forwardedFor, port_.proxies);
}

std::optional<JoinLimits::Deposit> PublicGate::admit(const HttpRequest& request, JoinRequest& join,
                                                     JoinLimits& limits) {
  const auto source = sourceToLimit(request);
  if (!source) return std::nullopt;
  const auto deposit = limits.admit(*source, join, std::chrono::steady_clock::now());
  if (!deposit) throw refusal(deposit.error());
  return *deposit;
}

Duration PublicGate::waitFor(const HttpRequest& request, SourceLimit& limit) const {
  const auto source = sourceToLimit(request);
  return source ? limit.take(*source, std::chrono::steady_clock::now()) : Duration{};
}

void PublicGate::countLookup(const HttpRequest& request) {
  const Duration wait = waitFor(request, lookups_);
  if (wait.count() == 0) return;
  throw refusal(tooMany("requests", wait));
}

void PublicGate::requireApiKey(const HttpRequest& request) {
  countLookup(request);
  if (bearsApiKey(request)) return;
  throw unauthorized(apiKeys_.current().empty() ? "an API key, and the server has none set" : "the API key");
}

}  // namespace matchwood::serving

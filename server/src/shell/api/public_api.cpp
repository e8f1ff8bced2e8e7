#include "shell/api/public_api.hpp"

#include <matchwood/server/game.hpp>

#include <algorithm>

#include "shell/api/common.hpp"
#include "shell/api/socket_api.hpp"

namespace matchwood::shell {
namespace {

constexpr std::uint32_t maxListedMatches = 100;
constexpr std::size_t maxTrustedValueBytes = 4096;

Identity identityFrom(const JsonFields& player) {
  return {player.requiredText("user_id"), player.text("name", maxPlayerNameBytes),
          player.texts("data", maxTrustedValueBytes)};
}

/// The buckets that are not empty, each as [its largest value in milliseconds, its count].
Json bucketsOf(const Histogram& histogram) {
  Json buckets = Json::array();
  for (std::size_t index = 0; index < Histogram::size; ++index) {
    if (histogram.counts[index] > 0)
      buckets.push_back({std::round(Histogram::bounds[index] * 1e6) / 1e3, histogram.counts[index]});
  }
  return buckets;
}

HttpResponse matchList(const std::vector<MatchSummary>& matches) {
  Json list = Json::array();
  for (const MatchSummary& match : matches) list.push_back(publicJson(match));
  return jsonResponse({{"matches", std::move(list)}});
}

HttpResponse preflight() {
  return {.status = 204,
          .headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                      {"Access-Control-Allow-Headers", "Content-Type"},
                      {"Access-Control-Max-Age", "7200"}}};
}

}  // namespace

PublicApi::PublicApi(const Game& game, const Config& config, TickLoop& loop, JoinLimits& limits,
                     std::span<const WebFile> web)
    : game_{game},
      config_{config},
      port_{config.publicHttp()},
      loop_{loop},
      joinLimits_{limits},
      lookups_{config.sourceLookups},
      web_{config.webRoot.empty() ? WebFiles{web} : WebFiles{config.webRoot}},
      routes_{{"POST", "/v1/join", std::bind_front(&PublicApi::join, this)},
              {"GET", "/v1/socket", std::bind_front(&PublicApi::openSocket, this)},
              {"GET", "/v1/matches", std::bind_front(&PublicApi::listMatches, this)},
              {"GET", "/v1/status", std::bind_front(&PublicApi::status, this)},
              {"POST", "/v1/matches", std::bind_front(&PublicApi::createMatch, this)},
              {"POST", "/v1/tickets", std::bind_front(&PublicApi::issueTicket, this)}} {}

void PublicApi::handle(HttpRequest& request, const HttpReply& reply) {
  ++counts_.requests;
  requireProtectedPath(request, port_);
  checkOrigin(request);
  if (request.method == "OPTIONS") return reply(preflight);
  if (request.path.starts_with("/v1/") || !web_.serve(request, reply)) dispatch(routes_, request, reply);
}

void PublicApi::checkOrigin(HttpRequest& request) const {
  const auto origin = request.header("origin");
  if (!origin) return;
  const std::string host{request.header("host").value_or("")};
  const bool own = *origin == "https://" + host || (*origin == "http://" + host && port_.certificate.empty());
  const auto allows = [&](const std::string& allowed) { return allowed == "*" || allowed == *origin; };
  if (!own && std::ranges::none_of(config_.origins, allows)) {
    throw HttpError{403, "origin_not_allowed",
                    "Pages from this origin may not call the server; its --origins can allow them."};
  }
  request.replyHeaders = {{"Access-Control-Allow-Origin", std::string{*origin}}, {"Vary", "Origin"}};
}

std::optional<Address> PublicApi::sourceToLimit(const HttpRequest& request) const {
  if (request.bears(config_.apiKey)) return std::nullopt;
  auto forwardedFor = request.header("x-forwarded-for");
  if (!forwardedFor && (request.header("forwarded") || request.header("x-real-ip"))) forwardedFor = "";
  return limitedSource(request.peer, forwardedFor, port_.proxies);
}

void PublicApi::countLookup(const HttpRequest& request) {
  const auto source = sourceToLimit(request);
  const Duration wait = source ? lookups_.take(*source, std::chrono::steady_clock::now()) : Duration{};
  if (wait.count() == 0) return;
  ++counts_.limited;
  throw HttpError{tooMany("requests", wait)};
}

void PublicApi::requireApiKey(const HttpRequest& request) {
  countLookup(request);
  requireBearer(request, config_.apiKey,
                config_.apiKey.empty() ? "an API key, and the server has none set" : "the API key");
}

void PublicApi::submit(JoinRequest join, const HttpRequest& request, const HttpReply& reply) {
  const Address& bound = loop_.socket().localAddress();
  if (bound.isWildcard() && config_.publicAddress.empty())
    join.tryFirst = request.local.withPort(bound.port());

  JoinLimits::Deposit deposit;
  if (const auto source = sourceToLimit(request)) {
    const auto admitted = joinLimits_.admit(*source, join, std::chrono::steady_clock::now());
    if (!admitted) ++counts_.limited;
    deposit = valueOrThrow(admitted);
  }
  Answer<JoinReply> answer = [&limits = joinLimits_, deposit, reply](Outcome<JoinReply> outcome) {
    limits.settle(deposit, outcome);
    reply([outcome = std::move(outcome)] {
      return HttpResponse{.body = toJson(valueOrThrow(outcome)) + '\n'};
    });
  };
  postOrRefuse(loop_.mailbox(), Mailbox::Lane::Public,
               [join = std::move(join), answer = std::move(answer)](Host& host, Time now) mutable {
                 host.join(std::move(join), now, std::move(answer));
               });
}

void PublicApi::join(const HttpRequest& request, const HttpReply& reply) {
  submit({.options = valueOrThrow(parseJoinOptions(request.body))}, request, reply);
}

void PublicApi::openSocket(const HttpRequest& request, const HttpReply& reply) {
  countLookup(request);
  const Address caller = callerOf(request.peer, request.header("x-forwarded-for"), port_.proxies);
  reply([response = acceptSocket(request, caller, loop_.mailbox(), loop_.webSocketBytes(),
                                 config_.connectionTimeout)] { return response; });
}

void PublicApi::listMatches(const HttpRequest& request, const HttpReply& reply) {
  countLookup(request);
  constexpr std::string_view optionPrefix = "options.";
  std::string type;
  Properties options;
  std::uint32_t limit = maxListedMatches;
  for (const auto& [key, value] : request.query) {
    if (key == "match") {
      type = value;
    } else if (key == "limit") {
      limit = numberFrom(value, key, maxListedMatches);
    } else if (key.starts_with(optionPrefix)) {
      options[key.substr(optionPrefix.size())] = value;
    } else {
      throw HttpError{400, "bad_request",
                      '"' + key + "\" is not a filter; there are match, limit and options.NAME."};
    }
  }
  if (!type.empty() && game_.matchType(type) == nullptr) {
    throw HttpError{ApiError{ErrorCode::UnknownMatchType, "This game has no match type \"" + type + "\"."}};
  }
  const auto list = [type, options, limit](const Host& host, Time /*now*/) {
    return host.openMatches(type, options, limit);
  };
  askHost(loop_.mailbox(), Mailbox::Lane::Public, reply, list, matchList);
}

void PublicApi::status(const HttpRequest& request, const HttpReply& reply) {
  countLookup(request);
  reply([this] {
    const Measurements measured = loop_.monitor().read();
    Json types = Json::array();
    for (const MatchType& type : game_.matchTypes()) types.push_back(type.name);
    return jsonResponse({{"game", game_.name()},
                         {"protocol", protocolVersion},
                         {"match_types", std::move(types)},
                         {"ticks_per_second", game_.ticksPerSecond()},
                         {"draining", loop_.monitor().draining.load()},
                         {"matches", measured.host.matches},
                         {"players", measured.host.players},
                         {"tick_lateness_ms", bucketsOf(measured.lateness)},
                         {"tick_time_ms", bucketsOf(measured.tickTime)}});
  });
}

void PublicApi::createMatch(const HttpRequest& request, const HttpReply& reply) {
  requireApiKey(request);
  const JsonFields body{request, {"match", "key", "options", "data", "private", "roster", "timeout_seconds"}};
  CreateRequest create{.match = body.requiredText("match"),
                       .key = body.text("key"),
                       .options = body.texts("options", maxPropertyBytes),
                       .data = body.texts("data", maxTrustedValueBytes),
                       .isPrivate = body.boolean("private")};
  for (const JsonFields& player : body.objects("roster", {"user_id", "name", "data"}))
    create.roster.push_back(identityFrom(player));
  if (const auto seconds = body.integer("timeout_seconds", 1, 86'400))
    create.timeout = std::chrono::seconds{*seconds};

  const auto render = [](const Outcome<CreateReply>& outcome) {
    const CreateReply& match = valueOrThrow(outcome);
    Json answer{{"match_id", match.matchId}, {"created", match.created}};
    if (!match.code.empty()) answer["code"] = match.code;
    return jsonResponse(answer);
  };
  askHost(
      loop_.mailbox(), Mailbox::Lane::Public, reply,
      [create = std::move(create)](Host& host, Time now) { return host.create(create, now); }, render);
}

void PublicApi::issueTicket(const HttpRequest& request, const HttpReply& reply) {
  requireApiKey(request);
  Json body = parseBody(request.body);
  const Identity player = identityFrom(
      {body.contains("player") ? body["player"] : Json{}, "player", {"user_id", "name", "data"}});
  body.erase("player");
  submit({.options = valueOrThrow(parseJoinOptions(body.dump())), .identity = player}, request, reply);
}

}  // namespace matchwood::shell

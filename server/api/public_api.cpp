#include "api/public_api.hpp"

#include <matchwood/server/game.hpp>

#include <matchwood/fleet/names.hpp>
#include <matchwood/service/public_requests.hpp>
#include "api/common.hpp"
#include "api/socket_api.hpp"
#include "host/evacuation.hpp"
#include "process/departures.hpp"

namespace matchwood::serving {
namespace {

constexpr std::size_t maxReportedMatches = 1000;

Json listOf(const std::vector<MatchSummary>& matches) {
  Json list = Json::array();
  for (const MatchSummary& match : matches) list.push_back(publicJson(match));
  return list;
}

HttpResponse matchList(const std::vector<MatchSummary>& matches) {
  return jsonResponse({{"matches", listOf(matches)}});
}

Json statusOf(const Game& game, const Monitor& monitor) {
  const Measurements measured = monitor.read();
  Json types = Json::array();
  for (const MatchType& type : game.matchTypes()) types.push_back(type.name);
  return {{"game", game.name()},
          {"protocol", protocolVersion},
          {"match_types", std::move(types)},
          {"ticks_per_second", game.ticksPerSecond()},
          {"draining", monitor.draining.load()},
          {"matches", measured.host.matches},
          {"players", measured.host.players},
          {"skipped_ticks", measured.host.skippedTicks},
          {"degraded_matches", measured.host.degradedMatches},
          {"slowed_matches", measured.host.slowedMatches},
          {"hung_matches", measured.host.hungMatches},
          {"refused_messages", measured.host.counts[Count::MessagesRefused]},
          {"tick_lateness_ms", bucketsOf(measured.lateness)},
          {"tick_time_ms", bucketsOf(measured.tickTime)}};
}

}  // namespace

PublicApi::PublicApi(const Game& game, const Config& config, TickLoop& loop, JoinLimits& limits,
                     std::span<const WebFile> web)
    : game_{game},
      config_{config},
      loop_{loop},
      joinLimits_{limits},
      gate_{config, config.agonesPort != 0},
      web_{config.webRoot.empty() ? WebFiles{web} : WebFiles{config.webRoot}},
      arrivals_{loop},
      mover_{loop, gate_.apiKeys()},
      routes_{{"POST", "/v1/join", std::bind_front(&PublicApi::join, this)},
              {"POST", "/v1/leave", std::bind_front(&PublicApi::leave, this)},
              {"GET", "/v1/socket", std::bind_front(&PublicApi::openSocket, this)},
              {"GET", "/v1/matches", std::bind_front(&PublicApi::listMatches, this)},
              {"GET", "/v1/status", std::bind_front(&PublicApi::status, this)},
              {"POST", "/v1/matches", std::bind_front(&PublicApi::createMatch, this)},
              {"GET", "/v1/report", std::bind_front(&PublicApi::report, this)},
              {"POST", "/v1/tickets", std::bind_front(&PublicApi::issueTicket, this)},
              {"POST", "/v1/departures", std::bind_front(&PublicApi::handOver, this)},
              {"PUT", "/v1/arrivals/{id}", withApiKey(&ArrivalsApi::begin)},
              {"POST", "/v1/arrivals/{id}/journal", withApiKey(&ArrivalsApi::append)},
              {"POST", "/v1/arrivals/{id}/commit", withApiKey(&ArrivalsApi::commit)},
              {"DELETE", "/v1/arrivals/{id}", withApiKey(&ArrivalsApi::forget)}} {}

HttpHandler PublicApi::withApiKey(void (ArrivalsApi::*handler)(const HttpRequest&, const HttpReply&)) {
  return [this, handler](const HttpRequest& request, const HttpReply& reply) {
    gate_.requireApiKey(request);
    (arrivals_.*handler)(request, reply);
  };
}

HttpOptions PublicApi::port() {
  HttpOptions options = config_.playerHttp();
  options.readiness = loop_.webSocketReadiness();
  options.allowLongerBody = [this](const HttpRequest& request) {
    return request.path.starts_with("/v1/arrivals/") && gate_.bearsApiKey(request) ? maxArrivalBytes : 0;
  };
  return options;
}

void PublicApi::handle(HttpRequest& request, const HttpReply& reply) {
  if (!gate_.letsThrough(request, reply)) return;
  if (request.path.starts_with("/v1/") || !web_.serve(request, reply)) dispatch(routes_, request, reply);
}

void PublicApi::submit(JoinRequest join, const HttpRequest& request, const HttpReply& reply) {
  const Address& bound = loop_.port().localAddress();
  if (bound.isWildcard() && config_.publicAddress.empty() && !loop_.placed()) {
    if (config_.agonesPort != 0) {
      throw HttpError{ApiError{ErrorCode::Overloaded, "Agones has yet to tell the server its address.",
                               std::chrono::seconds{1}}};
    }
    join.tryFirst = request.local.withPort(bound.port());
  }
  join.onlyIfOpen = request.header(onlyIfOpenHeader).has_value();

  const auto deposit = gate_.admit(request, join, joinLimits_).value_or(JoinLimits::Deposit{});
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

void PublicApi::leave(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  askHost(
      loop_.mailbox(), Mailbox::Lane::Public, reply,
      [leaves = valueOrThrow(parseLeaves(request.body))](Host& host, Time now) {
        return host.leave(leaves, now);
      },
      [](std::size_t freed) { return jsonResponse({{"freed", freed}}); });
}

void PublicApi::openSocket(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  const Address caller = callerOf(request.peer, request.header("x-forwarded-for"), gate_.proxies());
  reply([response = acceptSocket(request, caller, loop_.mailbox(), loop_.webSocketBytes(),
                                 config_.connectionTimeout)] { return response; });
}

void PublicApi::listMatches(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  const MatchFilter filter = matchFilterIn(request);
  if (!filter.type.empty() && game_.matchType(filter.type) == nullptr) throw noSuchType(filter.type);
  const auto list = [filter](const Host& host, Time /*now*/) {
    return host.openMatches(filter.type, filter.options, filter.limit);
  };
  askHost(loop_.mailbox(), Mailbox::Lane::Public, reply, list, matchList);
}

void PublicApi::status(const HttpRequest& request, const HttpReply& reply) {
  gate_.countLookup(request);
  reply([this] { return jsonResponse(statusOf(game_, loop_.monitor())); });
}

void PublicApi::report(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  if (const auto seconds = request.header(neededHeader)) {
    neededUntil_ = std::chrono::steady_clock::now() +
                   std::chrono::seconds{numberFrom(std::string{*seconds}, neededHeader, 3600)};
  }
  const auto ask = [handsOver = request.header(handsOverHeader).has_value()](Host& host, Time /*now*/) {
    hosting::Evacuation& evacuation = host.evacuation();
    evacuation.expectOffers(handsOver);
    return std::tuple{host.vacancy(), host.openMatches({}, {}, maxReportedMatches), evacuation.guests(),
                      evacuation.waiting()};
  };
  askHost(loop_.mailbox(), Mailbox::Lane::Operator, reply, ask, [this](const auto& found) {
    const auto& [vacancy, open, guests, toMove] = found;
    Json types = Json::object();
    for (const MatchType& type : game_.matchTypes())
      types[type.name] = {{"seats", type.rules.seats}, {"clients_may_create", type.rules.clientsMayCreate}};
    Json keys = Json::array(), codes = Json::array();
    for (const std::string& key : vacancy.keys) keys.push_back(digestOf(key));
    for (const std::string& key : guests.keys) keys.push_back(digestOf(key));
    for (const std::string& code : guests.codes) codes.push_back(digestOf(code));
    return jsonResponse({{"status", statusOf(game_, loop_.monitor())},
                         {"types", std::move(types)},
                         {"takes_players", vacancy.takesPlayers},
                         {"more_matches", vacancy.moreMatches},
                         {"open_matches", listOf(open)},
                         {"key_digests", std::move(keys)},
                         {"guest_ids", guests.ids},
                         {"guest_code_digests", std::move(codes)},
                         {"to_move", toMove}});
  });
}

void PublicApi::handOver(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  depart(loop_.mailbox(), mover_, request, reply);
}

void PublicApi::createMatch(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  const auto render = [](const Outcome<CreateReply>& outcome) {
    const CreateReply& match = valueOrThrow(outcome);
    Json answer{{"match_id", match.matchId}, {"created", match.created}};
    if (!match.code.empty()) answer["code"] = match.code;
    return jsonResponse(answer);
  };
  askHost(
      loop_.mailbox(), Mailbox::Lane::Public, reply,
      [create = createRequestIn(request)](Host& host, Time now) { return host.create(create, now); }, render);
}

void PublicApi::issueTicket(const HttpRequest& request, const HttpReply& reply) {
  gate_.requireApiKey(request);
  submit(ticketRequestIn(request), request, reply);
}

}  // namespace matchwood::serving

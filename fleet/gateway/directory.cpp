#include "directory.hpp"

#include <spdlog/spdlog.h>

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr std::chrono::seconds reportTimeout{2};
/// How long a new server may be silent before the log says so.
constexpr std::chrono::seconds startUpTime{60};

Report reportFrom(const Json& json, Time asked) {
  Report report{.asked = asked,
                .status = json.at("status"),
                .types = json.at("types"),
                .matches = std::max(numberIn(json, {"status", "matches"}),
                                    std::int64_t{std::ssize(json.at("open_matches"))}),
                .players = numberIn(json, {"status", "players"}),
                .hasRoomForMatch = numberIn(json, {"more_matches"}) > 0};
  for (const Json& digest : json.at("key_digests")) report.keyDigests.insert(digest.get<std::string>());
  for (const Json& match : json.at("open_matches")) {
    Pool pool{textIn(match, {"match"}), {}};
    for (const auto& option : match.at("options").items())
      pool.second[option.key()] = textIn(option.value(), {});
    report.openMatches.emplace_back(std::move(pool), match);
  }
  return report;
}

}  // namespace

CallResult answerOf(const ApiError& error) {
  return {static_cast<unsigned>(httpStatus(error.code)), toJson(error)};
}

ApiError noAnswerFrom(const std::string& what) {
  return {ErrorCode::Unavailable, what + " did not answer", std::chrono::seconds{1}};
}

bool isRefusal(const CallResult& answer) {
  return answer.status == 503 && textIn(jsonOf(answer), {"error"}) != name(ErrorCode::Unavailable);
}

Directory::Directory(const GatewayConfig& config, Caller& caller, Kubernetes& kubernetes)
    : config_{config},
      caller_{caller},
      kubernetes_{kubernetes},
      path_{kubernetes.pathOf("agones.dev", "gameservers")} {}

void Directory::start() {
  kubernetes_.follow(path_ + kubernetes_.selecting("agones.dev/fleet"),
                     {.onList = std::bind_front(&Directory::seeAll, this),
                      .onChange = [this](const Json& gameServer, bool deleted) {
                        if (deleted) return forget(textIn(gameServer, {"metadata", "name"}));
                        see(gameServer);
                      }});
}

void Directory::seeAll(const Json& gameServers) {
  std::set<std::string> missing;
  for (const auto& [tag, server] : servers_) missing.insert(server->name);
  for (const Json& gameServer : gameServers) {
    if (const ServerPtr server = see(gameServer)) missing.erase(server->name);
  }
  for (const std::string& name : missing) forget(name);
  listed_ = true;
  checkReady();
}

ServerPtr Directory::see(const Json& gameServer) {
  ServerPtr server = adopt(textIn(gameServer, {"metadata", "name"}), partOf(gameServer, {"status"}));
  if (server && textIn(gameServer, {"metadata", "labels", supersededLabel}) == "true")
    server->superseded = true;
  return server;
}

ServerPtr Directory::adopt(const std::string& name, const Json& status) {
  const auto port =
      static_cast<std::uint16_t>(numberIn(itemWith(partOf(status, {"ports"}), "name", "http"), {"port"}));
  const auto address =
      Address::parseHost(textIn(itemWith(partOf(status, {"addresses"}), "type", "PodIP"), {"address"}), port);
  if (!address || port == 0) return nullptr;
  const std::string tag = tagOf(name);
  ServerPtr& server = servers_[tag];
  const bool isNew = !server;
  if (isNew) server = std::make_shared<Server>(Server{.name = name, .tag = tag});
  server->address = address->toString();
  if (isNew) {
    spdlog::info("Found {} at {}", name, server->address);
    pollForEver(server);
  }
  return server;
}

void Directory::forget(const std::string& name) {
  const auto gone = servers_.extract(tagOf(name));
  if (!gone) return;
  gone.mapped()->listed = false;
  gone.mapped()->down = true;
  spdlog::info("{} is gone", name);
  checkReady();
}

void Directory::checkReady() {
  if (ready_ || !listed_) return;
  // A gateway that every server turns away, as for a wrong API key, must not replace one that works.
  const auto hasReported = [](const auto& entry) { return entry.second->report.has_value(); };
  ready_ = std::ranges::all_of(servers_, [](const auto& entry) { return entry.second->polled; }) &&
           (servers_.empty() || std::ranges::any_of(servers_, hasReported));
  if (ready_) spdlog::info("Ready, with {} servers", servers_.size());
}

std::vector<ServerPtr> Directory::withTagPrefix(const std::string& prefix) const {
  std::vector<ServerPtr> found;
  for (auto each = servers_.lower_bound(prefix); each != servers_.end() && each->first.starts_with(prefix);
       ++each)
    found.push_back(each->second);
  return found;
}

void Directory::lookUp(const std::string& name, std::function<void(Outcome<ServerPtr>)> done) {
  if (const auto known = servers_.find(tagOf(name)); known != servers_.end()) return done(known->second);
  kubernetes_.send("GET", path_ + '/' + name, nullptr,
                   [this, done = std::move(done)](const CallResult& result) {
                     if (result.status == 404) return done(ServerPtr{});
                     if (!result.ok()) return done(noAnswerFrom("Kubernetes"));
                     done(see(jsonOf(result)));
                   });
}

void Directory::call(const ServerPtr& server, Call call, Caller::Done done) {
  const bool isPoll = call.method == "GET";
  call.url = "http://" + server->address + call.url;
  call.headers.push_back("Authorization: Bearer " + config_.common.apiKey);
  caller_.call(std::move(call), [server, isPoll, done = std::move(done)](const CallResult& result) {
    const bool failed = isPoll ? !result.ok() : result.status == 0;
    const bool starting = !server->report && std::chrono::steady_clock::now() < server->found + startUpTime;
    if (failed && (!starting || result.status != 0) && !std::exchange(server->warnedOf, true))
      spdlog::warn("{} is left out until it reports: {}", server->name, result.describe());
    if (isPoll && !failed) server->warnedOf = false;
    if (failed || isPoll) server->down = failed || !server->listed;
    if (isRefusal(result)) server->refuses = true;
    done(result);
  });
}

void Directory::pollForEver(const ServerPtr& server) {
  if (!server->listed) return;
  caller_.after(config_.pollInterval, [this, server] { pollForEver(server); });
  poll(server);
}

void Directory::poll(const ServerPtr& server) {
  if (std::exchange(server->polling, true)) return;
  call(server, {.url = "/v1/report", .timeout = reportTimeout},
       [this, server, asked = std::chrono::steady_clock::now()](const CallResult& result) {
         server->polling = false;
         server->polled = true;
         if (result.ok()) takeReport(*server, jsonOf(result), asked);
         checkReady();
       });
}

void Directory::takeReport(Server& server, const Json& json, Time asked) {
  Report report = reportFrom(json, asked);
  overview_.count(server.report, report);
  server.refuses = json.at("takes_players") != true;

  std::erase_if(server.openings, [&](const auto& entry) { return entry.second.learned < asked; });
  for (const auto& [pool, match] : report.openMatches) {
    Opening& opening = server.openings[pool];
    if (opening.learned >= asked) continue;
    const std::int64_t free = numberIn(match, {"seats"}) - numberIn(match, {"players"}) -
                              numberIn(match, {"reserved"}) - numberIn(match, {"dropped"});
    opening.seats += free;
    opening.together = std::max(opening.together, free);
  }
  server.report = std::move(report);
}

}  // namespace matchwood::serving::gateway

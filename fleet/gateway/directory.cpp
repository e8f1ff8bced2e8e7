#include "directory.hpp"

#include <spdlog/spdlog.h>

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr std::chrono::seconds reportTimeout{2};
/// How long a new server may be silent before the log says so.
constexpr std::chrono::seconds startUpTime{60};
/// So that a player who was away when such a match ended still hears why.
constexpr std::chrono::minutes guestMemory{10};
/// A server that stays silent for longer is not restarting.
constexpr std::chrono::minutes gapPatience{2};

Report reportFrom(const Json& json, Time asked) {
  Report report{.asked = asked,
                .status = json.at("status"),
                .types = json.at("types"),
                .matches = std::max(numberIn(json, {"status", "matches"}),
                                    std::int64_t{std::ssize(json.at("open_matches"))}),
                .players = numberIn(json, {"status", "players"}),
                .moreMatches = numberIn(json, {"more_matches"})};
  for (const Json& digest : json.at("key_digests")) report.keyDigests.insert(digest.get<std::string>());
  for (const Json& match : json.at("open_matches")) {
    Pool pool{textIn(match, {"match"}), {}};
    for (const auto& option : match.at("options").items())
      pool.second[option.key()] = textIn(option.value(), {});
    report.openMatches.emplace_back(std::move(pool), match);
  }
  return report;
}

void takeGuests(Server& server, const Json& json, Time asked) {
  std::erase_if(server.guests, [&](const auto& guest) { return guest.second + guestMemory < asked; });
  for (const char* list : {"guest_ids", "guest_code_digests"}) {
    for (const Json& name : partOf(json, {list})) {
      Time& seen = server.guests[name.get<std::string>()];
      seen = std::max(seen, asked);
    }
  }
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

bool isForward(const CallResult& answer) {
  return std::cmp_equal(answer.status, httpStatus(ErrorCode::Moved));
}

Directory::Directory(const GatewayConfig& config, Caller& caller, Kubernetes& kubernetes,
                     const KeyRing& apiKeys)
    : config_{config},
      caller_{caller},
      kubernetes_{kubernetes},
      apiKeys_{apiKeys},
      path_{kubernetes.pathOf("agones.dev", "gameservers")} {}

void Directory::start(std::function<void(const ServerPtr&)> onReport) {
  onReport_ = std::move(onReport);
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
  std::set<std::string> listed;
  for (const Json& gameServer : gameServers) {
    listed.insert(textIn(gameServer, {"metadata", "name"}));
    if (const ServerPtr server = see(gameServer)) missing.erase(server->name);
  }
  replacements_.forgetAllBut(listed);
  for (const std::string& name : missing) forget(name);
  listed_ = true;
  checkReady();
}

ServerPtr Directory::see(const Json& gameServer) {
  const std::string name = textIn(gameServer, {"metadata", "name"});
  const std::string state = textIn(gameServer, {"status", "state"});
  const Time now = std::chrono::steady_clock::now();
  replacements_.see(name, state, now);
  ServerPtr server = adopt(name, partOf(gameServer, {"status"}));
  if (!server) return nullptr;
  server->allocated = state == "Allocated";
  server->build = textIn(gameServer, {"metadata", "labels", "agones.dev/gameserverset"});
  server->created = textIn(gameServer, {"metadata", "creationTimestamp"});
  if (!server->labelled && textIn(gameServer, {"metadata", "labels", supersededLabel}) == "true") {
    server->labelled = now;
    // It retires unless it soon hears that it is needed. By then a report that was on its way has come.
    caller_.after(reportTimeout / 2, [this, server] { poll(server); });
  }
  return server;
}

// Agones can label all the old build's servers before one of the new build has started.
void Directory::review(Server& server) const {
  if (!server.labelled) return;
  const auto hasRoom = [](const auto& entry) {
    const Server& other = *entry.second;
    return !other.labelled && other.takesPlayers() && other.report && other.report->moreMatches > 0;
  };
  server.superseded =
      server.drains() || (replacements_.haveStarted(*server.labelled, std::chrono::steady_clock::now()) &&
                          std::ranges::any_of(servers_, hasRoom));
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
  replacements_.forget(name);
  const auto gone = servers_.extract(tagOf(name));
  if (!gone) return;
  gone.mapped()->listed = false;
  gone.mapped()->down = true;
  lastLoss_ = std::chrono::steady_clock::now();
  spdlog::info("{} is gone", name);
  checkReady();
}

void Directory::leaveOut(Server& server, const CallResult& failure) {
  const Time now = std::chrono::steady_clock::now();
  if (!std::exchange(server.down, true) && server.report) lastLoss_ = now;
  const bool starting = !server.report && now < server.found + startUpTime;
  if ((!starting || failure.status != 0) && !std::exchange(server.warnedOf, true))
    spdlog::warn("{} is left out until it reports: {}", server.name, failure.describe());
}

void Directory::whenCurrent(Caller::Task task) {
  awaitingPolls_.emplace_back(lastLoss_, std::move(task));
  checkCurrent();
}

void Directory::checkCurrent() {
  while (!awaitingPolls_.empty()) {
    bool current = true;
    for (const auto& [tag, server] : servers_) {
      if (server->down || server->polled >= awaitingPolls_.front().first) continue;
      current = false;
      poll(server);
    }
    if (!current) return;
    caller_.post(std::move(awaitingPolls_.front().second));
    awaitingPolls_.pop_front();
  }
}

bool Directory::hasGaps() const {
  return std::chrono::steady_clock::now() < lastLoss_ + gapPatience &&
         std::ranges::any_of(
             servers_,
             [this](const auto& entry) {
               const Server& server = *entry.second;
               return server.allocated && (!server.report || server.report->asked < lastLoss_);
             });
}

void Directory::checkReady() {
  if (ready_ || !listed_) return;
  // A gateway that every server turns away, as for a wrong API key, must not replace one that works.
  const auto hasReported = [](const auto& entry) { return entry.second->report.has_value(); };
  ready_ =
      std::ranges::all_of(servers_, [](const auto& entry) { return entry.second->polled.has_value(); }) &&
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

std::vector<ServerPtr> Directory::withGuest(const std::string& name) const {
  std::vector<ServerPtr> found;
  for (const auto& [tag, server] : servers_) {
    if (server->guests.contains(name)) found.push_back(server);
  }
  std::ranges::stable_sort(found, {}, [&](const ServerPtr& server) {
    const bool outdated = server->report && server->guests.at(name) < server->report->asked;
    return std::tuple{server->down, outdated, server->drains()};
  });
  return found;
}

ServerPtr Directory::targetOf(const CallResult& forward) const {
  const std::string url = textIn(jsonOf(forward), {"url"});
  ServerPtr found;
  for (const auto& [tag, server] : servers_) {
    // A new pod can have the address of one that is still listed.
    if (server->url() == url && (!found || server->found > found->found)) found = server;
  }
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

void Directory::send(const ServerPtr& server, Call call, const std::string& apiKey, Caller::Done done) {
  call.url = server->url() + call.url;
  call.headers.push_back("Authorization: Bearer " + apiKey);
  caller_.call(std::move(call), std::move(done));
}

void Directory::call(const ServerPtr& server, Call call, Caller::Done done) {
  send(server, std::move(call), server->apiKey.empty() ? apiKeys_.current().front() : server->apiKey,
       [this, server, done = std::move(done)](const CallResult& result) {
         if (result.status == 0) leaveOut(*server, result);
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
  if (!std::exchange(server->polling, true)) askForReport(server, apiKeys_.withRemoved());
}

// A renewed key reaches each pod at another moment, so a server that refuses the newest is offered the
// others.
void Directory::askForReport(const ServerPtr& server, KeyRing::Keys apiKeys) {
  const std::string key = apiKeys.front();
  apiKeys.erase(apiKeys.begin());
  Call call{.url = "/v1/report", .timeout = reportTimeout};
  if (config_.movesAtOnce > 0) call.headers.push_back(fmt::format("{}: 1", handsOverHeader));
  review(*server);
  if (server->labelled && !server->superseded) {
    const auto time = std::chrono::ceil<std::chrono::seconds>(config_.pollInterval + reportTimeout);
    call.headers.push_back(fmt::format("{}: {}", neededHeader, time.count()));
  }
  send(server, std::move(call), key,
       [this, server, key, others = std::move(apiKeys),
        asked = std::chrono::steady_clock::now()](const CallResult& result) {
         // Calls with a wrong key count against the limit on their source.
         if ((result.status == 401 || result.status == 429) && !others.empty())
           return askForReport(server, others);
         server->polling = false;
         server->polled = asked;
         if (result.ok()) {
           server->apiKey = key;
           server->warnedOf = false;
           server->down = !server->listed;
           takeReport(*server, jsonOf(result), asked);
           onReport_(server);
         } else {
           leaveOut(*server, result);
         }
         checkReady();
         checkCurrent();
       });
}

void Directory::takeReport(Server& server, const Json& json, Time asked) {
  Report report = reportFrom(json, asked);
  overview_.count(server.report, report);
  server.spareRooms = report.moreMatches;
  server.refuses = json.at("takes_players") != true;
  server.toMove = numberIn(json, {"to_move"});
  takeGuests(server, json, asked);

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

#include "overview.hpp"

#include <matchwood/fleet/json_parts.hpp>

namespace matchwood::serving::gateway {

ApiError noCapacity() { return {ErrorCode::ServerFull, "no server has room", std::chrono::seconds{2}}; }

void Overview::count(const std::optional<Report>& earlier, const Report& later) {
  for (const char* name : {"tick_lateness_ms", "tick_time_ms"}) {
    const auto add = [&totals = histograms_[name], name](const Report& report, std::int64_t sign) {
      for (const Json& bucket : partOf(report.status, {name}))
        totals[bucket.at(0).get<double>()] += sign * bucket.at(1).get<std::int64_t>();
    };
    if (earlier) add(*earlier, -1);
    add(later, 1);
  }
  for (const char* name : {"skipped_ticks", "hung_matches", "refused_messages"}) {
    const std::int64_t before = earlier ? numberIn(earlier->status, {name}) : 0;
    const std::int64_t now = numberIn(later.status, {name});
    totals_[name] += now >= before ? now - before : now;  // a server that restarts counts anew
  }
}

ServerPtr Overview::spokesman() const {
  ServerPtr found;
  for (const auto& [tag, server] : servers_) {
    if (!server->report || server->down) continue;
    if (server->takesPlayers()) return server;
    if (!found || found->superseded) found = server;
  }
  return found;
}

std::optional<Overview::TypeRules> Overview::rulesOf(const std::string& type) const {
  for (const auto& [tag, server] : servers_) {
    if (!server->report || server->superseded) continue;
    if (const auto rules = server->report->types.find(type); rules != server->report->types.end())
      return TypeRules{numberIn(*rules, {"seats"}), partOf(*rules, {"clients_may_create"}) == true};
  }
  return std::nullopt;
}

void Overview::requireType(const std::string& type) const {
  if (rulesOf(type)) return;
  const ServerPtr source = spokesman();
  throw source && !source->superseded ? noSuchType(type) : HttpError{noCapacity()};
}

Json Overview::status(bool draining) const {
  const ServerPtr source = spokesman();
  if (!source) throw HttpError{noCapacity()};
  Json status = source->report->status;
  status["draining"] = draining;
  std::map<std::string, std::int64_t> sums;
  for (const auto& [tag, server] : servers_) {
    if (!server->report || server->down) continue;
    sums["matches"] += server->report->matches;
    for (const char* name : {"players", "degraded_matches", "slowed_matches"})
      sums[name] += numberIn(server->report->status, {name});
  }
  status.update(sums);
  status.update(totals_);
  for (const auto& [name, totals] : histograms_) {
    Json& buckets = status[name] = Json::array();
    for (const auto& [bound, count] : totals) buckets.push_back(Json::array({bound, count}));
  }
  return status;
}

Json Overview::openMatches(const MatchFilter& filter) const {
  if (!filter.type.empty()) requireType(filter.type);
  Json list = Json::array();
  for (const auto& [tag, server] : servers_) {
    if (!server->report || !server->takesPlayers()) continue;
    for (const auto& [pool, match] : server->report->openMatches) {
      if (list.size() == filter.limit) return list;
      if ((filter.type.empty() || pool.first == filter.type) &&
          std::ranges::includes(pool.second, filter.options))
        list.push_back(match);
    }
  }
  return list;
}

}  // namespace matchwood::serving::gateway

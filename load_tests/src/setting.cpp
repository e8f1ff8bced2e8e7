#include "setting.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "seconds.hpp"

namespace matchwood::load {
namespace {

std::string withoutUser(std::string url) {
  const std::size_t scheme = url.find("://");
  const std::size_t host = scheme == std::string::npos ? 0 : scheme + 3;
  const std::size_t at = url.rfind('@', url.find('/', host));
  return at == std::string::npos || at < host ? url : url.erase(host, at + 1 - host);
}

std::string describeDestination(const JoinOptions& join) {
  if (!join.code.empty()) return "a private match";
  return join.matchId.empty() ? join.match : "match " + join.matchId;
}

std::string describeLink(const transport::LinkConditions& link) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::vector<std::string> parts;
  for (const auto& [amount, what] : {std::pair{Milliseconds{2 * link.delay}.count(), " ms round trip"},
                                     {Milliseconds{link.jitter}.count(), " ms jitter"},
                                     {100 * link.loss, "% loss"},
                                     {100 * link.duplication, "% duplication"},
                                     {100 * link.reordering, "% reordering"}}) {
    if (amount > 0) parts.push_back(fmt::format("{:g}{}", amount, what));
  }
  return parts.empty() ? "no simulated link" : fmt::format("simulated {}", fmt::join(parts, ", "));
}

}  // namespace

RunSetting settingOf(const Plan& plan, std::chrono::system_clock::time_point started) {
  const std::tm civil = fmt::gmtime(std::chrono::system_clock::to_time_t(started));
  RunSetting setting{.started = fmt::format("{:%FT%T}Z", civil),
                     .url = withoutUser(plan.url),
                     .clients = plan.peak(),
                     .plannedSeconds = Seconds{plan.length()}.count()};
  for (const Group& group : plan.groups) {
    setting.groups.push_back({group.name, describeDestination(group.join),
                              group.join.transport == TransportKind::Udp ? "UDP" : "WebSocket",
                              describeLink(group.link.value_or(transport::LinkConditions{}))});
  }
  return setting;
}

nlohmann::json jsonOfSetting(const RunSetting& setting) {
  nlohmann::json groups = nlohmann::json::array();
  for (const auto& [name, match, transport, link] : setting.groups)
    groups.push_back({{"name", name}, {"match", match}, {"transport", transport}, {"link", link}});
  return {{"started", setting.started},
          {"url", setting.url},
          {"clients", setting.clients},
          {"planned_seconds", setting.plannedSeconds},
          {"groups", groups}};
}

RunSetting settingIn(const nlohmann::json& json) {
  RunSetting setting;
  json.at("started").get_to(setting.started);
  json.at("url").get_to(setting.url);
  json.at("clients").get_to(setting.clients);
  json.at("planned_seconds").get_to(setting.plannedSeconds);
  for (const nlohmann::json& group : json.at("groups")) {
    const auto text = [&group](const char* key) { return group.at(key).get<std::string>(); };
    setting.groups.push_back({text("name"), text("match"), text("transport"), text("link")});
  }
  return setting;
}

}  // namespace matchwood::load

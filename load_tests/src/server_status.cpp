#include "server_status.hpp"

#include <matchwood/http/client.hpp>

#include "histogram_json.hpp"

namespace matchwood::load {
namespace {

std::optional<ServerStatus> statusIn(const std::string& text) {
  try {
    const auto json = nlohmann::json::parse(text);
    ServerStatus status = countsIn(json);
    json.at("match_types").get_to(status.matchTypes);
    json.at("matches").get_to(status.matches);
    json.at("players").get_to(status.players);
    json.at("ticks_per_second").get_to(status.ticksPerSecond);
    return status;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

ServerStatus countsIn(const nlohmann::json& json) {
  ServerStatus status;
  status.degradedMatches = json.value("degraded_matches", status.degradedMatches);
  status.slowedMatches = json.value("slowed_matches", status.slowedMatches);
  status.skippedTicks = json.value("skipped_ticks", status.skippedTicks);
  status.hungMatches = json.value("hung_matches", status.hungMatches);
  status.refusedMessages = json.value("refused_messages", status.refusedMessages);
  status.latenessMs = histogramOf(json.at("tick_lateness_ms"));
  status.tickTimeMs = histogramOf(json.at("tick_time_ms"));
  return status;
}

void ServerStatus::add(const ServerStatus& span) {
  degradedMatches = std::max(degradedMatches, span.degradedMatches);
  slowedMatches = std::max(slowedMatches, span.slowedMatches);
  skippedTicks += span.skippedTicks;
  hungMatches += span.hungMatches;
  refusedMessages += span.refusedMessages;
  latenessMs.add(span.latenessMs);
  tickTimeMs.add(span.tickTimeMs);
}

bool ServerStatus::hasRestartedSince(const ServerStatus& earlier) const {
  return skippedTicks < earlier.skippedTicks || hungMatches < earlier.hungMatches ||
         refusedMessages < earlier.refusedMessages || earlier.latenessMs.since(latenessMs).count() > 0 ||
         earlier.tickTimeMs.since(tickTimeMs).count() > 0;
}

ServerStatus ServerStatus::since(const ServerStatus& earlier) const {
  ServerStatus later = *this;
  // A server that has restarted counts anew.
  if (skippedTicks >= earlier.skippedTicks) later.skippedTicks -= earlier.skippedTicks;
  if (hungMatches >= earlier.hungMatches) later.hungMatches -= earlier.hungMatches;
  if (refusedMessages >= earlier.refusedMessages) later.refusedMessages -= earlier.refusedMessages;
  later.latenessMs = latenessMs.since(earlier.latenessMs);
  later.tickTimeMs = tickTimeMs.since(earlier.tickTimeMs);
  return later;
}

StatusAnswer askForStatus(const Plan& plan) {
  http::Call call{.url = plan.url.substr(0, plan.url.find_last_not_of('/') + 1) + "/v1/status",
                  .tls = {.authority = plan.caFile}};
  if (!plan.apiKey.empty()) call.headers.push_back("Authorization: Bearer " + plan.apiKey);
  const http::CallResult answer = http::fetch(call);
  if (answer.status == 0) return {.fault = answer.body};
  if (answer.status >= 500) return {.fault = answer.describe(), .reached = true};
  return {.status = statusIn(answer.body), .reached = true};
}

std::optional<ServerStatus> fetchStatus(const Plan& plan) {
  StatusAnswer answer = askForStatus(plan);
  if (!answer.reached) throw std::runtime_error{"no answer from " + plan.url + ": " + answer.fault};
  return std::move(answer.status);
}

}  // namespace matchwood::load

#include "server_status.hpp"

#include <curl/curl.h>

#include <nlohmann/json.hpp>

namespace matchwood::load {
namespace {

std::size_t appendToBody(const char* data, std::size_t /*size*/, std::size_t count, void* body) {
  constexpr std::size_t maxBytes = std::size_t{1} << 20U;
  return static_cast<std::string*>(body)->append(data, count).size() <= maxBytes ? count : 0;
}

std::string getStatusText(const Plan& plan) {
  const std::string url = plan.url.substr(0, plan.url.find_last_not_of('/') + 1) + "/v1/status";
  std::string body;
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl{curl_easy_init(), curl_easy_cleanup};
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 5L);
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, appendToBody);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
  if (!plan.caFile.empty()) curl_easy_setopt(curl.get(), CURLOPT_CAINFO, plan.caFile.c_str());
  if (const CURLcode error = curl_easy_perform(curl.get())) {
    throw std::runtime_error{"no answer from " + plan.url + ": " + curl_easy_strerror(error)};
  }
  return body;
}

Distribution distributionOf(const nlohmann::json& buckets) {
  Distribution values;
  for (const auto& bucket : buckets)
    values.add(bucket.at(0).get<double>(), bucket.at(1).get<std::uint64_t>());
  return values;
}

}  // namespace

std::optional<ServerStatus> fetchStatus(const Plan& plan) {
  try {
    const auto json = nlohmann::json::parse(getStatusText(plan));
    ServerStatus status;
    json.at("match_types").get_to(status.matchTypes);
    json.at("matches").get_to(status.matches);
    json.at("players").get_to(status.players);
    json.at("ticks_per_second").get_to(status.ticksPerSecond);
    status.latenessMs = distributionOf(json.at("tick_lateness_ms"));
    status.tickTimeMs = distributionOf(json.at("tick_time_ms"));
    return status;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace matchwood::load

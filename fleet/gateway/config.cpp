#include "config.hpp"

#include <fmt/format.h>

#include <fstream>

#include <matchwood/service/settings.hpp>

namespace matchwood::serving::gateway {
namespace {

std::string checkName(const std::string& text) {
  const bool good = text.size() <= 63 &&
                    text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") == std::string::npos;
  return good ? "" : "a Kubernetes name: lower-case letters, digits, - and .";
}

std::string checkUrl(const std::string& text) {
  return text.empty() || (text.starts_with("https://") && text.size() > 8)
             ? ""
             : "a URL that starts with https://";
}

void requireFile(const std::filesystem::path& file, std::string_view flag) {
  if (file.empty()) throw SettingsError{fmt::format("give --{}", flag)};
  if (std::ifstream{file}.peek() == EOF)
    throw SettingsError{fmt::format("{} (from --{}) is missing, empty or unreadable", file.string(), flag)};
}

}  // namespace

std::vector<Flag> GatewayConfig::flags() {
  std::vector<Flag> flags{
      {.name = "fleet", .target = &fleet, .help = "The name of the Agones Fleet", .check = checkName},
      {.name = "namespace",
       .target = &space,
       .help = "The Fleet's namespace, if not the service account's",
       .check = checkName},
      {.name = "kubernetes-url", .target = &kubernetesUrl, .help = "Kubernetes' API", .check = checkUrl},
      {"service-account", &serviceAccount, "A folder with its token, ca.crt and namespace"},
      {.name = "allocator-url", .target = &allocatorUrl, .help = "Agones' allocator", .check = checkUrl},
      {"allocator-cert", &allocatorCert, "A PEM client certificate that the allocator trusts"},
      {"allocator-key", &allocatorKey, "That certificate's PEM key"},
      {"allocator-ca", &allocatorCa, "The PEM certificate that signed the allocator's own"},
      {"poll-interval", &pollInterval, "How often each server is asked for its open matches", 0.05, 60},
      {"scaling-time", &scalingTime, "How long the autoscaler may take to ask for more servers", 1, 600},
      {"sweep-interval", &sweepInterval, "How often the Leases of ended matches' keys are deleted", 0.1,
       3600},
      {"moves-at-once", &movesAtOnce,
       "Matches that it has each draining server hand over at once; 0 lets them play out", 0, 32},
      {"drain-timeout", &drainTimeout, "How long it goes on serving after SIGTERM"}};
  for (Flag& flag : common.flags()) {
    if (flag.name == "api-key") flag.help = "The servers' API key, which the backend bears too";
    flags.push_back(std::move(flag));
  }
  return flags;
}

void GatewayConfig::complete() {
  common.checkPorts(common.publicHttp());
  if (fleet.empty()) throw SettingsError{"give --fleet, the name of the Agones Fleet"};
  if (common.apiKey.empty() && common.apiKeyFile.empty())
    throw SettingsError{"set MATCHWOOD_API_KEY to the servers' API key, or give --api-key-file"};
  if (allocatorUrl.empty()) throw SettingsError{"give --allocator-url"};
  requireFile(allocatorCert, "allocator-cert");
  requireFile(allocatorKey, "allocator-key");
  requireFile(allocatorCa, "allocator-ca");
  requireFile(serviceAccount / "token", "service-account");
  requireFile(serviceAccount / "ca.crt", "service-account");
  if (space.empty()) std::ifstream{serviceAccount / "namespace"} >> space;
  if (space.empty()) throw SettingsError{"give --namespace, since the service account names none"};
  for (std::string* url : {&kubernetesUrl, &allocatorUrl}) url->erase(url->find_last_not_of('/') + 1);
}

}  // namespace matchwood::serving::gateway

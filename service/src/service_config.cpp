#include <matchwood/service/service_config.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <matchwood/service/key_ring.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {
namespace {

std::string checkNetwork(const std::string& text) {
  return Network::parse(text) ? "" : "an IP address, or a range such as 10.0.0.0/8";
}

std::string checkOrigin(const std::string& text) {
  const std::size_t scheme = text.find("://");
  const bool good = text == "*" || (scheme != std::string::npos &&
                                    text.find_first_of("/*", scheme + 3) == std::string::npos);
  return good ? "" : "* or an origin without a path, such as https://play.example.com";
}

std::string checkApiKey(const std::string& text) {
  return text.empty() || text.size() >= KeyRing::shortestKey ? "" : "at least 16 characters long";
}

TextCheck oneOf(std::vector<std::string> choices) {
  return [choices = std::move(choices)](const std::string& text) {
    return std::ranges::count(choices, text) > 0 ? "" : fmt::format("one of {}", fmt::join(choices, ", "));
  };
}

void requireProtection(const HttpOptions& port, std::string_view secrets) {
  if (port.address.isLoopback() || !port.certificate.empty() || !port.proxies.empty()) return;
  throw SettingsError{
      fmt::format("{} on {} would carry {} unencrypted: give --tls-cert and --tls-key, or name the proxy "
                  "that does TLS in --trusted-proxies",
                  port.name, port.address.host(), secrets)};
}

}  // namespace

std::optional<Address> parseEndpoint(const std::string& text, int defaultPort) {
  const auto host =
      Address::parseHost(text == "localhost" ? "127.0.0.1" : text, static_cast<std::uint16_t>(defaultPort));
  return host ? host : Address::parse(text);
}

std::string checkHost(const std::string& text) {
  return text == "localhost" || Address::parseHost(text)
             ? ""
             : "an IP address without a port, such as 0.0.0.0 or ::";
}

Flag textFlag(std::string name, Flag::Target target, std::string help, TextCheck check) {
  return {.name = std::move(name), .target = target, .help = std::move(help), .check = std::move(check)};
}

std::vector<Flag> ServiceConfig::flags() {
  return {
      textFlag("bind", &bind, "The address to serve players on; :: is every IPv4 and IPv6 address",
               checkHost),
      textFlag("admin-bind", &adminBind, "The admin API's address", checkHost),
      {"http-port", &httpPort, "The public API's port", 0, 65535},
      {"admin-port", &adminPort, "The admin API's port", 0, 65535},
      {"tls-cert", &tlsCert, "A PEM certificate chain, for HTTPS"},
      {"tls-key", &tlsKey, "The certificate's PEM key"},
      textFlag("trusted-proxies", &trustedProxies,
               "Addresses or ranges of proxies that do TLS and set X-Forwarded-For", checkNetwork),
      textFlag("origins", &origins, "Web origins that may call the public API, besides the server's own",
               checkOrigin),
      {.name = "api-key",
       .target = &apiKey,
       .help = "The backend's bearer token; without one its calls are off",
       .secret = true,
       .check = checkApiKey},
      {"api-key-file", &apiKeyFile,
       "A file of API keys, one on each line, which is read again when it changes"},
      {"http-threads", &httpThreads, "Threads that serve the public API", 1, 64},
      {"max-http-connections", &maxHttpConnections, "Open connections to the public API", 64, 1'000'000},
      {"source-joins", &sourceJoins, "Joins a minute from one source; 0 lifts any source limit", 0},
      {"source-lookups", &sourceLookups, "Other public requests a minute from one source", 0},
      {"source-creates", &sourceCreates, "Matches created a minute by one source", 0},
      {"source-wrong-codes", &sourceWrongCodes, "Wrong match codes a minute from one source", 0},
      {"source-connections", &sourceConnections, "HTTP connections that one source may hold", 0},
      {"auth-timeout", &authTimeout, "How long a join waits for the game's authentication", 0.001, 3600},
      {"http-timeout", &httpTimeout, "The silence after which an HTTP connection is closed", 1, 3600},
      textFlag("log-format", &logFormat, "text or json", oneOf({"text", "json"})),
      textFlag("log-level", &logLevel, "debug, info, warning or error",
               oneOf({"debug", "info", "warning", "error"})),
  };
}

void ServiceConfig::checkPorts(const HttpOptions& publicPort) const {
  if (tlsCert.empty() != tlsKey.empty()) throw SettingsError{"--tls-cert and --tls-key go together"};
  requireProtection(publicPort, "tickets");
  requireProtection(adminHttp(), "its token");
}

std::vector<Network> ServiceConfig::proxies() const {
  std::vector<Network> networks;
  networks.reserve(trustedProxies.size());
  for (const std::string& text : trustedProxies) networks.push_back(Network::parse(text).value());
  return networks;
}

HttpOptions ServiceConfig::publicHttp() const {
  return {.name = "the public API",
          .address = parseEndpoint(bind, httpPort).value(),
          .certificate = tlsCert,
          .key = tlsKey,
          .threads = httpThreads,
          .maxConnections = maxHttpConnections,
          .maxConnectionsPerSource = sourceConnections,
          .proxies = proxies(),
          .idleTimeout = httpTimeout};
}

HttpOptions ServiceConfig::adminHttp() const {
  HttpOptions options = publicHttp();
  options.name = "the admin API";
  options.address = parseEndpoint(adminBind, adminPort).value();
  options.threads = 1;
  options.maxConnections = 256;
  options.spareDescriptors = 0;
  options.maxConnectionsPerSource = 32;
  if (options.address.isLoopback()) options.certificate.clear();  // it would not name this address
  return options;
}

}  // namespace matchwood::serving

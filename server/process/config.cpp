#include "process/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <matchwood/service/flag_values.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {
namespace {

using TextCheck = std::function<std::string(const std::string&)>;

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

std::string checkOptionalHost(const std::string& text) { return text.empty() ? "" : checkHost(text); }

std::string checkPublicAddress(const std::string& text) {
  const auto address = parseEndpoint(text, 1);
  return address && !address->isWildcard() && address->port() != 0
             ? ""
             : "an IP address that players can reach, with or without a port";
}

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
  return text.empty() || text.size() >= 16 ? "" : "at least 16 characters long";
}

TextCheck oneOf(std::vector<std::string> choices) {
  return [choices = std::move(choices)](const std::string& text) {
    return std::ranges::count(choices, text) > 0 ? "" : fmt::format("one of {}", fmt::join(choices, ", "));
  };
}

Flag textFlag(std::string name, Flag::Target target, std::string help, TextCheck check) {
  return {.name = std::move(name), .target = target, .help = std::move(help), .check = std::move(check)};
}

void requireProtection(const HttpOptions& port, std::string_view secrets) {
  if (port.address.isLoopback() || !port.certificate.empty() || !port.proxies.empty()) return;
  throw SettingsError{
      fmt::format("{} on {} would carry {} unencrypted: give --tls-cert and --tls-key, or name the proxy "
                  "that does TLS in --trusted-proxies",
                  port.name, port.address.host(), secrets)};
}

}  // namespace

std::vector<Flag> Config::flags() {
  return {
      textFlag("bind", &bind, "The address to serve players on; :: is every IPv4 and IPv6 address",
               checkHost),
      textFlag("http-bind", &httpBind, "The public API's address, if it differs from bind",
               checkOptionalHost),
      textFlag("admin-bind", &adminBind, "The admin API's address", checkHost),
      {"udp-port", &udpPort, "The port for play; 0 picks a free one", 0, 65535},
      {"http-port", &httpPort, "The public API's port", 0, 65535},
      {"admin-port", &adminPort, "The admin API's port", 0, 65535},
      textFlag("public-address", &publicAddress, "Where players reach the UDP port, if not where it is bound",
               checkPublicAddress),
      {"tls-cert", &tlsCert, "A PEM certificate chain, for HTTPS"},
      {"tls-key", &tlsKey, "The certificate's PEM key"},
      textFlag("trusted-proxies", &trustedProxies,
               "Addresses or ranges of proxies that do TLS and set X-Forwarded-For", checkNetwork),
      {"web-root", &webRoot, "A folder to serve at /, in place of the game's own web client"},
      textFlag("origins", &origins, "Web origins that may call the public API, besides the server's own",
               checkOrigin),
      {.name = "admin-token",
       .target = &adminToken,
       .help = "The admin API's bearer token; generated if not set",
       .secret = true},
      {.name = "api-key",
       .target = &apiKey,
       .help = "The backend's bearer token; without one its calls are off",
       .secret = true,
       .check = checkApiKey},

      {"workers", &workers, "Threads that tick matches", 1, 1024},
      {"http-threads", &httpThreads, "Threads that serve the public API", 1, 64},
      {"job-threads", &jobThreads, "Threads that run matches' jobs", 1, 1024},

      {"max-matches", &maxMatches, "Matches at once", 1, 1'000'000},
      {"max-players", &maxPlayers, "Seats and spectators at once, reserved and dropped ones too", 1,
       1'000'000},
      {"max-load", &maxLoad, "New players are refused while ticks fill more than this share of their time",
       0.01, 1000},
      {"max-http-connections", &maxHttpConnections, "Open connections to the public API", 64, 1'000'000},

      {"source-joins", &sourceJoins, "Joins a minute from one source; 0 lifts any source limit", 0},
      {"source-lookups", &sourceLookups, "Other public requests a minute from one source", 0},
      {"source-creates", &sourceCreates, "Matches created a minute by one source", 0},
      {"source-wrong-codes", &sourceWrongCodes, "Wrong match codes a minute from one source", 0},
      {"source-tickets", &sourceTickets, "Unused tickets that one source may hold", 0},
      {"source-connections", &sourceConnections, "HTTP connections that one source may hold", 0},

      {"connection-timeout", &connectionTimeout, "The silence after which a player has dropped", 1, 3600},
      {"auth-timeout", &authTimeout, "How long a join waits for the game's authentication", 0.001, 3600},
      {"slow-match-timeout", &slowMatchTimeout, "How long a match may take more than a tick per tick", 0.1},
      {"http-timeout", &httpTimeout, "The silence after which an HTTP connection is closed", 1, 3600},
      {"drain-timeout", &drainTimeout, "How long matches may go on after SIGTERM"},
      {"hang-timeout", &hangTimeout, "A tick that takes this long ends the process; 0 waits for ever"},
      {"allocation-timeout", &allocationTimeout, "How long an allocation by Agones waits for its match", 0.1,
       3600},

      {"record", &record, "Record every match into this folder, for replay"},
      {"record-max-mb", &recordMaxMb, "Megabytes of recordings to keep; the oldest are deleted", 1},

      textFlag("log-format", &logFormat, "text or json", oneOf({"text", "json"})),
      textFlag("log-level", &logLevel, "debug, info, warning or error",
               oneOf({"debug", "info", "warning", "error"})),
  };
}

void Config::checkHttp() const {
  if (tlsCert.empty() != tlsKey.empty()) throw SettingsError{"--tls-cert and --tls-key go together"};
  requireProtection(publicHttp(), "tickets");
  requireProtection(adminHttp(), "its token");
  if (!apiKey.empty() && apiKey == adminToken)
    throw SettingsError{"the API key and the admin token must differ"};
}

void Config::check() const {
  checkHttp();
  if (udpAddress().isWildcard() && publicAddress.empty() && !trustedProxies.empty() && agonesPort == 0) {
    throw SettingsError{
        "behind a proxy the server cannot see which of its addresses players reach: give --public-address"};
  }
}

void Config::findSidecar() {
  const char* port = std::getenv("AGONES_SDK_HTTP_PORT");
  if (port == nullptr || *port == '\0') return;
  try {
    setFromText({"", &agonesPort, "", 1, 65535}, port);
  } catch (const std::invalid_argument& fault) {
    throw SettingsError{fmt::format("AGONES_SDK_HTTP_PORT {}", fault.what())};
  }
}

Address Config::udpAddress() const { return parseEndpoint(bind, udpPort).value(); }

std::vector<Network> Config::proxies() const {
  std::vector<Network> networks;
  networks.reserve(trustedProxies.size());
  for (const std::string& text : trustedProxies) networks.push_back(Network::parse(text).value());
  return networks;
}

HttpOptions Config::publicHttp() const {
  return {.name = "the public API",
          .address = parseEndpoint(httpBind.empty() ? bind : httpBind, httpPort).value(),
          .certificate = tlsCert,
          .key = tlsKey,
          .threads = httpThreads,
          .maxConnections = maxHttpConnections,
          .maxUpgraded = maxPlayers,
          .maxConnectionsPerSource = sourceConnections,
          .proxies = proxies(),
          .idleTimeout = httpTimeout};
}

HttpOptions Config::adminHttp() const {
  HttpOptions options = publicHttp();
  options.name = "the admin API";
  options.address = parseEndpoint(adminBind, adminPort).value();
  options.threads = 1;
  options.maxConnections = 256;
  options.maxUpgraded = 0;
  options.spareDescriptors = 0;
  options.maxConnectionsPerSource = 32;
  if (options.address.isLoopback()) options.certificate.clear();  // it would not name this address
  return options;
}

std::unique_ptr<Recordings> Config::openRecordings(const Game& game) const {
  if (record.empty()) return nullptr;
  return std::make_unique<Recordings>(game, RecordingOptions{record, std::uint64_t{1'000'000} * recordMaxMb});
}

HostOptions Config::hostOptions(const Address& bound) const {
  using std::chrono::ceil;
  HostOptions options{.maxMatches = static_cast<std::size_t>(maxMatches),
                      .maxPlayers = static_cast<std::size_t>(maxPlayers),
                      .maxLoad = maxLoad,
                      .slowMatchPatience = ceil<std::chrono::milliseconds>(slowMatchTimeout),
                      .authenticationTimeout = ceil<std::chrono::milliseconds>(authTimeout),
                      .connectionTimeout = ceil<std::chrono::seconds>(connectionTimeout),
                      .jobThreads = static_cast<std::size_t>(jobThreads)};
  for (const std::string& text : publicAddress)
    options.publicAddresses.push_back(parseEndpoint(text, bound.port()).value());
  if (publicAddress.empty()) {
    // On every address, each ticket also gets the one at which its request arrived.
    options.publicAddresses = {bound.isWildcard() ? Address::v4({127, 0, 0, 1}, bound.port()) : bound};
  }
  return options;
}

}  // namespace matchwood::serving

// The settings that a game server and a gateway both have: two HTTP ports, their limits, and the log.
#pragma once

#include <matchwood/http/server.hpp>
#include <matchwood/server/host.hpp>
#include <matchwood/service/flag.hpp>

namespace matchwood::serving {

struct ServiceConfig {
  std::string bind = "127.0.0.1";
  std::string adminBind = "127.0.0.1";
  int httpPort = 7780;
  int adminPort = 7781;
  std::filesystem::path tlsCert;
  std::filesystem::path tlsKey;
  std::vector<std::string> trustedProxies;
  std::vector<std::string> origins;
  std::string apiKey;
  std::filesystem::path apiKeyFile;

  int httpThreads = 2;
  int maxHttpConnections = HttpOptions{}.maxConnections;

  int sourceJoins = 300;
  int sourceLookups = 600;
  int sourceCreates = 60;
  int sourceWrongCodes = 20;
  int sourceTickets = 64;
  int sourceConnections = HttpOptions{}.maxConnectionsPerSource;

  Duration authTimeout = HostOptions{}.authenticationTimeout;
  Duration httpTimeout = HttpOptions{}.idleTimeout;

  std::string logFormat = "text";
  std::string logLevel = "info";

  /// The flags that set these fields, but for `sourceTickets`: only a server sees a ticket used.
  [[nodiscard]] std::vector<Flag> flags();
  /// Throws SettingsError if that port or the admin port would be unsafe.
  void checkPorts(const HttpOptions& publicPort) const;

  [[nodiscard]] std::vector<Network> proxies() const;
  [[nodiscard]] HttpOptions publicHttp() const;
  [[nodiscard]] HttpOptions adminHttp() const;
};

// For declaring more flags.
using TextCheck = decltype(Flag::check);
Flag textFlag(std::string name, Flag::Target target, std::string help, TextCheck check);
/// A `TextCheck` for an IP address without a port.
std::string checkHost(const std::string& text);
/// Reads an IP address or "localhost", with or without a port.
std::optional<Address> parseEndpoint(const std::string& text, int defaultPort);

}  // namespace matchwood::serving

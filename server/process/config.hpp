// The server's own settings and their defaults.
#pragma once

#include <matchwood/server/host.hpp>
#include <matchwood/server/recording.hpp>
#include <matchwood/server/serve.hpp>

#include <thread>

#include <matchwood/http/server.hpp>

namespace matchwood::serving {

struct Config {
  std::string bind = "127.0.0.1";
  std::string httpBind;
  std::string adminBind = "127.0.0.1";
  int udpPort = 7777;
  int httpPort = 7780;
  int adminPort = 7781;
  std::vector<std::string> publicAddress;
  std::filesystem::path tlsCert;
  std::filesystem::path tlsKey;
  std::vector<std::string> trustedProxies;
  std::vector<std::string> origins;
  std::filesystem::path webRoot;
  std::string adminToken;
  std::string apiKey;

  int workers = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  int httpThreads = 2;
  int jobThreads = static_cast<int>(HostOptions{}.jobThreads);

  int maxMatches = static_cast<int>(HostOptions{}.maxMatches);
  int maxPlayers = static_cast<int>(HostOptions{}.maxPlayers);
  double maxLoad = HostOptions{}.maxLoad;
  int maxHttpConnections = HttpOptions{}.maxConnections;

  int sourceJoins = 300;
  int sourceLookups = 600;
  int sourceCreates = 60;
  int sourceWrongCodes = 20;
  int sourceTickets = 32;
  int sourceConnections = HttpOptions{}.maxConnectionsPerSource;

  Duration connectionTimeout = HostOptions{}.connectionTimeout;
  Duration authTimeout = HostOptions{}.authenticationTimeout;
  Duration slowMatchTimeout = HostOptions{}.slowMatchPatience;
  Duration httpTimeout = HttpOptions{}.idleTimeout;
  Duration drainTimeout = std::chrono::seconds{25};  // under Kubernetes' 30 s and systemd's 90 s
  Duration hangTimeout = std::chrono::seconds{10};
  Duration allocationTimeout = std::chrono::seconds{10};

  int agonesPort = 0;  ///< Of Agones' sidecar, if there is one.

  std::filesystem::path record;
  int recordMaxMb = static_cast<int>(RecordingOptions{}.maxDiskBytes / 1'000'000);

  std::string logFormat = "text";
  std::string logLevel = "info";

  /// The flags that set these fields.
  [[nodiscard]] std::vector<Flag> flags();
  /// Throws SettingsError if the settings are unsafe or contradict each other.
  void check() const;
  /// The part of that which is about the HTTP ports.
  void checkHttp() const;
  /// Takes `agonesPort` from the variable that Agones sets. Throws SettingsError.
  void findSidecar();

  [[nodiscard]] Address udpAddress() const;
  [[nodiscard]] std::vector<Network> proxies() const;
  [[nodiscard]] HttpOptions publicHttp() const;
  [[nodiscard]] HttpOptions adminHttp() const;
  /// Null unless matches are to be recorded.
  [[nodiscard]] std::unique_ptr<Recordings> openRecordings(const Game& game) const;
  /// For a UDP socket that was bound to `bound`.
  [[nodiscard]] HostOptions hostOptions(const Address& bound) const;
};

}  // namespace matchwood::serving

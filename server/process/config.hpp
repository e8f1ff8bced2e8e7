// The server's own settings and their defaults.
#pragma once

#include <matchwood/server/host.hpp>
#include <matchwood/server/recording.hpp>
#include <matchwood/server/serve.hpp>
#include <matchwood/server/state_folder.hpp>

#include <thread>

#include <matchwood/service/service_config.hpp>

namespace matchwood::serving {

struct Config : ServiceConfig {
  std::string httpBind;
  int udpPort = 7777;
  std::vector<std::string> publicAddress;
  std::string xdpInterface;
  std::filesystem::path webRoot;
  std::string adminToken;
  std::filesystem::path adminTokenFile;

  int workers = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  int jobThreads = static_cast<int>(HostOptions{}.jobThreads);

  int maxMatches = static_cast<int>(HostOptions{}.maxMatches);
  int maxPlayers = static_cast<int>(HostOptions{}.maxPlayers);
  double maxLoad = HostOptions{}.maxLoad;
  int maxMemoryMb = 0;

  int sourceSeats = static_cast<int>(SourceShares{}.seats);
  int sourceMatches = static_cast<int>(SourceShares{}.matches);
  double sourceShare = SourceShares{}.share;

  Duration connectionTimeout = HostOptions{}.connectionTimeout;
  Duration slowMatchTimeout = HostOptions{}.slowMatchPatience;
  Duration drainTimeout = std::chrono::seconds{25};  // under Kubernetes' 30 s and systemd's 90 s
  Duration hangTimeout = std::chrono::seconds{10};
  Duration jobTimeout = HostOptions{}.jobTimeout;
  Duration allocationTimeout = std::chrono::seconds{10};

  int agonesPort = 0;  ///< Of Agones' sidecar, if there is one.

  std::filesystem::path record;
  int recordMaxMb = static_cast<int>(RecordingOptions{}.maxDiskBytes / 1'000'000);

  std::filesystem::path state;
  int stateMaxMb = static_cast<int>(StateOptions{}.maxDiskBytes / 1'000'000);
  std::vector<std::string> worlds;
  bool watch = false;

  /// The flags that set these fields, and those of the base.
  [[nodiscard]] std::vector<Flag> flags();
  /// Throws SettingsError if the settings are unsafe or contradict each other.
  void check() const;
  /// Takes `agonesPort` from the variable that Agones sets. Throws SettingsError.
  void findSidecar();

  [[nodiscard]] Address udpAddress() const;
  /// The public port, on `httpBind` and with room for every player's WebSocket.
  [[nodiscard]] HttpOptions playerHttp() const;
  /// Null unless matches are to be recorded.
  [[nodiscard]] std::unique_ptr<Recordings> openRecordings(const Game& game) const;
  /// For a UDP socket that was bound to `bound`.
  [[nodiscard]] HostOptions hostOptions(const Address& bound) const;
};

}  // namespace matchwood::serving

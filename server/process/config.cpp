#include "process/config.hpp"

#include <matchwood/service/flag_values.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {
namespace {

std::string checkOptionalHost(const std::string& text) { return text.empty() ? "" : checkHost(text); }

std::string checkPublicAddress(const std::string& text) {
  const auto address = parseEndpoint(text, 1);
  return address && !address->isWildcard() && address->port() != 0
             ? ""
             : "an IP address that players can reach, with or without a port";
}

}  // namespace

std::vector<Flag> Config::flags() {
  std::vector<Flag> all = ServiceConfig::flags();
  all.insert(
      all.end(),
      {
          textFlag("http-bind", &httpBind, "The public API's address, if it differs from bind",
                   checkOptionalHost),
          {"udp-port", &udpPort, "The port for play; 0 picks a free one", 0, 65535},
          textFlag("public-address", &publicAddress,
                   "Where players reach the UDP port, if not where it is bound", checkPublicAddress),
          {"xdp-interface", &xdpInterface,
           "A network interface on which players' UDP goes through AF_XDP, past the kernel's stack"},
          {"web-root", &webRoot, "A folder to serve at /, in place of the game's own web client"},
          {.name = "admin-token",
           .target = &adminToken,
           .help = "The admin API's bearer token; generated if not set",
           .secret = true},
          {"admin-token-file", &adminTokenFile,
           "A file of admin tokens, one on each line, which is read again when it changes"},

          {"workers", &workers, "Threads that tick matches", 1, 1024},
          {"job-threads", &jobThreads, "Threads that run matches' jobs", 1, 1024},

          {"max-matches", &maxMatches, "Matches at once", 1, 1'000'000},
          {"max-players", &maxPlayers, "Seats and spectators at once, reserved and dropped ones too", 1,
           1'000'000},
          {"max-load", &maxLoad,
           "New players are refused while ticks fill more than this share of their time", 0.01, 1000},
          {"max-memory-mb", &maxMemoryMb,
           "New players are refused from this much resident memory; 0 is 80% of what the process can have",
           0},

          {"source-tickets", &sourceTickets, "Unused tickets that one source may hold", 0},
          {"source-seats", &sourceSeats, "Seats and spectators that one source or user may hold", 0},
          {"source-matches", &sourceMatches, "Matches that one source or user may hold", 0},
          {"source-share", &sourceShare,
           "The share that one source or user may hold of the tick time and memory that others leave free", 0,
           1},

          {"connection-timeout", &connectionTimeout, "The silence after which a player has dropped", 1, 3600},
          {"slow-match-timeout", &slowMatchTimeout,
           "How long a match may run at under a quarter of real time", 0.1},
          {"drain-timeout", &drainTimeout, "How long matches may go on after SIGTERM"},
          {"hang-timeout", &hangTimeout, "A tick that takes this long ends its match; 0 waits for ever"},
          {"job-timeout", &jobTimeout, "A job that takes this long has hung, and fails; 0 waits for ever"},
          {"allocation-timeout", &allocationTimeout, "How long an allocation by Agones waits for its match",
           0.1, 3600},

          {"record", &record, "Record every match into this folder, for replay"},
          {"record-max-mb", &recordMaxMb, "Megabytes of recordings to keep; the oldest are deleted", 1},
          {"state", &state,
           "The folder in which matches outlive the process, or off; by default one for this game and port"},
          {"state-max-mb", &stateMaxMb, "Megabytes of journals that the state folder may hold", 1},
          {"worlds", &worlds, "Persistent worlds to create unless they exist, each as TYPE:KEY; or off"},
          {"watch", &watch, "Restart whenever this program is rebuilt, and keep the players"},
      });
  return all;
}

void Config::check() const {
  checkPorts(playerHttp());
  if (watch && (state == "off" || httpPort == 0))
    throw SettingsError{"--watch needs a state folder, and an http-port at which clients can come back"};
  if (udpAddress().isWildcard() && publicAddress.empty() && !trustedProxies.empty() && agonesPort == 0) {
    throw SettingsError{
        "behind a proxy the server cannot see which of its addresses players reach: give --public-address"};
  }
}

void Config::findSidecar() {
  const char* port = std::getenv("AGONES_SDK_HTTP_PORT");
  if (port != nullptr && *port != '\0')
    setFromText({"", &agonesPort, "", 1, 65535}, port, "AGONES_SDK_HTTP_PORT");
}

Address Config::udpAddress() const { return parseEndpoint(bind, udpPort).value(); }

HttpOptions Config::playerHttp() const {
  HttpOptions options = publicHttp();
  if (!httpBind.empty()) options.address = parseEndpoint(httpBind, httpPort).value();
  options.maxUpgraded = maxPlayers;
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
                      .jobThreads = static_cast<std::size_t>(jobThreads),
                      .jobTimeout = ceil<std::chrono::milliseconds>(jobTimeout),
                      .sources = {static_cast<std::size_t>(sourceSeats),
                                  static_cast<std::size_t>(sourceMatches), sourceShare}};
  for (const std::string& text : publicAddress)
    options.publicAddresses.push_back(parseEndpoint(text, bound.port()).value());
  if (publicAddress.empty()) {
    // On every address, each ticket also gets the one at which its request arrived.
    options.publicAddresses = {bound.isWildcard() ? Address::v4({127, 0, 0, 1}, bound.port()) : bound};
  }
  return options;
}

}  // namespace matchwood::serving

// Keeps Agones' sidecar and this server in step, from a thread of its own, so that no tick waits for it.
#pragma once

#include <future>

#include <matchwood/fleet/caller.hpp>
#include <matchwood/fleet/room_ledger.hpp>
#include <matchwood/fleet/room_offer.hpp>
#include <matchwood/server/host_requests.hpp>
#include <matchwood/server/host_stats.hpp>

namespace matchwood::serving {

/// A game server, as its sidecar sees it. The functions are called on the sidecar's own thread.
struct FleetMember {
  int sidecarPort = 0;
  std::int64_t maxMatches = 0;
  transport::Duration allocationTimeout{};
  bool knowsItsAddress = false;  ///< If not, it is told the one that Agones gives.

  std::function<HostStats()> stats;
  std::function<bool()> draining;
  std::function<bool()> takesPlayers;  ///< It may give the answer to the call before.
  std::function<bool()> needed;        ///< A gateway finds too little room on the new build.
  // Each gives false to be asked again. To retire is to drain without a deadline.
  std::function<bool(const FleetPlace&)> takePlace;
  std::function<bool()> retire;
};

class Sidecar {
 public:
  explicit Sidecar(FleetMember server);
  /// Tells Agones that the server is done, and waits a moment for the answer.
  ~Sidecar();
  Sidecar(const Sidecar&) = delete;
  Sidecar& operator=(const Sidecar&) = delete;

  /// For a server that restarts in its pod: Agones is told nothing as it ends.
  void stay() { stays_ = true; }

 private:
  void send(std::string method, const std::string& path, const Json& body, Caller::Done done = {});
  void reportHealth();
  void watch();
  void see(const Json& gameServer);
  void obey();
  void reportState();
  void countRooms();
  void correctRooms(const Json& counter);
  void writeRooms(const char* field, std::int64_t value, const Caller::Task& onFailure = {});

  FleetMember server_;
  std::string url_;
  Outage outage_;
  RoomLedger ledger_;
  RoomOffer offer_;

  // What the sidecar last said.
  FleetPlace place_;
  std::string state_;
  std::string lastAllocation_;
  transport::Time allocatedAt_;
  std::optional<transport::Time> supersededAt_;
  bool hasCounter_ = false;

  // What has been done about it.
  FleetPlace placeTaken_;
  bool retired_ = false;
  bool labelled_ = false;
  bool saidReady_ = false;
  bool countsRooms_ = false;  // the counter is above zero
  transport::Time nextStateChange_;
  std::uint64_t ticksSeen_ = 0;
  std::promise<void> saidShutdown_;
  bool leaving_ = false, stays_ = false;

  Caller caller_;
};

}  // namespace matchwood::serving

// Keeps Agones' sidecar and this server in step, from a thread of its own, so that no tick waits for it.
#pragma once

#include <future>

#include <matchwood/fleet/caller.hpp>
#include <matchwood/fleet/room_ledger.hpp>
#include "process/tick_loop.hpp"

namespace matchwood::serving {

class Sidecar {
 public:
  Sidecar(const Config& config, TickLoop& loop);
  /// Tells Agones that the server is done, and waits a moment for the answer.
  ~Sidecar();
  Sidecar(const Sidecar&) = delete;
  Sidecar& operator=(const Sidecar&) = delete;

 private:
  void send(std::string method, const std::string& path, const Json& body, Caller::Done done = {});
  void reportHealth();
  void watch();
  void see(const Json& gameServer);
  void obey();
  void reportState();
  void countRooms();
  void correctRooms(const Json& counter);

  const Config& config_;
  TickLoop& loop_;
  std::string url_;
  Outage outage_;
  RoomLedger ledger_;

  // What the sidecar last said.
  FleetPlace place_;
  std::string state_;
  std::string lastAllocation_;
  Time allocatedAt_;
  bool superseded_ = false;
  bool hasCounter_ = false;

  // What has been done about it.
  FleetPlace placeTaken_;
  bool retired_ = false;
  bool labelled_ = false;
  bool saidReady_ = false;
  bool countsRooms_ = false;  // the counter is above zero
  Time nextStateChange_;
  std::uint64_t ticksSeen_ = 0;
  std::promise<void> saidShutdown_;
  bool leaving_ = false;

  Caller caller_;
};

}  // namespace matchwood::serving

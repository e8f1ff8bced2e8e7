// The loop that gives the host its datagrams, its requests and the time.
#pragma once

#include <matchwood/service/signals.hpp>
#include "process/config.hpp"
#include "process/mailbox.hpp"
#include "process/memory_gauge.hpp"
#include "process/monitor.hpp"
#include "process/receiver.hpp"
#include "process/state.hpp"
#include "process/watchdog.hpp"
#include "process/workers.hpp"

namespace matchwood::serving {

class TickLoop final : Workers::Duties {
 public:
  /// Binds the UDP port and starts the host. Throws std::runtime_error with one line for the operator.
  TickLoop(const Game& game, const Config& config, AdmitMove admitMove = {});

  /// Runs until the host has drained. False if a match or a job that hung still has its thread, in which case
  /// the loop must not be destroyed.
  [[nodiscard]] bool run(const StopSignals& signals);

  /// Whether it drained because of a match that hung.
  [[nodiscard]] bool lostThread() const { return drainsForThread_; }

  /// Whether it left its matches for the next process.
  [[nodiscard]] bool parked() const { return parks_; }

  // For other threads.
  [[nodiscard]] StateFolder& state() { return state_.folder(); }
  /// After `run`.
  [[nodiscard]] bool lostState() const { return host_.stats().unsavedMatches > 0; }
  [[nodiscard]] std::filesystem::path gameFolder() const { return state_.gameFolder(); }
  [[nodiscard]] std::filesystem::path keptFolder() const { return state_.keptFolder(); }
  void announceState() const { state_.announce(); }
  [[nodiscard]] const Game& game() const { return game_; }
  [[nodiscard]] StreamBytes& webSocketBytes() { return monitor_.webSocketBytes; }
  [[nodiscard]] const std::shared_ptr<Readiness>& webSocketReadiness() const { return receiver_.readiness(); }
  [[nodiscard]] const UdpPort& port() const { return port_; }
  [[nodiscard]] const transport::DropCounts& drops() const { return host_.drops(); }
  [[nodiscard]] bool stuck() const { return watchdog_.stuck(); }
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] Mailbox& mailbox() { return mailbox_; }
  /// Whether a fleet has told the host where players reach it.
  [[nodiscard]] bool placed() const { return placed_; }
  /// Each gives false when too many tasks wait. To retire is to drain without a deadline.
  [[nodiscard]] bool takePlace(FleetPlace place);
  [[nodiscard]] bool retire();

 private:
  [[nodiscard]] HostOptions hostOptions(const Config& config, AdmitMove admitMove);
  std::optional<Time> serve() override;
  void sleepUntil(Time time) override { mailbox_.waitUntil(time); }
  void runTasks();
  void obey(StopRequest request);
  void mindHungTurns();

  const Game& game_;
  UdpPort port_;
  transport::SendBatch sent_{port_.socket()};  // outside turns
  Workers workers_;
  std::unique_ptr<Recordings> recordings_;
  ServerState state_;
  Monitor monitor_;  // outlives the host, whose WebSockets count into it
  MemoryGauge memory_;
  Host host_;
  Receiver receiver_{port_, workers_, host_};
  Mailbox mailbox_;
  Duration drainTimeout_, hangTimeout_;
  const StopSignals* signals_ = nullptr;
  bool reportIsDue_ = false;
  bool drainsForThread_ = false;
  bool parks_ = false;
  StopRequest obeyed_ = StopRequest::None;
  std::atomic<bool> placed_ = false;
  Watchdog watchdog_;
};

}  // namespace matchwood::serving

// The loop that gives the host its datagrams, its requests and the time.
#pragma once

#include <matchwood/transport/udp_socket.hpp>

#include <matchwood/service/signals.hpp>
#include "process/config.hpp"
#include "process/mailbox.hpp"
#include "process/monitor.hpp"
#include "process/watchdog.hpp"

namespace matchwood::serving {

class TickLoop {
 public:
  /// Binds the UDP port and starts the host. Throws std::runtime_error with one line for the operator.
  TickLoop(const Game& game, const Config& config, AdmitMove admitMove = {});

  /// Runs until a signal has come and the host has drained.
  void run(const StopSignals& signals);

  // For other threads.
  [[nodiscard]] const Game& game() const { return game_; }
  [[nodiscard]] StreamBytes& webSocketBytes() { return monitor_.webSocketBytes; }
  [[nodiscard]] const transport::UdpSocket& socket() const { return socket_; }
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
  std::vector<transport::DatagramSink*> makeSinks(int workers);
  std::size_t receive();
  void runTasks();
  void obey(StopRequest request);
  void sleep(std::size_t received);

  const Game& game_;
  transport::UdpSocket socket_;
  bool smallBuffer_;
  transport::ReceiveBatch received_;
  std::deque<transport::SendBatch> batches_;  // one for each worker
  std::unique_ptr<Recordings> recordings_;
  Monitor monitor_;  // outlives the host, whose WebSockets count into it
  Host host_;
  Mailbox mailbox_;
  Duration drainTimeout_;
  StopRequest obeyed_ = StopRequest::None;
  std::atomic<bool> placed_ = false;
  Watchdog watchdog_;
};

}  // namespace matchwood::serving

// Ticks a host on several threads, and waits for them all. Unlike a real server's workers, these make a run
// repeatable: the host settles only when every turn that was due has ended.
#pragma once

#include <barrier>
#include <mutex>
#include <thread>

#include "matchwood/ecs/worker_pool.hpp"
#include "matchwood/server/host.hpp"

namespace matchwood::testing {

class Lockstep {
 public:
  /// There is a worker for each sink. The first is the calling thread's.
  explicit Lockstep(const std::vector<transport::DatagramSink*>& sinks);
  ~Lockstep();
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;

  /// For `HostOptions::runTurn`.
  void runTurn(const std::function<void()>& turn);
  /// For `HostOptions::crew`.
  Crew& crew() { return crew_; }
  /// As `Host::tickIfDue`.
  const TickReport* tickIfDue(Host& host, transport::Time now);

 private:
  void takeTurns(transport::DatagramSink& sink);

  transport::DatagramSink* ownSink_;
  WorkerPool crew_;
  Host* host_ = nullptr;  // while the threads share it
  transport::Time now_;
  std::mutex mutex_;
  std::barrier<> together_;
  std::vector<std::jthread> threads_;
};

}  // namespace matchwood::testing

// The threads that share a host, behind one lock that each releases for a match's turn.
//
// Up to `count` of them are in turns at once. A turn that is late no longer counts, so another thread takes
// over all else that was due. The thread that calls `run` only watches for that, and runs no game code.
//
// As a crew, it gives a turn as many more threads as there are workers in no turn. Those are a pool of their
// own, since one that needed the lock would wait for whoever is in the host.
#pragma once

#include <matchwood/ecs/worker_pool.hpp>
#include <matchwood/server/host.hpp>

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "process/udp_port.hpp"

namespace matchwood::serving {

class Workers final : public Crew {
 public:
  /// What a thread does between turns.
  class Duties {
   public:
    /// With the lock held. Gives when it is next needed, or nothing once all is over.
    virtual std::optional<transport::Time> serve() = 0;
    /// Without the lock. It may return sooner.
    virtual void sleepUntil(transport::Time time) = 0;

   protected:
    ~Duties() = default;
  };

  Workers(std::size_t count, UdpPort& port, transport::Duration timestep)
      : count_{count}, port_{port}, timestep_{timestep} {}

  /// Returns when all is over. False if a thread never came back from its turn: the lock then stays held, and
  /// neither this nor the host may be destroyed.
  [[nodiscard]] bool run(Host& host, Duties& duties);
  /// For `HostOptions::runTurn`.
  void runTurn(const std::function<void()>& turn);
  /// For `Duties::serve`: releases the lock for work that never waits, and wakes up to `helpers` idle
  /// workers, which come to `serve` as well.
  void outsideHost(std::size_t helpers, const std::function<void()>& work);
  /// Takes the lock back for a part of such work.
  void insideHost(const std::function<void()>& work);

  /// With the lock held: has each thread whose turn is this old report its stack, and yield to all others.
  void giveUpTurnsOlderThan(transport::Duration age);
  /// The last to take the lock. Safe from any thread.
  [[nodiscard]] pid_t threadInHost() const { return inHost_; }

 private:
  struct Thread {
    explicit Thread(transport::BatchSink& outlet) : batch{outlet} {}

    transport::SendBatch batch;
    std::optional<transport::Time> turnStart;
    pid_t id = 0;
    bool isOutside = false;
    bool givenUp = false;
    std::thread handle;
  };

  void share(std::size_t pieces, Work work) override;
  void start();
  void work(Thread& self);
  [[nodiscard]] bool mayWork(transport::Time now) const;
  void callAnother();
  void callIdle();
  [[nodiscard]] transport::Time nextCheck(transport::Time now) const;

  static thread_local Thread* current;

  const std::size_t count_;
  UdpPort& port_;
  const transport::Duration timestep_;
  Host* host_ = nullptr;
  Duties* duties_ = nullptr;
  std::atomic<pid_t> inHost_ = 0;
  std::atomic<std::size_t> turns_ = 0;
  std::optional<WorkerPool> pool_;

  std::mutex mutex_;
  std::condition_variable called_, check_;
  std::deque<Thread> threads_;
  std::size_t idle_ = 0, calls_ = 0;  // threads that wait to be called, and calls that are not yet answered
  std::size_t starting_ = 0;
  bool sleeperIsDue_ = false;  // a thread sleeps until it is next needed, and wakes by itself
  bool over_ = false;
  transport::Time checkAt_;
};

}  // namespace matchwood::serving

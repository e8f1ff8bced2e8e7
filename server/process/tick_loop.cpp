#include "process/tick_loop.hpp"

#include <matchwood/transport/units.hpp>

#include <spdlog/spdlog.h>

#include "host/journal.hpp"
#include "process/crash_report.hpp"

namespace matchwood::serving {
namespace {

using TickClock = std::chrono::steady_clock;

/// Run even when a tick is due, so that an overloaded server still says so.
constexpr int minTasksPerTurn = 8;

/// How long after its match was ended a thread that hung may still come back.
constexpr std::chrono::seconds hungThreadPatience{2};

}  // namespace

TickLoop::TickLoop(const Game& game, const Config& config, AdmitMove admitMove)
    : game_{game},
      port_{config.udpAddress(), static_cast<std::size_t>(config.workers), config.xdpInterface},
      workers_{static_cast<std::size_t>(config.workers), port_,
               Duration{std::chrono::seconds{1}} / game.ticksPerSecond()},
      recordings_{config.openRecordings(game)},
      state_{game, config},
      memory_{std::uint64_t{1'000'000} * config.maxMemoryMb},
      host_{game, hostOptions(config, std::move(admitMove)), &sent_, TickClock::now()},
      drainTimeout_{config.drainTimeout},
      hangTimeout_{config.hangTimeout},
      watchdog_{config.hangTimeout, [this] { reportHang(workers_.threadInHost()); }} {}

HostOptions TickLoop::hostOptions(const Config& config, AdmitMove admitMove) {
  HostOptions options = config.hostOptions(port_.localAddress());
  options.workers = static_cast<std::size_t>(config.workers);
  options.runTurn = std::bind_front(&Workers::runTurn, &workers_);
  options.crew = &workers_;
  options.hangTimeout = std::chrono::ceil<std::chrono::milliseconds>(config.hangTimeout);
  options.onJobThread = guardThisThread;
  if (recordings_) options.record = std::bind_front(&Recordings::start, recordings_.get());
  options.journals = &state().journals();
  options.memory = std::bind_front(&MemoryGauge::read, &memory_);
  options.admitMove = std::move(admitMove);
  return options;
}

bool TickLoop::run(const StopSignals& signals) {
  if (receiver_.hasSmallBuffer()) {
    spdlog::info(
        "The UDP receive buffer is {} kB. For thousands of players, set the sysctl net.core.rmem_max=8388608",
        port_.receiveBufferBytes() / 1000);
  }
  signals_ = &signals;
  const bool whole = workers_.run(host_, *this);
  if (recordings_) recordings_->flush();
  const std::size_t jobs = host_.stats().jobs;
  if (parks_ || !whole || jobs > 0) state().stop();
  if (jobs > 0 && parks_) spdlog::info("Jobs left for the next process: {}", jobs);
  if (jobs > 0 && !parks_)
    spdlog::critical("Jobs given up, because they hung or waited for one that did: {}", jobs);
  return whole && jobs == 0;
}

std::optional<Time> TickLoop::serve() {
  watchdog_.beat();
  host_.settle(TickClock::now());
  if (std::exchange(reportIsDue_, false)) monitor_.observe(host_.takeReport(), host_, TickClock::now());
  obey(signals_->requested());
  mindHungTurns();
  runTasks();
  receiver_.receive();
  reportIsDue_ |= host_.beginTick(TickClock::now());
  sent_.flush();
  if (host_.finished()) return std::nullopt;
  return std::min(host_.nextDeadline(), TickClock::now() + receiver_.patience());
}

void TickLoop::runTasks() {
  Time now = TickClock::now();
  const Time stop = std::min(host_.nextDeadline(), now + std::chrono::milliseconds{1});
  for (int done = 0; done < minTasksPerTurn || now < stop; ++done) {
    const Mailbox::Task task = mailbox_.take();
    if (!task) return;
    task(host_, now);
    const Time began = std::exchange(now, TickClock::now());
    monitor_.observeRequest(now - began);
  }
}

bool TickLoop::takePlace(FleetPlace place) {
  return mailbox_.post(Mailbox::Lane::Operator, [this, place = std::move(place)](Host& host, Time /*now*/) {
    host.takePlace(place);
    if (!place.publicAddresses.empty()) placed_ = true;
  });
}

bool TickLoop::retire() {
  return mailbox_.post(Mailbox::Lane::Operator, [this](Host& host, Time /*now*/) {
    monitor_.draining = true;
    host.drain(Time::max());
  });
}

void TickLoop::obey(StopRequest request) {
  if (std::exchange(obeyed_, request) == request || parks_) return;
  monitor_.draining = true;
  if (request == StopRequest::Restart && state().journals().keeps()) {
    spdlog::info("Restarting: matches wait in the state folder for the next process");
    parks_ = true;
    host_.park();
  } else if (request != StopRequest::Now) {
    spdlog::info("Draining: matches have {} to finish", transport::formatDuration(drainTimeout_));
    host_.drain(TickClock::now() + drainTimeout_);
  } else {
    spdlog::info("Closing every match now");
    host_.closeNow();
  }
}

void TickLoop::mindHungTurns() {
  const std::optional<Duration> hung = host_.hungFor();
  if (!hung) return;
  workers_.giveUpTurnsOlderThan(hangTimeout_);
  if (*hung < hungThreadPatience || std::exchange(drainsForThread_, true)) return;
  spdlog::critical("A match that hung still has its thread. Draining: the others have {} to finish",
                   transport::formatDuration(drainTimeout_));
  monitor_.draining = true;
  host_.drain(TickClock::now() + drainTimeout_);
}

}  // namespace matchwood::serving

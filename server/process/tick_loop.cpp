#include "process/tick_loop.hpp"

#include <matchwood/transport/units.hpp>

#include <spdlog/spdlog.h>

#include "process/crash_report.hpp"

namespace matchwood::serving {
namespace {

using TickClock = std::chrono::steady_clock;

/// Holds what 4,000 players send during one tick.
constexpr std::size_t ampleReceiveBuffer = std::size_t{2} << 20U;
constexpr std::size_t maxDatagramsPerTurn = 8192;
/// Run even when a tick is due, so that an overloaded server still says so.
constexpr int minTasksPerTurn = 8;

HostOptions completed(HostOptions options, Recordings* recordings, AdmitMove admitMove) {
  // Every worker reads the clock before it enters a match.
  options.clock = [] {
    guardThisThread();
    return TickClock::now();
  };
  options.onJobThread = guardThisThread;
  if (recordings != nullptr) options.record = std::bind_front(&Recordings::start, recordings);
  options.admitMove = std::move(admitMove);
  return options;
}

}  // namespace

TickLoop::TickLoop(const Game& game, const Config& config, AdmitMove admitMove)
    : game_{game},
      socket_{transport::UdpSocket::listen(config.udpAddress())},
      smallBuffer_{socket_.receiveBufferBytes() < ampleReceiveBuffer},
      recordings_{config.openRecordings(game)},
      host_{game,
            completed(config.hostOptions(socket_.localAddress()), recordings_.get(), std::move(admitMove)),
            makeSinks(config.workers), TickClock::now()},
      drainTimeout_{config.drainTimeout},
      watchdog_{config.hangTimeout, reportHang} {}

std::vector<transport::DatagramSink*> TickLoop::makeSinks(int workers) {
  std::vector<transport::DatagramSink*> sinks(static_cast<std::size_t>(workers));
  for (auto& sink : sinks) sink = &batches_.emplace_back(socket_);
  return sinks;
}

void TickLoop::run(const StopSignals& signals) {
  if (smallBuffer_) {
    spdlog::info(
        "The UDP receive buffer is {} kB. For thousands of players, set the sysctl net.core.rmem_max=8388608",
        socket_.receiveBufferBytes() / 1000);
  }
  while (!host_.finished()) {
    watchdog_.beat();
    const std::size_t received = receive();
    const Time now = TickClock::now();
    const TickReport* report = host_.tickIfDue(now);
    for (transport::SendBatch& batch : batches_) batch.flush();
    if (report != nullptr) monitor_.observe(*report, host_, now);
    obey(signals.requested());
    runTasks();
    sleep(received);
  }
  batches_.front().flush();
}

std::size_t TickLoop::receive() {
  const Time now = TickClock::now();
  std::size_t count = 0;
  std::span<const transport::Datagram> batch;
  do {
    batch = received_.read(socket_);
    host_.receive(batch, now);
    count += batch.size();
  } while (batch.size() == transport::ReceiveBatch::capacity && count < maxDatagramsPerTurn);
  return count;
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
  if (std::exchange(obeyed_, request) == request) return;
  monitor_.draining = true;
  if (request == StopRequest::Drain) {
    spdlog::info("Draining: matches have {} to finish", transport::formatDuration(drainTimeout_));
    host_.drain(TickClock::now() + drainTimeout_);
  } else {
    spdlog::info("Closing every match now");
    host_.closeNow();
  }
}

/// Waking for each datagram would cost more than handling it, so the socket is read at intervals: often
/// enough to time round trips, and more often when its buffer could fill.
void TickLoop::sleep(std::size_t received) {
  if (received >= maxDatagramsPerTurn) return;
  const std::chrono::milliseconds interval{smallBuffer_ && received >= 16 ? 1 : 4};
  mailbox_.waitUntil(std::min(host_.nextDeadline(), TickClock::now() + interval));
}

}  // namespace matchwood::serving

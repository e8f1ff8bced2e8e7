#include "process/receiver.hpp"

namespace matchwood::serving {
namespace {

/// Holds what 4,000 players send during one tick.
constexpr std::size_t ampleReceiveBuffer = std::size_t{2} << 20U;
/// After so many a worker sees to its other duties, so that a flood cannot hold it.
constexpr std::size_t maxDatagramsAtOnce = 8192;
/// So many take longer to read than a worker takes to wake.
constexpr std::size_t datagramsForHelper = 256;
/// Workers that come by at about the same time do not each start a round.
constexpr std::chrono::microseconds leastRoundInterval{250};

}  // namespace

Receiver::Receiver(UdpPort& port, Workers& workers, Host& host)
    : port_{port},
      workers_{workers},
      host_{host},
      smallBuffer_{port.receiveBufferBytes() < ampleReceiveBuffer},
      readiness_{std::make_shared<Readiness>(port.socketCount())},
      beingRead_(port.queueCount() + readiness_->partCount()),
      nextQueue_{beingRead_.size()} {}

void Receiver::receive() {
  std::size_t helpers = 0;
  if (nextQueue_ >= beingRead_.size()) {
    const transport::Time now = transport::Time::clock::now();
    if (now < roundStart_ + leastRoundInterval) return;
    roundStart_ = now;
    helpers = std::min(std::exchange(round_, {}).all / datagramsForHelper, beingRead_.size() - 1);
    nextQueue_ = 0;
  }
  Yield yield;
  workers_.outsideHost(helpers, [&] { yield = readQueues(); });
  round_ = {round_.all + yield.all, std::max(round_.fullest, yield.fullest)};
}

Receiver::Yield Receiver::readQueues() {
  Yield yield;
  while (yield.all < maxDatagramsAtOnce) {
    const std::size_t queue = nextQueue_++;
    if (queue >= beingRead_.size()) break;
    if (beingRead_[queue].exchange(true)) continue;  // still, for an earlier round
    const bool isUdp = queue < port_.queueCount();
    const std::size_t count = isUdp ? read(queue) : readiness_->update(queue - port_.queueCount());
    beingRead_[queue] = false;
    yield = {yield.all + count, std::max(yield.fullest, isUdp ? count : 0)};
  }
  return yield;
}

std::size_t Receiver::read(std::size_t queue) {
  thread_local transport::ReceiveBatch room;
  thread_local std::vector<transport::Datagram> rest;
  std::size_t count = 0;
  for (bool more = true; more && count < maxDatagramsAtOnce;) {
    const std::span<const transport::Datagram> batch = port_.read(queue, room);
    if (batch.empty()) break;
    const transport::Time now = transport::Time::clock::now();
    rest.clear();
    host_.route(batch, now, rest);
    if (!rest.empty()) workers_.insideHost([&] { host_.receive(rest, now); });
    count += batch.size();
    more = batch.size() == transport::ReceiveBatch::capacity;
  }
  return count;
}

// Waking for each datagram would cost more than handling it, so the queues are read at intervals: often
// enough to time round trips, and more often when a buffer could fill.
transport::Duration Receiver::patience() const {
  if (round_.fullest >= maxDatagramsAtOnce || nextQueue_ < beingRead_.size()) return {};
  return std::chrono::milliseconds{smallBuffer_ && round_.fullest >= 16 ? 1 : 4};
}

}  // namespace matchwood::serving

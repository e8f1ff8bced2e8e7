#include <matchwood/transport/link_simulator.hpp>

#include <algorithm>
#include <tuple>

#include "mix.hpp"
#include "require.hpp"

namespace matchwood::transport {

LinkSimulator::LinkSimulator(const LinkConditions& conditions, std::uint64_t seed)
    : randomState_(mixBits(seed)) {
  setConditions(conditions);
}

void LinkSimulator::setConditions(const LinkConditions& conditions) {
  const auto isShare = [](double share) { return share >= 0 && share <= 1; };
  require(conditions.delay >= Duration{}, "a link's delay must not be negative");
  require(conditions.jitter >= Duration{}, "a link's jitter must not be negative");
  require(conditions.reorderDelay >= Duration{}, "a link's reorderDelay must not be negative");
  require(isShare(conditions.loss), "a link's loss must be from 0 to 1");
  require(isShare(conditions.duplication), "a link's duplication must be from 0 to 1");
  require(isShare(conditions.reordering), "a link's reordering must be from 0 to 1");
  conditions_ = conditions;
}

void LinkSimulator::blackout(Time from, Time until) {
  blackoutFrom_ = from;
  blackoutUntil_ = until;
}

LinkSimulator& LinkSimulator::at(Time now) {
  now_ = now;
  return *this;
}

void LinkSimulator::send(const Datagram& datagram) {
  const bool tooLarge = datagram.bytes.size() + (datagram.to.isV4() ? 28 : 48) > conditions_.mtu;
  if (tooLarge || (now_ >= blackoutFrom_ && now_ < blackoutUntil_) || random() < conditions_.loss) {
    ++lost_;
    return;
  }
  hold(datagram);
  if (random() < conditions_.duplication) hold(datagram);
}

void LinkSimulator::hold(const Datagram& datagram) {
  if (queue_.size() >= conditions_.maxInFlight) {
    ++lost_;
    return;
  }
  auto delay = conditions_.delay + conditions_.jitter * (2 * random() - 1);
  if (random() < conditions_.reordering) delay += conditions_.reorderDelay * random();
  const Time due = now_ + std::max(Duration{}, std::chrono::duration_cast<Duration>(delay));

  Held& held = queue_.emplace_back(Held{due, nextOrder_++, datagram.from, datagram.to, {}});
  if (!spareBuffers_.empty()) {
    held.bytes = std::move(spareBuffers_.back());
    spareBuffers_.pop_back();
  }
  held.bytes.assign(datagram.bytes.begin(), datagram.bytes.end());
  std::push_heap(queue_.begin(), queue_.end());
}

std::optional<Datagram> LinkSimulator::receive(Time now) {
  now_ = now;
  if (queue_.empty() || queue_.front().due > now) return std::nullopt;
  std::pop_heap(queue_.begin(), queue_.end());
  Held& held = queue_.back();
  delivered_.swap(held.bytes);
  const Datagram datagram{held.from, held.to, delivered_};
  spareBuffers_.push_back(std::move(held.bytes));
  queue_.pop_back();
  return datagram;
}

void LinkSimulator::forward(Time now, DatagramSink& out) {
  while (const auto datagram = receive(now)) out.send(*datagram);
}

std::optional<Time> LinkSimulator::nextDue() const {
  if (queue_.empty()) return std::nullopt;
  return queue_.front().due;
}

// Reversed, since a heap keeps its greatest on top.
bool LinkSimulator::Held::operator<(const Held& other) const {
  return std::tie(other.due, other.order) < std::tie(due, order);
}

// SplitMix64, in [0, 1). The standard distributions differ between libraries, and a seed must not.
double LinkSimulator::random() {
  randomState_ += 0x9e3779b97f4a7c15;
  return static_cast<double>(mixBits(randomState_) >> 11) * 0x1p-53;
}

}  // namespace matchwood::transport

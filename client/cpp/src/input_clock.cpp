#include "input_clock.hpp"

#include "matchwood/replication/remote_refs.hpp"
#include "matchwood/support/prefetch.hpp"

#include <algorithm>
#include <cmath>

namespace matchwood::client_detail {
namespace {

constexpr double packetsPerSecond = 30;
constexpr double rareTicksPerSecond = 10;
/// After a longer stall, the ticks that were missed are not made up.
constexpr std::chrono::milliseconds maxCatchUp{200};
/// Leaves a packet room for messages.
constexpr std::size_t maxBodyBytes = 600;

}  // namespace

InputClock::InputClock(const TypeInfo* type, std::uint32_t ticksPerSecond, Options options, Instant matchTime)
    : timestep_(1.0 / ticksPerSecond),
      ticksPerSecond_(ticksPerSecond),
      syncs_(options.syncs),
      sync_(ticksPerSecond, options.predicts),
      nextTick_(matchTime) {
  setPace(1);
  // The first packet then carries two inputs more than usual: the lead that clock sync would steer to.
  if (options.syncs && options.predicts)
    nextTick_ -= std::chrono::ceil<transport::Duration>(timestep_ * (ticksPerPacket_ + 1));
  if (!type) return;
  held_.emplace(*type);
  taken_.assign(held_->words().begin(), held_->words().end());
  presses_ = Presses{type->root, taken_};
  ring_ = InputRing{*type};
}

void InputClock::setPace(double pace) {
  const double rate = ticksPerSecond_ * pace;
  ticksPerPacket_ =
      std::clamp<std::uint32_t>(std::lround(rate / packetsPerSecond), 1, maxInputsPerPacket / 4);
  ticksRarely_ = rate < rareTicksPerSecond;
  sync_.setPace(pace);
}

bool InputClock::advance(Instant matchTime, double scale) {
  now_ = matchTime;
  if (now_ < nextTick_) return false;
  if (now_ - nextTick_ > maxCatchUp + timestep_) nextTick_ = now_;
  lastTick_ = nextTick_;
  // Rounded down, so that a loop which polls once per timestep never finds a tick a nanosecond short.
  nextTick_ += std::chrono::floor<transport::Duration>(timestep_ / (scale * sync_.scale(number_)));
  ++number_;
  return true;
}

double InputClock::fraction() const {
  if (number_ == 0 || now_ >= nextTick_) return 0;
  return std::chrono::duration<double>(now_ - lastTick_) / (nextTick_ - lastTick_);
}

void InputClock::hold(const Binding& input) {
  input.codec->toWords(input.held.get(), held_->words().data(), {&RemoteRefs::plain()});
  notePresses();
}

void InputClock::notePresses() { presses_.note(held_->words()); }

void InputClock::take(std::uint64_t viewTime) {
  std::ranges::copy(held_->words(), taken_.begin());
  presses_.apply(taken_);
  ring_.push(taken_, viewTime);
}

void InputClock::send(ServerConnection& connection, Instant now, EnvelopeHeader header, std::uint64_t tick) {
  std::array<std::uint8_t, maxBodyBytes> body;
  header.input = static_cast<std::uint16_t>(ring_.newest());
  const std::uint64_t sequence = connection.sendPacket(now, header, ring_.write(acknowledged_, tick, body));
  sent_[sequence % sent_.size()] = {sequence, ring_.newest()};
}

void InputClock::acknowledge(std::uint64_t sequence) {
  const Sent& sent = sent_[sequence % sent_.size()];
  if (sent.sequence == sequence) acknowledged_ = std::max(acknowledged_, sent.newestInput);
}

void InputClock::listMemory(MemoryList& out) const {
  if (!held_) return;
  out.addLists(held_->words(), taken_);
  presses_.listMemory(out);
  const std::uint64_t last = ring_.newest() + ticksPerSecond_ / 4;
  for (std::uint64_t number = ring_.newest(); number <= last; number += 4) {
    for (const void* place : ring_.placesOf(number)) out.add(static_cast<const std::byte*>(place));
  }
}

}  // namespace matchwood::client_detail

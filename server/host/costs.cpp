#include "host/costs.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::uint64_t ticksPerCostWindow = 4;
/// A match's first ticks are cold, and any may be interrupted. So at first its cheapest window counts, and
/// later a running mean.
constexpr std::uint64_t windowsToKnow = 2, youngWindows = 4;
constexpr double windowsInMean = 16;

constexpr std::chrono::milliseconds memoryInterval{100};
/// A shorter tick has no time to fill a megabyte, and smaller changes are as likely to be somebody else's.
constexpr std::chrono::microseconds longEnoughToGrow{500};
constexpr double leastGrowth = 1e6;
/// Its components, and its replication.
constexpr double bytesPerEntity = 200;

}  // namespace

Costs::Costs(HostContext& context) : context_(context) { readMemory(); }

double Costs::readMemory() {
  const MemoryUse memory = context_.options.memory();
  nextReading_ = context_.now + memoryInterval;
  context_.stats.memoryLimit = memory.limit;
  const std::uint64_t before = std::exchange(context_.stats.memoryUsed, memory.used);
  return static_cast<double>(memory.used) - static_cast<double>(before);
}

void Costs::update() {
  if (context_.now >= nextReading_) readMemory();
}

void Costs::beginSetUp(MatchNumber match, const MatchType& type) {
  readMemory();
  Usual& usual = types_[&type];
  meters_.emplace(match, Meter{.usual = &usual, .usedBeforeSetUp = total().bytes, .grown = usual.bytes});
  promisedBytes_ += usual.bytes;
}

// A set-up that reuses freed memory shows no growth, so it is charged what its type is known to take. Only
// growth that two in a row have shown is known, since the first may have loaded what all of them share.
void Costs::endSetUp(MatchNumber match, std::size_t entities) {
  readMemory();
  Meter& meter = meters_.at(match);
  Usual& usual = *meter.usual;
  promisedBytes_ -= meter.grown;
  const double growth = total().bytes - *std::exchange(meter.usedBeforeSetUp, {});
  const double counted = growth >= leastGrowth ? growth : 0;
  usual.bytes = std::max(usual.bytes, std::min(counted, std::exchange(usual.lastGrowth, counted)));
  meter.grown = std::max(counted, usual.bytes);
  meter.entities = entities;
}

void Costs::noteTick(MatchNumber match, transport::Duration cost, std::size_t entities) {
  Meter& meter = meters_.at(match);
  meter.window += std::min(cost, context_.timestep);
  meter.entities = entities;
  if (++meter.ticks % ticksPerCostWindow == 0) endWindow(meter);
  if (cost < longEnoughToGrow) return;
  if (const double change = readMemory(); std::abs(change) >= leastGrowth)
    meter.grown = std::max(meter.grown + change, meter.usual->bytes);
}

void Costs::endWindow(Meter& meter) {
  const std::uint64_t windows = meter.ticks / ticksPerCostWindow;
  const double sample =
      std::chrono::duration<double>(std::exchange(meter.window, {})) / context_.timestep / ticksPerCostWindow;
  const double before = meter.time;
  if (windows > youngWindows) {
    meter.time += (sample - before) / windowsInMean;
  } else {
    meter.time = windows == 1 ? sample : std::min(sample, before);
    if (windows >= windowsToKnow) meter.usual->time = meter.time;
  }
  totalTime_ += meter.time - before;
}

void Costs::remove(MatchNumber match) {
  if (const auto entry = meters_.extract(match)) totalTime_ -= entry.mapped().time;
  readMemory();  // or what it has freed would be taken off the next long tick's match
}

Cost Costs::of(MatchNumber match) const {
  const Meter& meter = meters_.at(match);
  const bool measured = meter.ticks >= windowsToKnow * ticksPerCostWindow;
  return {measured ? meter.time : meter.usual->time.value_or(0),
          std::max(meter.grown, bytesPerEntity * static_cast<double>(meter.entities))};
}

Cost Costs::expected(const MatchType& type) const {
  const auto found = types_.find(&type);
  return found != types_.end() ? Cost{found->second.time.value_or(0), found->second.bytes} : Cost{};
}

bool Costs::knows(const MatchType& type) const {
  const auto found = types_.find(&type);
  return found != types_.end() && found->second.time;
}

Cost Costs::capacity() const {
  return {context_.options.maxLoad * static_cast<double>(context_.options.workers),
          static_cast<double>(context_.stats.memoryLimit)};
}

bool Costs::hasMemoryFor(double bytes) const {
  return total().bytes + promisedBytes_ + bytes <= capacity().bytes;
}

}  // namespace matchwood::hosting

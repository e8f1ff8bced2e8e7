#include "session/input_buffer.hpp"

#include <algorithm>

#include "matchwood/protocol/envelope.hpp"

namespace matchwood::hosting {
namespace {

/// How many inputs may wait for a whole second, and at any moment, before some are left out.
struct Slack {
  std::uint32_t steady, peak;
};
constexpr Slack plainSlack{1, 10};
constexpr Slack predictingSlack{8, 20};

/// A guess stands in for a quarter of a second.
constexpr std::uint32_t holdsPerSecond = 4;

}  // namespace

InputBuffer::InputBuffer(const InputType& type, std::uint32_t ticksPerSecond)
    : type_(&type),
      ticksPerSecond_(ticksPerSecond),
      last_(type.codec.type().defaults),
      beforeLast_(last_),
      ring_(type.codec.type()) {}

bool InputBuffer::receive(std::span<const std::uint8_t> body, std::uint16_t newest, std::uint64_t tick) {
  return ring_.read(body, widen(newest, ring_.newest()), tick);
}

bool InputBuffer::changesNothing(std::uint64_t number) const {
  const std::span<const Word> words = ring_.words(number);
  return std::ranges::all_of(type_->discreteWords, [&](std::uint32_t at) { return words[at] == last_[at]; });
}

void InputBuffer::trim(bool predicts, Counts& counts) {
  const Slack slack = predicts ? predictingSlack : plainSlack;
  // A packet brings a thirtieth of a second at once, which at a high tick rate is many inputs.
  const std::uint32_t peak = slack.peak + ticksPerSecond_ / 30;
  if (++windowTicks_ >= ticksPerSecond_) {
    surplus_ = leastWaiting_ - std::min(leastWaiting_, slack.steady);
    leastWaiting_ = InputRing::capacity;
    windowTicks_ = 0;
  }
  if (waiting() > InputRing::capacity) {
    counts[Count::InputsSkipped] += waiting() - InputRing::capacity;
    applied_ = ring_.newest() - InputRing::capacity;
  }
  for (; waiting() > 1; ++applied_) {
    if (ring_.has(applied_ + 1)) {
      if ((surplus_ == 0 && waiting() <= peak) || !changesNothing(applied_ + 1)) return;
      surplus_ -= std::min(surplus_, 1U);
    }
    ++counts[Count::InputsSkipped];
  }
}

std::optional<InputBuffer::Taken> InputBuffer::take(bool predicts, Counts& counts) {
  if (ring_.newest() == 0) return std::nullopt;
  trim(predicts, counts);
  if (!ring_.has(applied_ + 1)) return guess(counts);

  ++applied_;
  ++counts[Count::InputsApplied];
  missed_ = 0;
  leastWaiting_ = std::min(leastWaiting_, static_cast<std::uint32_t>(waiting()));
  lead_ = std::min(lead_, static_cast<int>(waiting()));
  last_.swap(beforeLast_);
  std::ranges::copy(ring_.words(applied_), last_.begin());
  viewTime_ = ring_.viewTime(applied_);
  return Taken{last_, viewTime_, true};
}

std::optional<InputBuffer::Taken> InputBuffer::guess(Counts& counts) {
  ++counts[Count::InputsMissed];
  missed_ = std::min(missed_ + 1, ticksPerSecond_ + INT8_MAX);
  leastWaiting_ = surplus_ = 0;
  lead_ = std::min(lead_, -static_cast<int>(missed_));
  if (missed_ > std::max(1U, ticksPerSecond_ / holdsPerSecond)) return std::nullopt;

  if (missed_ == 1) {
    // What was pressed in the last input alone may have been meant for one tick, so it is not repeated.
    const std::vector<Word>& defaults = type_->codec.type().defaults;
    for (const std::uint32_t at : type_->discreteWords) {
      if (last_[at] != defaults[at]) last_[at] = beforeLast_[at];
    }
  }
  return Taken{last_, viewTime_ + missed_ * viewTimePerTick, false};
}

std::int8_t InputBuffer::takeLead() {
  const int lead = std::exchange(lead_, INT8_MAX);
  return static_cast<std::int8_t>(lead == INT8_MAX ? 0 : std::max(lead, INT8_MIN));
}

}  // namespace matchwood::hosting

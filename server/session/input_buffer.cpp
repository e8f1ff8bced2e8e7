#include "session/input_buffer.hpp"

#include <algorithm>
#include <bit>

#include "matchwood/protocol/envelope.hpp"

namespace matchwood::hosting {
namespace {

/// How many inputs may wait for a whole second, and at any moment, before some are left out; and how many
/// a whole second of that leaves.
struct Slack {
  std::uint32_t steady, peak, trimmed;
};
constexpr Slack plainSlack{1, 10, 1};
constexpr Slack predictingSlack{8, 20, 2};

/// Of a field's last 16 inputs.
constexpr int changesOfAnAxis = 12;

/// A guess stands in for a quarter of a second.
constexpr std::uint32_t holdsPerSecond = 4;

}  // namespace

InputBuffer::InputBuffer(const InputType& type, std::uint32_t ticksPerSecond)
    : type_(&type),
      ticksPerSecond_(ticksPerSecond),
      last_(type.codec.type().defaults.words),
      beforeLast_(last_),
      ring_(type.codec.type()) {
  for (const DiscreteField& field : discreteFields(type.codec.type().root)) buttons_.push_back({field});
}

bool InputBuffer::receive(std::span<const std::uint8_t> body, std::uint16_t newest, std::uint64_t tick) {
  return ring_.read(body, widen(newest, ring_.newest()), tick);
}

bool InputBuffer::canLeaveOut(std::uint64_t number) const {
  // When presses come so thickly that no input is without one, the delay does more harm than losing a few.
  if (surplus_ > 0 && crowdedTicks_ >= ticksPerSecond_ * 3 / 2) return true;
  const std::span<const Word> words = ring_.words(number);
  return std::ranges::all_of(buttons_, [&](const Button& button) {
    return button.field.read(words) == button.field.read(last_) ||
           std::popcount(button.changes) >= changesOfAnAxis;
  });
}

void InputBuffer::measureSurplus(bool predicts) {
  const Slack slack = predicts ? predictingSlack : plainSlack;
  const auto left = static_cast<std::uint32_t>(waiting());
  if (surplus_ > 0) {
    ++crowdedTicks_;
    surplus_ = std::min(surplus_, left - std::min(left, slack.trimmed));
  } else if (left <= slack.steady || crowdedTicks_ >= ticksPerSecond_) {
    crowdedTicks_ = 0;
  } else {
    // The first few may be from just before a stall, and say nothing about the pile that it left.
    leastWaiting_ = crowdedTicks_ <= ticksPerSecond_ / 8 ? left : std::min(leastWaiting_, left);
    if (++crowdedTicks_ == ticksPerSecond_) surplus_ = leastWaiting_ - slack.trimmed;
  }
}

void InputBuffer::trim(bool predicts, Counts& counts) {
  const Slack slack = predicts ? predictingSlack : plainSlack;
  // A packet brings a thirtieth of a second at once, which at a high tick rate is many inputs.
  const std::uint32_t peak = slack.peak + ticksPerSecond_ / 30;
  if (waiting() > InputRing::capacity) {
    counts[Count::InputsSkipped] += waiting() - InputRing::capacity;
    applied_ = ring_.newest() - InputRing::capacity;
  }
  for (; waiting() > 1; ++applied_) {
    if (ring_.has(applied_ + 1)) {
      if ((surplus_ == 0 && waiting() <= peak) || !canLeaveOut(applied_ + 1)) return;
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
  measureSurplus(predicts);
  lead_ = std::min(lead_, static_cast<int>(waiting()));
  last_.swap(beforeLast_);
  std::ranges::copy(ring_.words(applied_), last_.begin());
  for (auto& [field, changes] : buttons_)
    changes =
        static_cast<std::uint16_t>(changes << 1U | (field.read(last_) != field.read(beforeLast_) ? 1U : 0U));
  viewTime_ = ring_.viewTime(applied_);
  return Taken{last_, viewTime_, true};
}

std::optional<InputBuffer::Taken> InputBuffer::guess(Counts& counts) {
  ++counts[Count::InputsMissed];
  missed_ = std::min(missed_ + 1, ticksPerSecond_ + INT8_MAX);
  crowdedTicks_ = surplus_ = 0;
  lead_ = std::min(lead_, -static_cast<int>(missed_));
  if (missed_ > std::max(1U, ticksPerSecond_ / holdsPerSecond)) return std::nullopt;

  if (missed_ == 1) {
    // What was pressed in the last input alone may have been meant for one tick, so it is not repeated.
    const std::vector<Word>& defaults = type_->codec.type().defaults.words;
    for (const Button& button : buttons_) {
      const DiscreteField& field = button.field;
      const std::uint64_t last = field.read(last_);
      const std::uint64_t before = field.read(beforeLast_);
      const bool released = last == field.read(defaults) || (field.bits > 0 && hasAllBits(before, last));
      if (!released) field.write(last_, before);
    }
  }
  return Taken{last_, viewTime_ + missed_ * viewTimePerTick, false};
}

std::int8_t InputBuffer::takeLead() {
  const int lead = std::exchange(lead_, INT8_MAX);
  return static_cast<std::int8_t>(lead == INT8_MAX ? 0 : std::max(lead, INT8_MIN));
}

}  // namespace matchwood::hosting

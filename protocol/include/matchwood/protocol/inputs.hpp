// A client's recent inputs, and the body of the packets that repeat them until they are acknowledged.
//
//   for each input, newest first:   view time (Golomb)   the value, or one bit for "as before"   one bit:
//   more
#pragma once

#include <array>

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

inline constexpr std::size_t maxInputBytes = 128;
inline constexpr std::size_t maxInputsPerPacket = 16;
/// View times count in parts of a tick.
inline constexpr std::uint64_t viewTimePerTick = 256;

/// The last `capacity` inputs by number, from 1. Some may be missing. The type must outlive it.
class InputRing {
 public:
  static constexpr std::size_t capacity = 32;

  InputRing() = default;
  explicit InputRing(const TypeInfo& type) : type_(&type), width_(type.words()), words_(capacity * width_) {}

  [[nodiscard]] std::uint64_t newest() const { return newest_; }
  [[nodiscard]] bool has(std::uint64_t number) const { return number != 0 && slot(number).number == number; }
  [[nodiscard]] std::span<const Word> words(std::uint64_t number) const {
    return std::span{words_}.subspan(number % capacity * width_, width_);
  }
  /// Where an input is or will be kept, for an owner that prefetches it.
  [[nodiscard]] std::array<const void*, 2> placesOf(std::uint64_t number) const {
    return {&slot(number), words(number).data()};
  }
  [[nodiscard]] std::uint64_t viewTime(std::uint64_t number) const { return slot(number).viewTime; }

  /// Adds the next input.
  void push(std::span<const Word> words, std::uint64_t viewTime);
  /// A packet's body with the inputs after `acknowledged`, as many as fit. `tick` is the header's.
  std::span<const std::uint8_t> write(std::uint64_t acknowledged, std::uint64_t tick,
                                      std::span<std::uint8_t> room) const;
  /// Takes what is new from a body whose first input is `newest`. False if it is malformed.
  [[nodiscard]] bool read(std::span<const std::uint8_t> body, std::uint64_t newest, std::uint64_t tick);

 private:
  struct Slot {
    std::uint64_t number = 0;
    std::uint64_t viewTime = 0;
  };
  [[nodiscard]] const Slot& slot(std::uint64_t number) const { return slots_[number % capacity]; }
  Word* target(std::uint64_t number) { return words_.data() + number % capacity * width_; }

  const TypeInfo* type_ = nullptr;
  std::size_t width_ = 0;
  std::uint64_t newest_ = 0;
  std::vector<Word> words_;
  std::vector<Slot> slots_{capacity};
};

/// A field that holds buttons or a choice, as opposed to an axis: one tick of it matters.
struct DiscreteField {
  std::uint32_t at = 0;    ///< Its first word.
  std::uint32_t bits = 0;  ///< How many of its bits could each be a button. Only 64 take two words.

  [[nodiscard]] std::uint64_t read(std::span<const Word> words) const {
    return words[at] | (bits == 64 ? std::uint64_t{words[at + 1]} << 32U : 0);
  }
  void write(std::span<Word> words, std::uint64_t value) const {
    words[at] = static_cast<Word>(value);
    if (bits == 64) words[at + 1] = static_cast<Word>(value >> 32U);
  }
};

std::vector<DiscreteField> discreteFields(const FieldInfo& root);

constexpr bool hasAllBits(std::uint64_t value, std::uint64_t bits) { return (value & bits) == bits; }

}  // namespace matchwood

// A client is sent its entities in pages of 64 slots. A page has two layers: the components that are common
// to all who see it, and the secret ones of an owner or team. A frame is one layer's quantized content at one
// tick.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "matchwood/protocol/items.hpp"

namespace matchwood::replication {

inline constexpr unsigned pageSlots = 64;

/// A set of a page's slots.
using Slots = std::uint64_t;
inline constexpr Slots allSlots = ~Slots{0};

constexpr Slots slotBit(unsigned slot) { return Slots{1} << slot; }
constexpr bool hasSlot(Slots slots, unsigned slot) { return ((slots >> slot) & 1) != 0; }
constexpr Slots firstSlots(std::size_t count) { return count >= pageSlots ? allSlots : slotBit(count) - 1; }
constexpr unsigned countSlots(Slots slots) { return static_cast<unsigned>(std::popcount(slots)); }

/// `for (unsigned slot : EachSlot{slots})`, lowest first.
struct EachSlot {
  Slots rest;

  [[nodiscard]] EachSlot begin() const { return *this; }
  [[nodiscard]] static EachSlot end() { return {0}; }
  unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(rest)); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachSlot&) const = default;
};

/// The slots for which `test` holds. It is asked about all of them, several at a time if it has no branch.
template <class Test>
Slots slotsWhere(Test test) {
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint8_t, pageSlots> passed;
  for (std::size_t slot = 0; slot < pageSlots; ++slot) passed[slot] = test(slot) ? 1 : 0;
  Slots slots = 0;
  // The product has the lowest bit of each of eight bytes in its top byte.
  for (const std::uint64_t eight : std::bit_cast<std::array<std::uint64_t, pageSlots / 8>>(passed))
    slots = slots >> 8 | (eight * 0x0102040810204080U & 0xFF00000000000000U);
  return slots;
}

/// A page too large for a datagram goes in parts, numbered as a binary heap: 1 is the whole page, 2 and 3 are
/// its halves, and 64 to 127 are its slots.
using PartNumber = std::uint8_t;
inline constexpr PartNumber wholePage = 1;

constexpr Slots slotsOf(PartNumber part) {
  const unsigned parts = std::bit_floor(unsigned{part});
  const unsigned size = pageSlots / parts;
  return (allSlots >> (pageSlots - size)) << ((part - parts) * size);
}

/// One component's values, by slot, up to the last slot that has it. Other slots hold zeros.
struct Block {
  Slots slots = 0;
  std::uint32_t offset = 0;  ///< Into `PageFrame::words`.
  std::uint32_t width = 0;   ///< Words for each slot.
  std::uint32_t component = 0;
  std::uint32_t firstBox = 0;  ///< As `offset` and `width`, for `PageFrame::boxes`.
  std::uint32_t boxes = 0;

  bool operator==(const Block&) const = default;
};

struct PageFrame {
  Slots present = 0;
  Slots left = 0;             ///< Empty slots whose last entity left view. Any other that went was destroyed.
  std::vector<Word> words;    // before the rest, since two frames are likeliest to differ here
  std::vector<Block> blocks;  ///< By rising component, and never empty ones.
  std::vector<BoxRef> boxes;
  std::array<Word, pageSlots> ids{};

  bool operator==(const PageFrame&) const = default;

  void clear();
  /// Appends a zeroed block. Pointers to the words of earlier ones do not survive this.
  const Block& addBlock(std::uint32_t component, Slots slots, std::size_t width, std::size_t boxesEach);
  /// An empty block if the frame has none of that component.
  [[nodiscard]] const Block& block(std::uint32_t component) const;

  Word* at(const Block& block, unsigned slot) { return words.data() + block.offset + slot * block.width; }
  [[nodiscard]] const Word* at(const Block& block, unsigned slot) const {
    return words.data() + block.offset + slot * block.width;
  }
  MutableAt value(const Block& block, unsigned slot) {
    return {at(block, slot), boxes.data() + block.firstBox + slot * block.boxes};
  }
  [[nodiscard]] ValueAt value(const Block& block, unsigned slot) const {
    return {at(block, slot), boxes.data() + block.firstBox + slot * block.boxes};
  }
  /// Copies a slot's value from a block of the same component.
  void copy(const Block& to, const PageFrame& source, const Block& from, unsigned slot);
};

/// In the place of a component that is too large for it, a page has a tag with this much added to its number.
/// The value then comes in a stream of its own.
inline constexpr std::uint32_t streamedMark = maxComponentTypes;

extern const PageFrame emptyFrame;

/// Whether two frames hold the same in `slots`.
bool sameIn(const PageFrame& first, const PageFrame& second, Slots slots);

/// Makes `out` from two frames that hold different parts of one page at one tick.
void combine(const PageFrame& first, const PageFrame& second, PageFrame& out);

/// A checksum of what a client holds in `slots`.
std::uint32_t checksum(const PageFrame& frame, Slots slots);

}  // namespace matchwood::replication

// Numbers and sets of slots, through a `RangeEncoder` or a `RangeDecoder`. As with those, each call takes the
// value to write and gives the value that was written or read.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/range_coder.hpp"
#include "pages/page_frame.hpp"

namespace matchwood::replication {

/// Chances that a flag is true.
namespace chance {
inline constexpr std::uint32_t rare = certain / 32, seldom = certain / 8, quarter = certain / 4,
                               even = certain / 2, likely = certain - quarter, usual = certain - seldom;
}

/// Up to 32 bits.
template <class Coder>
Word codeBits(Coder& coder, Word value, unsigned bits) {
  if (bits <= 16) return bits == 0 ? 0 : coder.oneOf(value, 1U << bits);
  const Word low = coder.oneOf(value & 0xffff, 1U << 16);
  return low | coder.oneOf(value >> 16, 1U << (bits - 16)) << 16;
}

/// Exp-Golomb: how many bits it has beyond `order`, one flag at a time, and then those bits.
template <class Coder>
Word codeGolomb(Coder& coder, Word value, unsigned order = 0) {
  const std::uint64_t shifted = value + (std::uint64_t{1} << order);
  unsigned top = order;
  while (top < 32 && coder.flag(shifted >> top > 1, chance::even)) ++top;
  const Word rest = codeBits(coder, static_cast<Word>(shifted & lowBits(top)), top);
  return static_cast<Word>(rest + (std::uint64_t{1} << top) - (std::uint64_t{1} << order));
}

template <class Coder>
std::int32_t codeSigned(Coder& coder, std::int32_t value, unsigned order) {
  return unzigzag(codeGolomb(coder, zigzag(value), order));
}

/// Which of `candidates` are `chosen`, given that some are.
template <class Coder>
Slots codeSome(Coder& coder, Slots chosen, Slots candidates) {
  unsigned left = countSlots(candidates);
  if (left == 1 || coder.flag(chosen == candidates, left > 4 ? chance::rare : chance::seldom))
    return candidates;
  Word wanted = left == 2 ? 1 : codeGolomb(coder, countSlots(chosen) - 1) + 1;
  if (wanted == 0 || wanted >= left) {
    coder.fail();
    return 0;
  }
  Slots found = 0;
  EachSlot next{candidates};
  for (; wanted > 1 && wanted < left; ++next, --left) {
    if (!coder.flag(hasSlot(chosen, *next), certain * wanted / left)) continue;
    found |= slotBit(*next);
    --wanted;
  }
  if (wanted == left) return found | next.rest;
  const Slots last = chosen & next.rest;
  for (Word rank = coder.oneOf(countSlots(next.rest & (last - 1)), left); rank > 0; --rank) ++next;
  return found | slotBit(*next);
}

/// `ofAny` is the chance that any is chosen.
template <class Coder>
Slots codeSubset(Coder& coder, Slots chosen, Slots candidates, std::uint32_t ofAny) {
  chosen &= candidates;
  return candidates != 0 && coder.flag(chosen != 0, ofAny) ? codeSome(coder, chosen, candidates) : 0;
}

/// A flag whose chance follows what it has been lately, within one layer.
class LearningFlag {
 public:
  explicit LearningFlag(std::uint32_t chance) : chance_(chance) {}

  template <class Coder>
  bool code(Coder& coder, bool value) {
    value = coder.flag(value, chance_);
    chance_ = (3 * chance_ + (value ? certain - chance::rare : chance::rare)) / 4;
    return value;
  }

 private:
  std::uint32_t chance_;
};

/// Bytes that were written as plain bits. The decoder's `bytes` are filled.
template <class Coder>
void codeBytes(Coder& coder, std::vector<std::uint8_t>& bytes, std::size_t limit) {
  const Word size = codeGolomb(coder, static_cast<Word>(bytes.size()), 2);
  if (size > limit) return coder.fail();
  bytes.resize(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(coder.oneOf(byte, 256));
}

}  // namespace matchwood::replication

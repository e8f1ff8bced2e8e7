// One whole value as bits, with no baseline: an input, a message, or a component that a client has not had.
//
// A value's words *in use* are all but those past the end of a string or list. A message may have room for
// far more than it holds, so whatever handles one touches only those.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Writes at most `field.maxBits` bits. Strings and lists cost their length, not their limit.
void pack(const FieldInfo& field, const Word* words, BitWriter& out);

/// Reads all `field.words` words. False when the bits end early or the value is not valid.
[[nodiscard]] bool unpack(const FieldInfo& field, BitReader& in, Word* words);

/// As `unpack`, and it leaves the other words as they were.
[[nodiscard]] bool unpackInUse(const FieldInfo& field, BitReader& in, Word* words);

/// How many bits `pack` writes.
std::size_t packedBits(const FieldInfo& field, const Word* words);

/// Appends the words in use, in order. It ends early at one that is out of range.
void gatherInUse(const FieldInfo& field, const Word* words, std::vector<Word>& gathered);
/// The reverse, which takes zeros once `gathered` runs out. Gives how many words are in use, or nothing if
/// one is out of range.
std::optional<std::size_t> spreadInUse(const FieldInfo& field, std::span<const Word> gathered, Word* words);

/// Room for a value in `scratch`, which only grows and is never cleared.
inline Word* roomFor(const TypeInfo& type, std::vector<Word>& scratch) {
  if (scratch.size() < type.words()) scratch.resize(type.words());
  return scratch.data();
}

/// Whether numbers are finite and in range, lengths are within their limits, and text is UTF-8.
[[nodiscard]] bool isValid(const FieldInfo& field, const Word* words);

/// The width in bits of each of a value's words, which delta coding treats as columns.
std::vector<std::uint8_t> wordWidths(const FieldInfo& field);

}  // namespace matchwood

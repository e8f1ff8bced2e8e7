// One whole value as bits, with no baseline: an input, a message, or a component that a client has not had.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Writes at most `field.maxBits` bits. Strings and lists cost their length, not their limit.
void pack(const FieldInfo& field, const Word* words, BitWriter& out);

/// Reads all `field.words` words. False when the bits end early or the value is not valid.
[[nodiscard]] bool unpack(const FieldInfo& field, BitReader& in, Word* words);

/// Whether numbers are finite and in range, lengths are within their limits, and text is UTF-8.
[[nodiscard]] bool isValid(const FieldInfo& field, const Word* words);

/// The width in bits of each of a value's words, which delta coding treats as columns.
std::vector<std::uint8_t> wordWidths(const FieldInfo& field);

}  // namespace matchwood

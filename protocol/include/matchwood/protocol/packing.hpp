// One whole value as plain bits: an input or a message. Its size bounds the work of reading it.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Strings and collections cost their length, not their limit.
void pack(const FieldInfo& field, ValueAt value, BitWriter& out);
[[nodiscard]] std::size_t packedBits(const FieldInfo& field, ValueAt value);

/// Keys may come in any order. False when the bits end early or the value is not valid.
[[nodiscard]] bool unpack(const FieldInfo& field, BitReader& in, MutableAt value);

/// Whether numbers are finite and in range, lengths are within their limits, and text is UTF-8.
[[nodiscard]] bool isValid(const FieldInfo& field, ValueAt value);

/// The width in bits of each of a value's words, which delta coding treats as columns.
std::vector<std::uint8_t> wordWidths(const FieldInfo& field);

}  // namespace matchwood

// The words of each kind of field, to and from plain values.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/items.hpp"

namespace matchwood::quantize {

/// No component of a unit quaternion but the largest is further from zero.
inline constexpr double quaternionLimit = std::numbers::sqrt2 / 2;

/// Throws `std::invalid_argument`, naming the field.
[[noreturn]] void reject(const std::string& path, const std::string& fault);

/// The word of a value that is not NaN, on a field's grid of steps. The ends of the range are exact.
inline Word onGrid(const FieldInfo& field, double value, double min, double max) {
  if (value <= min) return 0;
  if (value >= max) return field.maxWord;
  const auto word = static_cast<std::int64_t>(value / field.step - static_cast<double>(field.lowest) + 0.5);
  return static_cast<Word>(std::min<std::int64_t>(word, field.maxWord));
}

Repair setNumber(const FieldInfo& field, double value, Word* words);
double getNumber(const FieldInfo& field, const Word* words);

/// For `Bool`, `Int`, `Int64` and `UInt64`. An unsigned value above 2^63 is passed as its bit pattern.
Repair setInteger(const FieldInfo& field, std::int64_t value, bool isUnsigned, Word* words);
std::int64_t getInteger(const FieldInfo& field, const Word* words);

Repair setText(const FieldInfo& field, std::string_view text, MutableAt value);
std::string_view getText(const FieldInfo& field, ValueAt value);
Repair setBlob(const FieldInfo& field, std::span<const std::uint8_t> bytes, MutableAt value);
bool isUtf8(std::string_view text);

/// Components in the order x, y, z, w.
using Rotation = std::array<double, 4>;
Repair setRotation(const FieldInfo& field, Rotation rotation, Word* words);
Rotation getRotation(const FieldInfo& field, const Word* words);

/// The largest value of one of a scalar's words. A quaternion's first says which component is left out.
inline Word maxOfWord(const FieldInfo& scalar, std::uint32_t word) {
  return scalar.kind == FieldKind::Quaternion && word == 0 ? 3 : scalar.maxWord;
}
/// The bits that say how many items or bytes a field has, or which alternative. None for a struct or an
/// array.
inline unsigned lengthBits(const FieldInfo& field) {
  return field.kind == FieldKind::Array ? 0 : bitsFor(field.maxWord);
}

bool isValidScalar(const FieldInfo& field, const Word* words);
bool hasValidBytes(const FieldInfo& field, ValueAt value);
/// Its size when packed, with `perBox` more for each box.
std::size_t sizeInBits(const FieldInfo& field, ValueAt value, std::size_t perBox);

}  // namespace matchwood::quantize

// The words of each kind of field, to and from plain values.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "matchwood/protocol/codec.hpp"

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

Repair setText(const FieldInfo& field, std::string_view text, Word* words);
std::string_view getText(const Word* words);
bool isUtf8(std::string_view text);

/// Components in the order x, y, z, w.
using Rotation = std::array<double, 4>;
Repair setRotation(const FieldInfo& field, Rotation rotation, Word* words);
Rotation getRotation(const FieldInfo& field, const Word* words);

/// The items of an array or list: how many are in use, and the word at which each starts.
inline std::size_t itemCount(const FieldInfo& field, const Word* words) {
  return field.kind == FieldKind::List ? words[0] : field.count;
}
inline std::size_t itemOffset(const FieldInfo& field, std::size_t index) {
  return (field.kind == FieldKind::List ? 1 : 0) + index * field.children.front().words;
}

/// Sets a list's length. The items that it drops or adds become zero, so that equal lists have equal words.
Repair setLength(const FieldInfo& field, std::size_t items, Word* words);

}  // namespace matchwood::quantize

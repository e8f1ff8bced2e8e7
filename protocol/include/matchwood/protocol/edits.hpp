// A component's bits: whole, with repeated items as runs, or as the edit that makes it from an earlier value.
// docs/protocol.md gives every bit.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// A box may take this much more than it does when packed.
inline constexpr std::size_t wholeBitsPerBox = 2;

void writeWhole(const FieldInfo& field, ValueAt value, BitWriter& out);
/// The most that `writeWhole` takes, which is also the measure of a value's size.
[[nodiscard]] std::size_t wholeBitsAtMost(const FieldInfo& field, ValueAt value);
/// The same for the largest value of a field.
[[nodiscard]] std::size_t wholeBitsAtMost(const FieldInfo& field);

void writeEdit(const FieldInfo& field, ValueAt before, ValueAt after, BitWriter& out);

// These give false for bits that end early, or make a value that is not valid.

/// Into zeros.
[[nodiscard]] bool readWhole(const FieldInfo& field, BitReader& in, MutableAt value);
/// Over the earlier value.
[[nodiscard]] bool readEdit(const FieldInfo& field, BitReader& in, MutableAt value);

/// The field of each of a value's own boxes, in order.
std::vector<const FieldInfo*> boxedFields(const FieldInfo& field);
/// The edits to those boxes alone, for a value whose words travel in another way.
void writeBoxEdits(std::span<const FieldInfo* const> fields, const BoxRef* before, const BoxRef* after,
                   BitWriter& out);
/// It also refuses a box that would take more than `maxBits` whole.
[[nodiscard]] bool readBoxEdits(std::span<const FieldInfo* const> fields, std::size_t maxBits, BitReader& in,
                                BoxRef* boxes);

}  // namespace matchwood

// The items and bytes of a field, whether they lie among its words or in a box.
#pragma once

#include <bit>

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

struct Items {
  const FieldInfo* item;
  ValueAt first;
  std::size_t count;

  ValueAt operator[](std::size_t index) const { return first.item(*item, index); }
};

/// For a field that `hasItems`.
Items itemsOf(const FieldInfo& field, ValueAt value);
/// Gives the first of `count` items, which may then be written. Those that were there stay, and others are
/// zeros.
MutableAt resizeItems(const FieldInfo& field, MutableAt value, std::size_t count);

/// For a field that `hasBytes`.
std::span<const std::uint8_t> bytesOf(const FieldInfo& field, ValueAt value);
/// Replaces its bytes. `bytes` must not be its own.
void setBytes(const FieldInfo& field, MutableAt value, std::span<const std::uint8_t> bytes);

/// The child that a variant holds.
inline const FieldInfo& alternativeOf(const FieldInfo& variant, ValueAt value) {
  return variant.children[value.words[0]];
}
/// Makes a variant hold that child, with zeros unless it did already, and gives the child's place.
MutableAt chooseAlternative(const FieldInfo& variant, MutableAt value, std::size_t index);

void copyValue(const FieldInfo& field, ValueAt from, MutableAt to);
void clearValue(const FieldInfo& field, MutableAt value);
[[nodiscard]] bool sameBox(const BoxRef& one, const BoxRef& other);
[[nodiscard]] bool sameValue(const FieldInfo& field, ValueAt one, ValueAt other);
/// Has `value` share those of its boxes that `earlier` has the like of.
void shareBoxes(const FieldInfo& field, ValueAt earlier, MutableAt value);

/// FNV-1a over words, with a rotation so that high bits reach low ones.
inline constexpr std::uint32_t checksumSeed = 0x811c9dc5;
[[nodiscard]] inline std::uint32_t checksumOfWord(Word word, std::uint32_t hash) {
  return std::rotl((hash ^ word) * 0x01000193U, 13);
}
/// Continues `hash` over `words` words, and then over `boxes` boxes with all that is in them.
[[nodiscard]] std::uint32_t checksumOfValue(ValueAt value, std::size_t words, std::size_t boxes,
                                            std::uint32_t hash);

}  // namespace matchwood

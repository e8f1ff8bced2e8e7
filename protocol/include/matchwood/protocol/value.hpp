// A value as both ends hold it: unsigned 32-bit *words*, already quantized.
//
// Numbers, and whatever else is small, have words at fixed places. A collection, or a long string, has a
// *box* in their place, which holds its items in the same way and takes only the room that they need. Values
// share the boxes that they have in common, so a box that has been shared is never written.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <vector>

namespace matchwood {

using Word = std::uint32_t;

struct ItemBox;
/// Null for one that is empty, or for an array of zeros.
using BoxRef = std::shared_ptr<const ItemBox>;

/// Where a field's words and boxes begin. A field without boxes needs only the first.
template <class W, class B>
struct ValuePointer {
  ValuePointer(W* firstWord = nullptr, B* firstBox = nullptr) : words(firstWord), boxes(firstBox) {}
  template <std::same_as<Word> Other>
    requires std::is_const_v<W>
  ValuePointer(ValuePointer<Other, BoxRef> other) : words(other.words), boxes(other.boxes) {}

  /// Of a struct's member, given its `FieldInfo`.
  [[nodiscard]] ValuePointer member(const auto& child) const {
    return {words + child.offset, boxes + child.firstBox};
  }
  /// Counting from this item.
  [[nodiscard]] ValuePointer item(const auto& info, std::size_t index) const {
    return {words + index * info.words, boxes + index * info.boxes};
  }

  W* words;
  B* boxes;
};
using ValueAt = ValuePointer<const Word, const BoxRef>;
using MutableAt = ValuePointer<Word, BoxRef>;

struct Quantized {
  std::vector<Word> words;
  std::vector<BoxRef> boxes;

  /// Zeros for `count` values of a `FieldInfo`.
  static Quantized blank(const auto& field, std::size_t count = 1) {
    return {std::vector<Word>(count * field.words), std::vector<BoxRef>(count * field.boxes)};
  }
  static Quantized copyOf(const auto& field, ValueAt value) {
    return {{value.words, value.words + field.words}, {value.boxes, value.boxes + field.boxes}};
  }

  /// Makes room for a value of that field, in memory that is used again and again.
  MutableAt roomFor(const auto& field) {
    words.resize(field.words);
    boxes.assign(field.boxes, nullptr);
    return at();
  }

  [[nodiscard]] ValueAt at() const { return {words.data(), boxes.data()}; }
  [[nodiscard]] MutableAt at() { return {words.data(), boxes.data()}; }
  /// Boxes count as equal only when they are shared.
  bool operator==(const Quantized&) const = default;
};

struct ItemBox : Quantized {
  std::uint32_t count = 0;  ///< Of items, or of bytes, which lie four to a word.
};

}  // namespace matchwood

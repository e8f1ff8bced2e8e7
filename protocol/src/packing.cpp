#include "matchwood/protocol/packing.hpp"

#include "matchwood/protocol/keys.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using quantize::lengthBits;
using quantize::maxOfWord;

bool unpackBytes(const FieldInfo& field, BitReader& in, MutableAt value) {
  const Word size = in.read(lengthBits(field));
  if (size > field.count || size > in.bitsLeft() / 8) return false;
  thread_local std::vector<std::uint8_t> bytes;
  bytes.resize(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(in.read(8));
  setBytes(field, value, bytes);
  return quantize::hasValidBytes(field, value);
}

bool unpackField(const FieldInfo& field, BitReader& in, MutableAt value) {
  if (field.isScalar()) {
    for (std::uint32_t word = 0; word < field.words; ++word)
      value.words[word] = in.read(bitsFor(maxOfWord(field, word)));
    return quantize::isValidScalar(field, value.words) && !in.failed();
  }
  if (field.hasBytes()) return unpackBytes(field, in, value);
  if (field.hasItems()) {
    const FieldInfo& item = field.children.front();
    const Word count = field.kind == FieldKind::Array ? field.count : in.read(lengthBits(field));
    // An item takes at least a bit.
    if (count > field.count || count > in.bitsLeft()) return false;
    const MutableAt first = resizeItems(field, value, count);
    for (std::size_t index = 0; index < count; ++index) {
      if (!unpackField(item, in, first.item(item, index))) return false;
    }
    if (field.hasKeys()) sortKeys(field, value);
    return true;
  }
  if (field.kind == FieldKind::Variant) {
    const Word index = in.read(lengthBits(field));
    return index <= field.maxWord &&
           unpackField(field.children[index], in, chooseAlternative(field, value, index));
  }
  return std::ranges::all_of(
      field.children, [&](const FieldInfo& child) { return unpackField(child, in, value.member(child)); });
}

void listWidths(const FieldInfo& field, std::vector<std::uint8_t>& widths) {
  const auto add = [&](std::size_t bits) { widths.push_back(static_cast<std::uint8_t>(bits)); };
  if (field.isBoxed) return;
  if (field.isScalar()) {
    for (std::uint32_t word = 0; word < field.words; ++word) add(bitsFor(maxOfWord(field, word)));
    return;
  }
  if (lengthBits(field) != 0) add(lengthBits(field));
  for (std::size_t byte = 0; field.hasBytes() && byte < field.count; byte += 4)
    add(8 * std::min<std::size_t>(4, field.count - byte));
  for (std::size_t round = 0; round < (field.hasItems() ? field.count : 1); ++round) {
    for (const FieldInfo& child : field.children) listWidths(child, widths);
  }
}

}  // namespace

void pack(const FieldInfo& field, ValueAt value, BitWriter& out) {
  if (field.isScalar()) {
    for (std::uint32_t word = 0; word < field.words; ++word)
      out.write(value.words[word], bitsFor(maxOfWord(field, word)));
  } else if (field.hasBytes()) {
    const std::span<const std::uint8_t> bytes = bytesOf(field, value);
    out.write(static_cast<Word>(bytes.size()), lengthBits(field));
    for (const std::uint8_t byte : bytes) out.write(byte, 8);
  } else if (field.hasItems()) {
    const Items items = itemsOf(field, value);
    if (field.kind != FieldKind::Array) out.write(static_cast<Word>(items.count), lengthBits(field));
    for (std::size_t index = 0; index < items.count; ++index) pack(*items.item, items[index], out);
  } else if (field.kind == FieldKind::Variant) {
    const FieldInfo& held = alternativeOf(field, value);
    out.write(value.words[0], lengthBits(field));
    pack(held, value.member(held), out);
  } else {
    for (const FieldInfo& child : field.children) pack(child, value.member(child), out);
  }
}

std::size_t packedBits(const FieldInfo& field, ValueAt value) {
  return quantize::sizeInBits(field, value, 0);
}

bool unpack(const FieldInfo& field, BitReader& in, MutableAt value) {
  clearValue(field, value);
  return unpackField(field, in, value) && !in.failed();
}

bool isValid(const FieldInfo& field, ValueAt value) {
  if (field.isScalar()) return quantize::isValidScalar(field, value.words);
  if (!field.isBoxed && lengthBits(field) != 0 && value.words[0] > field.maxWord) return false;
  if (field.hasBytes()) return quantize::hasValidBytes(field, value);
  if (field.hasItems()) {
    const Items items = itemsOf(field, value);
    for (std::size_t index = 0; index < items.count; ++index) {
      if (!isValid(*items.item, items[index])) return false;
    }
    return true;
  }
  if (field.kind == FieldKind::Variant)
    return isValid(alternativeOf(field, value), value.member(alternativeOf(field, value)));
  return std::ranges::all_of(field.children,
                             [&](const FieldInfo& child) { return isValid(child, value.member(child)); });
}

std::vector<std::uint8_t> wordWidths(const FieldInfo& field) {
  std::vector<std::uint8_t> widths;
  listWidths(field, widths);
  return widths;
}

}  // namespace matchwood

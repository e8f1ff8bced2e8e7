#include "matchwood/protocol/items.hpp"

#include <algorithm>
#include <cstring>

namespace matchwood {
namespace {

std::size_t lengthWords(const FieldInfo& field) { return field.kind == FieldKind::Array ? 0 : 1; }

/// The box itself if nothing else has it, or else a copy in its place.
ItemBox& ownBox(BoxRef& box) {
  if (box.use_count() != 1) box = box ? std::make_shared<ItemBox>(*box) : std::make_shared<ItemBox>();
  return const_cast<ItemBox&>(*box);
}

}  // namespace

Items itemsOf(const FieldInfo& field, ValueAt value) {
  const FieldInfo* item = &field.children.front();
  if (!field.isBoxed) {
    return {item,
            {value.words + lengthWords(field), value.boxes},
            lengthWords(field) == 0 ? field.count : value.words[0]};
  }
  const ItemBox* box = value.boxes[0] ? value.boxes[0].get() : field.zeros.get();
  return box ? Items{item, box->at(), box->count} : Items{item, {}, 0};
}

MutableAt resizeItems(const FieldInfo& field, MutableAt value, std::size_t count) {
  const FieldInfo& item = field.children.front();
  if (!field.isBoxed) {
    const MutableAt first{value.words + lengthWords(field), value.boxes};
    if (lengthWords(field) != 0) value.words[0] = static_cast<Word>(count);
    std::fill(first.item(item, count).words, value.words + field.words, 0);
    std::fill(first.item(item, count).boxes, value.boxes + field.boxes, nullptr);
    return first;
  }
  if (count == 0) {
    value.boxes[0] = nullptr;
    return {};
  }
  ItemBox& box = ownBox(value.boxes[0]);
  box.count = static_cast<std::uint32_t>(count);
  box.words.resize(count * item.words);
  box.boxes.resize(count * item.boxes);
  if (box.words.capacity() > 4 * box.words.size()) box.words.shrink_to_fit();
  if (box.boxes.capacity() > 4 * box.boxes.size()) box.boxes.shrink_to_fit();
  return box.at();
}

std::span<const std::uint8_t> bytesOf(const FieldInfo& field, ValueAt value) {
  if (!field.isBoxed) return {reinterpret_cast<const std::uint8_t*>(value.words + 1), value.words[0]};
  const ItemBox* box = value.boxes[0].get();
  if (!box) return {};
  return {reinterpret_cast<const std::uint8_t*>(box->words.data()), box->count};
}

void setBytes(const FieldInfo& field, MutableAt value, std::span<const std::uint8_t> bytes) {
  clearValue(field, value);
  if (bytes.empty()) return;
  const auto size = static_cast<Word>(bytes.size());
  if (field.isBoxed) {
    ItemBox& box = ownBox(value.boxes[0]);
    box.count = size;
    box.words.resize((bytes.size() + 3) / 4);
    std::memcpy(box.words.data(), bytes.data(), size);
  } else {
    value.words[0] = size;
    std::memcpy(value.words + 1, bytes.data(), size);
  }
}

MutableAt chooseAlternative(const FieldInfo& variant, MutableAt value, std::size_t index) {
  for (const FieldInfo& child : variant.children) {
    if (&child != &variant.children[index]) clearValue(child, value.member(child));
  }
  value.words[0] = static_cast<Word>(index);
  return value.member(variant.children[index]);
}

void copyValue(const FieldInfo& field, ValueAt from, MutableAt to) {
  std::copy_n(from.words, field.words, to.words);
  std::copy_n(from.boxes, field.boxes, to.boxes);
}

void clearValue(const FieldInfo& field, MutableAt value) {
  std::fill_n(value.words, field.words, 0);
  std::fill_n(value.boxes, field.boxes, nullptr);
}

bool sameBox(const BoxRef& one, const BoxRef& other) {
  if (one == other) return true;
  return one && other && one->count == other->count && one->words == other->words &&
         std::ranges::equal(one->boxes, other->boxes, sameBox);
}

bool sameValue(const FieldInfo& field, ValueAt one, ValueAt other) {
  for (std::uint32_t word = 0; word < field.words; ++word) {
    if (one.words[word] != other.words[word]) return false;
  }
  return std::equal(one.boxes, one.boxes + field.boxes, other.boxes, sameBox);
}

void shareBoxes(const FieldInfo& field, ValueAt earlier, MutableAt value) {
  for (std::uint32_t box = 0; box < field.boxes; ++box) {
    if (sameBox(earlier.boxes[box], value.boxes[box])) value.boxes[box] = earlier.boxes[box];
  }
}

std::uint32_t checksumOfValue(ValueAt value, std::size_t words, std::size_t boxes, std::uint32_t hash) {
  for (const Word word : std::span{value.words, words}) hash = checksumOfWord(word, hash);
  for (const BoxRef& box : std::span{value.boxes, boxes}) {
    hash = checksumOfWord(box ? box->count : 0, hash);
    if (box) hash = checksumOfValue(box->at(), box->words.size(), box->boxes.size(), hash);
  }
  return hash;
}

}  // namespace matchwood

#include "matchwood/protocol/keys.hpp"

#include <algorithm>
#include <numeric>

#include "quantize.hpp"

namespace matchwood {

std::strong_ordering compareKeys(const FieldInfo& key, ValueAt one, ValueAt other) {
  if (key.kind == FieldKind::Int64)
    return quantize::getInteger(key, one.words) <=> quantize::getInteger(key, other.words);
  if (key.kind == FieldKind::UInt64)
    return std::pair{one.words[1], one.words[0]} <=> std::pair{other.words[1], other.words[0]};
  if (key.isScalar()) return one.words[0] <=> other.words[0];
  if (key.hasBytes()) {
    const auto first = bytesOf(key, one);
    const auto second = bytesOf(key, other);
    return std::lexicographical_compare_three_way(first.begin(), first.end(), second.begin(), second.end());
  }
  std::strong_ordering order = std::strong_ordering::equal;
  if (key.kind == FieldKind::Array) {
    const Items first = itemsOf(key, one);
    const Items second = itemsOf(key, other);
    for (std::size_t index = 0; index < key.count && std::is_eq(order); ++index)
      order = compareKeys(*first.item, first[index], second[index]);
    return order;
  }
  for (auto child = key.children.begin(); child != key.children.end() && std::is_eq(order); ++child)
    order = compareKeys(*child, one.member(*child), other.member(*child));
  return order;
}

std::optional<std::size_t> indexOfKey(const FieldInfo& keyed, ValueAt value, ValueAt key) {
  const Items items = itemsOf(keyed, value);
  for (std::size_t low = 0, high = items.count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    const std::strong_ordering order = compareKeys(keyOf(keyed), items[middle], key);
    if (std::is_eq(order)) return middle;
    std::is_lt(order) ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

bool hasKeysInOrder(const FieldInfo& keyed, ValueAt value) {
  const Items items = itemsOf(keyed, value);
  for (std::size_t index = 1; index < items.count; ++index) {
    if (std::is_gteq(compareKeys(keyOf(keyed), items[index - 1], items[index]))) return false;
  }
  return true;
}

bool sortKeys(const FieldInfo& keyed, MutableAt value) {
  const FieldInfo& key = keyOf(keyed);
  const Items items = itemsOf(keyed, value);
  const auto isEmptyReference = [&](std::size_t index) {
    return key.kind == FieldKind::Entity && items[index].words[0] == 0;
  };
  if (items.count == 0 || (!isEmptyReference(0) && hasKeysInOrder(keyed, value))) return true;

  std::vector<std::uint32_t> order(items.count);
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, isEmptyReference);
  const auto compare = [&](std::uint32_t one, std::uint32_t other) {
    return compareKeys(key, items[one], items[other]);
  };
  std::ranges::sort(order, [&](std::uint32_t one, std::uint32_t other) {
    const std::strong_ordering byKey = compare(one, other);
    return std::is_eq(byKey) ? one < other : std::is_lt(byKey);
  });
  const auto repeats = std::ranges::unique(
      order, [&](std::uint32_t one, std::uint32_t other) { return std::is_eq(compare(one, other)); });
  const std::size_t kept = order.size() - repeats.size();

  Quantized sorted = Quantized::blank(*items.item, kept);
  for (std::size_t index = 0; index < kept; ++index)
    copyValue(*items.item, items[order[index]], sorted.at().item(*items.item, index));
  clearValue(keyed, value);
  const MutableAt first = resizeItems(keyed, value, kept);
  std::ranges::copy(sorted.words, first.words);
  std::ranges::move(sorted.boxes, first.boxes);
  return repeats.empty();
}

void eachReference(const FieldInfo& field, ValueAt value, const std::function<void(NetId)>& visit) {
  if (!field.hasReferences) return;
  if (field.kind == FieldKind::Entity) {
    if (value.words[0] != 0) visit(NetId{value.words[0]});
  } else if (field.hasItems()) {
    const Items items = itemsOf(field, value);
    for (std::size_t index = 0; index < items.count; ++index) eachReference(*items.item, items[index], visit);
  } else if (field.kind == FieldKind::Variant) {
    const FieldInfo& held = alternativeOf(field, value);
    eachReference(held, value.member(held), visit);
  } else {
    for (const FieldInfo& child : field.children) eachReference(child, value.member(child), visit);
  }
}

void mapReferences(const FieldInfo& field, MutableAt value, const std::function<NetId(NetId)>& map) {
  if (!field.hasReferences) return;
  if (field.kind == FieldKind::Entity) {
    if (value.words[0] != 0) value.words[0] = static_cast<Word>(map(NetId{value.words[0]}));
  } else if (field.hasItems()) {
    const FieldInfo& item = field.children.front();
    const std::size_t count = itemsOf(field, value).count;
    const MutableAt first = resizeItems(field, value, count);
    for (std::size_t index = 0; index < count; ++index) mapReferences(item, first.item(item, index), map);
    if (field.hasKeys() && keyOf(field).hasReferences) sortKeys(field, value);
  } else if (field.kind == FieldKind::Variant) {
    const FieldInfo& held = alternativeOf(field, value);
    mapReferences(held, value.member(held), map);
  } else {
    for (const FieldInfo& child : field.children) mapReferences(child, value.member(child), map);
  }
}

}  // namespace matchwood

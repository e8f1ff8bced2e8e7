// The order in which sets and maps hold their items, and the references in a value, which can be keys too.
#pragma once

#include <compare>
#include <functional>

#include "matchwood/protocol/items.hpp"

namespace matchwood {

/// The field by which the items of a set or map are ordered. It starts where its item does.
inline const FieldInfo& keyOf(const FieldInfo& keyed) {
  const FieldInfo& item = keyed.children.front();
  return keyed.kind == FieldKind::Map ? item.children.front() : item;
}

/// Integers by value, text by its bytes, and structs and arrays by one member after another.
[[nodiscard]] std::strong_ordering compareKeys(const FieldInfo& key, ValueAt one, ValueAt other);
/// Where a set or map has that key.
[[nodiscard]] std::optional<std::size_t> indexOfKey(const FieldInfo& keyed, ValueAt value, ValueAt key);
/// Whether each key of a set or map is above the one before.
[[nodiscard]] bool hasKeysInOrder(const FieldInfo& keyed, ValueAt value);
/// Puts a set or map in order, and drops items whose key is an empty reference. False if keys repeated, of
/// which the first is kept.
bool sortKeys(const FieldInfo& keyed, MutableAt value);

/// Calls `visit` for each reference in a valid value, other than empty ones.
void eachReference(const FieldInfo& field, ValueAt value, const std::function<void(NetId)>& visit);
/// Replaces each of those by what `map` gives for it.
void mapReferences(const FieldInfo& field, MutableAt value, const std::function<NetId(NetId)>& map);

}  // namespace matchwood

// The functions that reach into each kind of container once its type is erased.
#pragma once

#include <variant>

#include "matchwood/protocol/member.hpp"

namespace matchwood::field_detail {

/// Any container of unique keys, ordered or not, from the standard library or elsewhere.
template <class T>
concept IsKeyed = requires(T& keyed, typename T::value_type item) {
  typename T::key_type;
  keyed.insert(std::move(item)).second;
};
template <class T>
concept IsMap = IsKeyed<T> && requires { typename T::mapped_type; };
template <class T>
concept IsSet = IsKeyed<T> && !IsMap<T>;

/// An item whose key can be written. It is laid out as the container's own.
template <class T>
struct KeyedItem : std::type_identity<typename T::key_type> {};
template <IsMap T>
struct KeyedItem<T> : std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>> {};

template <class List>
inline constexpr ListAccess listAccess{
    [](const void* list) { return static_cast<const List*>(list)->size(); },
    [](const void* list) -> const void* { return static_cast<const List*>(list)->data(); },
    [](void* list, std::size_t size) -> void* {
      static_cast<List*>(list)->resize(size);
      return static_cast<List*>(list)->data();
    }};

template <class Maybe>
inline constexpr ListAccess optionalAccess{
    [](const void* list) -> std::size_t { return static_cast<const Maybe*>(list)->has_value() ? 1 : 0; },
    [](const void* list) -> const void* {
      const Maybe& maybe = *static_cast<const Maybe*>(list);
      return maybe ? std::addressof(*maybe) : nullptr;
    },
    [](void* list, std::size_t size) -> void* {
      Maybe& maybe = *static_cast<Maybe*>(list);
      if (size > 0) return std::addressof(maybe ? *maybe : maybe.emplace(typename Maybe::value_type{}));
      maybe.reset();
      return nullptr;
    }};

template <class Keyed, class Item = typename KeyedItem<Keyed>::type>
inline constexpr KeyedAccess keyedAccess{
    [](const void* keyed) -> std::size_t { return static_cast<const Keyed*>(keyed)->size(); },
    [](const void* keyed, std::vector<const void*>& items) {
      for (const auto& item : *static_cast<const Keyed*>(keyed)) items.push_back(std::addressof(item));
    },
    [](std::size_t count) {
      return std::shared_ptr<void>{new Item[count](), [](Item* items) { delete[] items; }};
    },
    [](void* keyed, void* items, std::size_t count) {
      Keyed& into = *static_cast<Keyed*>(keyed);
      into.clear();
      for (std::size_t index = 0; index < count; ++index)
        into.insert(into.end(), std::move(static_cast<Item*>(items)[index]));
    }};

template <class Variant, std::size_t Index = 0>
void* chooseIn(void* variant, std::size_t index) {
  if constexpr (Index + 1 < std::variant_size_v<Variant>) {
    if (index != Index) return chooseIn<Variant, Index + 1>(variant, index);
  }
  Variant& held = *static_cast<Variant*>(variant);
  if (held.index() != Index) held.template emplace<Index>(std::variant_alternative_t<Index, Variant>{});
  return std::get_if<Index>(&held);
}

template <class Variant>
inline constexpr VariantAccess variantAccess{
    [](const void* variant) {
      const Variant& held = *static_cast<const Variant*>(variant);
      return std::pair{
          held.index(),
          std::visit([](const auto& value) -> const void* { return std::addressof(value); }, held)};
    },
    &chooseIn<Variant>};

}  // namespace matchwood::field_detail

// Works out a `Member` from a C++ type.
#pragma once

#include <array>
#include <concepts>
#include <type_traits>

#include "matchwood/protocol/container_access.hpp"
#include "matchwood/protocol/grid.hpp"
#include "matchwood/protocol/ids.hpp"

namespace matchwood::field_detail {

template <class T>
concept EntityHandle = std::is_trivially_copyable_v<T> && requires(const T& handle) {
  handle.index();
  static_cast<bool>(handle);
};

template <class T>
concept HasAxes = requires {
  requires std::is_member_object_pointer_v<decltype(&T::x)>;
  requires std::is_arithmetic_v<decltype(T::x)>;
  requires std::is_arithmetic_v<decltype(T::y)>;
};

template <class T, template <class...> class Template>
inline constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool isA<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool isArray = false;
template <class T, std::size_t Length>
inline constexpr bool isArray<std::array<T, Length>> = true;

/// What a container holds: its items, or a map's values.
template <class T>
auto itemTypeOf() {
  if constexpr (IsMap<T>) {
    return std::type_identity<typename T::mapped_type>{};
  } else if constexpr (isA<T, Grid>) {
    return std::type_identity<typename decltype(T::cells)::value_type>{};
  } else if constexpr (IsSet<T> || isArray<T> || isA<T, std::vector> || isA<T, std::optional>) {
    return std::type_identity<typename T::value_type>{};
  } else {
    return std::type_identity<void>{};
  }
}
template <class T>
using ItemOf = typename decltype(itemTypeOf<T>())::type;

/// What is inside all of T's containers.
template <class T, class Item = ItemOf<T>>
struct Innermost : Innermost<Item> {};
template <class T>
struct Innermost<T, void> : std::type_identity<T> {};

template <class Class, class Value>
std::size_t offsetOf(Value Class::* pointer) {
  // Only addresses are taken, so the class need not be constructible.
  static const union Storage {
    Storage() : unused{} {}
    ~Storage() {}
    char unused;
    Class object;
  } storage;
  return static_cast<std::size_t>(reinterpret_cast<const char*>(&(storage.object.*pointer)) -
                                  reinterpret_cast<const char*>(&storage.object));
}

template <class T>
constexpr Native integerNative() {
  constexpr int widthRank = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  return static_cast<Native>(static_cast<int>(Native::I8) + 2 * widthRank + (std::is_signed_v<T> ? 0 : 1));
}

template <class T>
Member memberOfType();

template <class Class, class Value>
Member memberAt(std::string name, Value Class::* pointer) {
  Member member = memberOfType<Value>();
  member.name = std::move(name);
  member.offset = offsetOf(pointer);
  return member;
}

template <class... Alternatives>
void addAlternatives(Member& member, const std::variant<Alternatives...>* /*type*/) {
  member.children = {memberOfType<Alternatives>()...};
  for (std::size_t index = 0; index < member.children.size(); ++index)
    member.children[index].name = std::to_string(index);
}

template <class T>
void describeContainer(Member& member) {
  if constexpr (isA<T, Grid>) {
    member.native = Native::Grid;
    member.children = {memberAt<T>("width", &T::width), memberAt<T>("height", &T::height),
                       memberAt<T>("cells", &T::cells)};
  } else if constexpr (IsMap<T>) {
    using Entry = typename KeyedItem<T>::type;
    member.native = Native::Map;
    member.keyed = &keyedAccess<T>;
    member.children.push_back(
        {.size = sizeof(Entry),
         .children = {memberAt<Entry>("key", &Entry::first), memberAt<Entry>("value", &Entry::second)}});
  } else {
    member.children.push_back(memberOfType<ItemOf<T>>());
    if constexpr (IsSet<T>) {
      member.native = Native::Set;
      member.keyed = &keyedAccess<T>;
    } else if constexpr (isArray<T>) {
      member.native = Native::Array;
      member.arrayLength = std::tuple_size_v<T>;
    } else if constexpr (isA<T, std::optional>) {
      member.native = Native::Optional;
      member.list = &optionalAccess<T>;
    } else {
      static_assert(!std::same_as<ItemOf<T>, bool>,
                    "std::vector<bool> has no addressable items: use std::uint8_t");
      member.native = Native::List;
      member.list = &listAccess<T>;
    }
  }
}

template <class T>
Member memberOfType() {
  Member member;
  member.size = sizeof(T);
  if constexpr (std::same_as<T, bool>) {
    member.native = Native::Bool;
  } else if constexpr (std::same_as<T, NetId>) {
    member.native = Native::NetId;
  } else if constexpr (std::is_enum_v<T>) {
    return memberOfType<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    member.native = integerNative<T>();
  } else if constexpr (std::same_as<T, float>) {
    member.native = Native::F32;
  } else if constexpr (std::same_as<T, double>) {
    member.native = Native::F64;
  } else if constexpr (std::same_as<T, std::string>) {
    member.native = Native::String;
  } else if constexpr (EntityHandle<T>) {
    member.native = Native::Entity;
  } else if constexpr (!std::is_void_v<ItemOf<T>>) {
    describeContainer<T>(member);
  } else if constexpr (isA<T, std::variant>) {
    member.native = Native::Variant;
    member.variant = &variantAccess<T>;
    addAlternatives(member, static_cast<const T*>(nullptr));
  } else if constexpr (HasAxes<T>) {
    member.children.push_back(memberAt<T>("x", &T::x));
    member.children.push_back(memberAt<T>("y", &T::y));
    if constexpr (requires { &T::z; }) member.children.push_back(memberAt<T>("z", &T::z));
    if constexpr (requires { &T::z, &T::w; }) member.children.push_back(memberAt<T>("w", &T::w));
    member.native = member.children.size() == 4 ? Native::Quaternion : Native::Vector;
    // Anything with more in it than its axes is a struct, or the rest would be left out unnoticed.
    if (sizeof(T) > member.children.size() * sizeof(T::x)) {
      member.native = Native::Struct;
      member.children.clear();
    }
  } else {
    static_assert(std::is_class_v<T>,
                  "a field is a number, enum, string, entity, vector, collection or struct");
    member.isEmpty = std::is_empty_v<T>;
  }
  return member;
}

}  // namespace matchwood::field_detail

// Declares which members of a struct travel, and how precisely.
//
//   const mw::Fields<Ship> shipFields{mw::field("at", &Ship::at).range(0, 200).step(0.01),
//                                     mw::field("heading", &Ship::heading).angle(256),
//                                     mw::field("name", &Ship::name).maxBytes(24).once()};
//
// A mistake in a declaration throws `std::invalid_argument`, naming the field, when the game starts.
#pragma once

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>

#include "matchwood/protocol/ids.hpp"
#include "matchwood/protocol/member.hpp"

namespace matchwood {

/// One declared member of `Class`.
template <class Class>
struct FieldOf {
  Member member;
};

template <class Class>
using Fields = std::vector<FieldOf<Class>>;

namespace field_detail {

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

template <class T>
struct Sequence {
  static constexpr bool is = false;
  using Leaf = T;
};
template <class T, class Allocator>
struct Sequence<std::vector<T, Allocator>> {
  static_assert(!std::same_as<T, bool>, "std::vector<bool> has no addressable items: use std::uint8_t");
  static constexpr bool is = true;
  using Leaf = typename Sequence<T>::Leaf;
  using List = std::vector<T, Allocator>;
  static constexpr ListAccess access{
      [](const void* list) { return static_cast<const List*>(list)->size(); },
      [](const void* list) -> const void* { return static_cast<const List*>(list)->data(); },
      [](void* list, std::size_t size) -> void* {
        static_cast<List*>(list)->resize(size);
        return static_cast<List*>(list)->data();
      }};
};
template <class T, std::size_t Length>
struct Sequence<std::array<T, Length>> {
  static constexpr bool is = true;
  using Leaf = typename Sequence<T>::Leaf;
};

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
  } else if constexpr (Sequence<T>::is) {
    member.children.push_back(memberOfType<typename T::value_type>());
    if constexpr (requires { Sequence<T>::access; }) {
      member.native = Native::List;
      member.list = &Sequence<T>::access;
    } else {
      member.native = Native::Array;
      member.arrayLength = std::tuple_size_v<T>;
    }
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
    static_assert(std::is_class_v<T>, "a field is a number, enum, string, entity, vector, list or struct");
  }
  return member;
}

}  // namespace field_detail

/// A field under construction. Each option returns the field, so that they chain.
template <class Class, class Value>
struct Field : FieldOf<Class> {
  /// The smallest and largest value. A float with a range and no step gets about 65,000 steps.
  Field& range(double min, double max) { return set(&FieldOptions::range, FieldOptions::Range{min, max}); }
  /// Rounds a float, or a quaternion's components, to multiples of `size`.
  Field& step(double size) { return set(&FieldOptions::step, size); }
  /// Radians, wrapped into one turn of `steps` steps.
  Field& angle(std::uint32_t steps = 65536) { return set(&FieldOptions::angleSteps, steps); }
  /// Names an enum's values, from 0. No other value travels.
  Field& labels(std::vector<std::string> names) { return set(&FieldOptions::labels, std::move(names)); }
  /// The longest string, in bytes of UTF-8.
  Field& maxBytes(std::uint32_t bytes) { return set(&FieldOptions::maxBytes, bytes); }
  /// The longest list.
  Field& maxItems(std::uint32_t items) { return set(&FieldOptions::maxItems, items); }
  /// Clients keep the value that the field had when its component was first captured.
  Field& once() { return set(&FieldOptions::once, true); }

  /// The fields of a nested struct, or of each struct in a list.
  Field& of(const Fields<typename field_detail::Sequence<Value>::Leaf>& fields) {
    Member* leaf = &this->member;
    while (leaf->native == Native::List || leaf->native == Native::Array) leaf = &leaf->children.front();
    leaf->native = Native::Struct;
    leaf->children.clear();
    for (const auto& field : fields) leaf->children.push_back(field.member);
    return *this;
  }

 private:
  template <class Option, class Argument>
  Field& set(Option FieldOptions::* option, Argument&& argument) {
    this->member.options.*option = std::forward<Argument>(argument);
    return *this;
  }
};

/// Declares a member under `name`. For an inherited member, name the class: `field<Derived>("x", &Base::x)`.
template <class Derived = void, class Class, class Value>
  requires std::is_object_v<Value>
auto field(std::string name, Value Class::* pointer) {
  using Declared = std::conditional_t<std::is_void_v<Derived>, Class, Derived>;
  return Field<Declared, Value>{{field_detail::memberAt<Declared, Value>(std::move(name), pointer)}};
}

/// In place of a type's fields: it has members, and none of them is meant to travel.
///
///   game.replicate<Stunned>("stunned", mw::asTag);
struct AsTag {
  template <class T>
  operator Fields<T>() const {
    return {FieldOf<T>{}};  // a member of no size, which `declare` leaves out
  }
};
inline constexpr AsTag asTag;

namespace field_detail {
[[noreturn]] void refuseMissingFields(const std::string& name);
}

/// Erases `T` from its fields. Only an empty type needs none.
template <class T>
Declaration declare(std::string name, const Fields<T>& fields = {}) {
  if (fields.empty() && !std::is_empty_v<T>) field_detail::refuseMissingFields(name);
  Declaration declaration{.type = &typeid(T)};
  declaration.root.name = std::move(name);
  declaration.root.size = sizeof(T);
  for (const auto& field : fields) {
    if (field.member.size != 0) declaration.root.children.push_back(field.member);
  }
  if constexpr (std::is_default_constructible_v<T>) declaration.example = std::make_shared<const T>();
  return declaration;
}

}  // namespace matchwood

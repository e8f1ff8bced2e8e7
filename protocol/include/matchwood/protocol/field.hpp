// Declares which members of a struct travel, and how precisely.
//
//   const mw::Fields<Ship> shipFields{mw::field("at", &Ship::at).range(0, 200).step(0.01),
//                                     mw::field("heading", &Ship::heading).angle(256),
//                                     mw::field("name", &Ship::name).maxBytes(24).once()};
//
// A mistake in a declaration throws `std::invalid_argument`, naming the field, when the game starts.
#pragma once

#include "matchwood/protocol/member_types.hpp"

namespace matchwood {

/// One declared member of `Class`.
template <class Class>
struct FieldOf {
  Member member;
};

template <class Class>
using Fields = std::vector<FieldOf<Class>>;

namespace field_detail {

/// The member for what a container holds, or null if it is none.
const Member* itemIn(const Member& container);
inline Member* itemIn(Member& container) { return const_cast<Member*>(itemIn(std::as_const(container))); }
void setFields(Member& member, std::vector<Member> fields);
/// Puts `given` in the place of `member`, under the same name.
void replace(Member& member, Member given);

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
  /// The longest string, in bytes of UTF-8. On a `std::vector` of bytes, it makes that a blob.
  Field& maxBytes(std::uint32_t bytes) { return set(&FieldOptions::maxBytes, bytes); }
  /// The most items of a list, set or map, or cells of a grid.
  Field& maxItems(std::uint32_t items) { return set(&FieldOptions::maxItems, items); }
  /// Clients keep the value that the field had when its component was first captured.
  Field& once() { return set(&FieldOptions::once, true); }

  /// The fields of a nested struct, or of each struct in a collection.
  Field& of(const Fields<typename field_detail::Innermost<Value>::type>& fields) {
    std::vector<Member> members;
    for (const auto& field : fields) members.push_back(field.member);
    field_detail::setFields(this->member, std::move(members));
    return *this;
  }
  /// Options for the items of a collection, or the values of a map, that differ from its own.
  Field& items(const Field<void, field_detail::ItemOf<Value>>& item) {
    field_detail::replace(*field_detail::itemIn(this->member), item.member);
    return *this;
  }
  /// The same for a map's keys.
  template <class Key>
    requires std::same_as<Key, typename Value::key_type> && field_detail::IsMap<Value>
  Field& keys(const Field<void, Key>& key) {
    field_detail::replace(this->member.children.front().children.front(), key.member);
    return *this;
  }
  /// Names a variant's alternatives, in their order, and gives their options.
  template <class... Alternatives>
    requires std::same_as<std::variant<Alternatives...>, typename field_detail::Innermost<Value>::type>
  Field& oneOf(const Field<void, Alternatives>&... alternatives) {
    field_detail::setFields(this->member, {alternatives.member...});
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

/// Takes the options of an item, a key or an alternative. Only an alternative needs a name.
///
///   mw::field("stock", &Shop::stock).maxItems(100).keys(mw::as<int>().range(0, 999))
template <class T>
Field<void, T> as(const std::string& name = {}) {
  Field<void, T> made{{field_detail::memberOfType<T>()}};
  made.member.name = name;
  return made;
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

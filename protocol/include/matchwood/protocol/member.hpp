// Where the members of a game's struct are and what they hold, with the C++ type erased. `field()` makes
// these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

namespace matchwood {

/// The C++ type of a member. An enum counts as its underlying integer. Recordings depend on these numbers.
enum class Native : std::uint8_t {
  Bool,
  I8,
  U8,
  I16,
  U16,
  I32,
  U32,
  I64,
  U64,
  F32,
  F64,
  NetId,
  Entity,      ///< An ECS handle, which `EntityRefs` translates.
  String,      ///< `std::string`.
  Vector,      ///< Two or three children: x, y and z.
  Quaternion,  ///< Four children: x, y, z and w.
  Array,       ///< `std::array`; the one child describes an item.
  List,        ///< `std::vector`; the one child describes an item.
  Struct,      ///< A child for each declared member.
  Optional,    ///< `std::optional`; the one child describes its value.
  Variant,     ///< `std::variant`; a child for each alternative.
  Set,         ///< The one child describes a key.
  Map,         ///< The one child is a struct of "key" and "value".
  Grid,        ///< A struct of "width", "height" and "cells".
};

/// What the author said about a field. On a vector or a collection it holds for the items too.
struct FieldOptions {
  struct Range {
    double min, max;
  };
  std::optional<Range> range;
  std::optional<double> step;
  std::optional<std::uint32_t> angleSteps;
  std::optional<std::uint32_t> maxBytes;
  std::optional<std::uint32_t> maxItems;
  std::vector<std::string> labels;
  bool once = false;
};

/// Reaches into a `std::vector` of unknown type, or a `std::optional` as a list of at most one.
struct ListAccess {
  std::size_t (*size)(const void* list);
  const void* (*data)(const void* list);
  void* (*resize)(void* list, std::size_t size);  ///< Returns the items.
};

/// Reaches into a set or a map of unknown type.
struct KeyedAccess {
  std::size_t (*size)(const void* keyed);
  /// Appends the address of each item, in the container's own order.
  void (*list)(const void* keyed, std::vector<const void*>& items);
  /// An array of value-initialized items, to be filled and given to `assign`, which moves from them.
  std::shared_ptr<void> (*makeItems)(std::size_t count);
  void (*assign)(void* keyed, void* items, std::size_t count);
};

/// Reaches into a `std::variant` of unknown type.
struct VariantAccess {
  /// Which alternative it holds, and where.
  std::pair<std::size_t, const void*> (*held)(const void* variant);
  /// Makes it hold that one, value-initialized unless it did already.
  void* (*choose)(void* variant, std::size_t index);
};

struct Member {
  std::string name;
  Native native = Native::Struct;
  std::size_t offset = 0;  ///< From the start of the enclosing object.
  std::size_t size = 0;
  std::size_t arrayLength = 0;
  const ListAccess* list = nullptr;
  const KeyedAccess* keyed = nullptr;
  const VariantAccess* variant = nullptr;
  bool isEmpty = false;  ///< Its type has no members, such as `std::monostate`.
  FieldOptions options;
  std::vector<Member> children;
};

/// A named C++ type and its declared members: a component, an input or a message.
struct Declaration {
  const std::type_info* type = nullptr;
  Member root;                          ///< A `Struct` that carries the declaration's name.
  std::shared_ptr<const void> example;  ///< A value-initialized object, if the type can make one.

  [[nodiscard]] const std::string& name() const { return root.name; }
};

}  // namespace matchwood

// Where the members of a game's struct are and what they hold, with the C++ type erased. `field()` makes
// these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

namespace matchwood {

/// The C++ type of a member. An enum counts as its underlying integer.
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
};

/// What the author said about a field. On a vector, array or list it holds for the items.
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

/// Reaches into a `std::vector` of unknown type.
struct ListAccess {
  std::size_t (*size)(const void* list);
  const void* (*data)(const void* list);
  void* (*resize)(void* list, std::size_t size);  ///< Returns the items.
};

struct Member {
  std::string name;
  Native native = Native::Struct;
  std::size_t offset = 0;  ///< From the start of the enclosing object.
  std::size_t size = 0;
  std::size_t arrayLength = 0;
  const ListAccess* list = nullptr;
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

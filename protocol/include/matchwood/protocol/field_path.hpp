// Finds a field of a component by a path such as "pilot.health".
#pragma once

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

struct FieldPlace {
  std::size_t component = 0;
  const FieldInfo* field = nullptr;
  // In its component, as `ValuePointer::member` takes them.
  std::uint32_t offset = 0;
  std::uint32_t firstBox = 0;
};

/// Finds ".field.field" in `root`, and an empty path gives `root` itself. Null `field` if it is not there.
FieldPlace placeIn(const FieldInfo& root, std::string_view path);
/// Finds "component" or "component.field.field". Throws `std::invalid_argument`, naming a path that is not
/// there.
FieldPlace placeOf(const Schema& schema, std::string_view path);

}  // namespace matchwood

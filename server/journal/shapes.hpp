// Fingerprints of declarations, by which a replay tells what still means the same in the build that runs it.
#pragma once

#include "matchwood/protocol/schema.hpp"

namespace matchwood::recording {

struct Shape {
  std::string name;
  std::uint64_t fingerprint = 0;

  bool operator==(const Shape&) const = default;
};

/// Of an input or a message: it changes when its words would mean something else.
Shape shapeOf(const TypeInfo& type);
/// Of hashed state: it changes with the members' names, order and types, but not with ranges or steps.
Shape shapeOf(const Member& root);

}  // namespace matchwood::recording

// How the items or bytes of a field became those of a later value. Edits on the wire and a client's callbacks
// for items both come from this.
#pragma once

#include "matchwood/protocol/items.hpp"

namespace matchwood {

/// After `kept` items that are the same, some are changed, then some erased, and then some inserted.
struct Splice {
  std::size_t kept = 0, changed = 0, erased = 0, inserted = 0;
  bool operator==(const Splice&) const = default;
};

/// Items after the last splice are the same. Keys are matched by value, and the items of an array or a grid
/// by place. In a list it finds what was inserted and erased, where that takes a bounded amount of work.
std::vector<Splice> splicesBetween(const FieldInfo& field, ValueAt before, ValueAt after);

}  // namespace matchwood

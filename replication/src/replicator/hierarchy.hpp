// The children of each entity of a capture, so that views can be worked out from the top down.
#pragma once

#include "matchwood/support/trim.hpp"
#include "replicator/captured_entity.hpp"

namespace matchwood::replication {

class Hierarchy {
 public:
  void rebuild(std::span<const CapturedEntity> captured) {
    links_.assign(captured.size(), {});
    for (Place place = 0; place < captured.size(); ++place) {
      const Place parent = links_[place].parent = captured[place].parent;
      if (parent != noParent) links_[place].next = std::exchange(links_[parent].firstChild, place);
    }
  }
  void trim() { trimLists(links_); }
  void clear() { links_ = std::vector<Links>{}; }

  [[nodiscard]] bool empty() const { return links_.empty(); }
  [[nodiscard]] bool hasChildren(Place place) const {
    return place < links_.size() && links_[place].firstChild != 0;
  }

  /// Calls `enter(place)` for each child of `top`, and goes on below those for which it gives true. It loops,
  /// since a chain may be very deep.
  template <class Enter>
  void below(Place top, Enter&& enter) const {
    if (!hasChildren(top)) return;
    for (Place place = links_[top].firstChild; place != top;) {
      if (enter(place) && hasChildren(place)) {
        place = links_[place].firstChild;
        continue;
      }
      while (place != top && links_[place].next == 0) place = links_[place].parent;
      if (place != top) place = links_[place].next;
    }
  }
  /// The same, starting with `top` itself.
  template <class Enter>
  void from(Place top, Enter&& enter) const {
    if (enter(top)) below(top, enter);
  }

 private:
  /// Each is 0 for none.
  struct Links {
    Place parent = 0;
    Place firstChild = 0;
    Place next = 0;
  };

  std::vector<Links> links_;  // by place; empty while no entity has a parent
};

}  // namespace matchwood::replication

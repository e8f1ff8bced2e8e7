// Which entities name which parent, on a client.
#pragma once

#include <set>

#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/component_values.hpp"

namespace matchwood::replication {

inline NetId parentIn(const ComponentValues& values) {
  // Only an owner can come before it.
  for (const auto [component, value] : values) {
    if (component >= parentComponent)
      return component == parentComponent ? NetId{value.words[0]} : NetId::None;
  }
  return NetId::None;
}

class Families {
 public:
  void move(NetId child, NetId from, NetId to) {
    if (from == to) return;
    links_.erase({from, child});
    if (to != NetId::None) links_.emplace(to, child);
  }

  /// Those that `shown` knows, in order of id.
  [[nodiscard]] std::vector<NetId> childrenOf(NetId parent, const EntityRefs& shown) const {
    std::vector<NetId> children;
    for (auto link = links_.lower_bound({parent, NetId::None}); link != links_.end() && link->first == parent;
         ++link) {
      if (shown.knows(link->second)) children.push_back(link->second);
    }
    return children;
  }

 private:
  std::set<std::pair<NetId, NetId>> links_;
};

}  // namespace matchwood::replication

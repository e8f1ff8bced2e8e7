// Which entity a prediction of one follows.
#pragma once

#include <map>

#include "matchwood/client/client.hpp"
#include "netcode/state_layout.hpp"

namespace matchwood::client_detail {

class Follower {
 public:
  void follow(NetId chosen) {
    wanted_ = chosen;
    chosenByHand_ = true;
    resumed_ = NetId::None;
  }
  void joined(const control::Joined& session, NetId current) {
    if (current != NetId::None) resumed_ = current;
    if (!session.reconcile) resumed_ = NetId::None;
    if (!session.resumed) wanted_ = NetId::None;
  }
  void spawned(NetId id) { arrivals_[id] = ++arrived_; }
  void despawned(NetId id, DespawnReason reason) {
    // Ids start anew after a reset.
    if (reason == DespawnReason::Reset) wanted_ = resumed_ = NetId::None;
    arrivals_.erase(id);
  }
  void tookUp() { resumed_ = NetId::None; }

  const ReplicaEntity* choose(const Replica& replica, const StateLayout& layout, NetId current) {
    // Only its owner is sent an entity's full-precision copies.
    const auto fits = [&](const ReplicaEntity* candidate) {
      return candidate && std::ranges::all_of(layout.parts, [&](const StateLayout::Part& part) {
               return candidate->find(part.exact) ||
                      (wanted_ != NetId::None && candidate->find(part.component));
             });
    };
    if (current == NetId::None) current = resumed_;
    const bool byHand = std::exchange(chosenByHand_, wanted_ != NetId::None);
    const ReplicaEntity* chosen = replica.find(byHand ? wanted_ : current);
    if (fits(chosen)) return chosen;
    if (wanted_ != NetId::None) return nullptr;
    chosen = nullptr;
    for (const ReplicaEntity* candidate : replica.entities()) {
      if (fits(candidate) && (!chosen || arrivalOf(*candidate) < arrivalOf(*chosen))) chosen = candidate;
    }
    return chosen;
  }

 private:
  [[nodiscard]] std::uint64_t arrivalOf(const ReplicaEntity& entity) const {
    const auto found = arrivals_.find(entity.id());
    return found != arrivals_.end() ? found->second : 0;
  }

  NetId wanted_ = NetId::None;
  bool chosenByHand_ = false;    // so the current one may not be the default
  NetId resumed_ = NetId::None;  // the entity from before a resume, until a snapshot takes it up again
  std::map<NetId, std::uint64_t> arrivals_;  // ids are in no order, so the entities are numbered as they come
  std::uint64_t arrived_ = 0;
};

}  // namespace matchwood::client_detail

// A client's half of the game, with nothing to draw on.
#pragma once

#include <matchwood/client/group_prediction.hpp>

#include "outpost/types.hpp"

namespace outpost {

/// Make it before joining, and keep it in place. Draw everything from `view`.
class Screen {
 public:
  explicit Screen(mw::Client& connection);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  /// The player's survivor in the newest snapshot, or null.
  [[nodiscard]] const mw::ReplicaEntity* self() const { return client.replica().find(self_); }
  /// The one with a `T` that is nearest to that survivor, or null.
  template <class T>
  [[nodiscard]] const mw::ReplicaEntity* nearest() const {
    const mw::ReplicaEntity* found = nullptr;
    for (const mw::ReplicaEntity* entity : client.replica().entities()) {
      if (entity->has<T>() && (!found || distanceTo(*entity) < distanceTo(*found))) found = entity;
    }
    return found;
  }
  [[nodiscard]] float distanceTo(const mw::ReplicaEntity& entity) const;

  mw::Client& client;
  mw::Interpolation view;
  mw::GroupPrediction<Controls, Body, Walker, Truck> prediction;

 private:
  [[nodiscard]] bool predicts(const mw::ReplicaEntity& entity, bool own) const;

  mw::NetId self_ = mw::NetId::None;
};

}  // namespace outpost

// The entities that a game's messages name. A message carries a copy of each, since it may reach its handler
// before the entity reaches the replica, or after it has gone. This keeps those that die before that copy is
// made.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "replicator/capture.hpp"

namespace matchwood::replication {

class NamedEntities final : public EntityRefs {
 public:
  struct Dead {
    EntityCopy copy;
    /// It is as the last capture had it, so whoever saw it then may read it.
    bool asCaptured = false;
  };

  explicit NamedEntities(Capture& capture) : capture_(capture) {}

  /// Also keeps what dies without ever being captured, in case it is named afterwards.
  void keepUncaptured() { keepsUncaptured_ = true; }
  /// While the entity can still be read. Gives what was kept, if it had been named.
  const Dead* beforeDespawn(Entity entity);
  /// What was named before the capture before this one has been sent.
  void afterCapture();
  void clear();
  void trim() { trimLists(living_, beforeCapture_); }

  /// Those that were alive when they were named, before the last capture.
  [[nodiscard]] std::span<const EntitySerial> beforeCapture() const { return beforeCapture_; }
  /// Null unless it is dead and was named.
  [[nodiscard]] const Dead* findDead(EntitySerial serial) const;

  NetId idOf(const void* handle) override { return asWord(name(*static_cast<const Entity*>(handle))); }
  NetId fromId(NetId id) override;
  void handleOf(NetId id, void* handle) const override { capture_.handleOf(id, handle); }
  [[nodiscard]] bool knows(NetId id) const override { return capture_.knows(id); }

 private:
  EntitySerial name(Entity entity);
  /// Whether a client may read it depends on its parent, so that counts as named too.
  EntityCopy keep(EntityCopy copy);

  Capture& capture_;
  std::unordered_set<std::uint64_t> named_;                   // by `Entity::id()`, since the last capture
  std::unordered_map<std::uint64_t, EntityCopy> uncaptured_;  // the same
  std::unordered_map<EntitySerial, Dead> dead_, deadBeforeCapture_;
  std::vector<EntitySerial> living_, beforeCapture_;
  bool keepsUncaptured_ = false;
};

}  // namespace matchwood::replication

// Which entities belong to which player, and which take its input.
#pragma once

#include "match/roster.hpp"

namespace matchwood::hosting {

class Ownership {
 public:
  Ownership(World& world, const Roster& roster);

  /// Null in a game without input.
  void useInput(const InputAccess* input) { input_ = input; }

  void give(Participant& player, Entity entity, SteeredList::Way way);
  void release(Participant& player, Entity entity);
  /// Releases what a leaving player only steered, and despawns what it owns, short of others' entities.
  void removeEntitiesOf(Participant& player);

 private:
  void lostOwner(Entity entity, PlayerId owner);
  void forget(PlayerId player, Entity entity) const;
  void makeNeutral(Entity entity);
  /// Moves the entities below `top` that must stay to the nearest ancestor that stays.
  void rescueBelow(Entity top, PlayerId leaver, Entity refuge);

  World& world_;
  const Roster& roster_;
  const InputAccess* input_ = nullptr;
  ScopedSubscription ownerRemoved_;
};

}  // namespace matchwood::hosting

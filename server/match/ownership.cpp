#include "match/ownership.hpp"

namespace matchwood::hosting {
namespace {

PlayerId ownerOf(const World& world, Entity entity) {
  const auto* owner = world.tryGet<Owner>(entity);
  return owner ? owner->player : PlayerId::None;
}

}  // namespace

Ownership::Ownership(World& world, const Roster& roster)
    : world_(world),
      roster_(roster),
      ownerRemoved_(world.onComponentRemoved<Owner>(
          [this](const RemovalEvent& event, const Owner& owner) {
            if (event.reason != RemovalReason::ComponentRemove) return;
            lostOwner(event.entity.handle, owner.player);
            if (world_.has<Borrowed>(event.entity.handle))
              event.commands.removeComponent<Borrowed>(event.entity.handle);
          },
          {.includeTeardown = false})) {}

void Ownership::lostOwner(Entity entity, PlayerId owner) {
  forget(owner, entity);
  if (const auto* borrowed = world_.tryGet<const Borrowed>(entity)) forget(borrowed->from, entity);
  makeNeutral(entity);
}

void Ownership::forget(PlayerId player, Entity entity) const {
  if (Participant* found = roster_.find(player)) found->steered.remove(entity);
}

void Ownership::makeNeutral(Entity entity) {
  if (void* value = input_ ? input_->find(world_, entity) : nullptr) input_->clear(value);
}

void Ownership::give(Participant& player, Entity entity, SteeredList::Way way) {
  const auto* kind = static_cast<const void*>(world_.componentsOf(entity).data());
  const PlayerId before = ownerOf(world_, entity);
  const auto* borrowed = world_.tryGet<const Borrowed>(entity);
  const bool hadInput = input_ && input_->find(world_, entity);
  const Borrowed loan = borrowed ? *borrowed : Borrowed{before, hadInput};
  const bool borrows = way == SteeredList::Way::Borrowed;
  // A lender keeps the entity in its list, for when it comes back.
  if (before != PlayerId::None && (borrowed || !borrows || before == player.playerId)) forget(before, entity);
  if (borrowed && (!borrows || loan.from == player.playerId)) forget(loan.from, entity);

  world_.addComponent(entity, Owner{player.playerId});
  if (borrows) {
    world_.addComponent(entity, loan);
  } else {
    if (borrowed) world_.removeComponent<Borrowed>(entity);
    if (player.teamId != TeamId::None) world_.addComponent(entity, Team{player.teamId});
  }
  if (player.inputValue) input_->add(world_, entity, player.inputValue.get());
  player.steered.add(world_, entity, way, kind);
}

void Ownership::release(Participant& player, Entity entity) {
  if (ownerOf(world_, entity) != player.playerId) return;
  const auto* borrowed = world_.tryGet<const Borrowed>(entity);
  if (!borrowed || borrowed->from == PlayerId::None) {
    world_.removeComponent<Owner>(entity);
    return;
  }
  const Borrowed loan = *borrowed;
  world_.removeComponent<Borrowed>(entity);
  world_.addComponent(entity, Owner{loan.from});
  player.steered.remove(entity);
  makeNeutral(entity);
  if (input_ && !loan.wasSteered) world_.removeComponent(entity, *input_->component);
}

void Ownership::rescueBelow(Entity top, PlayerId leaver, Entity refuge) {
  std::vector<Entity> open{top};
  while (!open.empty()) {
    const Entity parent = open.back();
    open.pop_back();
    for (const Entity child : world_.childrenOf(parent)) {
      const PlayerId owner = ownerOf(world_, child);
      if (world_.has<Borrowed>(child) || (owner != PlayerId::None && owner != leaver)) {
        world_.setParent(child, refuge);
      } else {
        open.push_back(child);
      }
    }
  }
}

void Ownership::removeEntitiesOf(Participant& player) {
  const PlayerId leaver = player.playerId;
  std::vector<Entity> owned;
  std::vector<Entity> borrowed;
  world_.query<const Owner, Optional<Borrowed>>().each(
      [&](Entity entity, const Owner& owner, Borrowed* loan) {
        if (loan && loan->from == leaver) loan->from = PlayerId::None;
        if (owner.player == leaver) (loan ? borrowed : owned).push_back(entity);
      });

  const auto goes = [&](Entity entity) {
    return ownerOf(world_, entity) == leaver && !world_.has<Borrowed>(entity);
  };
  const auto stays = [&](Entity entity) {
    return ownerOf(world_, entity) != PlayerId::None && !goes(entity);
  };
  // Each tree that goes is searched once, from its top.
  for (const Entity entity : world_.childCount() > 0 ? owned : std::vector<Entity>{}) {
    Entity above = world_.parentOf(entity);
    while (above && !goes(above) && !stays(above)) above = world_.parentOf(above);
    if (!above || stays(above)) rescueBelow(entity, leaver, world_.parentOf(entity));
  }
  for (const Entity entity : borrowed) release(player, entity);
  for (const Entity entity : owned) world_.commands().despawn(entity);
  world_.flush();
}

}  // namespace matchwood::hosting

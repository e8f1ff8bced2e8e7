// Every way that a component or an entity goes, and the hooks that run first.
#include <algorithm>

#include "storage.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t cascadeLimit = 10'000;

inline RemovalEvent eventFor(Scene& scene, Entity entity, RemovalReason reason) {
  return {
      {entity, entity.index(), entity.generation(), entity.id(), scene.uid(), uidAt(scene, entity.index())},
      reason,
      scene.hookCommands};
}

/// Fires the Removed hooks of one type, or with null of every type that the entity has.
inline void fireRemoved(Scene& scene, const RemovalEvent& event, const ComponentType* only) {
  const Slot slot = scene.slots[event.entity.index];
  const Table& table = scene.table(slot.table);
  const bool teardown = event.reason > RemovalReason::Gameplay;
  scene.removedHooks.dispatch(scene.hookErrors, [&](const Listener& listener) {
    const auto* type = static_cast<const ComponentType*>(listener.key);
    if ((only != nullptr && type != only) || (teardown && !listener.includeTeardown)) return;
    const std::uint16_t column = table.find(*type);
    if (column != TableView::absent) listener.hook(&event, table.cell(column, slot.row));
  });
}

/// Removes an entity that has no children.
inline void removeLeaf(Scene& scene, Entity entity, RemovalReason reason) {
  const RemovalEvent event = eventFor(scene, entity, reason);
  fireRemoved(scene, event, nullptr);
  scene.despawnHooks.notify(scene.hookErrors, &event);
  if (scene.group->hasMutationHooks) fireMutation(scene, DespawnMutation, entity, nullptr);
  if (scene.tracked) {
    attempt(scene.hookErrors,
            [&] { trackMove(scene, entity, &scene.table(scene.slots[entity.index()].table), nullptr); });
  }
  forgetRelations(scene, entity.index());
  eraseEntity(scene, entity.index());
}

/// Children go first, so that their hooks can read the parent. It loops, since a chain may be very deep.
inline void removeTree(Scene& scene, Entity top, RemovalReason reason) {
  const std::vector<Links>& links = scene.relations.links;
  std::uint32_t index = top.index();
  while (true) {
    while (index < links.size() && links[index].firstChild != noIndex) index = links[index].firstChild;
    const std::uint32_t parent = index == top.index() ? noIndex : links[index].parent;
    removeLeaf(scene, scene.entityAt(index), reason);
    if (parent == noIndex) return;
    index = parent;
  }
}

void runCascade(Scene& scene) {
  JobQueue& queue = Scene::queueOf(scene.hookCommands);
  for (std::size_t count = 0; !queue.empty(); ++count) {
    attempt(scene.hookErrors, [&] {
      if (count < cascadeLimit) return queue.runNext(*scene.world);
      queue.clear();
      misuse({"Hooks of ", label(scene),
              " queued more than 10,000 commands in one cascade, so the rest were "
              "dropped. Do two hooks undo each other?"});
    });
  }
}

bool hasTeardownWork(const Scene& scene) {
  return !scene.removedHooks.empty() || !scene.despawnHooks.empty() || scene.tracked ||
         scene.group->hasMutationHooks;
}

/// Frees every live slot, lowest index first to be reused, and then every row.
void dropAllRows(Scene& scene) noexcept {
  for (std::uint32_t index = scene.slotCount; index-- > 0;) {
    if (scene.slots[index].table != 0) freeSlot(scene, index);
  }
  scene.entityCount = 0;
  scene.relations = Relations{.uidSource = scene.relations.uidSource};
  ++scene.layout;
  for (std::size_t index = 1; index < scene.tableList.size(); ++index) scene.table(index).release();
}

[[gnu::noinline]] void despawnWithHooks(Scene& scene, Entity entity) {
  runOperation(scene, [&] { removeTree(scene, entity, RemovalReason::Gameplay); });
}

[[gnu::noinline]] bool removeWithHooks(Scene& scene, Entity entity, const ComponentType& type) {
  checkStructural(scene, "removeComponent");
  Table& from = scene.table(liveSlot(scene, entity, "removeComponent").table);
  if (!from.has(type)) return false;
  // Whatever can fail comes before the hooks, so that a removal they have heard of always happens.
  Table& to = *prepareEdge(scene, from, type).to;
  runOperation(scene, [&] {
    const RemovalEvent event = eventFor(scene, entity, RemovalReason::ComponentRemove);
    const RemovingEvent removing{entity, scene.hookCommands};
    scene.removingHooks.notify(scene.hookErrors, &removing, &type);
    fireRemoved(scene, event, &type);
    if (scene.group->hasMutationHooks) fireMutation(scene, RemoveMutation, entity, &type);

    if (type.size != 0) destroy(from.columns[from.find(type)], scene.slots[entity.index()].row);
    moveEntity(scene, entity, from, to);
    trackMove(scene, entity, &from, &to);
  });
  return true;
}

inline bool watchesRemoval(const Scene& scene) { return scene.watched || scene.group->hasMutationHooks; }

Subscription subscribeMutation(Scene& scene, Mutation kind, MutationHooks::Function hook) {
  checkUsable(scene, "A mutation hook");
  SceneGroup& group = *scene.group;
  if (!group.isBranch) {
    if (group.ticking) misuse({"Mutation hooks are shared by every scene: register them between ticks"});
    reachAllBranches(*group.top);
    for (const auto& child : group.top->children.all) {
      if (!isHiddenBranch(Scene::of(*child))) Scene::of(*child).group->hasMutationHooks = true;
    }
  }
  const Subscription subscription{
      subscribe(scene, group.mutationHooks.of(kind), hookFor<MutationEvent>(std::move(hook)))};
  scene.life.untilDispose.add(subscription);
  group.hasMutationHooks = true;
  return subscription;
}

}  // namespace

bool MutationListeners::empty() const { return std::ranges::all_of(lists_, &ListenerList::empty); }

void MutationListeners::fire(Mutation kind, const MutationEvent& event, Errors& errors) {
  const auto call = [&](const Listener& listener) { listener.hook(&event, nullptr); };
  if (shared_) {
    lists_[kind].dispatchPinned(errors, call);
  } else {
    lists_[kind].dispatch(errors, call);
  }
}

void MutationListeners::setShared(bool shared) noexcept {
  if (std::exchange(shared_, shared) == shared) return;
  for (ListenerList& hooks : lists_) shared ? hooks.pin() : hooks.unpin();
}

void fireMutation(Scene& scene, Mutation kind, Entity entity, const ComponentType* type) {
  const MutationEvent event{*scene.world, entity, type, scene.hookCommands};
  const BranchGroup* branch = branchOf(scene);
  if (branch != nullptr && branch->seesRoot())
    branch->rootGroup().mutationHooks.fire(kind, event, scene.hookErrors);
  scene.group->mutationHooks.fire(kind, event, scene.hookErrors);
}

void finishOperation(Scene& scene) {
  runCascade(scene);
  throwIfAny(std::exchange(scene.hookErrors, {}));
}

void removeAll(Scene& scene, RemovalReason reason, bool fireReset, Errors& errors) {
  const Setting inOperation{scene.inOperation, true};
  const StructureLock lock{scene};
  JobQueue& queue = Scene::queueOf(scene.hookCommands);
  if (fireReset) {
    const ResetEvent event{reason, scene.hookCommands};
    scene.resetHooks.notify(scene.hookErrors, &event);
  }
  if (hasTeardownWork(scene)) {
    for (std::uint32_t index = 0; index < scene.slotCount; ++index) {
      if (scene.slots[index].table != 0) removeTree(scene, scene.entityAt(index), reason);
      queue.clear();
    }
  }
  dropAllRows(scene);
  queue.clear();
  for (std::exception_ptr& error : std::exchange(scene.hookErrors, {})) errors.push_back(std::move(error));
}

}  // namespace ecs_detail

using namespace ecs_detail;

bool Entities::despawn(Entity entity) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "despawn");
  if (!scene.alive(entity)) {
    if (entity && entity.registryId() != scene.uid()) throwNotAlive(scene, entity, "despawn");
    return false;
  }
  if (!watchesRemoval(scene) && scene.table(scene.slots[entity.index()].table).trivial) {
    eraseEntity(scene, entity.index());
  } else {
    despawnWithHooks(scene, entity);
  }
  return true;
}

void Entities::despawnAll() {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "despawnAll");
  std::vector<Entity> all;
  all.reserve(scene.entityCount);
  for (std::uint32_t index = 0; index < scene.slotCount; ++index) {
    if (scene.slots[index].table != 0) all.push_back(scene.entityAt(index));
  }
  const Busy busy{scene};
  Errors errors;
  for (const Entity entity : all) attempt(errors, [&] { despawn(entity); });
  throwIfAny(std::move(errors));
}

void Entities::reset(RemovalReason reason) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "reset");
  if (reason <= RemovalReason::Gameplay) {
    misuse({"reset is a teardown, and takes SceneReplace, SceneUnload or WorldUnload: use despawnAll"});
  }
  const Busy busy{scene};
  Errors errors;
  removeAll(scene, reason, true, errors);
  throwIfAny(std::move(errors));
}

bool Entities::removeComponent(Entity entity, const ComponentType& type) {
  Scene& scene = sceneOf(directory_);
  const Edge* edge =
      isPlainlyOwn(scene) && !watchesRemoval(scene) ? readyEdge(scene, entity, type, false) : nullptr;
  if (edge == nullptr) return removeWithHooks(scene, entity, type);
  movePlain(scene.slots, entity, *edge);
  return true;
}

std::optional<RemovalLifecycle::Resolved> RemovalLifecycle::resolveEntity(
    const EntityIdentity& identity) const {
  const SceneRef found = identity.registryId == scene_->uid()
                             ? SceneRef{scene_}
                             : scene_->family->index.find(identity.registryId);
  if (found.scene == nullptr || identity.generation > UINT16_MAX) return std::nullopt;
  const Scene& owner = *found.scene;
  if (isForeign(owner)) checkUsable(owner, "resolveEntity");
  const Entity entity{identity.registryId, identity.index, static_cast<std::uint16_t>(identity.generation)};
  if (!owner.alive(entity) || entity.id() != identity.id) return std::nullopt;
  return Resolved{*owner.world, entity};
}

Subscription MutationHooks::onSpawn(Function hook) {
  return subscribeMutation(*scene_, SpawnMutation, std::move(hook));
}
Subscription MutationHooks::onInsert(Function hook) {
  return subscribeMutation(*scene_, InsertMutation, std::move(hook));
}
Subscription MutationHooks::onRemove(Function hook) {
  return subscribeMutation(*scene_, RemoveMutation, std::move(hook));
}
Subscription MutationHooks::onDespawn(Function hook) {
  return subscribeMutation(*scene_, DespawnMutation, std::move(hook));
}

}  // namespace matchwood

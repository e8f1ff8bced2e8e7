#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t cascadeLimit = 10'000;

inline bool watchesRemoval(const Scene& scene) { return scene.watched || scene.group->hasMutationHooks; }

Subscription subscribeMutation(Scene& scene, Mutation kind, MutationHooks::Function hook) {
  checkUsable(scene, "A mutation hook");
  SceneGroup& group = *scene.group;
  if (!group.isBranch) {
    if (group.ticking) misuse({"Mutation hooks are shared by every scene: register them between ticks"});
    reachAllBranches(*group.top);
    for (const auto& child : group.top->children.all()) {
      if (!isHiddenBranch(Scene::of(*child))) Scene::of(*child).group->hasMutationHooks = true;
    }
  }
  const Subscription subscription{
      subscribe(scene, group.mutationHooks.of(kind), hookFor<MutationEvent>(std::move(hook)))};
  scene.life.endAtDisposal(subscription);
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

/// A structural change that runs hooks. Those made by its hooks' commands are part of it.
template <class F>
void EntityHooks::runOperation(F&& body) {
  const Busy busy{scene_};
  const bool outermost = !inOperation_;
  const Setting inOperation{inOperation_, true};
  attempt(errors_, [&] {
    const StructureLock lock{scene_};
    body();
  });
  if (outermost && (commands_.size() != 0 || !errors_.empty())) runCascade();
}

/// Runs the hooks' commands, and throws what the operation gathered.
void EntityHooks::runCascade() {
  JobQueue& queue = Scene::queueOf(commands_);
  for (std::size_t count = 0; !queue.empty(); ++count) {
    attempt(errors_, [&] {
      if (count < cascadeLimit) return queue.runNext(*scene_.world);
      queue.clear();
      misuse({"Hooks of ", label(scene_),
              " queued more than 10,000 commands in one cascade, so the rest were "
              "dropped. Do two hooks undo each other?"});
    });
  }
  throwIfAny(std::exchange(errors_, {}));
}

inline RemovalEvent EntityHooks::eventFor(Entity entity, RemovalReason reason) {
  return {{entity, entity.index(), entity.generation(), entity.id(), scene_.uid(),
           scene_.relations.uidAt(entity.index())},
          reason,
          commands_};
}

/// Fires the Removed hooks of one type, or with null of every type that the entity has.
inline void EntityHooks::fireRemoved(const RemovalEvent& event, const ComponentType* only) {
  const Slot slot = scene_.slots[event.entity.index];
  const Table& table = scene_.table(slot.table);
  const bool teardown = event.reason > RemovalReason::Gameplay;
  lists_[Removed].dispatch(errors_, [&](const Listener& listener) {
    const auto* type = static_cast<const ComponentType*>(listener.key);
    if ((only != nullptr && type != only) || (teardown && !listener.includeTeardown)) return;
    const std::uint16_t column = table.find(*type);
    if (column != TableView::absent) listener.hook(&event, table.cell(column, slot.row));
  });
}

void EntityHooks::fireMutation(Mutation kind, Entity entity, const ComponentType* type) {
  const MutationEvent event{*scene_.world, entity, type, commands_};
  const BranchGroup* branch = branchOf(scene_);
  if (branch != nullptr && branch->seesRoot()) branch->rootGroup().mutationHooks.fire(kind, event, errors_);
  scene_.group->mutationHooks.fire(kind, event, errors_);
}

/// Removes an entity that has no children.
inline void EntityHooks::removeLeaf(Entity entity, RemovalReason reason) {
  const RemovalEvent event = eventFor(entity, reason);
  fireRemoved(event, nullptr);
  lists_[Despawn].notify(errors_, &event);
  if (scene_.group->hasMutationHooks) fireMutation(DespawnMutation, entity, nullptr);
  if (scene_.queries.tracking()) {
    attempt(errors_, [&] { scene_.queries.trackMove(entity, &scene_.tableAt(entity), nullptr); });
  }
  scene_.relations.forget(entity.index());
  scene_.eraseEntity(entity.index());
}

/// Children go first, so that their hooks can read the parent. It loops, since a chain may be very deep.
inline void EntityHooks::removeTree(Entity top, RemovalReason reason) {
  const Relations& relations = scene_.relations;
  std::uint32_t index = top.index();
  while (true) {
    while (relations.linksAt(index).firstChild != noIndex) index = relations.linksAt(index).firstChild;
    const std::uint32_t parent = index == top.index() ? noIndex : relations.linksAt(index).parent;
    removeLeaf(scene_.entityAt(index), reason);
    if (parent == noIndex) return;
    index = parent;
  }
}

[[gnu::noinline]] void EntityHooks::despawn(Entity entity) {
  runOperation([&] { removeTree(entity, RemovalReason::Gameplay); });
}

[[gnu::noinline]] bool EntityHooks::removeComponent(Entity entity, const ComponentType& type) {
  checkStructural(scene_, "removeComponent");
  Table& from = scene_.liveTable(entity, "removeComponent");
  if (!from.has(type)) return false;
  // Whatever can fail comes before the hooks, so that a removal they have heard of always happens.
  Table& to = *scene_.prepareEdge(from, type).to;
  runOperation([&] {
    const RemovalEvent event = eventFor(entity, RemovalReason::ComponentRemove);
    const RemovingEvent removing{entity, commands_};
    lists_[Removing].notify(errors_, &removing, &type);
    fireRemoved(event, &type);
    if (scene_.group->hasMutationHooks) fireMutation(RemoveMutation, entity, &type);

    if (type.size != 0) destroy(from.columns[from.find(type)], scene_.slots[entity.index()].row);
    scene_.moveEntity(entity, from, to);
    scene_.queries.trackMove(entity, &from, &to);
  });
  return true;
}

void EntityHooks::removeAll(RemovalReason reason, bool fireReset, Errors& errors) {
  const Setting inOperation{inOperation_, true};
  const StructureLock lock{scene_};
  JobQueue& queue = Scene::queueOf(commands_);
  if (fireReset) {
    const ResetEvent event{reason, commands_};
    lists_[Reset].notify(errors_, &event);
  }
  if (!lists_[Removed].empty() || !lists_[Despawn].empty() || scene_.queries.tracking() ||
      scene_.group->hasMutationHooks) {
    for (std::uint32_t index = 0; index < scene_.slotCount; ++index) {
      if (scene_.slots[index].table != 0) removeTree(scene_.entityAt(index), reason);
      queue.clear();
    }
  }
  scene_.relations.clear();
  scene_.dropAllRows();
  queue.release();
  for (std::exception_ptr& error : std::exchange(errors_, {})) errors.push_back(std::move(error));
}

void EntityHooks::afterSpawn(Entity entity) {
  runOperation([&] {
    const Table& table = scene_.tableAt(entity);
    scene_.queries.trackMove(entity, nullptr, &table);
    if (!scene_.group->hasMutationHooks) return;
    fireMutation(SpawnMutation, entity, nullptr);
    for (const ComponentType* type : table.archetype->types) fireMutation(InsertMutation, entity, type);
  });
}

void EntityHooks::afterAdd(Entity entity) {
  runOperation([&] {
    const auto [from, added] = adding_;
    const Table& to = scene_.tableAt(entity);
    scene_.queries.trackMove(entity, from, &to);
    if (!scene_.group->hasMutationHooks) return;
    fireMutation(InsertMutation, entity, added);
    for (const ComponentType* type : to.archetype->types) {
      if (type != added && !from->has(*type)) fireMutation(InsertMutation, entity, type);
    }
  });
}

Subscription EntityHooks::add(Kind kind, Hook hook, const ComponentType* type, RemovedOptions options) {
  const auto listener = subscribe(scene_, lists_[kind], std::move(hook), type);
  listener->includeTeardown = options.includeTeardown;
  listener->ofHost = options.ofHost;
  if (kind != Reset) scene_.watched = true;
  return Subscription{listener};
}

void EntityHooks::trim() noexcept { Scene::queueOf(commands_).trim(); }

void EntityHooks::clear() noexcept {
  for (ListenerList& list : lists_) list.clear();
}

}  // namespace ecs_detail

using namespace ecs_detail;

bool Entities::despawn(Entity entity) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "despawn");
  if (!scene.alive(entity)) {
    if (entity && entity.registryId() != scene.uid()) scene.throwNotAlive(entity, "despawn");
    return false;
  }
  if (!watchesRemoval(scene) && scene.tableAt(entity).trivial) {
    scene.eraseEntity(entity.index());
  } else {
    scene.hooks.despawn(entity);
  }
  return true;
}

void Entities::despawnAll() {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "despawnAll");
  std::vector<Entity> all;
  all.reserve(scene.entityCount());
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
  scene.hooks.removeAll(reason, true, errors);
  throwIfAny(std::move(errors));
}

bool Entities::removeComponent(Entity entity, const ComponentType& type) {
  Scene& scene = sceneOf(directory_);
  const Edge* edge =
      isPlainlyOwn(scene) && !watchesRemoval(scene) ? scene.readyEdge(entity, type, false) : nullptr;
  if (edge == nullptr) return scene.hooks.removeComponent(entity, type);
  movePlain(scene, entity, *edge);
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

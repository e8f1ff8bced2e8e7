// The steps between a world's states. When they run is decided in transitions.cpp.
#include "storage.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

/// Takes a step if all of its callbacks succeed.
void enter(Scene& scene, Phase phase, WorldState next) {
  Errors errors;
  scene.life.phases[static_cast<std::size_t>(phase)].notify(errors, scene.world);
  throwIfAny(std::move(errors));
  scene.state = next;
  if (scene.isRoot) scene.family->clock.started = false;
}

RemovalReason unloadReason(const Scene& scene) {
  return scene.isRoot ? RemovalReason::WorldUnload : RemovalReason::SceneUnload;
}

/// Visits the children as they are now, gathering errors: callbacks may add children meanwhile.
template <class F>
void forEachChild(Scene& scene, Errors& errors, F&& visit) {
  const std::vector<std::shared_ptr<World>> children{scene.children.all.begin(), scene.children.all.end()};
  for (const auto& child : children) attempt(errors, [&] { visit(Scene::of(*child)); });
}

template <class F>
void forEachFollower(Scene& scene, F&& visit) {
  Errors errors;
  forEachChild(scene, errors, [&](Scene& child) {
    if (!child.independent) visit(child);
  });
  throwIfAny(std::move(errors));
}

/// Ends what startup systems set up, so that running them again doubles nothing.
void undoStartup(Scene& scene) {
  Errors errors;
  forEachChild(scene, errors, [&](Scene& child) {
    if (child.life.fromStartup) disposeNow(child, unloadReason(scene), errors);
  });
  scene.life.untilUnload.dispose();
  rewindSystems(scene);
  releaseStartupResources(scene);
  throwIfAny(std::move(errors));
}

/// False while a hold is open. Throws a failed hold's error.
bool holdsReleased(Scene& scene) {
  const std::lock_guard lock{scene.group->pendingMutex};
  bool released = true;
  for (const auto& hold : scene.life.holds) {
    if (hold->error) std::rethrow_exception(hold->error);
    released = released && hold->scene == nullptr;
  }
  if (released) scene.life.holds.clear();
  return released;
}

/// False when it has to wait.
bool continueStartup(Scene& scene) {
  Life& life = scene.life;
  try {
    if (!life.inStartup) {
      undoStartup(scene);
      life.inStartup = true;
      life.resetFired = false;
    }
    do {
      if (!holdsReleased(scene)) return false;
    } while (runStartupSystem(scene));
    prepareSystems(scene, true);
  } catch (...) {
    abandonStartup(scene);
    life.holds.clear();
    life.inStartup = false;
    throw;
  }
  life.inStartup = false;
  scene.state = WorldState::Stopped;
  return true;
}

void wakeChildren(Scene& scene) {
  for (const auto& world : scene.children.all) {
    Scene& child = Scene::of(*world);
    if (isHiddenBranch(child)) continue;
    std::vector<Request>& queue = child.life.queue;
    if (std::exchange(child.life.remount, false)) {
      // Behind a startup that the parent's unload abandoned, and ahead of anything else.
      queue.insert(queue.begin() + (child.life.inStartup ? 1 : 0),
                   {Step::Mount, std::make_shared<TransitionState>()});
    }
    if (!queue.empty()) markPending(child);
  }
}

bool mountNow(Scene& scene, bool toParent) {
  const auto parentReady = [&] { return !toParent || scene.parent == nullptr || scene.parent->mounted(); };
  if (scene.disposed()) throw MountCancelled{"The mount was cancelled: " + label(scene) + " is disposed"};
  if (scene.mounted()) return true;
  if (!scene.life.inStartup) {
    scene.independent = !toParent;
    scene.life.remount = false;
    if (!parentReady()) return false;
  }
  if (scene.state == WorldState::Unloaded && !continueStartup(scene)) return false;
  if (!parentReady()) return false;
  enter(scene, Phase::Start, WorldState::Running);
  scene.life.unloadCalled = scene.life.resetFired = false;
  wakeChildren(scene);
  return true;
}

void stopNow(Scene& scene) {
  if (!scene.mounted()) return;
  forEachFollower(scene, [](Scene& child) {
    if (!child.mounted()) return;
    stopNow(child);
    child.life.remount = true;
  });
  enter(scene, Phase::Stop, WorldState::Stopped);
}

void callUnloadPhase(Scene& scene) {
  if (scene.state != WorldState::Stopped || scene.life.unloadCalled) return;
  enter(scene, Phase::Unload, WorldState::Stopped);
  scene.life.unloadCalled = true;
}

void emptyScene(Scene& scene, RemovalReason reason, Errors& errors) {
  // A retry finds no entities and an onReset that has fired, and so fires nothing.
  const bool fireReset = !std::exchange(scene.life.resetFired, true) || scene.entityCount != 0;
  removeAll(scene, reason, fireReset, errors);
  const StructureLock lock{scene};
  Scene::queueOf(scene.commands).release();
  Scene::queueOf(scene.hookCommands).release();
  Scene::queueOf(scene.events).release();
  resetTrackers(scene);
  for (const auto& entry : scene.systems.entries) {
    entry->spec.body.runner->forget();
    for (const RunnerBox& condition : entry->spec.conditions) condition.runner->forget();
  }
}

void unloadNow(Scene& scene, RemovalReason reason) {
  if (scene.disposed()) return;
  stopNow(scene);
  forEachFollower(scene, [&](Scene& child) {
    if (abandonStartup(child)) child.life.remount = true;
    unloadNow(child, reason);
  });
  callUnloadPhase(scene);
  Errors errors;
  emptyScene(scene, reason, errors);
  throwIfAny(std::move(errors));
  undoStartup(scene);
  scene.state = WorldState::Unloaded;
  scene.life.unloadCalled = false;
}

void clearNow(Scene& scene) {
  unloadNow(scene, unloadReason(scene));
  clearSystems(scene);
  scene.observers.clear();
  if (!scene.disposed()) inheritSystems(scene);
}

void releaseSubscriptions(Scene& scene) noexcept {
  scene.life.untilUnload.dispose();
  scene.life.untilDispose.dispose();
  for (ListenerList* list :
       {&scene.removingHooks, &scene.removedHooks, &scene.despawnHooks, &scene.resetHooks, &scene.observers,
        &scene.systems.beforeTick, &scene.systems.afterTick}) {
    list->clear();
  }
  for (ListenerList& list : scene.life.phases) list.clear();
}

}  // namespace

void disposeNow(Scene& scene, RemovalReason reason, Errors& errors) {
  if (scene.disposed()) return;
  const SceneRef keep = scene.ref();
  const Setting closing{scene.life.disposing, true};
  abandonStartup(scene);
  forEachChild(scene, errors, [&](Scene& child) { disposeNow(child, reason, errors); });
  // Unlike an unload, this goes on past a failed step: there will be no retry.
  attempt(errors, [&] { stopNow(scene); });
  if (scene.mounted()) scene.state = WorldState::Stopped;
  attempt(errors, [&] { callUnloadPhase(scene); });
  emptyScene(scene, reason, errors);

  scene.state = WorldState::Disposed;
  ++scene.locks;
  releaseStorage(scene);
  clearSystems(scene);
  releaseSubscriptions(scene);
  releaseResources(scene);
  detach(scene);
  if (scene.life.queue.size() > (scene.life.headStarted ? 1U : 0U)) markPending(scene);
}

bool perform(Scene& scene, Step step) {
  if (scene.isRoot && scene.family->hosted) {
    if (step != Step::Mount && step != Step::Resume) {
      misuse(
          {"The root world cannot be paused, unmounted, cleared or disposed while a host runs its scenes"});
    }
    if (scene.state != WorldState::Running) reachAllBranches(scene);
  }
  if (step == Step::Mount || step == Step::MountAlone) return mountNow(scene, step == Step::Mount);
  if (step != Step::Pause && step != Step::Resume) scene.life.remount = false;
  Errors errors;
  if (step == Step::Stop) stopNow(scene);
  if (step == Step::Unload) unloadNow(scene, unloadReason(scene));
  if (step == Step::Pause && scene.state == WorldState::Running)
    enter(scene, Phase::Pause, WorldState::Paused);
  if (step == Step::Resume && scene.state == WorldState::Paused)
    enter(scene, Phase::Resume, WorldState::Running);
  if (step == Step::Clear) clearNow(scene);
  if (step == Step::Dispose) disposeNow(scene, unloadReason(scene), errors);
  throwIfAny(std::move(errors));
  return true;
}

}  // namespace ecs_detail

WorldState LifeCycle::state() const { return scene_->world->state(); }

Subscription LifeCycle::on(Phase phase, Callback<void(World&)> callback) {
  return Subscription{subscribe(*scene_, scene_->life.phases.at(static_cast<std::size_t>(phase)),
                                ecs_detail::worldHook(std::move(callback)))};
}

StartupHold LifeCycle::holdStartup() {
  if (scene_->group->starting != scene_) {
    ecs_detail::misuse({"holdStartup on ", label(*scene_), " works only in one of its startup systems"});
  }
  const auto hold = std::make_shared<ecs_detail::HoldState>(
      ecs_detail::HoldState{scene_->group, scene_, std::this_thread::get_id()});
  scene_->life.holds.push_back(hold);
  return StartupHold{hold};
}

}  // namespace matchwood

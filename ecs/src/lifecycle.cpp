#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

RemovalReason unloadReason(const Scene& scene) {
  return scene.isRoot ? RemovalReason::WorldUnload : RemovalReason::SceneUnload;
}

/// Visits the children as they are now, gathering errors: callbacks may add children meanwhile.
template <class F>
void forEachChild(Scene& scene, Errors& errors, F&& visit) {
  const std::vector<std::shared_ptr<World>> children{scene.children.all().begin(),
                                                     scene.children.all().end()};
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

void wakeChildren(Scene& scene) {
  for (const auto& world : scene.children.all()) {
    Scene& child = Scene::of(*world);
    if (isHiddenBranch(child)) continue;
    if (child.life.cancelRemount()) child.transitions.remount();
    if (!child.transitions.empty()) child.transitions.markPending();
  }
}

}  // namespace

Life::Life(Scene& scene)
    : scene_{scene}, fromStartup_{!scene.isRoot && scene.group->starting == scene.parent} {}

/// Takes a step if all of its callbacks succeed.
void Life::enter(Phase phase, WorldState next) {
  Errors errors;
  callbacks(phase).notify(errors, scene_.world);
  throwIfAny(std::move(errors));
  scene_.state = next;
  if (scene_.isRoot) scene_.family->clock.started = false;
}

/// Ends what startup systems set up, so that running them again doubles nothing.
void Life::undoStartup() {
  Errors errors;
  forEachChild(scene_, errors, [&](Scene& child) {
    if (child.life.fromStartup_) child.life.dispose(unloadReason(scene_), errors);
  });
  untilUnload_.dispose();
  scene_.systems.rewind();
  scene_.bindings.releaseStartup();
  throwIfAny(std::move(errors));
}

/// False while a hold is open. Throws a failed hold's error.
bool Life::holdsReleased() {
  const std::lock_guard lock{scene_.group->pendingMutex};
  bool released = true;
  for (const auto& hold : holds_) {
    if (hold->error) std::rethrow_exception(hold->error);
    released = released && hold->scene == nullptr;
  }
  if (released) holds_.clear();
  return released;
}

bool Life::abandonStartup() {
  if (holds_.empty()) return false;
  const std::lock_guard lock{scene_.group->pendingMutex};
  for (const auto& hold : holds_) {
    hold->scene = nullptr;
    if (hold->error) continue;
    hold->error =
        std::make_exception_ptr(MountCancelled{"The startup of " + label(scene_) + " was abandoned"});
  }
  if (!scene_.transitions.inStep()) scene_.transitions.markPendingLocked();
  return true;
}

bool Life::releaseHolds() {
  const std::lock_guard lock{scene_.group->pendingMutex};
  bool any = false;
  for (const auto& hold : holds_) any = std::exchange(hold->scene, nullptr) != nullptr || any;
  if (any) scene_.transitions.markPendingLocked();
  return any;
}

/// False when it has to wait.
bool Life::continueStartup() {
  try {
    if (!inStartup_) {
      undoStartup();
      inStartup_ = true;
      resetFired_ = false;
    }
    do {
      if (!holdsReleased()) return false;
    } while (scene_.systems.runNextStartup());
    scene_.systems.prepare(true);
  } catch (...) {
    abandonStartup();
    holds_.clear();
    inStartup_ = false;
    throw;
  }
  inStartup_ = false;
  scene_.state = WorldState::Stopped;
  return true;
}

bool Life::mount(bool toParent) {
  const auto parentReady = [&] { return !toParent || scene_.parent == nullptr || scene_.parent->mounted(); };
  if (scene_.disposed()) throw MountCancelled{"The mount was cancelled: " + label(scene_) + " is disposed"};
  if (scene_.mounted()) return true;
  if (!inStartup_) {
    scene_.independent = !toParent;
    remount_ = false;
    if (!parentReady()) return false;
  }
  if (scene_.state == WorldState::Unloaded && !continueStartup()) return false;
  if (!parentReady()) return false;
  enter(Phase::Start, WorldState::Running);
  unloadCalled_ = resetFired_ = false;
  wakeChildren(scene_);
  return true;
}

void Life::stop() {
  if (!scene_.mounted()) return;
  forEachFollower(scene_, [](Scene& child) {
    if (!child.mounted()) return;
    child.life.stop();
    child.life.remount_ = true;
  });
  enter(Phase::Stop, WorldState::Stopped);
}

void Life::callUnloadPhase() {
  if (scene_.state != WorldState::Stopped || unloadCalled_) return;
  enter(Phase::Unload, WorldState::Stopped);
  unloadCalled_ = true;
}

void Life::empty(RemovalReason reason, Errors& errors) {
  // A retry finds no entities and an onReset that has fired, and so fires nothing.
  const bool fireReset = !std::exchange(resetFired_, true) || scene_.entityCount() != 0;
  scene_.hooks.removeAll(reason, fireReset, errors);
  const StructureLock lock{scene_};
  Scene::queueOf(scene_.commands).release();
  Scene::queueOf(scene_.events).release();
  scene_.queries.forgetChanges();
  scene_.systems.forgetEvents();
}

void Life::unload(RemovalReason reason) {
  if (scene_.disposed()) return;
  stop();
  forEachFollower(scene_, [&](Scene& child) {
    if (child.life.abandonStartup()) child.life.remount_ = true;
    child.life.unload(reason);
  });
  callUnloadPhase();
  Errors errors;
  empty(reason, errors);
  throwIfAny(std::move(errors));
  undoStartup();
  scene_.state = WorldState::Unloaded;
  unloadCalled_ = false;
}

void Life::dispose(RemovalReason reason, Errors& errors) {
  if (scene_.disposed()) return;
  const SceneRef keep = scene_.ref();
  const Setting closing{disposing_, true};
  abandonStartup();
  forEachChild(scene_, errors, [&](Scene& child) { child.life.dispose(reason, errors); });
  // Unlike an unload, this goes on past a failed step: there will be no retry.
  attempt(errors, [&] { stop(); });
  if (scene_.mounted()) scene_.state = WorldState::Stopped;
  attempt(errors, [&] { callUnloadPhase(); });
  empty(reason, errors);

  scene_.state = WorldState::Disposed;
  scene_.releaseStorage();
  scene_.systems.clear();
  untilUnload_.dispose();
  untilDispose_.dispose();
  scene_.hooks.clear();
  for (ListenerList* list : {&scene_.observers, &scene_.systems.beforeTick, &scene_.systems.afterTick})
    list->clear();
  for (ListenerList& list : phases_) list.clear();
  scene_.bindings.release();
  detach(scene_);
  if (scene_.transitions.hasMore()) scene_.transitions.markPending();
}

bool Life::perform(Step step) {
  if (scene_.isRoot && scene_.family->hosted) {
    if (step != Step::Mount && step != Step::Resume) {
      misuse(
          {"The root world cannot be paused, unmounted, cleared or disposed while a host runs its scenes"});
    }
    if (scene_.state != WorldState::Running) reachAllBranches(scene_);
  }
  if (step == Step::Mount || step == Step::MountAlone) return mount(step == Step::Mount);
  if (step != Step::Pause && step != Step::Resume) remount_ = false;
  Errors errors;
  if (step == Step::Stop) stop();
  if (step == Step::Unload || step == Step::Clear) unload(unloadReason(scene_));
  if (step == Step::Pause && scene_.state == WorldState::Running) enter(Phase::Pause, WorldState::Paused);
  if (step == Step::Resume && scene_.state == WorldState::Paused) enter(Phase::Resume, WorldState::Running);
  if (step == Step::Clear) {
    scene_.systems.clear();
    scene_.observers.clear();
    if (!scene_.disposed()) scene_.systems.inherit();
  }
  if (step == Step::Dispose) dispose(unloadReason(scene_), errors);
  throwIfAny(std::move(errors));
  return true;
}

}  // namespace ecs_detail

WorldState LifeCycle::state() const { return scene_->world->state(); }

Subscription LifeCycle::on(Phase phase, Callback<void(World&)> callback) {
  return Subscription{
      subscribe(*scene_, scene_->life.callbacks(phase), ecs_detail::worldHook(std::move(callback)))};
}

StartupHold LifeCycle::holdStartup() {
  if (scene_->group->starting != scene_) {
    ecs_detail::misuse({"holdStartup on ", label(*scene_), " works only in one of its startup systems"});
  }
  const auto hold = std::make_shared<ecs_detail::HoldState>(
      ecs_detail::HoldState{scene_->group, scene_, std::this_thread::get_id()});
  scene_->life.addHold(hold);
  return StartupHold{hold};
}

}  // namespace matchwood

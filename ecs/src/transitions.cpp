// When lifecycle steps run: each world's queue, and the family's list of worlds that are waiting.
#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool isMount(const Request& request) {
  return request.step == Step::Mount || request.step == Step::MountAlone;
}

bool isIdle(const Scene& scene) {
  if (scene.busy != 0 || (scene.locks != 0 && !scene.disposed())) return false;
  return std::all_of(scene.children.all.begin(), scene.children.all.end(),
                     [](const auto& child) { return isIdle(Scene::of(*child)); });
}

void markPendingLocked(Scene& scene) {
  Family& family = *scene.family;
  if (scene.life.isPending) return;
  family.pending.push_back(scene.ref());
  scene.life.isPending = true;
  family.hasPending = true;
}

/// Runs a scene's queue until it is empty or has to wait.
void pump(Scene& scene) {
  Life& life = scene.life;
  while (!life.queue.empty()) {
    // A disposal does not wait for a startup that may never finish.
    if (life.inStartup && std::any_of(life.queue.begin(), life.queue.end(),
                                      [](const Request& each) { return each.step == Step::Dispose; })) {
      abandonStartup(scene);
    }
    std::exception_ptr error;
    try {
      const Setting transitioning{scene.family->transitioning, true};
      const Setting started{life.headStarted, true};
      if (!perform(scene, life.queue.front().step)) return;
    } catch (...) {
      error = std::current_exception();
    }
    const SharedTransition state = std::move(life.queue.front().state);
    life.queue.erase(life.queue.begin());
    complete(state, error);
  }
}

void finishHold(const std::shared_ptr<HoldState>& hold, std::exception_ptr error) {
  if (!hold) return;
  {
    const std::lock_guard lock{hold->family->pendingMutex};
    if (hold->scene == nullptr) return;
    hold->error = std::move(error);
    markPendingLocked(*std::exchange(hold->scene, nullptr));
  }
  if (hold->thread == std::this_thread::get_id()) settle(*hold->family);
}

/// A lifecycle call as a user makes it.
Transition callStep(Scene& scene, Step step, std::string_view call) {
  if (isForeign(scene)) {
    return requestAtBarrier(scene, [&scene, step, call] { return callStep(scene, step, call); });
  }
  const bool ending = step == Step::Stop || step == Step::Unload || step == Step::Dispose;
  if (!ending) checkUsable(scene, call);
  const SceneRef keep = scene.ref();
  if (ending && scene.parent != nullptr && !scene.parent->children.queue.empty()) {
    scene.world->atBarrier([keep] {
      if (keep.scene->parent != nullptr) cancelManagedMounts(*keep.scene->parent, keep.scene->name);
    });
  }
  return request(scene, step);
}

}  // namespace

TransitionState::~TransitionState() {
  if (error && !errorSeen) reportUnhandled(error);
}

void complete(const SharedTransition& state, std::exception_ptr error, bool result) {
  state->done = true;
  state->result = result && !error;
  state->error = std::move(error);
  if (state->error) {
    try {
      std::rethrow_exception(state->error);
    } catch (const MountCancelled&) {
      state->errorSeen = true;  // someone asked for this
    } catch (...) {             // NOLINT(bugprone-empty-catch): it stays in the state
    }
  }
  Errors errors;
  for (const auto& continuation : std::exchange(state->continuations, {})) {
    attempt(errors, [&] { continuation(Transition{state}); });
  }
  for (const std::exception_ptr& each : errors) reportUnhandled(each);
}

void cancelMount(const SharedTransition& state, std::string_view sceneName) {
  complete(state, std::make_exception_ptr(
                      MountCancelled{"The mount of \"" + std::string{sceneName} + "\" was cancelled"}));
}

bool hasQueuedMount(const Scene& scene) {
  return std::any_of(scene.life.queue.begin(), scene.life.queue.end(), isMount);
}

bool cancelQueuedMounts(Scene& scene) {
  std::vector<Request>& queue = scene.life.queue;
  std::vector<SharedTransition> cancelled;
  for (std::size_t i = scene.life.headStarted || scene.life.inStartup ? 1 : 0; i < queue.size(); ++i) {
    if (isMount(queue[i])) cancelled.push_back(std::move(queue[i].state));
  }
  std::erase_if(queue, [](const Request& each) { return !each.state; });
  if (!cancelled.empty() && !queue.empty()) markPending(scene);
  const bool following = std::exchange(scene.life.remount, false);
  for (const SharedTransition& state : cancelled) cancelMount(state, scene.name);
  return following || !cancelled.empty();
}

Transition request(Scene& scene, Step step) {
  const SceneRef keep = scene.ref();
  Family& family = *scene.family;
  std::vector<Request>& queue = scene.life.queue;
  if (step == Step::Stop || step == Step::Unload || step == Step::Clear || step == Step::Dispose) {
    cancelQueuedMounts(scene);
  }
  if (!queue.empty() && queue.back().step == step) return Transition{queue.back().state};

  const auto state = std::make_shared<TransitionState>();
  queue.push_back({step, state});
  if (family.ticking || family.transitioning || !isIdle(scene)) {
    markPending(scene);
  } else {
    pump(scene);
    settle(family);
  }
  return Transition{state};
}

Transition requestAtBarrier(Scene& scene, Callback<Transition()> call) {
  const auto state = std::make_shared<TransitionState>();
  barrierQueue(scene).push([state, keep = scene.ref(), body = std::move(call)](World&) {
    try {
      body().then([state](const Transition& real) { complete(state, real.error(), real.result()); });
    } catch (...) {
      complete(state, std::current_exception());
    }
  });
  return Transition{state};
}

void markPending(Scene& scene) {
  const std::lock_guard lock{scene.family->pendingMutex};
  markPendingLocked(scene);
}

bool abandonStartup(Scene& scene) {
  if (scene.life.holds.empty()) return false;
  const std::lock_guard lock{scene.family->pendingMutex};
  for (const auto& hold : scene.life.holds) {
    hold->scene = nullptr;
    if (hold->error) continue;
    hold->error =
        std::make_exception_ptr(MountCancelled{"The startup of " + label(scene) + " was abandoned"});
  }
  if (!scene.life.headStarted) markPendingLocked(scene);
  return true;
}

void takePending(Family& family) {
  const std::lock_guard lock{family.pendingMutex};
  family.batch.swap(family.pending);
  family.hasPending = false;
  for (const SceneRef& each : family.batch) each.scene->life.isPending = false;
  std::sort(family.batch.begin(), family.batch.end(),
            [](const SceneRef& a, const SceneRef& b) { return a.scene->uid() < b.scene->uid(); });
}

void runPending(Family& family) noexcept {
  if (family.draining || family.transitioning) return;
  const std::shared_ptr<Family> keep = family.shared_from_this();
  const Setting draining{family.draining, true};
  std::vector<SceneRef> stillBusy;
  while (family.hasPending) {
    takePending(family);
    for (const SceneRef& each : family.batch) {
      if (each.scene->life.queue.empty()) continue;
      if (isIdle(*each.scene)) {
        pump(*each.scene);
      } else {
        stillBusy.push_back(each);
      }
    }
    family.batch.clear();
  }
  for (const SceneRef& each : stillBusy) markPending(*each.scene);
}

}  // namespace ecs_detail

using namespace ecs_detail;

bool Transition::done() const { return state_->done; }
bool Transition::result() const { return state_->done && state_->result; }

std::exception_ptr Transition::error() const {
  if (state_->done) state_->errorSeen = true;
  return state_->error;
}

void Transition::check() const {
  if (const std::exception_ptr failure = error()) std::rethrow_exception(failure);
}

void Transition::then(Callback<void(const Transition&)> continuation) const {
  if (done()) return continuation(*this);
  state_->continuations.push_back(std::move(continuation));
}

StartupHold::~StartupHold() {
  if (state_) fail(std::make_exception_ptr(EcsError{"A StartupHold was dropped without finish() or fail()"}));
}

void StartupHold::finish() { finishHold(std::exchange(state_, {}), nullptr); }

void StartupHold::fail(std::exception_ptr error) {
  finishHold(std::exchange(state_, {}),
             error ? std::move(error) : std::make_exception_ptr(EcsError{"Startup failed"}));
}

Transition World::mount(bool mountToParent) {
  return callStep(*scene_, mountToParent || isRoot() ? Step::Mount : Step::MountAlone, "mount");
}
Transition World::unmount(bool unload) {
  return callStep(*scene_, unload ? Step::Unload : Step::Stop, "unmount");
}
Transition World::pause() { return callStep(*scene_, Step::Pause, "pause"); }
Transition World::resume() { return callStep(*scene_, Step::Resume, "resume"); }
Transition World::clear() { return callStep(*scene_, Step::Clear, "clear"); }
Transition World::dispose() { return callStep(*scene_, Step::Dispose, "dispose"); }

}  // namespace matchwood

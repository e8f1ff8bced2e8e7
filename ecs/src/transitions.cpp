// When lifecycle steps run: each world's queue, and the family's list of worlds that are waiting.
#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool isMount(const Request& request) {
  return request.step == Step::Mount || request.step == Step::MountAlone;
}

void markPendingLocked(Scene& scene) {
  SceneGroup& group = *scene.group;
  if (scene.life.isPending) return;
  group.pending.push_back(scene.ref());
  scene.life.isPending = true;
  group.hasPending = true;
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
      const Setting transitioning{scene.group->transitioning, true};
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
    const std::lock_guard lock{hold->group->pendingMutex};
    if (hold->scene == nullptr) return;
    hold->error = std::move(error);
    markPendingLocked(*std::exchange(hold->scene, nullptr));
  }
  // A host moves a scene between threads, so there it is not the thread's id that says who has it.
  SceneGroup& group = *hold->group;
  const Scene* task = thisThread.task;
  const bool own = group.family->hosted ? task != nullptr && task->group.get() == &group
                                        : hold->thread == std::this_thread::get_id();
  if (own) settle(group);
}

/// A lifecycle call as a user makes it.
Transition callStep(Scene& scene, Step step, std::string_view call) {
  if (isForeign(scene)) {
    return requestAtBarrier(scene, [&scene, step, call] { return callStep(scene, step, call); });
  }
  const bool ending = step == Step::Stop || step == Step::Unload || step == Step::Dispose;
  if (!ending) checkUsable(scene, call);
  const SceneRef keep = scene.ref();
  // A branch's turn cannot look at the root's queue.
  const bool seesParent = scene.parent != nullptr && !(scene.isBranchTop && turnIn(*scene.family) != nullptr);
  if (ending && seesParent && !scene.parent->children.queue.empty()) {
    const auto cancel = [keep] {
      if (keep.scene->parent != nullptr) cancelManagedMounts(*keep.scene->parent, keep.scene->name);
    };
    scene.group->isBranch ? cancel() : scene.world->atBarrier(cancel);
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

bool isIdle(const Scene& scene) {
  if (scene.busy != 0 || (scene.locks != 0 && !scene.disposed())) return false;
  return std::all_of(scene.children.all.begin(), scene.children.all.end(), [](const auto& child) {
    return Scene::of(*child).isBranchTop || isIdle(Scene::of(*child));
  });
}

Callback<void(const Transition&)> onRootThread(const Family& family,
                                               Callback<void(const Transition&)> continuation) {
  return [&family, body = std::move(continuation)](const Transition& done) mutable {
    BranchGroup* branch = turnIn(family);
    if (branch == nullptr) return body(done);
    branch->outbox().push([done, later = std::move(body)](World&) { later(done); });
  };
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
  SceneGroup& group = *scene.group;
  reach(scene);
  if (step == Step::Dispose && scene.isBranchTop) {
    if (const SharedTransition asked = branchOf(scene)->askToDispose()) return Transition{asked};
  }
  std::vector<Request>& queue = scene.life.queue;
  if (step == Step::Stop || step == Step::Unload || step == Step::Clear || step == Step::Dispose) {
    cancelQueuedMounts(scene);
  }
  if (!queue.empty() && queue.back().step == step) return Transition{queue.back().state};

  const auto state = std::make_shared<TransitionState>();
  queue.push_back({step, state});
  // What the root's systems ask of a branch waits for the root's barrier.
  const bool fromOutside = group.isBranch && turnIn(*scene.family) == nullptr;
  if (JobQueue* barrier = fromOutside ? barrierQueue(*scene.family) : nullptr) {
    barrier->push([keep](World&) {
      markPending(*keep.scene);
      settle(*keep.scene->group);
    });
  } else if (group.ticking || group.transitioning || !isIdle(scene)) {
    markPending(scene);
  } else {
    pump(scene);
    settle(group);
  }
  return Transition{state};
}

Transition requestAtBarrier(Scene& scene, Callback<Transition()> call) {
  const auto state = std::make_shared<TransitionState>();
  const auto finish = [state, asker = thisThread.task->ref()](const std::exception_ptr& error, bool result) {
    const auto answer = [&] {
      reach(*asker.scene);
      complete(state, error, result);
    };
    BranchGroup* branch = branchOf(*asker.scene);
    branch != nullptr ? branch->actFor(answer) : answer();
  };
  scene.world->atBarrier([finish, keep = scene.ref(), body = std::move(call)] {
    try {
      body().then([finish](const Transition& real) { finish(real.error(), real.result()); });
    } catch (...) {
      finish(std::current_exception(), false);
    }
  });
  return Transition{state};
}

void markPending(Scene& scene) {
  const std::lock_guard lock{scene.group->pendingMutex};
  markPendingLocked(scene);
}

bool abandonStartup(Scene& scene) {
  if (scene.life.holds.empty()) return false;
  const std::lock_guard lock{scene.group->pendingMutex};
  for (const auto& hold : scene.life.holds) {
    hold->scene = nullptr;
    if (hold->error) continue;
    hold->error =
        std::make_exception_ptr(MountCancelled{"The startup of " + label(scene) + " was abandoned"});
  }
  if (!scene.life.headStarted) markPendingLocked(scene);
  return true;
}

void takePending(SceneGroup& group) {
  const std::lock_guard lock{group.pendingMutex};
  group.batch.swap(group.pending);
  group.hasPending = false;
  for (const SceneRef& each : group.batch) each.scene->life.isPending = false;
  std::sort(group.batch.begin(), group.batch.end(),
            [](const SceneRef& a, const SceneRef& b) { return a.scene->uid() < b.scene->uid(); });
}

void runPending(SceneGroup& group) noexcept {
  if (group.draining || group.transitioning) return;
  const std::shared_ptr<SceneGroup> keep = group.shared_from_this();
  const Setting draining{group.draining, true};
  std::vector<SceneRef> stillBusy;
  while (group.hasPending) {
    takePending(group);
    for (const SceneRef& each : group.batch) {
      if (each.scene->life.queue.empty()) continue;
      if (isIdle(*each.scene)) {
        pump(*each.scene);
      } else {
        stillBusy.push_back(each);
      }
    }
    group.batch.clear();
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
  const Scene* task = thisThread.task;
  if (task != nullptr && task->family->hosted && !task->group->isBranch) {
    continuation = onRootThread(*task->family, std::move(continuation));
  }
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

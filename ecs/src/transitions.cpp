#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool isMount(const Request& request) {
  return request.step == Step::Mount || request.step == Step::MountAlone;
}

void finishHold(const std::shared_ptr<HoldState>& hold, std::exception_ptr error) {
  if (!hold) return;
  {
    const std::lock_guard lock{hold->group->pendingMutex};
    if (hold->scene == nullptr) return;
    hold->error = std::move(error);
    std::exchange(hold->scene, nullptr)->transitions.markPendingLocked();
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
  if (ending && seesParent && !scene.parent->managerQueue.empty()) {
    const auto cancel = [keep] {
      if (keep.scene->parent != nullptr) keep.scene->parent->managerQueue.cancelMounts(keep.scene->name);
    };
    scene.group->isBranch ? cancel() : scene.world->atBarrier(cancel);
  }
  return scene.transitions.request(step);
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
  if (scene.busy != 0 || (scene.locked() && !scene.disposed())) return false;
  return std::all_of(scene.children.all().begin(), scene.children.all().end(), [](const auto& child) {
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

void takePending(SceneGroup& group) {
  const std::lock_guard lock{group.pendingMutex};
  group.batch.swap(group.pending);
  group.hasPending = false;
  for (const SceneRef& each : group.batch) each.scene->transitions.unmarkPending();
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
      if (each.scene->transitions.empty()) continue;
      if (isIdle(*each.scene)) {
        each.scene->transitions.pump();
      } else {
        stillBusy.push_back(each);
      }
    }
    group.batch.clear();
  }
  for (const SceneRef& each : stillBusy) each.scene->transitions.markPending();
}

void Transitions::markPendingLocked() {
  SceneGroup& group = *scene_.group;
  if (isPending_) return;
  group.pending.push_back(scene_.ref());
  isPending_ = true;
  group.hasPending = true;
}

void Transitions::markPending() {
  const std::lock_guard lock{scene_.group->pendingMutex};
  markPendingLocked();
}

/// Runs a scene's queue until it is empty or has to wait.
void Transitions::pump() {
  while (!queue_.empty()) {
    // A disposal does not wait for a startup that may never finish.
    if (scene_.life.inStartup() && std::any_of(queue_.begin(), queue_.end(), [](const Request& each) {
          return each.step == Step::Dispose;
        })) {
      scene_.life.abandonStartup();
    }
    std::exception_ptr error;
    try {
      const Setting transitioning{scene_.group->transitioning, true};
      const Setting started{headStarted_, true};
      if (!scene_.life.perform(queue_.front().step)) return;
    } catch (...) {
      error = std::current_exception();
    }
    const SharedTransition state = std::move(queue_.front().state);
    queue_.erase(queue_.begin());
    complete(state, error);
  }
}

bool Transitions::hasMount() const { return std::any_of(queue_.begin(), queue_.end(), isMount); }

bool Transitions::cancelMounts() {
  std::vector<SharedTransition> cancelled;
  for (std::size_t i = headStarted_ || scene_.life.inStartup() ? 1 : 0; i < queue_.size(); ++i) {
    if (isMount(queue_[i])) cancelled.push_back(std::move(queue_[i].state));
  }
  std::erase_if(queue_, [](const Request& each) { return !each.state; });
  if (!cancelled.empty() && !queue_.empty()) markPending();
  const bool following = scene_.life.cancelRemount();
  for (const SharedTransition& state : cancelled) cancelMount(state, scene_.name);
  return following || !cancelled.empty();
}

Transition Transitions::request(Step step) {
  const SceneRef keep = scene_.ref();
  SceneGroup& group = *scene_.group;
  reach(scene_);
  if (step == Step::Dispose && scene_.isBranchTop) {
    if (const SharedTransition asked = branchOf(scene_)->askToDispose()) return Transition{asked};
  }
  if (step == Step::Stop || step == Step::Unload || step == Step::Clear || step == Step::Dispose) {
    cancelMounts();
  }
  if (!queue_.empty() && queue_.back().step == step) return Transition{queue_.back().state};

  const auto state = std::make_shared<TransitionState>();
  queue_.push_back({step, state});
  // What the root's systems ask of a branch waits for the root's barrier.
  const bool fromOutside = group.isBranch && turnIn(*scene_.family) == nullptr;
  if (JobQueue* barrier = fromOutside ? barrierQueue(*scene_.family) : nullptr) {
    barrier->push([keep](World&) {
      keep.scene->transitions.markPending();
      settle(*keep.scene->group);
    });
  } else if (group.ticking || group.transitioning || !isIdle(scene_)) {
    markPending();
  } else {
    pump();
    settle(group);
  }
  return Transition{state};
}

void Transitions::remount() {
  queue_.insert(queue_.begin() + (scene_.life.inStartup() ? 1 : 0),
                {Step::Mount, std::make_shared<TransitionState>()});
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

#include "scene.hpp"

namespace matchwood::ecs_detail {

BranchGroup::BranchGroup(std::shared_ptr<SceneGroup> rootGroup, Callback<void()> onDisposeAsked)
    : SceneGroup{rootGroup->family, true},
      rootGroup_{std::move(rootGroup)},
      onDisposeAsked_{std::move(onDisposeAsked)} {
  hasMutationHooks = rootGroup_->hasMutationHooks;
}

void BranchGroup::beginTurn(const std::shared_ptr<World>& world) {
  Scene& scene = Scene::of(*world);
  if (turn_.open()) misuse({"A Turn of ", label(scene), " is open already"});
  family->gate.open(turn_);
  world_ = &world;
  turnScope_.emplace(activity_, scene.packedName, scene.time.tick, &scene);
  applyRequirements(*this);
}

void BranchGroup::endTurn() noexcept {
  if (outbox_ && !outbox_->empty()) {
    if (family->hosted) {
      family->handOver.add(*world_, Scene::of(**world_).time.tick, outbox_);
    } else {
      outbox_->clear();
    }
  }
  turnScope_.reset();
  family->gate.close(turn_);
}

void BranchGroup::checkInTurn(std::string_view call) const {
  if (thisThread.task == nullptr || thisThread.task->group.get() != this) {
    misuse({"Branch::", call, " works only inside a Turn of that branch"});
  }
}

void BranchGroup::tick(void (*body)(void*), void* target) {
  checkInTurn("tick");
  checkBetweenTicks(*this, "Branch::tick");
  failedSystem_.clear();
  settle(*this);
  Errors errors;
  {
    const Setting inTick{ticking, true};
    attempt(errors, [&] { body(target); });
  }
  if (hasPending.load(std::memory_order_relaxed)) runBarrier(*this, {}, errors);
  if (!errors.empty()) throwIfAny(std::move(errors));
  // Here and not with the systems, which do not run in a match that waits or is paused.
  if (top == nullptr) return;
  top->queries.endTick();
  for (Scene* scene : scenes) scene->queries.endTick();
  if (!top->trimIsDue()) return;
  top->trim();
  for (Scene* scene : scenes) scene->trim();
}

void BranchGroup::runSystems() {
  checkInTurn("runSystems");
  if (!ticking) misuse({"Branch::runSystems works only in the body of Branch::tick"});
  if (top == nullptr) return;
  const auto run = [this](Scene& scene) {
    try {
      tickScene(scene);
    } catch (...) {
      failedSystem_ = scene.systems.currentName();
      throw;
    }
  };
  activity_.tick.store(top->time.tick, std::memory_order_relaxed);
  run(*top);
  for (Scene* scene : scenes) {
    const ActivityScope named{activity_, scene->packedName, scene->time.tick, scene};
    run(*scene);
  }
}

SharedTransition BranchGroup::askToDispose() {
  if (disposing_ || top == nullptr) return nullptr;
  if (!askedDisposal_) {
    askedDisposal_ = std::make_shared<TransitionState>();
    if (onDisposeAsked_) onDisposeAsked_();
  }
  return askedDisposal_;
}

void BranchGroup::dispose() {
  checkInTurn("dispose");
  std::exception_ptr error;
  if (top != nullptr) {
    if (transitioning || thisThread.inChildSystem || !isIdle(*top)) {
      misuse(
          {"Branch::dispose on ", label(*top), " from inside its own system, hook, observer or query loop"});
    }
    const Setting forReal{disposing_, true};
    const Setting atOnce{ticking, false};
    error = top->transitions.request(Step::Dispose).error();
  }
  if (askedDisposal_ && !askedDisposal_->done) {
    askedDisposal_->errorSeen = true;
    complete(askedDisposal_, error);
  }
  if (error) std::rethrow_exception(error);
}

void BranchGroup::abandon() {
  abandoned_ = true;
  hide();
  family->gate.giveUp(turn_);
}

void BranchGroup::hide() noexcept {
  const std::lock_guard lock{family->rootChildrenMutex};
  if (!hidden_.exchange(true)) ++family->hiddenBranches;
}

void BranchGroup::touch(const Scene& scene) {
  if (!abandoned_ && !actedFor_) family->gate.noteTouch();
  const bool ended = !abandoned_ && family->gate.awaitEnd(&turn_);
  if (abandoned_) misuse({"The root cannot reach ", label(scene), ": it was stuck, and its host gave it up"});
  if (!ended) misuse({"The root cannot reach ", label(scene), ": its turn did not end in time"});
  applyRequirements(*this);
}

void BranchGroup::actFor(const Callback<void()>& work) {
  const Setting acting{actedFor_, true};
  work();
}

void BranchGroup::readRoot() {
  if (!seesRoot()) misuse({"This scene cannot reach the root: it was stuck, and its host gave it up"});
  family->gate.admitReader(turn_);
}

JobQueue& BranchGroup::outbox() {
  if (!outbox_) outbox_ = std::make_unique<JobQueue>();
  return *outbox_;
}

void BranchGroup::queueBarrierWork(Callback<void()> work) {
  // The parcel that carries this keeps the branch's world, and so this object.
  outbox().push([this, body = std::move(work)](World&) {
    // Only afterwards may the branch tick again, since the root can park in the middle of this.
    try {
      actFor(body);
    } catch (...) {
      --barrierWork_;
      throw;
    }
    --barrierWork_;
  });
  ++barrierWork_;
}

}  // namespace matchwood::ecs_detail

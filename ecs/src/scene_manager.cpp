// The scene manager's transitions, each a chain of its children's own.
#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

using Worlds = std::vector<std::shared_ptr<World>>;

/// Takes one step on each of several worlds in turn, and then reports their errors.
struct Sweep {
  std::vector<std::pair<std::shared_ptr<World>, Step>> steps;
  Callback<void(Errors)> done;
  Errors errors;
  std::size_t next = 0;

  void record(const Transition& transition) {
    if (const std::exception_ptr error = transition.error()) errors.push_back(error);
  }

  static void resume(const std::shared_ptr<Sweep>& sweep) {
    while (sweep->next < sweep->steps.size()) {
      const auto& [world, step] = sweep->steps[sweep->next++];
      std::optional<Transition> asked;
      attempt(sweep->errors, [&] { asked = Scene::of(*world).transitions.request(step); });
      if (!asked) continue;
      const Transition& transition = *asked;
      if (!transition.done()) {
        Callback<void(const Transition&)> goOn = [sweep](const Transition& finished) {
          sweep->record(finished);
          resume(sweep);
        };
        const Scene& scene = Scene::of(*world);
        return transition.then(scene.isBranchTop ? onRootThread(*scene.family, std::move(goOn))
                                                 : std::move(goOn));
      }
      sweep->record(transition);
    }
    sweep->done(std::move(sweep->errors));
  }
};

void sweep(const Worlds& worlds, Step step, Callback<void(Errors)> done) {
  const auto state = std::make_shared<Sweep>();
  for (const auto& world : worlds) state->steps.emplace_back(world, step);
  state->done = std::move(done);
  Sweep::resume(state);
}

/// Loaded, or on its way to being mounted.
bool isEngaged(const Scene& scene) {
  return scene.state != WorldState::Unloaded || scene.life.remounts() || scene.transitions.hasMount();
}

template <class Predicate>
Worlds childrenWhere(Scene& scene, Predicate chosen) {
  Worlds worlds = scene.manager.all();
  std::erase_if(worlds, [&](const auto& world) { return !chosen(Scene::of(*world)); });
  return worlds;
}

/// Ends the manager's current transition.
struct Finish {
  SceneRef owner;

  void operator()(Errors errors, bool result = true) const {
    owner.scene->managerQueue.finish(std::move(errors), result);
  }
};

void switchTo(Scene& scene, const std::shared_ptr<World>& target, const Finish& finish) {
  const auto restore = std::make_shared<Sweep>();
  for (const auto& world : childrenWhere(scene, [](const Scene& child) { return child.mounted(); })) {
    restore->steps.emplace_back(world, Scene::of(*world).independent ? Step::MountAlone : Step::Mount);
  }
  restore->done = finish;
  const auto afterMount = [restore, finish](Errors errors) {
    if (errors.empty()) return finish({});
    restore->errors = std::move(errors);
    Sweep::resume(restore);
  };
  sweep(childrenWhere(scene, isEngaged), Step::Unload, [target, afterMount](Errors errors) {
    if (!errors.empty()) return afterMount(std::move(errors));
    sweep({target}, Step::Mount, afterMount);
  });
}

void startManaged(Scene& scene, const ManagerRequest& request) {
  const Finish finish{scene.ref()};
  const std::shared_ptr<World> target = scene.manager.getScene(request.name);
  if (request.step == ManagerStep::DeactivateAll) {
    sweep(childrenWhere(scene, isEngaged), Step::Unload, finish);
  } else if (request.step == ManagerStep::Clear) {
    // The host disposes of branches in its own time, so they are all asked at once.
    const Worlds all = scene.manager.all();
    for (const auto& world : all) {
      if (Scene::of(*world).isBranchTop) Scene::of(*world).transitions.request(Step::Dispose);
    }
    sweep(all, Step::Dispose, finish);
  } else if (request.step == ManagerStep::Unmount) {
    if (!target || !isEngaged(Scene::of(*target))) return finish({}, request.cancelledMount);
    sweep({target}, Step::Unload, finish);
  } else if (!target) {
    finish({std::make_exception_ptr(EcsError{label(scene) + " has no scene named \"" + request.name + '"'})});
  } else if (request.step == ManagerStep::Mount) {
    sweep({target}, Step::Mount, finish);
  } else {
    switchTo(scene, target, finish);
  }
}

/// Cancels the mounts that a new transition makes pointless, or would wait behind for ever.
bool cancelOvertaken(Scene& scene, ManagerStep step, std::string_view name) {
  if (step == ManagerStep::Unmount) {
    const bool managed = scene.managerQueue.cancelMounts(name);
    const std::shared_ptr<World> target = scene.manager.getScene(name);
    return (target && Scene::of(*target).transitions.cancelMounts()) || managed;
  }
  if (step == ManagerStep::Mount || step == ManagerStep::GoTo || scene.mounted()) return false;
  for (const auto& child : scene.manager.all()) scene.managerQueue.cancelMounts(child->name());
  for (const auto& child : scene.manager.all()) Scene::of(*child).transitions.cancelMounts();
  return false;
}

/// Before reading a scene's children. A host adds to the root's while turns are open, so those have a lock.
std::unique_lock<std::mutex> lockChildren(const Scene& scene) {
  reach(scene);
  if (!scene.group->isBranch) {
    readRoot(*scene.family);
  } else if (turnIn(*scene.family) != nullptr && isForeign(scene)) {
    checkUsable(scene, "The scene manager");
  }
  return scene.isRoot ? std::unique_lock{scene.family->rootChildrenMutex} : std::unique_lock<std::mutex>{};
}

/// Whether a child can be handed out. A branch may end, or be given up, while the root waits for its turn.
bool isListed(const World& child) {
  if (isHiddenBranch(Scene::of(child))) return false;
  try {
    reach(Scene::of(child));
  } catch (const EcsError&) {
    if (!isHiddenBranch(Scene::of(child))) throw;
  }
  return !isHiddenBranch(Scene::of(child));
}

}  // namespace

void ManagerQueue::pump() {
  if (pumping_) return;
  const SceneRef keep = scene_.ref();
  const Setting pumping{pumping_, true};
  while (!queue_.empty() && !headStarted_) {
    headStarted_ = true;
    try {
      startManaged(scene_, ManagerRequest{queue_.front()});
    } catch (const EcsError&) {  // a branch was out of reach
      Finish{keep}({std::current_exception()});
    }
  }
}

Transition ManagerQueue::request(ManagerStep step, std::string_view name) {
  if (inPlainTask(*scene_.family) || isForeign(scene_)) {
    return requestAtBarrier(scene_, [this, step, text = std::string{name}] { return request(step, text); });
  }
  checkUsable(scene_, "The scene manager");
  const SceneRef keep = scene_.ref();
  const bool cancelled = cancelOvertaken(scene_, step, name);
  if (!queue_.empty() && queue_.back().step == step && queue_.back().name == name) {
    return Transition{queue_.back().state};
  }
  const auto state = std::make_shared<TransitionState>();
  queue_.push_back({step, std::string{name}, state, cancelled});
  pump();
  return Transition{state};
}

bool ManagerQueue::cancelMounts(std::string_view name) {
  std::vector<SharedTransition> cancelled;
  for (std::size_t i = headStarted_ ? 1 : 0; i < queue_.size(); ++i) {
    const bool mounts = queue_[i].step == ManagerStep::Mount || queue_[i].step == ManagerStep::GoTo;
    if (mounts && queue_[i].name == name) cancelled.push_back(std::move(queue_[i].state));
  }
  std::erase_if(queue_, [](const ManagerRequest& each) { return !each.state; });
  for (const SharedTransition& state : cancelled) cancelMount(state, name);
  return !cancelled.empty();
}

void ManagerQueue::finish(Errors errors, bool result) {
  const SharedTransition state = std::move(queue_.front().state);
  queue_.erase(queue_.begin());
  headStarted_ = false;
  complete(state, combine(std::move(errors)), result);
  pump();
}

std::shared_ptr<World> Children::find(std::string_view name) const {
  const auto found = byName_.find(name);
  return found == byName_.end() ? nullptr : *found->second;
}

void Children::add(const std::shared_ptr<World>& child) {
  const auto place = Scene::of(*child).children.inParent_ = all_.insert(all_.end(), child);
  if (!child->name().empty()) byName_.emplace(child->name(), place);
}

void Children::remove(Scene& child) noexcept {
  byName_.erase(child.name);
  all_.erase(child.children.inParent_);
}

}  // namespace ecs_detail

using namespace ecs_detail;

std::shared_ptr<World> SceneManager::getScene(std::string_view name) const {
  std::shared_ptr<World> child;
  {
    const auto lock = lockChildren(*scene_);
    child = scene_->children.find(name);
  }
  return child && isListed(*child) ? child : nullptr;
}

std::vector<std::shared_ptr<World>> SceneManager::all() const {
  Worlds children;
  {
    const auto lock = lockChildren(*scene_);
    children.assign(scene_->children.all().begin(), scene_->children.all().end());
  }
  std::erase_if(children, [](const auto& child) { return !isListed(*child); });
  return children;
}

std::size_t SceneManager::size() const {
  const auto lock = lockChildren(*scene_);
  return scene_->children.all().size() - (scene_->isRoot ? scene_->family->hiddenBranches : 0);
}

Transition SceneManager::mount(std::string_view name) {
  return scene_->managerQueue.request(ManagerStep::Mount, name);
}
Transition SceneManager::unmount(std::string_view name) {
  return scene_->managerQueue.request(ManagerStep::Unmount, name);
}
Transition SceneManager::goTo(std::string_view name) {
  return scene_->managerQueue.request(ManagerStep::GoTo, name);
}
Transition SceneManager::deactivateAll() {
  return scene_->managerQueue.request(ManagerStep::DeactivateAll, {});
}
Transition SceneManager::clear() { return scene_->managerQueue.request(ManagerStep::Clear, {}); }

}  // namespace matchwood

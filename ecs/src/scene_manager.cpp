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
      attempt(sweep->errors, [&] { asked = request(Scene::of(*world), step); });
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
  return scene.state != WorldState::Unloaded || scene.life.remount || hasQueuedMount(scene);
}

template <class Predicate>
Worlds childrenWhere(Scene& scene, Predicate chosen) {
  Worlds worlds = scene.manager.all();
  std::erase_if(worlds, [&](const auto& world) { return !chosen(Scene::of(*world)); });
  return worlds;
}

void pumpManager(Scene& scene);

/// Ends the manager's current transition.
struct Finish {
  SceneRef owner;

  void operator()(Errors errors, bool result = true) const {
    Children& children = owner.scene->children;
    const SharedTransition state = std::move(children.queue.front().state);
    children.queue.erase(children.queue.begin());
    children.headStarted = false;
    complete(state, combine(std::move(errors)), result);
    pumpManager(*owner.scene);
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
      if (Scene::of(*world).isBranchTop) ecs_detail::request(Scene::of(*world), Step::Dispose);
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

void pumpManager(Scene& scene) {
  Children& children = scene.children;
  if (children.pumping) return;
  const SceneRef keep = scene.ref();
  const Setting pumping{children.pumping, true};
  while (!children.queue.empty() && !children.headStarted) {
    children.headStarted = true;
    try {
      startManaged(scene, ManagerRequest{children.queue.front()});
    } catch (const EcsError&) {  // a branch was out of reach
      Finish{keep}({std::current_exception()});
    }
  }
}

/// Cancels the mounts that a new transition makes pointless, or would wait behind for ever.
bool cancelOvertaken(Scene& scene, ManagerStep step, std::string_view name) {
  if (step == ManagerStep::Unmount) {
    const bool managed = cancelManagedMounts(scene, name);
    const std::shared_ptr<World> target = scene.manager.getScene(name);
    return (target && cancelQueuedMounts(Scene::of(*target))) || managed;
  }
  if (step == ManagerStep::Mount || step == ManagerStep::GoTo || scene.mounted()) return false;
  for (const auto& child : scene.manager.all()) cancelManagedMounts(scene, child->name());
  for (const auto& child : scene.manager.all()) cancelQueuedMounts(Scene::of(*child));
  return false;
}

Transition requestManaged(Scene& scene, ManagerStep step, std::string_view name) {
  if (inPlainTask(*scene.family) || isForeign(scene)) {
    return requestAtBarrier(
        scene, [&scene, step, text = std::string{name}] { return requestManaged(scene, step, text); });
  }
  checkUsable(scene, "The scene manager");
  const SceneRef keep = scene.ref();
  const bool cancelled = cancelOvertaken(scene, step, name);
  std::vector<ManagerRequest>& queue = scene.children.queue;
  if (!queue.empty() && queue.back().step == step && queue.back().name == name) {
    return Transition{queue.back().state};
  }
  const auto state = std::make_shared<TransitionState>();
  queue.push_back({step, std::string{name}, state, cancelled});
  pumpManager(scene);
  return Transition{state};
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

/// Whether a child can be handed out. A branch may end in the turn that the root waits for.
bool isListed(const World& child) {
  if (isHiddenBranch(Scene::of(child))) return false;
  reach(Scene::of(child));
  return !isHiddenBranch(Scene::of(child));
}

}  // namespace

bool cancelManagedMounts(Scene& parent, std::string_view name) {
  std::vector<ManagerRequest>& queue = parent.children.queue;
  std::vector<SharedTransition> cancelled;
  for (std::size_t i = parent.children.headStarted ? 1 : 0; i < queue.size(); ++i) {
    const bool mounts = queue[i].step == ManagerStep::Mount || queue[i].step == ManagerStep::GoTo;
    if (mounts && queue[i].name == name) cancelled.push_back(std::move(queue[i].state));
  }
  std::erase_if(queue, [](const ManagerRequest& each) { return !each.state; });
  for (const SharedTransition& state : cancelled) cancelMount(state, name);
  return !cancelled.empty();
}

}  // namespace ecs_detail

using namespace ecs_detail;

std::shared_ptr<World> SceneManager::getScene(std::string_view name) const {
  std::shared_ptr<World> child;
  {
    const auto lock = lockChildren(*scene_);
    const auto found = scene_->children.byName.find(name);
    if (found != scene_->children.byName.end()) child = found->second->self.lock();
  }
  return child && isListed(*child) ? child : nullptr;
}

std::vector<std::shared_ptr<World>> SceneManager::all() const {
  Worlds children;
  {
    const auto lock = lockChildren(*scene_);
    children.assign(scene_->children.all.begin(), scene_->children.all.end());
  }
  std::erase_if(children, [](const auto& child) { return !isListed(*child); });
  return children;
}

std::size_t SceneManager::size() const {
  const auto lock = lockChildren(*scene_);
  return scene_->children.all.size() - (scene_->isRoot ? scene_->family->hiddenBranches : 0);
}

Transition SceneManager::mount(std::string_view name) {
  return requestManaged(*scene_, ManagerStep::Mount, name);
}
Transition SceneManager::unmount(std::string_view name) {
  return requestManaged(*scene_, ManagerStep::Unmount, name);
}
Transition SceneManager::goTo(std::string_view name) {
  return requestManaged(*scene_, ManagerStep::GoTo, name);
}
Transition SceneManager::deactivateAll() { return requestManaged(*scene_, ManagerStep::DeactivateAll, {}); }
Transition SceneManager::clear() { return requestManaged(*scene_, ManagerStep::Clear, {}); }

}  // namespace matchwood

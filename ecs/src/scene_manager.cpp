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
      const Transition transition = request(Scene::of(*world), step);
      if (!transition.done()) {
        return transition.then([sweep](const Transition& finished) {
          sweep->record(finished);
          resume(sweep);
        });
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
    sweep(scene.manager.all(), Step::Dispose, finish);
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
    startManaged(scene, ManagerRequest{children.queue.front()});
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
  if (taskIn(*scene.family) != nullptr) {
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
  const auto found = scene_->children.byName.find(name);
  return found == scene_->children.byName.end() ? nullptr : found->second->self.lock();
}

std::vector<std::shared_ptr<World>> SceneManager::all() const {
  return {scene_->children.all.begin(), scene_->children.all.end()};
}

std::size_t SceneManager::size() const { return scene_->children.all.size(); }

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

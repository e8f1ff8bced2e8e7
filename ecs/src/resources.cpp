#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

std::string resourceLabel(const TypeKey& type, std::string_view name) {
  return std::string{type.name} + (name.empty() ? "" : " \"" + std::string{name} + '"');
}

template <class... Ts>
void* pickByType(const TypeKey& type, Ts&... candidates) {
  void* found = nullptr;
  ((found = &type == &typeKey<Ts> ? &candidates : found), ...);
  return found;
}

void* ownBuiltIn(Scene& scene, const TypeKey& type) {
  return pickByType(type, *scene.world, static_cast<Entities&>(*scene.world), scene.commands, scene.events,
                    scene.time, scene.random, scene.resources, scene.scheduler, scene.manager,
                    scene.lifeCycle, scene.mutationHooks, scene.removalLifecycle, scene.family->components,
                    scene.family->archetypes, scene.family->queries);
}

void* builtIn(Scene& scene, const TypeKey& type) {
  return scene.isRoot && &type == &typeKey<Ticker> ? &scene.family->ticker : ownBuiltIn(scene, type);
}

Binding* findBinding(const Scene& scene, const TypeKey& type, std::string_view name) {
  for (const auto& binding : scene.bindings) {
    if (binding->type == &type && binding->name == name) return binding.get();
  }
  return nullptr;
}

/// Makes the systems of a scene and its descendants look their resources up again.
void invalidateResources(Scene& scene) noexcept {
  ++scene.resourcesVersion;
  for (const auto& child : scene.children.all) {
    if (!isHiddenBranch(Scene::of(*child))) invalidateResources(Scene::of(*child));
  }
}

Binding& addBinding(Scene& scene, const TypeKey& type, std::string_view name) {
  checkUsable(scene, "bindResource");
  if (!scene.children.all.empty()) checkSerial(scene, "bindResource for a world with children");
  if (findBinding(scene, type, name) != nullptr || (name.empty() && builtIn(scene, type) != nullptr)) {
    misuse({resourceLabel(type, name), " is already bound in ", label(scene),
            ": assign to it, or bind the new one under a name"});
  }
  reachAllBranches(scene);
  scene.bindings.push_back(std::unique_ptr<Binding>{new Binding{&type, std::string{name}}});
  Binding& binding = *scene.bindings.back();
  binding.fromStartup = scene.group->starting == &scene;
  if (binding.fromStartup) binding.endsWith = &scene;
  invalidateResources(scene);
  return binding;
}

void* keepInstance(Scene& scene, Binding& binding, OwnedResource instance) {
  scene.built.push_back(&binding);
  binding.owned = std::move(instance);
  binding.instance.store(binding.owned.get(), std::memory_order_release);
  return binding.owned.get();
}

/// The resource that this thread is building, if any.
thread_local Binding* beingBuilt = nullptr;

[[noreturn]] void throwResourceCycle(const std::vector<Binding*>& building, const Binding& binding) {
  std::string path;
  for (auto at = std::find(building.begin(), building.end(), &binding); at != building.end(); ++at) {
    path += resourceLabel(*(*at)->type, (*at)->name) + " -> ";
  }
  misuse({"Resources need each other in a cycle: ", path, resourceLabel(*binding.type, binding.name)});
}

void* buildResource(Scene& owner, Binding& binding) {
  SceneGroup& group = *owner.group;
  const std::lock_guard lock{group.resourceMutex};
  if (void* instance = binding.instance.load(std::memory_order_acquire)) return instance;
  std::vector<Binding*>& building = group.building;
  if (std::find(building.begin(), building.end(), &binding) != building.end()) {
    throwResourceCycle(building, binding);
  }

  // The factory acts for the owner, whichever scene's system or startup happened to ask first.
  const Setting asOwner{thisThread.inChildSystem, false};
  const Setting current{beingBuilt, &binding};
  std::optional<Setting<Scene*>> outsideStartup;
  if (group.starting != nullptr && !binding.fromStartup) outsideStartup.emplace(group.starting, nullptr);
  building.push_back(&binding);
  Errors errors;
  OwnedResource instance{nullptr, nullptr};
  attempt(errors, [&] { instance = binding.make(owner.resources); });
  building.pop_back();
  throwIfAny(std::move(errors));
  if (!instance) misuse({"The factory of ", resourceLabel(*binding.type, binding.name), " returned null"});
  return keepInstance(owner, binding, std::move(instance));
}

void* instanceOf(Scene& owner, Binding& binding) {
  void* instance = binding.instance.load(std::memory_order_acquire);
  if (instance == nullptr) instance = buildResource(owner, binding);
  if (beingBuilt != nullptr && binding.endsWith != nullptr) {
    // A child unloads whenever its parent does, so the younger of two scenes decides.
    const Scene*& ends = beingBuilt->endsWith;
    if (ends == nullptr || ends->uid() < binding.endsWith->uid()) ends = binding.endsWith;
  }
  return instance;
}

void destroyInstance(Binding& binding) noexcept {
  binding.instance = nullptr;
  binding.endsWith = nullptr;
  binding.owned.reset();
}

void releaseEndingWith(Scene& scene, const Scene& unloading) noexcept {
  for (const auto& child : scene.children.all) releaseEndingWith(Scene::of(*child), unloading);
  for (std::size_t i = scene.built.size(); i-- > 0;) {
    Binding& binding = *scene.built[i];
    if (binding.endsWith != &unloading) continue;
    scene.built.erase(scene.built.begin() + static_cast<std::ptrdiff_t>(i));
    destroyInstance(binding);
  }
  ++scene.resourcesVersion;
}

}  // namespace

void releaseStartupResources(Scene& scene) noexcept {
  const auto fromStartup = [](const auto& binding) { return binding->fromStartup; };
  if (std::none_of(scene.bindings.begin(), scene.bindings.end(), fromStartup)) return;
  releaseEndingWith(scene, scene);
  std::erase_if(scene.bindings, fromStartup);
}

void releaseResources(Scene& scene) noexcept {
  for (const auto& binding : scene.bindings) binding->make = {};
  while (!scene.built.empty()) {
    Binding& binding = *scene.built.back();
    scene.built.pop_back();
    destroyInstance(binding);
  }
  scene.bindings.clear();
}

}  // namespace ecs_detail

using namespace ecs_detail;

void Resources::bindLazy(const TypeKey& type, std::string_view name,
                         Callback<OwnedResource(Resources&)> make) {
  addBinding(*scene_, type, name).make = std::move(make);
}

void* Resources::bindBuilt(const TypeKey& type, std::string_view name, OwnedResource instance) {
  return keepInstance(*scene_, addBinding(*scene_, type, name), std::move(instance));
}

void* Resources::find(const ResourceRequest& request) const {
  reach(*scene_);
  BranchGroup* turn = turnIn(*scene_->family);
  if (turn != nullptr && turn != scene_->group.get() && !scene_->isRoot) {
    scene_->group->isBranch ? checkUsable(*scene_, "Looking up a resource") : turn->readRoot();
  }
  for (Scene* owner = scene_; owner != nullptr; owner = owner->parent) {
    // The root binds only while it has no turn to wait for, so a turn can look without telling it.
    if (turn != nullptr && owner->isRoot && !turn->seesRoot()) break;
    Binding* binding = findBinding(*owner, request.type, request.name);
    void* found = binding == nullptr && request.name.empty() ? builtIn(*owner, request.type) : nullptr;
    // While its world is being disposed, a binding may have neither an instance nor a factory.
    if (found == nullptr && (binding == nullptr || (binding->instance == nullptr && !binding->make)))
      continue;
    if (owner != scene_ && !request.inherited) {
      if (!request.required) return nullptr;
      misuse({resourceLabel(request.type, request.name), " is bound in ", label(*owner),
              " and acts on that world, so it is not inherited: call bindResource in ", label(*scene_),
              " too"});
    }
    if (owner != scene_ && request.writable && thisThread.inChildSystem) {
      misuse({"A system of ", label(*scene_), " asked to change ", resourceLabel(request.type, request.name),
              ", which it inherits from ", label(*owner), ". Scenes run in parallel: take it as const"});
    }
    if (turn != nullptr && owner->isRoot) turn->readRoot();
    return found != nullptr ? found : instanceOf(*owner, *binding);
  }
  if (!request.required) return nullptr;
  const std::string wanted = resourceLabel(request.type, request.name);
  if (scene_->disposed()) checkUsable(*scene_, "get<" + wanted + ">");
  const std::string neededBy =
      beingBuilt != nullptr ? ", which " + resourceLabel(*beingBuilt->type, beingBuilt->name) + " needs,"
                            : "";
  misuse({"Resource ", wanted, neededBy, " is not bound in ", label(*scene_), ": call bindResource first"});
}

std::vector<Resources::Key> Resources::owned() const {
  reach(*scene_);
  std::vector<Key> keys;
  keys.reserve(scene_->bindings.size());
  for (const auto& binding : scene_->bindings) keys.push_back({binding->type, binding->name});
  return keys;
}

World& Resources::world() const { return *scene_->world; }

}  // namespace matchwood

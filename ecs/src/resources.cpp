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
  return owner.bindings.keep(binding, std::move(instance));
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

}  // namespace

Binding* Bindings::find(const TypeKey& type, std::string_view name) const {
  for (const auto& binding : all_) {
    if (binding->type == &type && binding->name == name) return binding.get();
  }
  return nullptr;
}

/// Makes the systems of a scene and its descendants look their resources up again.
void Bindings::invalidate() noexcept {
  ++version_;
  for (const auto& child : scene_.children.all()) {
    if (!isHiddenBranch(Scene::of(*child))) Scene::of(*child).bindings.invalidate();
  }
}

Binding& Bindings::add(const TypeKey& type, std::string_view name) {
  checkUsable(scene_, "bindResource");
  if (!scene_.children.all().empty()) checkSerial(scene_, "bindResource for a world with children");
  if (find(type, name) != nullptr || (name.empty() && builtIn(scene_, type) != nullptr)) {
    misuse({resourceLabel(type, name), " is already bound in ", label(scene_),
            ": assign to it, or bind the new one under a name"});
  }
  reachAllBranches(scene_);
  all_.push_back(std::unique_ptr<Binding>{new Binding{&type, std::string{name}}});
  Binding& binding = *all_.back();
  binding.fromStartup = scene_.group->starting == &scene_;
  if (binding.fromStartup) binding.endsWith = &scene_;
  invalidate();
  return binding;
}

void* Bindings::keep(Binding& binding, OwnedResource instance) {
  built_.push_back(&binding);
  binding.owned = std::move(instance);
  binding.instance.store(binding.owned.get(), std::memory_order_release);
  return binding.owned.get();
}

void Bindings::releaseEndingWith(const Scene& unloading) noexcept {
  for (const auto& child : scene_.children.all()) Scene::of(*child).bindings.releaseEndingWith(unloading);
  for (std::size_t i = built_.size(); i-- > 0;) {
    Binding& binding = *built_[i];
    if (binding.endsWith != &unloading) continue;
    built_.erase(built_.begin() + static_cast<std::ptrdiff_t>(i));
    destroyInstance(binding);
  }
  ++version_;
}

void Bindings::releaseStartup() noexcept {
  const auto fromStartup = [](const auto& binding) { return binding->fromStartup; };
  if (std::none_of(all_.begin(), all_.end(), fromStartup)) return;
  releaseEndingWith(scene_);
  std::erase_if(all_, fromStartup);
}

void Bindings::release() noexcept {
  for (const auto& binding : all_) binding->make = {};
  while (!built_.empty()) {
    Binding& binding = *built_.back();
    built_.pop_back();
    destroyInstance(binding);
  }
  all_.clear();
}

}  // namespace ecs_detail

using namespace ecs_detail;

void Resources::bindLazy(const TypeKey& type, std::string_view name,
                         Callback<OwnedResource(Resources&)> make) {
  scene_->bindings.add(type, name).make = std::move(make);
}

void* Resources::bindBuilt(const TypeKey& type, std::string_view name, OwnedResource instance) {
  return scene_->bindings.keep(scene_->bindings.add(type, name), std::move(instance));
}

void* Resources::find(const ResourceRequest& request) const {
  refuseInLoop(*scene_->family, "Looking up a resource");
  reach(*scene_);
  BranchGroup* turn = turnIn(*scene_->family);
  if (turn != nullptr && turn != scene_->group.get() && !scene_->isRoot) {
    scene_->group->isBranch ? checkUsable(*scene_, "Looking up a resource") : turn->readRoot();
  }
  for (Scene* owner = scene_; owner != nullptr; owner = owner->parent) {
    // The root binds only while it has no turn to wait for, so a turn can look without telling it.
    if (turn != nullptr && owner->isRoot && !turn->seesRoot()) break;
    Binding* binding = owner->bindings.find(request.type, request.name);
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
  keys.reserve(scene_->bindings.all().size());
  for (const auto& binding : scene_->bindings.all()) keys.push_back({binding->type, binding->name});
  return keys;
}

World& Resources::world() const { return *scene_->world; }

}  // namespace matchwood

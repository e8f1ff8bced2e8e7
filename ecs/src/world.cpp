// Making worlds, and the calls on World that only pass to another part.
#include <algorithm>
#include <cmath>

#include "storage.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

std::shared_ptr<Family> makeFamily(const WorldOptions& options) {
  const double timestep = options.fixedTimestepMs.value_or(1000.0 / 60);
  if (!(timestep >= 0.001 && timestep <= 86'400'000)) {
    misuse({"fixedTimestepMs must be from a microsecond to a day, not ", std::to_string(timestep)});
  }
  auto family = std::make_shared<Family>();
  family->timestepMs = timestep;
  return family;
}

std::uint64_t seedFor(const Scene& parent, std::string_view name) {
  std::uint64_t seed = Random{parent.seed}();
  for (const char letter : name) seed = Random{seed ^ static_cast<unsigned char>(letter)}();
  return seed;
}

void reseed(Scene& scene, std::uint64_t seed) {
  scene.seed = seed;
  scene.random = Random{seed};
  // Its own stream, so that asking for a UID does not change a match's luck.
  scene.relations.uidSource = Random{Random{~seed}()};
}

Subscription subscribeRemoval(Scene& scene, ListenerList& list, Hook hook, const void* key,
                              RemovedOptions options = {}) {
  const auto listener = subscribe(scene, list, std::move(hook), key);
  listener->includeTeardown = options.includeTeardown;
  scene.watched = true;
  return Subscription{listener};
}

}  // namespace

Scene::Scene(World& its, Scene* parentScene, std::string_view sceneName, const WorldOptions& options)
    : isRoot{parentScene == nullptr},
      family{parentScene != nullptr ? parentScene->family : makeFamily(options)},
      world{&its},
      parent{parentScene},
      name{sceneName} {
  // 48 bits: at a million scenes a second, enough for eight years.
  static std::atomic<std::uint64_t> lastUid{0};
  stamp = ++lastUid << 16U;
  time.deltaMs = family->timestepMs;
  time.delta = static_cast<float>(family->timestepMs / 1000);
  packedName = packName(name.empty() ? label(*this) : name);
  reseed(*this, options.seed.value_or(isRoot ? 0 : seedFor(*parent, name)));
  initStorage(*this);
  if (!isRoot) systems.timingInterval = parent->systems.timingInterval;
}

Scene::~Scene() = default;

std::shared_ptr<World> Scene::makeChild(std::string_view childName, const WorldOptions& options) {
  checkUsable(*this, "createScene");
  checkSerial(*this, "createScene");
  if (life.disposing) misuse({"createScene on ", label(*this), ", which is being disposed"});
  if (options.fixedTimestepMs.value_or(time.deltaMs) != time.deltaMs) {
    misuse({"A child inherits its parent's fixedTimestepMs of ", std::to_string(time.deltaMs),
            ", and cannot have ", std::to_string(*options.fixedTimestepMs)});
  }
  if (children.byName.contains(childName)) {
    misuse({label(*this), " already has a scene named \"", childName, "\": give each instance its own name"});
  }
  const std::shared_ptr<World> made{new World{this, childName, options}};
  Scene& child = of(*made);
  child.self = made;
  child.life.fromStartup = family->starting == this;
  child.inParent = children.all.insert(children.all.end(), made);
  child.inFamily = family->scenes.insert(family->scenes.end(), &child);
  family->tasksStale = true;
  if (!childName.empty()) children.byName.emplace(child.name, &child);
  inheritSystems(child);
  return made;
}

void detach(Scene& scene) noexcept {
  Family& family = *scene.family;
  family.byUid.erase(scene.uid());
  if (scene.isRoot) {
    family.root = nullptr;
    family.pool.reset();
    family.wrapper = {};
    // At the barrier the handler may be the one that is disposing.
    if (!family.draining) family.failureHandler = {};
    return;
  }
  Children& siblings = std::exchange(scene.parent, nullptr)->children;
  siblings.byName.erase(scene.name);
  siblings.all.erase(scene.inParent);
  family.scenes.erase(scene.inFamily);
  family.tasksStale = true;
}

std::string label(const Scene& scene) {
  if (scene.isRoot) return "the root world";
  return scene.name.empty() ? "scene " + std::to_string(scene.uid()) : "scene \"" + scene.name + '"';
}

void checkUsable(const Scene& scene, std::string_view call) {
  if (isForeign(scene)) {
    misuse({call, " on ", label(scene), " from the task of ", label(*thisThread.task),
            ". Scenes run in parallel: use atBarrier or sendTo"});
  }
  if (scene.disposed()) misuse({call, " on ", label(scene), ", which is disposed"});
}

void checkSerial(const Scene& scene, std::string_view call) {
  if (const Scene* task = taskIn(*scene.family)) {
    misuse({call, " from the task of ", label(*task), ". Scenes run in parallel: use atBarrier"});
  }
}

std::shared_ptr<Listener> subscribe(Scene& scene, ListenerList& list, Hook hook, const void* key) {
  checkUsable(scene, "Subscribing");
  auto listener = list.add(std::move(hook), key);
  if (Scene* starting = scene.family->starting) starting->life.untilUnload.add(Subscription{listener});
  return listener;
}

}  // namespace ecs_detail

using namespace ecs_detail;

World::World(const WorldOptions& options) : World{nullptr, "root", options} {
  scene_->family->root = scene_.get();
}

World::World(Scene* parent, std::string_view name, const WorldOptions& options)
    : scene_{std::make_unique<Scene>(*this, parent, name, options)} {
  directory_ = scene_.get();
  scene_->family->byUid.emplace(uid(), scene_.get());
}

World::~World() {
  // A child's parent keeps it until it is disposed.
  if (!isRoot()) return;
  dispose();
  scene_->family->failureHandler = {};
}

std::shared_ptr<World> World::createScene(std::string_view name, const WorldOptions& options) {
  if (name.empty()) misuse({"createScene needs a name: use inherit() for a child without one"});
  return scene_->makeChild(name, options);
}

std::shared_ptr<World> World::createScene(const SceneDefinition& definition, std::string_view name,
                                          const WorldOptions& options) {
  auto child = createScene(name.empty() ? definition.name : name, options);
  Family& family = *scene_->family;
  const Busy busy{*child->scene_};
  // What the definition sets up belongs to the child, even when a startup system asked for it.
  const Setting outsideStartup{family.starting, nullptr};
  try {
    if (definition.build) definition.build(*child);
  } catch (...) {
    const Setting transitioning{family.transitioning, true};
    Errors errors{std::current_exception()};
    disposeNow(*child->scene_, RemovalReason::SceneUnload, errors);
    throwIfAny(std::move(errors));
  }
  return child;
}

std::shared_ptr<World> World::inherit(const WorldOptions& options) { return scene_->makeChild({}, options); }

WorldState World::state() const { return scene_->state; }
bool World::isMounted() const { return scene_->mounted(); }

void World::checkConfigurable(std::string_view call) const { checkUsable(*scene_, call); }

void World::registerTypes(TypeList types) {
  checkConfigurable("registerComponent");
  scene_->family->registry.registerTypes(types);
}

void World::require(const ComponentType& type, std::span<const Requirement> required) {
  checkConfigurable("registerRequiredComponents");
  Family& family = *scene_->family;
  if (std::all_of(required.begin(), required.end(),
                  [&](const auto& each) { return family.registry.hasRequirement(type, *each.type); })) {
    return;
  }
  checkSerial(*scene_, "registerRequiredComponents");
  family.registry.require(type, required);
  for (const auto& [id, scene] : family.byUid) {
    scene->tableByBundle.clear();
    scene->lastEdge = nullptr;
    for (std::size_t index = 1; index < scene->tableList.size(); ++index) scene->table(index).forgetEdges();
  }
}

Subscription World::addRemovingHook(const ComponentType& type, Hook hook) {
  return subscribeRemoval(*scene_, scene_->removingHooks, std::move(hook), &type);
}

Subscription World::addRemovedHook(const ComponentType& type, RemovedOptions options, Hook hook) {
  return subscribeRemoval(*scene_, scene_->removedHooks, std::move(hook), &type, options);
}

Subscription World::addDespawnHook(Hook hook) {
  return subscribeRemoval(*scene_, scene_->despawnHooks, std::move(hook), nullptr);
}

Subscription World::onReset(Callback<void(const ResetEvent&)> hook) {
  return Subscription{subscribe(*scene_, scene_->resetHooks, hookFor<ResetEvent>(std::move(hook)))};
}

Subscription World::addObserver(const TypeKey& type, Hook hook) {
  return Subscription{subscribe(*scene_, scene_->observers, std::move(hook), &type)};
}

Commands& World::commands() { return scene_->commands; }
Events& World::events() { return scene_->events; }
Random& World::random() { return scene_->random; }
Resources& World::resources() const { return scene_->resources; }
SceneManager& World::scenes() { return scene_->manager; }
Scheduler& World::scheduler() { return scene_->scheduler; }
Ticker& World::ticker() { return scene_->family->ticker; }
const Time& World::time() const { return scene_->time; }

std::uint64_t World::uid() const { return scene_->uid(); }
const std::string& World::name() const { return scene_->name; }
bool World::isRoot() const { return scene_->isRoot; }
World* World::parent() const { return scene_->parent != nullptr ? scene_->parent->world : nullptr; }
std::uint64_t World::seed() const { return scene_->seed; }

void World::setSeed(std::uint64_t seed) {
  checkConfigurable("setSeed");
  reseed(*scene_, seed);
}

std::string World::toString() const { return "Matchwood ECS - version " MATCHWOOD_VERSION_TEXT; }

}  // namespace matchwood

// Making worlds, and the calls on World that only pass to another part.
#include <algorithm>
#include <cmath>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

std::shared_ptr<SceneGroup> makeFamily(const WorldOptions& options) {
  const double timestep = options.fixedTimestepMs.value_or(1000.0 / 60);
  if (!(timestep >= 0.001 && timestep <= 86'400'000)) {
    misuse({"fixedTimestepMs must be from a microsecond to a day, not ", std::to_string(timestep)});
  }
  auto family = std::make_shared<Family>();
  family->timestepMs = timestep;
  auto group = std::make_shared<SceneGroup>(family, false);
  family->rootGroup = group;
  return group;
}

void reseed(Scene& scene, const Seed& seed) {
  scene.seed = seed;
  scene.random = Random{seed};
  scene.relations.reseed(seedOfUids(seed));
}

}  // namespace

Scene::Scene(World& its, Scene* parentScene, std::string_view sceneName, const WorldOptions& options,
             std::shared_ptr<SceneGroup> itsGroup)
    : isRoot{parentScene == nullptr},
      isBranchTop{!isRoot && itsGroup != parentScene->group},
      group{std::move(itsGroup)},
      family{group->family.get()},
      world{&its},
      parent{parentScene},
      name{sceneName} {
  restoreTimestep();
  packedName = packName(name.empty() ? label(*this) : name);
  reseed(*this, options.seed ? *options.seed
                : isRoot     ? Seed{}
                             : parent->childSeeds.next(parent->seed, name, parent->children.all().size()));
}

Scene::~Scene() = default;

void Scene::trim() {
  if (disposed() || locked() || busy != 0 || systems.running()) return;
  trimTables();
  // Version 1 recordings, which alone have such seeds, expect the ids that a scene gave before it was
  // trimmed.
  if (seed.kind() != Seed::Kind::SplitMix) trimSlots();
  relations.trim();
  queries.trim();
  systems.trim();
  hooks.trim();
  if (loop) loop->trim();
  for (JobQueue* queue : {&queueOf(commands), &queueOf(events), &outbox}) queue->trim();
}

std::shared_ptr<World> Scene::makeChild(std::string_view childName, const WorldOptions& options,
                                        std::shared_ptr<SceneGroup> childGroup) {
  checkUsable(*this, "createScene");
  checkSerial(*this, "createScene");
  if (life.disposing()) misuse({"createScene on ", label(*this), ", which is being disposed"});
  if (options.fixedTimestepMs.value_or(family->timestepMs) != family->timestepMs) {
    misuse({"A child inherits its parent's fixedTimestepMs of ", std::to_string(family->timestepMs),
            ", and cannot have ", std::to_string(*options.fixedTimestepMs)});
  }
  if (children.find(childName)) {
    misuse({label(*this), " already has a scene named \"", childName, "\": give each instance its own name"});
  }
  const std::shared_ptr<World> made{new World{this, childName, options, std::move(childGroup)}};
  Scene& child = of(*made);
  child.self = made;
  if (child.isBranchTop) {
    child.group->top = &child;
  } else {
    child.inGroup = group->scenes.insert(group->scenes.end(), &child);
    group->tasksStale = true;
  }
  family->index.add(child);
  child.systems.inherit();
  const auto lock =
      child.isBranchTop ? std::unique_lock{family->rootChildrenMutex} : std::unique_lock<std::mutex>{};
  children.add(made);
  return made;
}

void detach(Scene& scene) noexcept {
  Family& family = *scene.family;
  SceneGroup& group = *scene.group;
  family.index.remove(scene);
  Scene* parent = std::exchange(scene.parent, nullptr);
  if (scene.isRoot) {
    family.root = group.top = nullptr;
    family.pool.reset();
    family.wrapper = {};
    // At the barrier the handler may be the one that is disposing.
    if (!group.draining) family.failureHandler = {};
  } else if (scene.isBranchTop) {
    // Its Branch unlinks it, under the host's lock.
    group.top = nullptr;
    branchOf(scene)->hide();
  } else {
    group.scenes.erase(scene.inGroup);
    group.tasksStale = true;
    parent->children.remove(scene);
  }
}

void applyRequirements(SceneGroup& group) noexcept {
  const std::uint32_t version = group.family->registry.requirementsVersion();
  if (group.requirementsSeen == version || group.top == nullptr) return;
  group.requirementsSeen = version;
  group.top->forgetEdges();
  for (Scene* scene : group.scenes) scene->forgetEdges();
}

void SceneIndex::add(Scene& scene) {
  const std::lock_guard lock{mutex_};
  scenes_.emplace(scene.uid(), &scene);
}

void SceneIndex::remove(const Scene& scene) noexcept {
  const std::lock_guard lock{mutex_};
  scenes_.erase(scene.uid());
}

SceneRef SceneIndex::find(std::uint64_t uid) const {
  const std::lock_guard lock{mutex_};
  const auto found = scenes_.find(uid);
  return found == scenes_.end() ? SceneRef{} : found->second->ref();
}

std::string label(const Scene& scene) {
  if (scene.isRoot) return "the root world";
  return scene.name.empty() ? "scene " + std::to_string(scene.uid()) : "scene \"" + scene.name + '"';
}

std::shared_ptr<Listener> subscribe(Scene& scene, ListenerList& list, Hook hook, const void* key) {
  checkUsable(scene, "Subscribing");
  auto listener = list.add(std::move(hook), key);
  if (Scene* starting = scene.group->starting) starting->life.endAtUnload(Subscription{listener});
  return listener;
}

}  // namespace ecs_detail

using namespace ecs_detail;

World::World(const WorldOptions& options) : World{nullptr, "root", options, makeFamily(options)} {
  scene_->family->root = scene_->group->top = scene_.get();
  scene_->family->index.add(*scene_);
}

World::World(Scene* parent, std::string_view name, const WorldOptions& options,
             std::shared_ptr<SceneGroup> group)
    : scene_{std::make_unique<Scene>(*this, parent, name, options, std::move(group))} {
  directory_ = scene_.get();
}

World::~World() {
  // A child's parent keeps it until it is disposed.
  if (!isRoot()) return;
  scene_->family->hosted = false;
  dispose();
  scene_->family->failureHandler = {};
}

std::shared_ptr<World> World::createScene(std::string_view name, const WorldOptions& options) {
  if (name.empty()) misuse({"createScene needs a name: use inherit() for a child without one"});
  return scene_->makeChild(name, options, scene_->group);
}

std::shared_ptr<World> World::createScene(const SceneDefinition& definition, std::string_view name,
                                          const WorldOptions& options) {
  auto child = createScene(name.empty() ? definition.name : name, options);
  SceneGroup& group = *scene_->group;
  const Busy busy{*child->scene_};
  // What the definition sets up belongs to the child, even when a startup system asked for it.
  const Setting outsideStartup{group.starting, nullptr};
  try {
    if (definition.build) definition.build(*child);
  } catch (...) {
    const Setting transitioning{group.transitioning, true};
    Errors errors{std::current_exception()};
    child->scene_->life.dispose(RemovalReason::SceneUnload, errors);
    throwIfAny(std::move(errors));
  }
  return child;
}

std::shared_ptr<World> World::inherit(const WorldOptions& options) {
  return scene_->makeChild({}, options, scene_->group);
}

WorldState World::state() const { return reached(directory_).state; }
bool World::isMounted() const { return reached(directory_).mounted(); }

void World::checkConfigurable(std::string_view call) const { checkUsable(*scene_, call); }

void World::registerTypes(TypeList types) {
  checkConfigurable("registerComponent");
  scene_->family->registry.registerTypes(types);
}

void World::require(const ComponentType& type, std::span<const Requirement> required) {
  checkConfigurable("registerRequiredComponents");
  Family& family = *scene_->family;
  if (!family.registry.hasRequirements(type, required)) {
    checkSerial(*scene_, "registerRequiredComponents");
    family.registry.require(type, required);
  }
  applyRequirements(*scene_->group);
  if (!family.hosted || turnIn(family) != nullptr || family.gate.anyOpen()) return;
  // With no turn open, any world may be used next without one.
  applyRequirements(*family.root->group);
  for (const auto& child : family.root->children.all()) applyRequirements(*Scene::of(*child).group);
}

Subscription World::addRemovingHook(const ComponentType& type, Hook hook) {
  return scene_->hooks.add(EntityHooks::Removing, std::move(hook), &type);
}

Subscription World::addRemovedHook(const ComponentType& type, RemovedOptions options, Hook hook) {
  return scene_->hooks.add(EntityHooks::Removed, std::move(hook), &type, options);
}

Subscription World::addDespawnHook(Hook hook) {
  return scene_->hooks.add(EntityHooks::Despawn, std::move(hook));
}

Subscription World::onReset(Callback<void(const ResetEvent&)> hook) {
  return scene_->hooks.add(EntityHooks::Reset, hookFor<ResetEvent>(std::move(hook)));
}

Subscription World::addObserver(const TypeKey& type, Hook hook) {
  return Subscription{subscribe(*scene_, scene_->observers, std::move(hook), &type)};
}

Commands& World::commands() { return reached(directory_).commands; }
Events& World::events() { return scene_->events; }
Random& World::random() { return reached(directory_).random; }
Resources& World::resources() const { return scene_->resources; }
SceneManager& World::scenes() { return scene_->manager; }
Scheduler& World::scheduler() { return scene_->scheduler; }
Ticker& World::ticker() {
  readRoot(*scene_->family);
  return scene_->family->ticker;
}
const Time& World::time() const { return reached(directory_).time; }

std::uint64_t World::uid() const { return scene_->uid(); }
const std::string& World::name() const { return scene_->name; }
bool World::isRoot() const { return scene_->isRoot; }

World* World::parent() const {
  const Scene* above = reached(directory_).parent;
  if (above == nullptr) return nullptr;
  if (above->isRoot) readRoot(*scene_->family);
  return above->world;
}

double World::fixedTimestepMs() const { return scene_->family->timestepMs; }
Seed World::seed() const { return reached(directory_).seed; }

void World::setSeed(const Seed& seed) {
  checkConfigurable("setSeed");
  reseed(*scene_, seed);
  scene_->childSeeds = {};
}

std::string World::toString() const { return "Matchwood ECS - version " MATCHWOOD_VERSION_TEXT; }

}  // namespace matchwood

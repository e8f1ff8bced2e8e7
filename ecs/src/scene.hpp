// Scene: everything behind one World. It is its place in the family, and parts that keep their own state.
#pragma once

#include "access.hpp"
#include "bindings.hpp"
#include "children.hpp"
#include "entity_hooks.hpp"
#include "lifecycle.hpp"
#include "matchwood/support/trim.hpp"
#include "parallel_loop.hpp"
#include "queries.hpp"
#include "relations.hpp"
#include "seeds.hpp"
#include "systems.hpp"

namespace matchwood::ecs_detail {

struct Failure {
  std::exception_ptr error;
  std::string system;
  std::uint64_t tick = 0;
};

struct Scene : Storage {
  Scene(World& its, Scene* parentScene, std::string_view sceneName, const WorldOptions& options,
        std::shared_ptr<SceneGroup> itsGroup);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene();

  static Scene& of(const World& its) { return *its.scene_; }
  static JobQueue& queueOf(Commands& owner) { return owner.queue_; }
  static JobQueue& queueOf(Events& owner) { return owner.queue_; }
  std::shared_ptr<World> makeChild(std::string_view childName, const WorldOptions& options,
                                   std::shared_ptr<SceneGroup> childGroup);

  [[nodiscard]] bool mounted() const { return state == WorldState::Running || state == WorldState::Paused; }
  [[nodiscard]] bool disposed() const { return state == WorldState::Disposed; }
  [[nodiscard]] SceneRef ref() { return {this, self.lock()}; }
  /// Undoes a write to the timestep in `time`, which systems may take as `Time&`.
  void restoreTimestep() {
    const auto seconds = static_cast<float>(family->timestepMs / 1000);
    if (time.deltaMs != family->timestepMs || time.delta != seconds)
      time = {time.tick, family->timestepMs, seconds};
  }
  /// Counts a tick. True once in every eight seconds of them.
  bool trimIsDue() {
    if (++ticksSinceTrim * family->timestepMs < 1000 * secondsBetweenTrims) return false;
    ticksSinceTrim = 0;
    return true;
  }
  /// Between its ticks: gives back the memory that a peak took.
  void trim();

  // What a tick reads comes first, down to the start of `systems`.
  static constexpr std::size_t hotBytes = 648;
  std::uint32_t busy = 0;  // calls in progress, other than loops and hooks, that a transition must wait for
  std::uint32_t ticksSinceTrim = 0;
  WorldState state = WorldState::Unloaded;
  bool watched = false;      // has ever had a removal hook, a change filter, a parent or a UID
  bool independent = false;  // last mounted without its parent
  bool flushing = false;
  const bool isRoot;
  const bool isBranchTop;
  const std::shared_ptr<SceneGroup> group;
  Family* const family;
  World* const world;
  Scene* parent;
  Time time;
  PackedName packedName{};
  Commands commands{*this};
  Events events{*this};
  Queries queries;
  Bindings bindings{*this};
  Systems systems{*this};

  Relations relations;
  std::uint64_t relinks = 0;
  EntityHooks hooks{*this};
  ListenerList observers;
  ListenerList readers;

  Life life{*this};
  Transitions transitions{*this};
  Children children;
  ManagerQueue managerQueue{*this};
  JobQueue outbox;  // work for the barrier
  Failure failure;
  std::unique_ptr<ParallelLoop> loop;  // made on first need

  std::string name;
  Seed seed;
  ChildSeeds childSeeds;
  const char* sealAdvice = nullptr;  // set once it is sealed
  std::weak_ptr<World> self;
  std::list<Scene*>::iterator inGroup;

  Random random;
  Resources resources{*this};
  Scheduler scheduler{*this};
  SceneManager manager{*this};
  LifeCycle lifeCycle{*this};
  MutationHooks mutationHooks{*this};
  RemovalLifecycle removalLifecycle{*this};
};

inline Scene& sceneOf(Directory* directory) { return static_cast<Scene&>(*directory); }

/// The scene, for a read that is not checked.
inline Scene& reached(Directory* directory) {
  reach(sceneOf(directory));
  return sceneOf(directory);
}

/// The scene's parallel loop, if this thread is in it.
inline ParallelLoop* loopOver(const Scene& scene) {
  return thisThread.loop == &scene ? scene.loop.get() : nullptr;
}

/// Running, and not held by a paused ancestor.
inline bool isActive(const Scene& scene) {
  if (scene.state != WorldState::Running) return false;
  return scene.parent == nullptr || scene.independent || isActive(*scene.parent);
}

// world.cpp
std::string label(const Scene& scene);
/// Adds a listener, which ends at unload if a startup system is running.
std::shared_ptr<Listener> subscribe(Scene& scene, ListenerList& list, Hook hook, const void* key = nullptr);
/// Takes a disposed scene out of its parent and its family.
void detach(Scene& scene) noexcept;
/// Drops the group's cached tables, if a requirement was registered since they were made.
void applyRequirements(SceneGroup& group) noexcept;

// ticker.cpp
using FailureHandler = Callback<void(const SceneFailure&)>;
/// Runs a scene's schedules once and counts its tick, if it is active.
void tickScene(Scene& scene);
/// The root's systems, its plain scenes and their barrier. Errors that no handler takes go to `unhandled`.
void runTick(Scene& root, const FailureHandler& handler, Errors& unhandled);
void runBarrier(SceneGroup& group, const FailureHandler& handler, Errors& unhandled);
/// Runs what `sender` queued for the group's barrier.
void runJobs(SceneGroup& group, JobQueue& jobs, const SceneRef& sender, std::uint64_t tick,
             const FailureHandler& handler, Errors& unhandled);
void reportFailure(const FailureHandler& handler, const SceneFailure& failure, Errors& unhandled);

// storage.cpp
[[gnu::cold]] void checkUnlocked(const Scene& scene, std::string_view call);
inline void checkStructural(const Scene& scene, std::string_view call) {
  if (!isPlainlyOwn(scene) || scene.locked()) [[unlikely]] {
    checkUnlocked(scene, call);
  }
}

// commands.cpp
/// Applies commands and delivers events until there are none.
void flushNow(Scene& scene);
inline void flush(Scene& scene) {
  if (!Scene::queueOf(scene.commands).empty() || !Scene::queueOf(scene.events).empty()) flushNow(scene);
}
/// Where this thread queues work for the barrier of its own group; null outside that group's tick.
JobQueue* barrierQueue(const Family& family);

/// Makes transitions wait until the end of a scope, and then runs them.
class Busy {
 public:
  explicit Busy(Scene& scene) : scene_{scene} { ++scene.busy; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() {
    if (--scene_.busy == 0) settle(*scene_.group);
  }

 private:
  Scene& scene_;
};

}  // namespace matchwood::ecs_detail

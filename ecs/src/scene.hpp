// Scene: everything behind one World. Each source file works on one group of its members, and the functions
// that the files need from each other are declared at the bottom.
#pragma once

#include "access.hpp"
#include "table.hpp"

namespace matchwood::ecs_detail {

constexpr std::uint32_t noIndex = UINT32_MAX;

/// One query definition in one scene. It lives as long as the World object, so a Query never dangles.
struct QueryState {
  Scene* scene;
  std::uint64_t layoutSeen = 0;
  std::vector<void*> cells;  // see Iteration::cells
  const QueryDefinition* definition;
  std::vector<Table*> tables;
  std::size_t tablesSeen = 1;
};

struct ChangeTracker {
  QueryState* query;
  Change change;
  std::vector<Entity> arriving;
  std::vector<Entity> published;
  std::vector<std::uint32_t> positions;  // by entity index: its place in `arriving`, or noIndex
};

/// An entity's place in the hierarchy, as indices.
struct Links {
  std::uint32_t parent = noIndex;
  std::uint32_t firstChild = noIndex;
  std::uint32_t lastChild = noIndex;
  std::uint32_t previous = noIndex;
  std::uint32_t next = noIndex;
};

/// Side tables by entity index, empty until a scene uses them.
struct Relations {
  std::vector<Links> links;
  std::vector<Uid> uids;
  std::unordered_map<Uid, std::uint32_t> byUid;
  Random uidSource;
};

struct SystemEntry {
  bool removed = false;
  bool startedUp = false;
  bool fromStartup = false;
  std::uint64_t resourcesSeen = 0;
  std::uint64_t runs = 0;
  PackedName packedName{};
  SystemSpec spec;
  SystemId id{};
  std::uint64_t timedRuns = 0;
  std::chrono::nanoseconds timed{0};
  std::chrono::nanoseconds longest{0};
};

struct Systems {
  std::vector<SystemEntry*> order;  // those that tick; changes only between runs
  bool stale = false;
  bool running = false;
  std::uint32_t timingInterval = 17;  // a prime, so that work done every 2 or 30 ticks is sampled fairly
  std::uint32_t untilTimed = 0;
  std::uint32_t unnamed = 0;
  ListenerList beforeTick;
  ListenerList afterTick;
  const SystemEntry* current = nullptr;  // stays set when it throws
  std::vector<std::unique_ptr<SystemEntry>> entries;
  std::vector<std::pair<SystemId, SystemSpec>> forDescendants;
  std::set<std::string, std::less<>> removedNames;
};

struct Binding {
  const TypeKey* type;
  std::string name;
  Callback<OwnedResource(Resources&)> make;
  OwnedResource owned{nullptr, nullptr};
  std::atomic<void*> instance{nullptr};
  bool fromStartup = false;
  const Scene* endsWith = nullptr;  // whose unload ends the instance: its startup bound it, or what it used
};

struct TransitionState {
  TransitionState() = default;
  TransitionState(const TransitionState&) = delete;
  TransitionState& operator=(const TransitionState&) = delete;
  ~TransitionState();

  bool done = false;
  bool result = true;
  bool errorSeen = false;
  std::exception_ptr error;
  std::vector<Callback<void(const Transition&)>> continuations;
};
using SharedTransition = std::shared_ptr<TransitionState>;

/// Guarded by the group's `pendingMutex`.
struct HoldState {
  std::shared_ptr<SceneGroup> group;
  Scene* scene;  // null once finished or abandoned
  std::thread::id thread;
  std::exception_ptr error;
};

enum class Step : std::uint8_t { Mount, MountAlone, Stop, Unload, Pause, Resume, Clear, Dispose };

struct Request {
  Step step;
  SharedTransition state;
};

struct Life {
  std::vector<Request> queue;
  bool headStarted = false;
  bool inStartup = false;     // from the first startup system to the last, waits included
  bool remount = false;       // stopped by its parent, and so mounted again with it
  bool unloadCalled = false;  // the Unload callbacks have succeeded
  bool resetFired = false;    // onReset has fired for this unload
  bool fromStartup = false;   // created by its parent's startup system
  bool disposing = false;
  bool isPending = false;  // in the family's list; guarded by its mutex
  std::vector<std::shared_ptr<HoldState>> holds;
  std::array<ListenerList, 5> phases;
  SubscriptionGroup untilUnload;
  SubscriptionGroup untilDispose;  // those in the family's lists
};

enum class ManagerStep : std::uint8_t { Mount, Unmount, GoTo, DeactivateAll, Clear };

struct ManagerRequest {
  ManagerStep step;
  std::string name;
  SharedTransition state;
  bool cancelledMount = false;
};

struct Children {
  std::list<std::shared_ptr<World>> all;
  std::unordered_map<std::string_view, Scene*> byName;
  std::vector<ManagerRequest> queue;
  bool headStarted = false;
  bool pumping = false;
};

struct Failure {
  std::exception_ptr error;
  std::string system;
  std::uint64_t tick = 0;
};

struct Scene : Directory {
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

  [[nodiscard]] std::uint64_t uid() const { return stamp >> 16U; }
  [[nodiscard]] bool mounted() const { return state == WorldState::Running || state == WorldState::Paused; }
  [[nodiscard]] bool disposed() const { return state == WorldState::Disposed; }
  [[nodiscard]] Table& table(std::size_t index) const { return static_cast<Table&>(*tables[index]); }
  [[nodiscard]] Entity entityAt(std::uint32_t index) const { return {uid(), index, slots[index].generation}; }
  [[nodiscard]] SceneRef ref() { return {this, self.lock()}; }

  // What a tick reads comes first, down to `systems`.
  static constexpr std::size_t hotBytes = 464;
  std::uint32_t locks = 0;  // loops and hooks in progress, and one for good once disposed
  std::uint32_t busy = 0;   // other calls in progress that a transition must wait for
  WorldState state = WorldState::Unloaded;
  bool watched = false;      // has ever had a removal hook, a change filter, a parent or a UID
  bool tracked = false;      // has change filters
  bool independent = false;  // last mounted without its parent
  bool inOperation = false;
  bool flushing = false;
  bool isRoot;
  bool isBranchTop;
  std::uint64_t layout = 1;  // rises when a table is added or its arrays move
  std::uint64_t resourcesVersion = 1;
  std::shared_ptr<SceneGroup> group;
  Family* family;
  World* world;
  Scene* parent;
  Time time;
  PackedName packedName{};
  std::vector<TableView*> tableList;  // owns them
  std::vector<std::unique_ptr<QueryState>> queries;
  Commands commands{*this};
  Events events{*this};
  Systems systems;

  // Storage.
  std::uint32_t slotCapacity = 0;
  std::uint32_t freeSlot = noIndex;
  std::size_t entityCount = 0;
  Edge* lastEdge = nullptr;  // changes come in runs, so this is tried before any table is looked at
  PointerMap<Table> tableByBundle;
  PointerMap<Table> tableByArchetype;
  PointerMap<QueryState> queryByDefinition;
  std::vector<ChangeTracker*> trackers;
  Relations relations;
  const Table* addedFrom = nullptr;  // between beginAdd and finishAdd
  const ComponentType* addedType = nullptr;

  // Hooks.
  ListenerList removingHooks;
  ListenerList removedHooks;
  ListenerList despawnHooks;
  ListenerList resetHooks;
  ListenerList observers;
  ListenerList readers;
  Commands hookCommands{*this};
  Errors hookErrors;

  std::vector<std::unique_ptr<Binding>> bindings;
  std::vector<Binding*> built;  // in order of construction

  Life life;
  Children children;
  JobQueue outbox;  // work for the barrier
  Failure failure;

  std::string name;
  std::uint64_t seed = 0;
  const char* sealAdvice = nullptr;  // set once it is sealed
  std::weak_ptr<World> self;
  std::list<std::shared_ptr<World>>::iterator inParent;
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
void unlinkChild(Scene& parent, Scene& child) noexcept;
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

// query.cpp
/// Tells the change filters that an entity changed table. Null stands for before spawn and after despawn.
void trackMove(Scene& scene, Entity entity, const Table* from, const Table* to);
void resetTrackers(Scene& scene) noexcept;

// relations.cpp
std::optional<Uid> uidAt(const Scene& scene, std::uint32_t index);
/// Drops the links and UID of an entity that has no children.
void forgetRelations(Scene& scene, std::uint32_t index) noexcept;

// removal.cpp
/// Removes every entity as a teardown, gathering what hooks throw.
void removeAll(Scene& scene, RemovalReason reason, bool fireReset, Errors& errors);

// commands.cpp
/// Applies commands and delivers events until there are none.
void flushNow(Scene& scene);
inline void flush(Scene& scene) {
  if (!Scene::queueOf(scene.commands).empty() || !Scene::queueOf(scene.events).empty()) flushNow(scene);
}
/// Where this thread queues work for the barrier of its own group; null outside that group's tick.
JobQueue* barrierQueue(const Family& family);

// resources.cpp
void releaseStartupResources(Scene& scene) noexcept;
void releaseResources(Scene& scene) noexcept;

// scheduler.cpp
void inheritSystems(Scene& child);
/// Puts the systems in order. With `checkNames`, a constraint that names no system throws too.
void prepareSystems(Scene& scene, bool checkNames);
/// Runs the next startup system; false when none is left.
bool runStartupSystem(Scene& scene);
void runSchedules(Scene& scene);
/// Whether a tick of the scene would run any of the game's code.
bool hasTickWork(Scene& scene);
/// The system that is running or has just thrown, or empty.
std::string runningSystem(const Scene& scene);
/// Readies the systems for another startup, dropping those that the last one registered.
void rewindSystems(Scene& scene);
void clearSystems(Scene& scene) noexcept;

// lifecycle.cpp
/// Takes one step. False when a mount has to wait, for its parent or a hold.
bool perform(Scene& scene, Step step);
void disposeNow(Scene& scene, RemovalReason reason, Errors& errors);

// transitions.cpp
void complete(const SharedTransition& state, std::exception_ptr error, bool result = true);
void cancelMount(const SharedTransition& state, std::string_view sceneName);
/// Cancels the mounts in a scene's queue that have not begun. True if there was one.
bool cancelQueuedMounts(Scene& scene);
/// Whether no call is in progress on the scene, or on a descendant in its group.
bool isIdle(const Scene& scene);
/// Makes a continuation of the root's wait for the root's barrier, should a branch's turn be what calls it.
Callback<void(const Transition&)> onRootThread(const Family& family,
                                               Callback<void(const Transition&)> continuation);
bool hasQueuedMount(const Scene& scene);
/// Queues a step, and runs it if the scene is idle.
Transition request(Scene& scene, Step step);
/// From another scene's task: makes the call at the barrier, and stands for its result until then.
Transition requestAtBarrier(Scene& scene, Callback<Transition()> call);
void markPending(Scene& scene);
/// Ends the holds on a scene's startup, so that its mount fails. True if there was one.
bool abandonStartup(Scene& scene);
/// Moves the pending worlds to `group.batch`, oldest first.
void takePending(SceneGroup& group);
void runPending(SceneGroup& group) noexcept;
/// Runs the transitions that were waiting for a call to end. A child may be gone afterwards.
inline void settle(SceneGroup& group) noexcept {
  if (!group.ticking && group.hasPending.load(std::memory_order_relaxed)) runPending(group);
}

// scene_manager.cpp
/// Cancels the manager's waiting mounts of one child. True if there was one.
bool cancelManagedMounts(Scene& parent, std::string_view name);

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

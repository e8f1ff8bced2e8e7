// Registering, ordering and running one scene's systems.
#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool mentions(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// Orders systems by schedule and registration, pulling forward whatever must come before each.
class SystemSorter {
 public:
  explicit SystemSorter(const Scene& scene) : scene_{scene} {
    for (const auto& entry : scene.systems.entries) {
      if (!entry->removed) all_.push_back(entry.get());
    }
    std::stable_sort(all_.begin(), all_.end(),
                     [](auto* a, auto* b) { return a->spec.schedule < b->spec.schedule; });
    placed_.resize(all_.size());
    for (std::size_t i = 0; i < all_.size(); ++i) place(i);
  }

  std::vector<SystemEntry*> sorted;

 private:
  void place(std::size_t i) {
    if (placed_[i]) return;
    const SystemSpec& spec = all_[i]->spec;
    if (std::find(path_.begin(), path_.end(), i) != path_.end()) throwCycle(i);
    path_.push_back(i);
    for (std::size_t j = 0; j < all_.size(); ++j) {
      const SystemSpec& other = all_[j]->spec;
      if (!mentions(spec.after, other.name) && !mentions(other.before, spec.name)) continue;
      if (other.schedule > spec.schedule) {
        misuse({"In ", label(scene_), ", system \"", other.name, "\" cannot run before \"", spec.name,
                "\": its schedule comes later"});
      }
      place(j);
    }
    path_.pop_back();
    placed_[i] = true;
    sorted.push_back(all_[i]);
  }

  [[noreturn]] void throwCycle(std::size_t i) const {
    std::string cycle;
    for (auto at = std::find(path_.begin(), path_.end(), i); at != path_.end(); ++at) {
      cycle += '"' + all_[*at]->spec.name + "\" after ";
    }
    misuse(
        {"Systems of ", label(scene_), " are ordered in a cycle: ", cycle, "\"", all_[i]->spec.name, "\""});
  }

  const Scene& scene_;
  std::vector<SystemEntry*> all_;
  std::vector<bool> placed_;
  std::vector<std::size_t> path_;
};

void checkSystemExists(const Scene& scene, const SystemSpec& spec, const std::string& name) {
  const auto& entries = scene.systems.entries;
  if (scene.systems.removedNames.contains(name) ||
      std::any_of(entries.begin(), entries.end(), [&](auto& entry) { return entry->spec.name == name; })) {
    return;
  }
  misuse({"System \"", spec.name, "\" is ordered against \"", name, "\", but ", label(scene),
          " has no system of that name"});
}

void addEntry(Scene& scene, SystemId id, SystemSpec spec) {
  std::unique_ptr<SystemEntry> entry{new SystemEntry{.spec = std::move(spec), .id = id}};
  if (entry->spec.name.empty()) entry->spec.name = "system " + std::to_string(++scene.systems.unnamed);
  entry->packedName = packName(entry->spec.name);
  entry->fromStartup = scene.group->starting == &scene;
  entry->spec.body.runner->attach(scene);
  for (const RunnerBox& condition : entry->spec.conditions) condition.runner->attach(scene);
  scene.systems.entries.push_back(std::move(entry));
  scene.systems.stale = true;
}

void addToDescendants(Scene& scene, SystemId id, const SystemSpec& spec) {
  for (const auto& child : scene.children.all) {
    if (isHiddenBranch(Scene::of(*child))) continue;
    addEntry(Scene::of(*child), id, spec);
    addToDescendants(Scene::of(*child), id, spec);
  }
}

/// Frees removed systems, unless one may be running.
void sweepSystems(Systems& systems) noexcept {
  if (systems.running) return;
  systems.current = nullptr;
  std::erase_if(systems.order, [](const SystemEntry* entry) { return entry->removed; });
  std::erase_if(systems.entries, [](const auto& entry) { return entry->removed; });
}

/// Removes the chosen systems, with the copies that they gave to descendants.
template <class Predicate>
bool removeSystems(Scene& scene, const Predicate& chosen);

void removeCopies(Scene& scene, SystemId id) {
  for (const auto& child : scene.children.all) {
    if (isHiddenBranch(Scene::of(*child))) continue;
    removeSystems(Scene::of(*child), Callback<bool(const SystemEntry&)>{
                                         [id](const SystemEntry& entry) { return entry.id == id; }});
  }
}

template <class Predicate>
bool removeSystems(Scene& scene, const Predicate& chosen) {
  Systems& systems = scene.systems;
  bool any = false;
  for (const auto& entry : systems.entries) {
    if (entry->removed || !chosen(*entry)) continue;
    if (entry->spec.forEachWorld) {
      if (!scene.children.all.empty()) checkSerial(scene, "Unregistering a forEachWorld system");
      reachAllBranches(scene);
      std::erase_if(systems.forDescendants, [&](const auto& shared) { return shared.first == entry->id; });
      removeCopies(scene, entry->id);
    }
    any = entry->removed = systems.stale = true;
  }
  if (any) sweepSystems(systems);
  return any;
}

/// Unregisters for a user. Constraints that name the system stay valid.
template <class Predicate>
bool unregisterSystems(Scene& scene, Predicate chosen) {
  checkUsable(scene, "unregisterSystem");
  return removeSystems(scene, [&](const SystemEntry& entry) {
    if (!chosen(entry)) return false;
    for (const auto& other : scene.systems.entries) {
      if (mentions(other->spec.before, entry.spec.name) || mentions(other->spec.after, entry.spec.name)) {
        scene.systems.removedNames.insert(entry.spec.name);
      }
    }
    return true;
  });
}

[[gnu::noinline]] void resolveResources(Scene& scene, SystemEntry& entry, Runner& runner) {
  try {
    runner.resolve(scene.resources);
  } catch (const EcsError& error) {
    misuse({"System \"", entry.spec.name, "\": ", error.what()});
  }
}

/// False if a condition kept it from running. A system's resources are looked up only once they all hold.
inline bool callSystem(Scene& scene, SystemEntry& entry) {
  const std::uint64_t version = scene.resourcesVersion;
  const bool stale = entry.resourcesSeen != version;
  for (const RunnerBox& condition : entry.spec.conditions) {
    if (stale) resolveResources(scene, entry, *condition.runner);
    if (!condition.runner->run()) return false;
  }
  if (stale) resolveResources(scene, entry, *entry.spec.body.runner);
  entry.resourcesSeen = version;
  ++entry.runs;
  entry.spec.body.runner->run();
  return true;
}

inline void runSystem(Scene& scene, SystemEntry& entry, bool timed) {
  using Stopwatch = std::chrono::steady_clock;
  SharedName& activity = thisThread.activity->system;
  const Setting inChild{thisThread.inChildSystem, !scene.isRoot};
  scene.systems.current = &entry;
  activity.set(entry.packedName);
  const auto start = timed ? Stopwatch::now() : Stopwatch::time_point{};
  bool ran = false;
  try {
    ran = callSystem(scene, entry);
    flush(scene);
  } catch (...) {
    // Half of a system's intentions would leave a state that its author never meant.
    Scene::queueOf(scene.commands).clear();
    activity.clear();
    throw;
  }
  if (timed && ran) {
    const std::chrono::nanoseconds spent = Stopwatch::now() - start;
    ++entry.timedRuns;
    entry.timed += spent;
    entry.longest = std::max(entry.longest, spent);
  }
  activity.clear();
  scene.systems.current = nullptr;
}

inline void fireTickHooks(Scene& scene, ListenerList& hooks) {
  if (hooks.empty()) return;
  Errors errors;
  hooks.notify(errors, scene.world);
  throwIfAny(std::move(errors));
  flush(scene);
}

}  // namespace

RunnerBox::RunnerBox(const RunnerBox& other) : runner{other.runner ? other.runner->clone() : nullptr} {
  if (!runner) misuse({"This system cannot be copied, as forEachWorld or a second registration needs"});
}

void inheritSystems(Scene& child) {
  std::vector<const Scene*> ancestors;
  const BranchGroup* branch = branchOf(child);
  for (const Scene* above = child.parent; above != nullptr; above = above->parent) {
    if (above->isRoot && branch != nullptr && !branch->seesRoot()) break;
    if (!above->systems.forDescendants.empty()) ancestors.insert(ancestors.begin(), above);
  }
  for (const Scene* ancestor : ancestors) {
    for (const auto& [id, spec] : ancestor->systems.forDescendants) addEntry(child, id, spec);
  }
}

void prepareSystems(Scene& scene, bool checkNames) {
  Systems& systems = scene.systems;
  if (systems.stale) {
    sweepSystems(systems);
    systems.order = SystemSorter{scene}.sorted;
    std::erase_if(systems.order, [](auto* entry) { return entry->spec.schedule == Schedule::Startup; });
    systems.stale = false;
  }
  if (!checkNames) return;
  for (const auto& entry : systems.entries) {
    for (const std::string& name : entry->spec.before) checkSystemExists(scene, entry->spec, name);
    for (const std::string& name : entry->spec.after) checkSystemExists(scene, entry->spec, name);
  }
}

bool runStartupSystem(Scene& scene) {
  if (scene.systems.entries.empty()) return false;
  const SystemSorter sorter{scene};
  for (SystemEntry* entry : sorter.sorted) {
    if (entry->spec.schedule != Schedule::Startup || entry->startedUp) continue;
    entry->startedUp = true;
    BranchGroup* branch = branchOf(scene);
    const ActivityScope activity{branch != nullptr ? branch->activity() : scene.family->activity[0],
                                 scene.packedName, scene.time.tick, thisThread.task};
    const Setting starting{scene.group->starting, &scene};
    const Setting running{scene.systems.running, true};
    runSystem(scene, *entry, true);
    return true;
  }
  return false;
}

void runSchedules(Scene& scene) {
  Systems& systems = scene.systems;
  if (systems.running || scene.locks != 0 || scene.busy != 0) {
    misuse({label(scene), " cannot tick from inside its own system, hook, observer or query loop"});
  }
  if (systems.stale) prepareSystems(scene, false);
  const bool timed = systems.timingInterval != 0 && systems.untilTimed-- == 0;
  if (timed) systems.untilTimed = systems.timingInterval - 1;

  const Setting running{systems.running, true};
  flush(scene);
  fireTickHooks(scene, systems.beforeTick);
  for (SystemEntry* entry : systems.order) {
    if (!entry->removed) runSystem(scene, *entry, timed);
  }
  fireTickHooks(scene, systems.afterTick);
  if (!scene.tracked) return;
  for (const ChangeTracker* tracker : scene.trackers) {
    if (tracker->change == Change::Exited) checkUnread(scene, tracker->arriving.size(), "Exited");
  }
}

bool hasTickWork(Scene& scene) {
  const Systems& systems = scene.systems;
  return systems.stale || !systems.order.empty() || !systems.beforeTick.empty() ||
         !systems.afterTick.empty() || scene.commands.size() != 0 || !Scene::queueOf(scene.events).empty();
}

std::string runningSystem(const Scene& scene) {
  return scene.systems.current != nullptr ? scene.systems.current->spec.name : "";
}

void rewindSystems(Scene& scene) {
  removeSystems(scene, [](const SystemEntry& entry) { return entry.fromStartup; });
  for (const auto& entry : scene.systems.entries) entry->startedUp = false;
}

void clearSystems(Scene& scene) noexcept {
  Systems& systems = scene.systems;
  for (const auto& shared : systems.forDescendants) removeCopies(scene, shared.first);
  systems.forDescendants.clear();
  systems.order.clear();
  systems.current = nullptr;
  systems.removedNames.clear();
  systems.unnamed = 0;
  std::exchange(systems.entries, {}).clear();
}

}  // namespace ecs_detail

using namespace ecs_detail;

System&& System::in(Schedule schedule) && {
  spec_.schedule = schedule;
  return std::move(*this);
}

System&& System::before(std::string_view name) && {
  spec_.before.emplace_back(name);
  return std::move(*this);
}

System&& System::after(std::string_view name) && {
  spec_.after.emplace_back(name);
  return std::move(*this);
}

System&& System::forEachWorld() && {
  spec_.forEachWorld = true;
  return std::move(*this);
}

SystemId Scheduler::add(System system) {
  static std::atomic<std::uint64_t> lastId{0};
  Scene& scene = *scene_;
  SystemSpec& spec = system.spec_;
  checkUsable(scene, "registerSystem");
  if (!spec.body.runner) misuse({"registerSystem: this System has been moved from"});
  const SystemId id{++lastId};
  if (spec.forEachWorld) {
    if (!scene.children.all.empty()) checkSerial(scene, "Registering a forEachWorld system");
    reachAllBranches(scene);
    scene.systems.forDescendants.emplace_back(id, spec);
    addToDescendants(scene, id, spec);
  }
  addEntry(scene, id, std::move(spec));
  if (scene.state == WorldState::Unloaded) return id;
  // There is no mount to come that would find a cycle, so it is found now.
  try {
    const SystemSorter check{scene};
  } catch (...) {
    remove(id);
    throw;
  }
  return id;
}

bool Scheduler::remove(SystemId id) {
  return unregisterSystems(*scene_, [id](const SystemEntry& entry) { return entry.id == id; });
}

bool Scheduler::remove(std::string_view name) {
  return unregisterSystems(*scene_, [name](const SystemEntry& entry) { return entry.spec.name == name; });
}

Subscription Scheduler::beforeTick(Callback<void(World&)> hook) {
  return Subscription{subscribe(*scene_, scene_->systems.beforeTick, worldHook(std::move(hook)))};
}

Subscription Scheduler::afterTick(Callback<void(World&)> hook) {
  return Subscription{subscribe(*scene_, scene_->systems.afterTick, worldHook(std::move(hook)))};
}

std::vector<SystemTiming> Scheduler::timings() const {
  using Seconds = std::chrono::duration<double>;
  checkUsable(*scene_, "timings");
  std::vector<SystemTiming> timings;
  const SystemSorter sorter{*scene_};
  for (const SystemEntry* entry : sorter.sorted) {
    const auto samples = static_cast<double>(std::max<std::uint64_t>(entry->timedRuns, 1));
    timings.push_back({entry->spec.name, entry->spec.schedule, entry->runs, entry->timedRuns,
                       Seconds{entry->timed}.count() / samples, Seconds{entry->longest}.count()});
  }
  return timings;
}

void Scheduler::setTimingInterval(std::uint32_t ticks) {
  checkUsable(*scene_, "setTimingInterval");
  scene_->systems.timingInterval = ticks;
  scene_->systems.untilTimed = 0;
}

}  // namespace matchwood

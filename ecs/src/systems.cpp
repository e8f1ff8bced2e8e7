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
  SystemSorter(const Scene& scene, std::span<const std::unique_ptr<SystemEntry>> entries) : scene_{scene} {
    for (const auto& entry : entries) {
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

[[gnu::noinline]] void resolveResources(Scene& scene, SystemEntry& entry, Runner& runner) {
  try {
    runner.resolve(scene.resources);
  } catch (const EcsError& error) {
    misuse({"System \"", entry.spec.name, "\": ", error.what()});
  }
}

/// False if a condition kept it from running. A system's resources are looked up only once they all hold.
inline bool callSystem(Scene& scene, SystemEntry& entry) {
  const std::uint64_t version = scene.bindings.version();
  const bool stale = entry.resourcesSeen != version;
  for (const RunnerBox& condition : entry.spec.conditions) {
    if (stale) resolveResources(scene, entry, *condition.runner);
    scene.restoreTimestep();
    if (!condition.runner->run()) return false;
  }
  if (stale) resolveResources(scene, entry, *entry.spec.body.runner);
  entry.resourcesSeen = version;
  ++entry.runs;
  scene.restoreTimestep();
  entry.spec.body.runner->run();
  return true;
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

Systems::Systems(Scene& scene) : scene_{scene} {
  if (!scene.isRoot) timingInterval_ = scene.parent->systems.timingInterval_;
}

std::vector<SystemEntry*> Systems::sorted() const { return SystemSorter{scene_, entries_}.sorted; }

void Systems::add(SystemId id, SystemSpec spec) {
  if (spec.forEachWorld) {
    if (!scene_.children.all().empty()) checkSerial(scene_, "Registering a forEachWorld system");
    reachAllBranches(scene_);
    forDescendants_.emplace_back(id, spec);
    addToDescendants(id, spec);
  }
  addEntry(id, std::move(spec));
  if (scene_.state == WorldState::Unloaded) return;
  // There is no mount to come that would find a cycle, so it is found now.
  try {
    const SystemSorter check{scene_, entries_};
  } catch (...) {
    scene_.scheduler.remove(id);
    throw;
  }
}

void Systems::forgetEvents() {
  for (const auto& entry : entries_) {
    entry->spec.body.runner->forget();
    for (const RunnerBox& condition : entry->spec.conditions) condition.runner->forget();
  }
}

void Systems::trim() {
  for (const auto& entry : entries_) {
    entry->spec.body.runner->trim();
    for (const RunnerBox& condition : entry->spec.conditions) condition.runner->trim();
  }
}

void Systems::checkExists(const SystemSpec& spec, const std::string& name) const {
  if (removedNames_.contains(name) ||
      std::ranges::any_of(entries_, [&](auto& entry) { return entry->spec.name == name; })) {
    return;
  }
  misuse({"System \"", spec.name, "\" is ordered against \"", name, "\", but ", label(scene_),
          " has no system of that name"});
}

void Systems::addEntry(SystemId id, SystemSpec spec) {
  std::unique_ptr<SystemEntry> entry{new SystemEntry{.spec = std::move(spec), .id = id}};
  if (entry->spec.name.empty()) entry->spec.name = "system " + std::to_string(++unnamed_);
  entry->packedName = packName(entry->spec.name);
  entry->fromStartup = scene_.group->starting == &scene_;
  entry->spec.body.runner->attach(scene_);
  for (const RunnerBox& condition : entry->spec.conditions) condition.runner->attach(scene_);
  entries_.push_back(std::move(entry));
  stale_ = true;
}

void Systems::addToDescendants(SystemId id, const SystemSpec& spec) {
  for (const auto& child : scene_.children.all()) {
    if (isHiddenBranch(Scene::of(*child))) continue;
    Scene::of(*child).systems.addEntry(id, spec);
    Scene::of(*child).systems.addToDescendants(id, spec);
  }
}

void Systems::inherit() {
  std::vector<const Scene*> ancestors;
  const BranchGroup* branch = branchOf(scene_);
  for (const Scene* above = scene_.parent; above != nullptr; above = above->parent) {
    if (above->isRoot && branch != nullptr && !branch->seesRoot()) break;
    if (!above->systems.forDescendants_.empty()) ancestors.insert(ancestors.begin(), above);
  }
  for (const Scene* ancestor : ancestors) {
    for (const auto& [id, spec] : ancestor->systems.forDescendants_) addEntry(id, spec);
  }
}

/// Frees removed systems, unless one may be running.
void Systems::sweep() noexcept {
  if (running_) return;
  current_ = nullptr;
  std::erase_if(order_, [](const SystemEntry* entry) { return entry->removed; });
  std::erase_if(entries_, [](const auto& entry) { return entry->removed; });
}

void Systems::removeCopies(SystemId id) {
  for (const auto& child : scene_.children.all()) {
    if (isHiddenBranch(Scene::of(*child))) continue;
    Scene::of(*child).systems.remove([id](const SystemEntry& entry) { return entry.id == id; });
  }
}

/// Removes the chosen systems, with the copies that they gave to descendants.
bool Systems::remove(const Chooser& chosen) {
  bool any = false;
  for (const auto& entry : entries_) {
    if (entry->removed || !chosen(*entry)) continue;
    if (entry->spec.forEachWorld) {
      if (!scene_.children.all().empty()) checkSerial(scene_, "Unregistering a forEachWorld system");
      reachAllBranches(scene_);
      std::erase_if(forDescendants_, [&](const auto& shared) { return shared.first == entry->id; });
      removeCopies(entry->id);
    }
    any = entry->removed = stale_ = true;
  }
  if (any) sweep();
  return any;
}

/// Unregisters for a user. Constraints that name the system stay valid.
bool Systems::unregister(const Chooser& chosen) {
  checkUsable(scene_, "unregisterSystem");
  return remove([&](const SystemEntry& entry) {
    if (!chosen(entry)) return false;
    for (const auto& other : entries_) {
      if (mentions(other->spec.before, entry.spec.name) || mentions(other->spec.after, entry.spec.name)) {
        removedNames_.insert(entry.spec.name);
      }
    }
    return true;
  });
}

void Systems::prepare(bool checkNames) {
  if (stale_) {
    sweep();
    order_ = sorted();
    std::erase_if(order_, [](auto* entry) { return entry->spec.schedule == Schedule::Startup; });
    stale_ = false;
  }
  if (!checkNames) return;
  for (const auto& entry : entries_) {
    for (const std::string& name : entry->spec.before) checkExists(entry->spec, name);
    for (const std::string& name : entry->spec.after) checkExists(entry->spec, name);
  }
}

inline void Systems::runSystem(SystemEntry& entry, bool timed) {
  using Stopwatch = std::chrono::steady_clock;
  SharedName& activity = thisThread.activity->system;
  const Setting inChild{thisThread.inChildSystem, !scene_.isRoot};
  current_ = &entry;
  activity.set(entry.packedName);
  const auto start = timed ? Stopwatch::now() : Stopwatch::time_point{};
  bool ran = false;
  try {
    ran = callSystem(scene_, entry);
    scene_.restoreTimestep();
    flush(scene_);
  } catch (...) {
    // Half of a system's intentions would leave a state that its author never meant.
    Scene::queueOf(scene_.commands).clear();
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
  current_ = nullptr;
}

bool Systems::runNextStartup() {
  if (entries_.empty()) return false;
  for (SystemEntry* entry : sorted()) {
    if (entry->spec.schedule != Schedule::Startup || entry->startedUp) continue;
    entry->startedUp = true;
    BranchGroup* branch = branchOf(scene_);
    const ActivityScope activity{branch != nullptr ? branch->activity() : scene_.family->activity[0],
                                 scene_.packedName, scene_.time.tick, thisThread.task};
    const Setting starting{scene_.group->starting, &scene_};
    const Setting running{running_, true};
    runSystem(*entry, true);
    return true;
  }
  return false;
}

void Systems::runSchedules() {
  if (running_ || scene_.locked() || scene_.busy != 0) {
    misuse({label(scene_), " cannot tick from inside its own system, hook, observer or query loop"});
  }
  if (stale_) prepare(false);
  const bool timed = timingInterval_ != 0 && untilTimed_-- == 0;
  if (timed) untilTimed_ = timingInterval_ - 1;

  const Setting running{running_, true};
  flush(scene_);
  fireTickHooks(scene_, beforeTick);
  for (SystemEntry* entry : order_) {
    if (!entry->removed) runSystem(*entry, timed);
  }
  fireTickHooks(scene_, afterTick);
  if (scene_.queries.tracking()) scene_.queries.checkDepartures();
}

bool Systems::hasWork() const {
  return stale_ || !order_.empty() || !beforeTick.empty() || !afterTick.empty() ||
         scene_.commands.size() != 0 || !Scene::queueOf(scene_.events).empty();
}

std::string Systems::currentName() const { return current_ != nullptr ? current_->spec.name : ""; }

void Systems::rewind() {
  remove([](const SystemEntry& entry) { return entry.fromStartup; });
  for (const auto& entry : entries_) entry->startedUp = false;
}

void Systems::clear() noexcept {
  for (const auto& shared : forDescendants_) removeCopies(shared.first);
  forDescendants_.clear();
  order_.clear();
  current_ = nullptr;
  removedNames_.clear();
  unnamed_ = 0;
  std::exchange(entries_, {}).clear();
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
  checkUsable(*scene_, "registerSystem");
  if (!system.spec_.body.runner) misuse({"registerSystem: this System has been moved from"});
  const SystemId id{++lastId};
  scene_->systems.add(id, std::move(system.spec_));
  return id;
}

bool Scheduler::remove(SystemId id) {
  return scene_->systems.unregister([id](const SystemEntry& entry) { return entry.id == id; });
}

bool Scheduler::remove(std::string_view name) {
  return scene_->systems.unregister([name](const SystemEntry& entry) { return entry.spec.name == name; });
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
  for (const SystemEntry* entry : scene_->systems.sorted()) {
    const auto samples = static_cast<double>(std::max<std::uint64_t>(entry->timedRuns, 1));
    timings.push_back({entry->spec.name, entry->spec.schedule, entry->runs, entry->timedRuns,
                       Seconds{entry->timed}.count() / samples, Seconds{entry->longest}.count()});
  }
  return timings;
}

void Scheduler::setTimingInterval(std::uint32_t ticks) {
  checkUsable(*scene_, "setTimingInterval");
  scene_->systems.setTimingInterval(ticks);
}

}  // namespace matchwood

// One tick, and when ticks are due.
#include <algorithm>
#include <cmath>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

constexpr std::size_t maxWorkers = 1024;

template <class F>
void runAsTask(Scene& scene, std::size_t worker, F&& body) noexcept {
  const std::uint64_t tick = scene.time.tick;
  const ActivityScope activity{scene.family->activity[worker], scene.packedName, tick, &scene};
  scene.systems.forgetCurrent();
  try {
    SceneTask task{scene, *scene.world, worker};
    body(task);
  } catch (...) {
    scene.failure = {std::current_exception(), scene.systems.currentName(), tick};
    scene.transitions.markPending();
  }
}

// Inlined by force, or GCC finds that these have no effect and drops the calls.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* start, std::size_t bytes = 1) {
  if (start == nullptr) return;
  for (std::size_t at = 0; at < bytes + 63; at += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(start) + at);
}

template <class List>
auto firstFew(const List& list) {
  return std::span{list}.first(std::min<std::size_t>(list.size(), 4));
}

/// A line of each KiB starts the page walks and the processor's own prefetching. More only gets in the
/// way.
[[gnu::always_inline]] inline void prefetchColumns(const Table& table) {
  for (const Column& column : firstFew(table.allColumns())) {
    const std::size_t bytes = std::min<std::size_t>(std::size_t{table.size} * column.size, 8192);
    for (std::size_t at = 0; at < bytes; at += 1024) __builtin_prefetch(column.data + at);
  }
}

/// With thousands of scenes each starts cold, and a small one spends much of its turn waiting for a chain of
/// pointers. So each of the next few scenes has one more link of its chain fetched while this one runs.
[[gnu::always_inline]] inline void warmUp(std::span<Scene* const> next) {
  if (next.size() > 4) prefetch(next[4], Scene::hotBytes);
  if (next.size() > 3) {
    prefetch(next[3]->systems.order().data());
    prefetch(next[3]->queries.all().data());
    prefetch(next[3]->allTables().data());
  }
  if (next.size() > 2) {
    for (const SystemEntry* entry : firstFew(next[2]->systems.order())) prefetch(entry, 128);
    for (const auto& query : firstFew(next[2]->queries.all())) prefetch(query.get());
    for (const TableView* table : firstFew(next[2]->allTables())) prefetch(table);
  }
  if (next.size() > 1) {
    for (const SystemEntry* entry : firstFew(next[1]->systems.order()))
      prefetch(entry->spec.body.runner.get());
    for (const auto& query : firstFew(next[1]->queries.all())) prefetch(query->cells.data());
    for (const TableView* table : firstFew(next[1]->allTables())) prefetch(table->columns);
  }
  if (!next.empty()) {
    for (const TableView* table : firstFew(next[0]->allTables()))
      prefetchColumns(static_cast<const Table&>(*table));
  }
}

void runTasks(Family& family, std::size_t first, std::size_t end, std::size_t worker) noexcept {
  for (std::size_t i = first; i < end; ++i) {
    warmUp(std::span{family.tasks}.subspan(i + 1, end - i - 1));
    runAsTask(*family.tasks[i], worker,
              [&](SceneTask& task) { family.wrapper ? family.wrapper(task) : task.run(); });
  }
}

/// Workers claim a few scenes at a time: often enough to balance, seldom enough not to contend.
void shareTasks(Family& family) {
  const std::size_t count = family.tasks.size();
  const std::size_t share = std::clamp<std::size_t>(count / (16 * family.activity.size()), 1, 16);
  family.pool->forkJoin((count + share - 1) / share, [&](std::size_t piece, std::size_t worker) {
    runTasks(family, piece * share, std::min((piece + 1) * share, count), worker);
  });
}

void runScenes(Family& family, SceneGroup& group) {
  if (std::exchange(group.tasksStale, false)) family.tasks.assign(group.scenes.begin(), group.scenes.end());
  if (family.hosted) return runTasks(family, 0, family.tasks.size(), 0);
  group.mutationHooks.setShared(true);
  if (family.pool && family.tasks.size() > 1) {
    shareTasks(family);
  } else {
    runTasks(family, 0, family.tasks.size(), 0);
  }
  group.mutationHooks.setShared(false);
  group.hasMutationHooks = !group.mutationHooks.empty();
}

/// The root's group, once it is known to be between ticks. Null when its worlds are gone.
SceneGroup* idleGroup(const Family& family, std::string_view call) {
  refuseInLoop(family, call);
  if (family.hosted) misuse({call, " cannot be used: a host runs this world's ticks"});
  const std::shared_ptr<SceneGroup> group = family.rootGroup.lock();
  if (group) checkBetweenTicks(*group, call);
  return group.get();
}

void tickAndThrow(Family& family) {
  Errors unhandled;
  runTick(*family.root, family.failureHandler, unhandled);
  throwIfAny(std::move(unhandled));
}

Ticker::TimePoint deadlineOf(const Family& family, std::uint64_t step) {
  return family.clock.start +
         std::chrono::nanoseconds{std::llround(static_cast<double>(step) * family.timestepMs * 1e6)};
}

/// Gives up the deadlines that are too far behind to catch up with.
void skipMissed(Family& family, Ticker::TimePoint now) {
  Clock& clock = family.clock;
  const std::chrono::duration<double, std::milli> elapsed = now - clock.start;
  auto due = static_cast<std::uint64_t>(elapsed.count() / family.timestepMs);
  while (deadlineOf(family, due) <= now) ++due;
  if (due <= clock.next + clock.maxCatchUp) return;
  clock.stats.skipped += due - clock.maxCatchUp - clock.next;
  clock.next = due - clock.maxCatchUp;
}

}  // namespace

void tickScene(Scene& scene) {
  if (!isActive(scene)) return;
  if (!scene.systems.running()) scene.systems.forgetCurrent();
  try {
    scene.systems.runSchedules();
  } catch (...) {
    ++scene.time.tick;
    scene.restoreTimestep();
    throw;
  }
  ++scene.time.tick;
  scene.restoreTimestep();
  if (scene.group->isBranch) return;
  scene.queries.endTick();
  if (scene.trimIsDue()) scene.trim();
}

void reportFailure(const FailureHandler& handler, const SceneFailure& failure, Errors& unhandled) {
  if (!handler) return unhandled.push_back(failure.error);
  const Setting asHost{thisThread.task, nullptr};
  attempt(unhandled, [&] { handler(failure); });
}

void runJobs(SceneGroup& group, JobQueue& jobs, const SceneRef& sender, std::uint64_t tick,
             const FailureHandler& handler, Errors& unhandled) {
  while (!jobs.empty()) {
    std::vector<FailedDelivery> failed;
    std::exception_ptr own;
    try {
      const Setting collecting{group.failedDeliveries, &failed};
      jobs.runNext(*sender.scene->world);
    } catch (...) {
      own = std::current_exception();
    }
    for (const auto& [receiver, error] : failed)
      reportFailure(handler, {*receiver.scene->world, error, "", receiver.scene->time.tick}, unhandled);
    if (own) reportFailure(handler, {*sender.scene->world, own, "", tick}, unhandled);
  }
}

void runBarrier(SceneGroup& group, const FailureHandler& handler, Errors& unhandled) {
  if (!group.hasPending) return;
  {
    const Setting draining{group.draining, true};
    takePending(group);
    for (const SceneRef& each : group.batch) {
      Scene& scene = *each.scene;
      runJobs(group, scene.outbox, each, scene.time.tick, handler, unhandled);
      if (scene.failure.error) {
        const Failure failure = std::exchange(scene.failure, {});
        reportFailure(handler, {*scene.world, failure.error, failure.system, failure.tick}, unhandled);
      }
      if (!scene.transitions.empty()) scene.transitions.markPending();
    }
    group.batch.clear();
  }
  settle(group);
}

void runTick(Scene& root, const FailureHandler& handler, Errors& unhandled) {
  SceneGroup& group = *root.group;
  ++root.family->clock.stats.ticks;
  {
    const Setting ticking{group.ticking, true};
    runAsTask(root, 0, [](SceneTask& task) { task.run(); });
    runScenes(*root.family, group);
  }
  runBarrier(group, handler, unhandled);
}

}  // namespace ecs_detail

using namespace ecs_detail;

bool SceneTask::active() const { return isActive(*scene_); }

void SceneTask::run() { tickScene(*scene_); }

bool Ticker::running() const {
  const Scene* root = family_->root;
  if (root == nullptr || root->state == WorldState::Paused) return false;
  return root->state == WorldState::Running ||
         std::any_of(root->group->scenes.begin(), root->group->scenes.end(),
                     [](const Scene* scene) { return scene->mounted(); });
}

bool Ticker::tick() {
  if (SceneGroup* group = idleGroup(*family_, "Ticker::tick")) settle(*group);
  if (!running()) return false;
  tickAndThrow(*family_);
  return true;
}

bool Ticker::tickIfDue(TimePoint now) {
  if (SceneGroup* group = idleGroup(*family_, "Ticker::tickIfDue")) settle(*group);
  Clock& clock = family_->clock;
  if (!running()) return clock.started = false;
  if (!std::exchange(clock.started, true)) {
    clock.start = now;
    clock.next = 0;
  }
  if (now < nextDeadline()) return false;
  if (now >= deadlineOf(*family_, clock.next + 1)) ++clock.stats.overruns;
  clock.stats.lateness = now - nextDeadline();
  skipMissed(*family_, now);
  clock.deadline = deadlineOf(*family_, clock.next++);
  tickAndThrow(*family_);
  return true;
}

std::size_t Ticker::advance(TimePoint now) {
  std::size_t count = 0;
  while (count < family_->clock.maxCatchUp && tickIfDue(now)) ++count;
  return count;
}

Ticker::TimePoint Ticker::nextDeadline() const {
  return family_->clock.started ? deadlineOf(*family_, family_->clock.next) : TimePoint{};
}

Ticker::TimePoint Ticker::deadline() const { return family_->clock.deadline; }
const TickerStats& Ticker::stats() const { return family_->clock.stats; }

void Ticker::setMaxCatchUp(std::uint32_t ticks) {
  if (ticks == 0) misuse({"setMaxCatchUp takes 1 or more"});
  family_->clock.maxCatchUp = ticks;
}

void Ticker::setWorkers(std::size_t count) {
  idleGroup(*family_, "Ticker::setWorkers");
  if (count == 0 || count > maxWorkers) {
    misuse({"setWorkers takes 1 to 1,024, not ", std::to_string(count)});
  }
  if (family_->root == nullptr) misuse({"setWorkers: the root world is disposed"});
  family_->pool.reset();
  family_->activity = std::vector<ActivitySlot>(count);
  if (count == 1) return;
  family_->pool = std::make_unique<WorkerPool>(count);
}

std::size_t Ticker::workers() const { return family_->activity.size(); }

void Ticker::wrapScenes(Callback<void(SceneTask&)> wrapper) {
  idleGroup(*family_, "Ticker::wrapScenes");
  family_->wrapper = std::move(wrapper);
}

void Ticker::onFailure(Callback<void(const SceneFailure&)> handler) {
  idleGroup(*family_, "Ticker::onFailure");
  family_->failureHandler = std::move(handler);
}

Activity Ticker::activity(std::size_t worker) const noexcept {
  return worker < workers() ? family_->activity[worker].read() : Activity{};
}

}  // namespace matchwood

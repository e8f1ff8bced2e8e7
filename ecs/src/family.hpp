// Family: what a root and its descendants share.
//
// While `parallel` is set, workers only read it, apart from the members that say otherwise.
#pragma once

#include <matchwood/ecs/registries.hpp>

#include <list>
#include <unordered_map>

#include "activity.hpp"
#include "archetypes.hpp"
#include "listeners.hpp"
#include "worker_pool.hpp"

namespace matchwood::ecs_detail {

struct Binding;

enum Mutation : std::uint8_t {
  SpawnMutation,
  InsertMutation,
  RemoveMutation,
  DespawnMutation,
  MutationKinds
};

/// A scene, and what keeps it alive if it is a child.
struct SceneRef {
  Scene* scene;
  std::shared_ptr<World> owner;
};

struct FailedDelivery {
  SceneRef receiver;
  std::exception_ptr error;
};

struct Clock {
  Ticker::TimePoint start;
  Ticker::TimePoint deadline;
  std::uint64_t next = 0;  // in timesteps from the start
  std::uint32_t maxCatchUp = 5;
  bool started = false;
  TickerStats stats;
};

struct Family : std::enable_shared_from_this<Family> {
  Scene* root = nullptr;  // null once disposed
  double timestepMs = 0;
  bool ticking = false;        // the root's systems or the scenes' tasks are running
  bool parallel = false;       // the scenes' tasks are
  bool transitioning = false;  // a lifecycle step is
  bool draining = false;       // `pending` is being worked through, as at the barrier
  bool hasMutationHooks = false;
  Scene* starting = nullptr;  // the scene whose startup system is running

  ArchetypeRegistry registry;  // locks for itself
  std::array<ListenerList, MutationKinds> mutationHooks;

  std::unordered_map<std::uint64_t, Scene*> byUid;
  std::list<Scene*> scenes;  // all but the root, oldest first
  std::vector<Scene*> tasks;
  bool tasksStale = false;

  // Worlds that have transitions, barrier work or a failure waiting. Any thread may add, under the mutex.
  std::mutex pendingMutex;
  std::vector<SceneRef> pending;
  std::atomic<bool> hasPending{false};
  std::vector<SceneRef> batch;
  // While the barrier runs a sender's work, where to put the errors of the scenes that its events reach.
  std::vector<FailedDelivery>* failedDeliveries = nullptr;

  // One lock for building lazy resources, so that two threads cannot wait for each other.
  std::recursive_mutex resourceMutex;
  std::vector<Binding*> building;

  Clock clock;
  Callback<void(SceneTask&)> wrapper;
  Callback<void(const SceneFailure&)> failureHandler;
  std::vector<ActivitySlot> activity{1};
  std::atomic<std::size_t> nextTask{0};
  std::unique_ptr<WorkerPool> pool;  // null with one worker

  Ticker ticker{*this};
  Components components{*this};
  Archetypes archetypes{*this};
  QueryRegistry queries{*this};
};

/// Gives a variable a value until the end of a scope.
template <class T>
class Setting {
 public:
  Setting(T& variable, std::type_identity_t<T> value)
      : variable_{variable}, outer_{std::exchange(variable, value)} {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable_ = outer_; }

 private:
  T& variable_;
  T outer_;
};

}  // namespace matchwood::ecs_detail

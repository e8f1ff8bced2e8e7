// SceneGroup: the scenes that share a barrier. The root and its plain scenes are one group, and each branch
// of a host is another, so that nothing here is touched by two groups' threads unless it says so.
#pragma once

#include <matchwood/ecs/events.hpp>

#include <list>
#include <mutex>

#include "activity.hpp"
#include "listeners.hpp"

namespace matchwood::ecs_detail {

struct Binding;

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

enum Mutation : std::uint8_t {
  SpawnMutation,
  InsertMutation,
  RemoveMutation,
  DespawnMutation,
  MutationKinds
};

/// A group's mutation hooks.
class MutationListeners {
 public:
  [[nodiscard]] ListenerList& of(Mutation kind) { return lists_[kind]; }
  [[nodiscard]] bool empty() const;
  void fire(Mutation kind, const MutationEvent& event, Errors& errors);
  /// While shared, several threads may fire and unsubscribe at once, and what has ended is not yet freed.
  void setShared(bool shared) noexcept;

 private:
  std::array<ListenerList, MutationKinds> lists_;
  bool shared_ = false;
};

struct FailedDelivery {
  SceneRef receiver;
  std::exception_ptr error;
};

struct SceneGroup : std::enable_shared_from_this<SceneGroup> {
  SceneGroup(std::shared_ptr<Family> its, bool branch) : isBranch{branch}, family{std::move(its)} {}

  const bool isBranch;
  bool ticking = false;        // its systems are running, so transitions wait
  bool transitioning = false;  // a lifecycle step is
  bool draining = false;       // `pending` is being worked through, as at the barrier
  bool hasMutationHooks = false;
  std::atomic<bool> hasPending{false};
  bool tasksStale = false;
  std::uint32_t requirementsSeen = 0;
  const std::shared_ptr<Family> family;
  Scene* top = nullptr;       // the root, or a branch's scene; null once disposed
  Scene* starting = nullptr;  // the scene whose startup system is running
  std::list<Scene*> scenes;   // all but the top, oldest first

  // Worlds that have transitions, barrier work or a failure waiting. Any thread may add, under the mutex.
  std::mutex pendingMutex;
  std::vector<SceneRef> pending;
  std::vector<SceneRef> batch;
  // While the barrier runs a sender's work, where to put the errors of the scenes that its events reach.
  std::vector<FailedDelivery>* failedDeliveries = nullptr;

  MutationListeners mutationHooks;

  // One lock for building lazy resources, so that two threads cannot wait for each other.
  std::recursive_mutex resourceMutex;
  std::vector<Binding*> building;
};

}  // namespace matchwood::ecs_detail

// What removal hooks and mutation hooks receive, and the handle that ends a subscription.
#pragma once

#include <matchwood/ecs/callback.hpp>
#include <matchwood/ecs/entities.hpp>

namespace matchwood {

namespace ecs_detail {
struct Listener;
/// Every kind of hook is stored as this: an event and, for some kinds, a component's cell.
using Hook = Callback<void(const void*, void*)>;

template <class Event, class F>
Hook hookFor(F function) {
  return [body = std::move(function)](const void* event, void*) mutable {
    body(*static_cast<const Event*>(event));
  };
}
}  // namespace ecs_detail

/// Dropping this handle keeps the subscription. It may outlive its world.
class Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::weak_ptr<ecs_detail::Listener> listener) : listener_{std::move(listener)} {}

  /// Ends the subscription at once, even in the middle of a dispatch. Can be repeated.
  void dispose() const noexcept;
  [[nodiscard]] bool active() const noexcept;

 private:
  std::weak_ptr<ecs_detail::Listener> listener_;
};

/// Ends a subscription when it goes out of scope.
class ScopedSubscription {
 public:
  ScopedSubscription() = default;
  ScopedSubscription(Subscription subscription) : subscription_{std::move(subscription)} {}
  ScopedSubscription(ScopedSubscription&& other) noexcept = default;
  ScopedSubscription& operator=(ScopedSubscription other) noexcept {
    std::swap(subscription_, other.subscription_);
    return *this;
  }
  ~ScopedSubscription() { subscription_.dispose(); }

 private:
  Subscription subscription_;
};

/// Who an entity was when its removal began. It can be copied and kept.
struct EntityIdentity {
  Entity handle;
  std::uint32_t index = 0;
  std::uint32_t generation = 0;
  std::uint64_t id = 0;
  std::uint64_t registryId = 0;
  std::optional<Uid> uid;  ///< Only if one had been requested before.
};

/// For onComponentRemoving.
struct RemovingEvent {
  Entity entity;
  Commands& commands;
};

/// For onComponentRemoved and onEntityDespawn.
struct RemovalEvent {
  EntityIdentity entity;
  RemovalReason reason;
  Commands& commands;
};

/// For onReset. Commands queued during a reset are checked, then dropped.
struct ResetEvent {
  RemovalReason reason;
  Commands& commands;
};

struct RemovedOptions {
  /// When false the hook fires for ComponentRemove and Gameplay only.
  bool includeTeardown = true;
  /// The hook changes nothing of the game's, so a scene that is restored without it is the same.
  bool ofHost = false;
};

/// A built-in resource that turns an identity back into a live entity.
class RemovalLifecycle {
 public:
  struct Resolved {
    World& world;
    Entity entity;
  };

  explicit RemovalLifecycle(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// Looks across the world family; nothing when stale. In a scene's task, another scene's entity throws.
  [[nodiscard]] std::optional<Resolved> resolveEntity(const EntityIdentity& identity) const;

 private:
  ecs_detail::Scene* scene_;
};

struct MutationEvent {
  World& world;
  Entity entity;
  const ComponentType* component;  ///< Null for a spawn or a despawn.
  Commands& commands;
};

/// A built-in resource for hooks on every scene of the family. They are registered between ticks and run on
/// the thread of the scene that changed. Each takes `(const MutationEvent&)`, and can read the entity.
class MutationHooks {
 public:
  using Function = Callback<void(const MutationEvent&)>;

  explicit MutationHooks(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// After a spawn, before the insert hooks of its components.
  Subscription onSpawn(Function hook);
  /// After a component was added or overwritten.
  Subscription onInsert(Function hook);
  /// After the removal hooks of an explicit removal.
  Subscription onRemove(Function hook);
  /// After the removal hooks of an entity, for any reason.
  Subscription onDespawn(Function hook);

 private:
  ecs_detail::Scene* scene_;
};

}  // namespace matchwood

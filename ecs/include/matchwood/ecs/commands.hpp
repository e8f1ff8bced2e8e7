// Commands: structural changes put off until they are safe, and then applied in order.
//
// A system's commands apply when it returns, and a hook's when the removal or insertion has taken effect.
// A command whose entity is gone by then does nothing. An entity of another scene throws at once.
#pragma once

#include <matchwood/ecs/detail/job_queue.hpp>
#include <matchwood/ecs/entities.hpp>

namespace matchwood {

class Commands {
 public:
  explicit Commands(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// The handle can be used in later commands at once, and is alive when this one has been applied.
  template <Component... Ts>
  Entity spawn(Ts... values) {
    Reservation reservation{*scene_};
    const Entity entity = reservation.entity;
    queue_.push([held = std::move(reservation), ... cells = std::move(values)](Entities& entities) mutable {
      entities.spawnCells<Ts...>(held.entity, ecs_detail::toCell(cells)...);
    });
    return entity;
  }

  /// Queues the removal of an entity and its descendants.
  void despawn(Entity entity);
  void despawn(Uid uid);

  /// Queues adding a component, or overwriting the one there.
  template <Component T>
  void addComponent(Entity entity, T value = T{}) {
    check(entity);
    queue_.push([entity, cell = std::move(value)](Entities& entities) mutable {
      if (entities.alive(entity)) entities.addComponent<T>(entity, std::move(cell));
    });
  }

  /// Queues the removal of a component.
  template <Component T>
  void removeComponent(Entity entity) {
    removeComponent(entity, componentType<T>);
  }
  void removeComponent(Entity entity, const ComponentType& type);

  /// If the parent is gone by then, the child is despawned, as it would have been with it.
  void setParent(Entity child, Entity parent);

  /// Queues any `void(World&)`.
  template <class F>
  void run(F function) {
    check(Entity{});
    queue_.push(std::move(function));
  }

  /// How many are waiting.
  [[nodiscard]] std::size_t size() const { return queue_.size(); }

 private:
  friend struct ecs_detail::Scene;

  /// Holds a slot for a queued spawn, and frees it if the spawn never happens.
  struct Reservation {
    explicit Reservation(ecs_detail::Scene& owner);
    Reservation(Reservation&& other) noexcept
        : scene{std::exchange(other.scene, nullptr)}, entity{other.entity} {}
    ~Reservation();

    ecs_detail::Scene* scene;
    Entity entity;
  };

  void check(Entity entity) const;

  ecs_detail::JobQueue queue_;
  ecs_detail::Scene* scene_;
};

}  // namespace matchwood

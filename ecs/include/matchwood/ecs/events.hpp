// Events: typed messages inside a scene, heard by observers (`world.observe<E>`) and by EventReader.
#pragma once

#include <matchwood/ecs/detail/job_queue.hpp>

#include <span>

namespace matchwood {

/// A built-in resource. Events arrive in the order sent, and wait while their scene is not running.
class Events {
 public:
  explicit Events(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// Delivers to this scene: at once if it is idle, otherwise when the running system returns.
  template <class E>
  void send(E event) {
    checkRoom();
    queue_.push([scene = scene_, value = std::move(event)](World&) { dispatch(*scene, typeKey<E>, &value); });
    deliverIfIdle();
  }

  /// Delivers to another world of the family, at the tick's barrier. Nothing happens if it is gone by then.
  template <class E>
  void sendTo(World& target, E event) {
    const Route route = routeTo(target);
    if (route.outbox == nullptr) {
      if (Events* events = find(*scene_, route.uid)) events->send(std::move(event));
      return;
    }
    route.outbox->push([scene = scene_, uid = route.uid, value = std::move(event)](World&) mutable {
      if (Events* events = find(*scene, uid)) events->send(std::move(value));
    });
  }

 private:
  friend struct ecs_detail::Scene;

  struct Route {
    std::uint64_t uid;
    ecs_detail::JobQueue* outbox;  // null between ticks
  };

  static void dispatch(ecs_detail::Scene& scene, const TypeKey& type, const void* event);
  void checkRoom() const;
  void deliverIfIdle();
  Route routeTo(World& target);
  static Events* find(ecs_detail::Scene& scene, std::uint64_t uid);

  ecs_detail::JobQueue queue_;
  ecs_detail::Scene* scene_;
};

/// A system's parameter: the events of type E since the system last ran.
template <class E>
class EventReader : public std::span<const E> {
 public:
  explicit EventReader(std::span<const E> events) : std::span<const E>{events} {}
};

}  // namespace matchwood

// Events: typed messages inside a scene, heard by observers (`world.observe<E>`) and by EventReader.
#pragma once

#include <matchwood/ecs/callback.hpp>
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
    forward(target, [value = std::move(event)](Events& events) mutable { events.send(std::move(value)); });
  }

 private:
  friend struct ecs_detail::Scene;

  static void dispatch(ecs_detail::Scene& scene, const TypeKey& type, const void* event);
  void checkRoom() const;
  void deliverIfIdle();
  void forward(World& target, Callback<void(Events&)> send);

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

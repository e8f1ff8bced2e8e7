// Events: typed messages inside a scene, heard by observers (`world.observe<E>`) and by EventReader.
#pragma once

#include <matchwood/ecs/detail/job_queue.hpp>

#include <span>
#include <vector>

namespace matchwood {

namespace ecs_detail {
/// A scene, and what keeps it alive if it is a child.
struct SceneRef {
  Scene* scene = nullptr;
  std::shared_ptr<World> owner;
};
}  // namespace ecs_detail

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
    post(addressOf(target), [value = std::move(event)](Events& to) mutable { to.send(std::move(value)); });
  }

  /// Delivers a copy to this world's parent, to its parent and so on up to the root, at the barrier.
  template <class E>
  void sendToAncestors(const E& event) {
    postToEach(ancestors(), &event, &postCopy<E>);
  }

  /// Delivers a copy to every world of the family, this one too, at the barrier. A sealed world that this one
  /// is outside of is left out.
  template <class E>
  void sendToFamily(const E& event) {
    postToEach(relatives(), &event, [](Events& from, const ecs_detail::SceneRef& to, const void* value) {
      if (!from.isBeyondBranch(to)) return postCopy<E>(from, to, value);
      from.post(to, [copy = *static_cast<const E*>(value)](Events& root) { root.sendToFamily(copy); });
    });
  }

 private:
  friend struct ecs_detail::Scene;
  using Poster = void (*)(Events& from, const ecs_detail::SceneRef& to, const void* event);

  /// Calls `deliver(Events&)` for a scene when this thread's barrier comes, or at once between ticks.
  template <class F>
  void post(const ecs_detail::SceneRef& to, F deliver) {
    if (ecs_detail::JobQueue* outbox = outboxFor(to)) {
      outbox->push([to, body = std::move(deliver)](World&) mutable {
        if (Events* events = unlessDisposed(to)) body(*events);
      });
    } else if (Events* events = unlessDisposed(to)) {
      deliver(*events);
    }
  }

  template <class E>
  static void postCopy(Events& from, const ecs_detail::SceneRef& to, const void* event) {
    from.post(
        to, [copy = *static_cast<const E*>(event)](Events& events) mutable { events.send(std::move(copy)); });
  }

  static void dispatch(ecs_detail::Scene& scene, const TypeKey& type, const void* event);
  void checkRoom() const;
  void deliverIfIdle();
  [[nodiscard]] ecs_detail::SceneRef addressOf(World& target) const;
  [[nodiscard]] std::vector<ecs_detail::SceneRef> ancestors() const;
  /// From a branch, the root stands for all the worlds outside it.
  [[nodiscard]] std::vector<ecs_detail::SceneRef> relatives() const;
  [[nodiscard]] bool isBeyondBranch(const ecs_detail::SceneRef& to) const;
  void postToEach(const std::vector<ecs_detail::SceneRef>& receivers, const void* event, Poster poster);
  [[nodiscard]] static ecs_detail::JobQueue* outboxFor(const ecs_detail::SceneRef& to);
  [[nodiscard]] static Events* unlessDisposed(const ecs_detail::SceneRef& to);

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

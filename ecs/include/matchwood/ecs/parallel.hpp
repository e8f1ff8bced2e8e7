// Query::parallelEach: a loop on several threads, whose results do not depend on how many there are.
//
//   mortals.parallelEach([](Entity entity, Lifetime& life, Batch& batch) {
//     if (--life.ticks == 0) batch.despawn(entity);
//   });
//
// Its function changes only its arguments. It can read the scene as const, apart from what the loop writes.
// Any other use of a world throws EcsError.
#pragma once

#include <matchwood/ecs/callback.hpp>
#include <matchwood/ecs/commands.hpp>
#include <matchwood/ecs/events.hpp>
#include <matchwood/ecs/random.hpp>

namespace matchwood {

/// What the function of a `parallelEach` has in place of Commands, Events and Random. After the loop its
/// calls are passed on to those, in the order of `each`. If the loop throws they are dropped.
class alignas(64) Batch {
 public:
  Batch(Commands& commands, Events& events, const Random& source)
      : commands_{&commands}, events_{&events}, source_{&source} {}

  /// It gives no handle, which would depend on the other threads. Where one is needed, spawn in `run`.
  template <Component... Ts>
  void spawn(Ts... values) {
    later([... held = std::move(values)](Commands& to) mutable { to.spawn(std::move(held)...); });
  }
  void despawn(Entity entity);
  template <Component T>
  void addComponent(Entity entity, T value = T{}) {
    later([entity, held = std::move(value)](Commands& to) mutable {
      to.addComponent(entity, std::move(held));
    });
  }
  template <Component T>
  void removeComponent(Entity entity) {
    later([entity](Commands& to) { to.removeComponent<T>(entity); });
  }
  void setParent(Entity child, Entity parent);
  /// Queues any `void(World&)`.
  template <class F>
  void run(F function) {
    later([held = std::move(function)](Commands& to) mutable { to.run(std::move(held)); });
  }
  template <class E>
  void send(E event) {
    queue_.push([to = events_, held = std::move(event)](World&) mutable { to->send(std::move(held)); });
  }

  /// A stream for this entity in this loop alone. A loop that uses any takes one of the scene's draws.
  Random& random();

 private:
  friend class ecs_detail::ParallelLoop;
  template <class, class>
  friend struct ecs_detail::Visit;

  template <class F>
  void later(F call) {
    queue_.push([to = commands_, body = std::move(call)](World&) mutable { body(*to); });
  }
  Batch& at(Entity entity) {
    index_ = entity.index();
    hasStream_ = false;
    return *this;
  }

  ecs_detail::JobQueue queue_;
  Commands* commands_;
  Events* events_;
  const Random* source_;
  std::uint32_t index_ = 0;
  bool hasStream_ = false;
  std::optional<Seed> key_;  // of this loop, once the batch has drawn
  Random stream_;
};

namespace ecs_detail {
/// Within an Iteration: calls `visit(batch, first, end)` for each batch of the query's matches, or of a
/// change filter's list.
void runInParallel(QueryState& state, const ChangeTracker* changes, std::size_t leastRows,
                   CallbackRef<void(Batch&, std::size_t, std::size_t)> visit);
}  // namespace ecs_detail

template <class... Terms>
template <class F>
void Query<Terms...>::parallelEach(const F& visit, std::size_t leastRows) const {
  static_assert(!isDeparture(change), "Exited and Removed are visited with each()");
  using Visit = ecs_detail::Visit<Reads>;
  const ecs_detail::Iteration iteration{*state_, true};
  ecs_detail::runInParallel(
      *state_, changes_, leastRows, [&](Batch& batch, std::size_t first, std::size_t end) {
        auto call = Visit::inBatch(visit, batch);
        if constexpr (change == ecs_detail::Change::None) {
          Visit::rowsBetween(iteration.cells, first, end, call);
        } else {
          Visit::template listed<false>(*state_, *iteration.directory,
                                        ecs_detail::changesOf(*changes_).subspan(first, end - first), call);
        }
      });
}

}  // namespace matchwood

// World: entities, systems, resources and a lifecycle. The root owns the ticker; its children are scenes.
//
//   World root;
//   std::shared_ptr<World> match = root.createScene("match-1");
//   match->registerSystem([](Query<Position, const Velocity> movers) {...});
//   root.mount();
//   match->mount();
//   root.ticker().tick();  // with <matchwood/ecs/ticker.hpp>
#pragma once

#include <matchwood/ecs/commands.hpp>
#include <matchwood/ecs/error.hpp>
#include <matchwood/ecs/parallel.hpp>
#include <matchwood/ecs/random.hpp>
#include <matchwood/ecs/scenes.hpp>
#include <matchwood/ecs/system.hpp>

#include <array>

namespace matchwood {

struct WorldOptions {
  /// 1000 / 60 for a root. A child inherits it, and a conflicting value throws.
  std::optional<double> fixedTimestepMs;
  /// 0 for a root. A child's follows from its parent's, its name, and how many had that name before it.
  std::optional<Seed> seed;
};

namespace ecs_detail {
struct Requirement {
  const ComponentType* type;
  void (*construct)(void* cell);
};
}  // namespace ecs_detail

/// For entities and components, see Entities. During a tick a scene's task may change that scene only.
class World : public Entities {
 public:
  explicit World(const WorldOptions& options = {});
  /// Disposes, and never throws.
  ~World();

  // Scenes. The parent keeps a child until it is disposed; the pointer keeps only the empty shell after that.

  std::shared_ptr<World> createScene(std::string_view name, const WorldOptions& options = {});
  /// Builds an instance, under the definition's name unless another is given.
  std::shared_ptr<World> createScene(const SceneDefinition& definition, std::string_view name = {},
                                     const WorldOptions& options = {});
  /// A child without a name.
  std::shared_ptr<World> inherit(const WorldOptions& options = {});

  // Lifecycle. Each call runs at once when the world is idle, and otherwise at the end of the tick.

  /// Prepares systems, runs startup and starts ticking. A child mounted to its parent waits for and follows
  /// it.
  Transition mount(bool mountToParent = true);
  /// Stops, and unless `unload` is false removes every entity. It can be mounted again.
  Transition unmount(bool unload = true);
  /// Stops its ticks until `resume`, and keeps its entities.
  Transition pause();
  Transition resume();
  /// Unloads, and removes the systems and observers.
  Transition clear();
  /// Unloads and releases everything, for good. Can be repeated.
  Transition dispose();
  /// Runs `work` at this tick's barrier, where any world may be changed; between ticks, at once.
  void atBarrier(Callback<void()> work);

  [[nodiscard]] WorldState state() const;
  /// Running or paused.
  [[nodiscard]] bool isMounted() const;
  [[nodiscard]] bool isDisposed() const { return state() == WorldState::Disposed; }

  // Registration.

  /// Optional: a type is also registered when first stored.
  template <Component... Ts>
  void registerComponent() {
    registerTypes(ecs_detail::bundleOf<Ts...>.types);
  }

  /// Adding a T adds a default of each Required that is missing, in every scene of the family.
  template <Component T, Component... Required>
  void registerRequiredComponents() {
    const ecs_detail::Requirement required[] = {
        {&componentType<Required>, &ecs_detail::constructDefault<Required>}...};
    require(componentType<T>, required);
  }

  /// Applies a plugin: a `void(World&)`, or an object with `build(World&)`.
  template <class Plugin>
  void addPlugin(Plugin&& plugin) {
    checkConfigurable("addPlugin");
    if constexpr (std::is_invocable_v<Plugin&, World&>) {
      plugin(*this);
    } else {
      plugin.build(*this);
    }
  }

  /// Takes a plain function or a System. Without constraints, systems run in the order registered.
  SystemId registerSystem(System system) { return scheduler().add(std::move(system)); }
  SystemId registerSystem(Schedule schedule, System system) {
    return registerSystem(std::move(system).in(schedule));
  }
  template <SystemFunction F>
  SystemId registerSystem(std::string_view name, F function) {
    return registerSystem(System{name, std::move(function)});
  }
  template <SystemFunction F>
  SystemId registerSystem(Schedule schedule, std::string_view name, F function) {
    return registerSystem(schedule, System{name, std::move(function)});
  }
  template <std::convertible_to<System>... Ss>
    requires(sizeof...(Ss) > 1)
  std::array<SystemId, sizeof...(Ss)> registerSystem(Ss... systems) {
    return {registerSystem(System{std::move(systems)})...};
  }
  template <std::convertible_to<System>... Ss>
    requires(sizeof...(Ss) > 1)
  std::array<SystemId, sizeof...(Ss)> registerSystem(Schedule schedule, Ss... systems) {
    return {registerSystem(schedule, System{std::move(systems)})...};
  }
  /// False if there was no such system.
  bool unregisterSystem(SystemId id) { return scheduler().remove(id); }
  bool unregisterSystem(std::string_view name) { return scheduler().remove(name); }

  // Resources: see Resources.

  /// A class, built on first use.
  template <class T>
  void bindResource(std::string_view name = {}) {
    resources().bind<T>(name);
  }
  /// A factory that takes `Resources&`, called on first use.
  template <class T, std::invocable<Resources&> F>
  void bindResource(F factory, std::string_view name = {}) {
    resources().bindFactory<T>(std::move(factory), name);
  }
  /// An instance. Returns the stored one.
  template <class T>
    requires(!std::is_same_v<T, const char*>)
  T& bindResource(T instance, std::string_view name = {}) {
    return resources().bindInstance(std::move(instance), name);
  }

  using Entities::get;
  using Entities::tryGet;
  template <class T>
  [[nodiscard]] T& get(std::string_view name = {}) {
    return resources().get<T>(name);
  }
  template <class T>
  [[nodiscard]] const T& get(std::string_view name = {}) const {
    return resources().get<const T>(name);
  }
  template <class T>
  [[nodiscard]] T* tryGet(std::string_view name = {}) {
    return resources().tryGet<T>(name);
  }
  template <class T>
  [[nodiscard]] const T* tryGet(std::string_view name = {}) const {
    return resources().tryGet<const T>(name);
  }

  // Removal hooks. They run while the data is still stored, and change structure through `event.commands`.

  /// `hook(const RemovingEvent&)`, for an explicit removal only, before the Removed hooks.
  template <Component T, std::invocable<const RemovingEvent&> F>
  Subscription onComponentRemoving(F hook) {
    return addRemovingHook(componentType<T>, ecs_detail::hookFor<RemovingEvent>(std::move(hook)));
  }
  /// `hook(const RemovalEvent&, const T&)`, however the component goes.
  template <Component T, std::invocable<const RemovalEvent&, const T&> F>
  Subscription onComponentRemoved(F hook, RemovedOptions options = {}) {
    return addRemovedHook(
        componentType<T>, options, [body = std::move(hook)](const void* event, void* cell) mutable {
          body(*static_cast<const RemovalEvent*>(event), ecs_detail::valueAt<const T>(cell, 0));
        });
  }
  /// `hook(const RemovalEvent&)`, once per entity, after the Removed hooks of its components.
  template <std::invocable<const RemovalEvent&> F>
  Subscription onEntityDespawn(F hook) {
    return addDespawnHook(ecs_detail::hookFor<RemovalEvent>(std::move(hook)));
  }
  /// Once, first, in a replacement or an unload.
  Subscription onReset(Callback<void(const ResetEvent&)> hook);

  /// `observer(const E&)` or `observer(const E&, World&)`, for each event sent to this world.
  template <class E, class F>
  Subscription observe(F observer) {
    return addObserver(typeKey<E>,
                       ecs_detail::hookFor<E>([&, body = std::move(observer)](const E& event) mutable {
                         if constexpr (std::is_invocable_v<F&, const E&>) {
                           body(event);
                         } else {
                           body(event, *this);
                         }
                       }));
  }

  // The built-in resources that are used most. `get<T>()` finds these and the others.

  /// For spawning and despawning inside a loop or a hook.
  [[nodiscard]] Commands& commands();
  [[nodiscard]] Events& events();
  /// This scene's seeded chance, which a replay repeats.
  [[nodiscard]] Random& random();
  [[nodiscard]] Resources& resources() const;
  [[nodiscard]] SceneManager& scenes();
  [[nodiscard]] Scheduler& scheduler();
  [[nodiscard]] Ticker& ticker();
  /// The tick and the timestep.
  [[nodiscard]] const Time& time() const;
  /// Applies the waiting commands and events now. A tick does so before its first system and after each.
  void flush();

  // Identity.

  /// Unique in the process, and the `registryId` of this world's entities.
  [[nodiscard]] std::uint64_t uid() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool isRoot() const;
  /// Null for the root, and after disposal.
  [[nodiscard]] World* parent() const;
  [[nodiscard]] double fixedTimestepMs() const;
  [[nodiscard]] Seed seed() const;
  /// Restarts `random()` and the sequence of UIDs.
  void setSeed(const Seed& seed);
  /// The product's name and version.
  [[nodiscard]] std::string toString() const;

 private:
  friend struct ecs_detail::Scene;

  World(ecs_detail::Scene* parent, std::string_view name, const WorldOptions& options,
        std::shared_ptr<ecs_detail::SceneGroup> group);
  void checkConfigurable(std::string_view call) const;
  void registerTypes(ecs_detail::TypeList types);
  void require(const ComponentType& type, std::span<const ecs_detail::Requirement> required);
  Subscription addRemovingHook(const ComponentType& type, ecs_detail::Hook hook);
  Subscription addRemovedHook(const ComponentType& type, RemovedOptions options, ecs_detail::Hook hook);
  Subscription addDespawnHook(ecs_detail::Hook hook);
  Subscription addObserver(const TypeKey& type, ecs_detail::Hook hook);

  std::unique_ptr<ecs_detail::Scene> scene_;
};

}  // namespace matchwood

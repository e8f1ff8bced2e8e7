// Systems: plain functions that a scene runs each tick. Their parameters say what they need: Query<...>,
// Commands&, World&, EventReader<E>, or a resource as T&, const T&, T* (null when unbound) or Named.
//
//   world.registerSystem(System{"move", move}.after("steer").runIf([](const Round& r) { return r.on; }));
#pragma once

#include <matchwood/ecs/detail/runner.hpp>

#include <string>

namespace matchwood {

/// Startup runs at mount; the others run each tick, in this order.
enum class Schedule : std::uint8_t { Startup, PreUpdate, Update, PostUpdate, Last };

enum class SystemId : std::uint64_t {};

/// A function or lambda whose parameter types are spelled out (not `auto`).
template <class F>
concept SystemFunction = std::is_function_v<std::remove_pointer_t<F>> || requires { &F::operator(); };

/// A built-in resource: where a scene is in its own time. A write to the timestep is undone after each
/// system.
struct Time {
  std::uint64_t tick = 0;  ///< Ticks that this scene has run: 0 during its first.
  double deltaMs = 0;      ///< The fixed timestep.
  float delta = 0;         ///< The same, in seconds.

  [[nodiscard]] double elapsedSeconds() const { return static_cast<double>(tick) * deltaMs / 1000; }
};

namespace ecs_detail {
struct SystemSpec {
  explicit SystemSpec(Runner* runner) : body{runner} {}

  RunnerBox body;
  std::vector<RunnerBox> conditions;
  std::string name;
  std::vector<std::string> before;
  std::vector<std::string> after;
  Schedule schedule = Schedule::Update;
  bool forEachWorld = false;
};
}  // namespace ecs_detail

/// A function with its name, schedule, order and conditions. Systems that share a name are ordered together.
class System {
 public:
  template <SystemFunction F>
  System(F function) : spec_{new ecs_detail::RunnerFor<F>{std::move(function)}} {}

  template <SystemFunction F>
  System(std::string_view name, F function) : System(std::move(function)) {
    spec_.name = name;
  }

  /// The default is Update.
  System&& in(Schedule schedule) &&;
  /// Runs ahead of the systems of that name.
  System&& before(std::string_view name) &&;
  /// Runs after the systems of that name.
  System&& after(std::string_view name) &&;
  /// Gives this world and every descendant, present or future, a fresh copy of the function.
  System&& forEachWorld() &&;

  /// Runs only when `condition`, which takes what a system takes, returns true.
  template <SystemFunction F>
  System&& runIf(F condition) && {
    static_assert(std::is_same_v<typename ecs_detail::RunnerFor<F>::Returns, bool>,
                  "A condition returns bool");
    spec_.conditions.push_back(ecs_detail::RunnerBox{new ecs_detail::RunnerFor<F>{std::move(condition)}});
    return std::move(*this);
  }

 private:
  friend class Scheduler;
  ecs_detail::SystemSpec spec_;
};

/// What one system of one scene has cost, with its conditions and commands. Only some runs are timed.
struct SystemTiming {
  std::string name;
  Schedule schedule = Schedule::Update;
  std::uint64_t runs = 0;
  std::uint64_t timedRuns = 0;
  double meanSeconds = 0;
  double longestSeconds = 0;

  [[nodiscard]] double totalSeconds() const { return meanSeconds * static_cast<double>(runs); }
};

/// A built-in resource: this world's systems. A change made during a tick counts from the next.
class Scheduler {
 public:
  explicit Scheduler(ecs_detail::Scene& scene) : scene_{&scene} {}

  SystemId add(System system);
  /// False if there was none. A removed system does not run again, even later in this tick.
  bool remove(SystemId id);
  bool remove(std::string_view name);

  /// Hooks around this world's schedules, on its thread.
  Subscription beforeTick(Callback<void(World&)> hook);
  Subscription afterTick(Callback<void(World&)> hook);

  /// Every system, in the order they run.
  [[nodiscard]] std::vector<SystemTiming> timings() const;
  /// Times one tick in this many: 17 by default, 1 for all, 0 for none. Later children inherit it.
  void setTimingInterval(std::uint32_t ticks);

 private:
  ecs_detail::Scene* scene_;
};

}  // namespace matchwood

// Ticker: runs a world family's ticks. It is given the time, and never sleeps or reads a clock to keep it.
//
// A tick is the root's systems, then every scene as one task on the workers, then the barrier, where
// failures are reported and transitions and cross-scene events apply, in the order scenes were created.
#pragma once

#include <matchwood/ecs/callback.hpp>
#include <matchwood/ecs/fwd.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

namespace matchwood {

/// One scene's turn in a tick, on one worker. Structural changes to that scene are allowed throughout.
class SceneTask {
 public:
  SceneTask(ecs_detail::Scene& scene, World& its, std::size_t workerIndex)
      : world{its}, worker{workerIndex}, scene_{&scene} {}

  /// Whether the scene is mounted and not paused.
  [[nodiscard]] bool active() const;
  /// Runs the scene's schedules once and counts its tick, if it is active. A system's exception comes out.
  void run();

  World& world;
  std::size_t worker;  ///< From 0, which is the thread that called the ticker.

 private:
  ecs_detail::Scene* scene_;
};

/// An exception that ended one world's tick.
struct SceneFailure {
  World& world;
  std::exception_ptr error;
  std::string system;  ///< Empty when it came from outside any system.
  std::uint64_t tick;  ///< The world's own.
};

/// What a thread is running. Names are cut to fit, and empty when there is none.
struct Activity {
  char scene[48]{};
  char system[48]{};
  std::uint64_t tick = 0;   ///< The scene's own.
  std::uint64_t tasks = 0;  ///< Rises with each task: unchanged with a scene named means stuck.
};

/// The calling thread's activity. Safe in a signal handler.
Activity currentActivity() noexcept;

struct TickerStats {
  std::uint64_t ticks = 0;
  std::uint64_t overruns = 0;            ///< Ticks that started a whole timestep late or more.
  std::uint64_t skipped = 0;             ///< Deadlines given up, being beyond the catch-up limit.
  std::chrono::nanoseconds lateness{0};  ///< Of the latest timed tick.
};

/// A built-in resource of the root. Call it from one thread; `activity` is the exception.
class Ticker {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  explicit Ticker(ecs_detail::Family& family) : family_{&family} {}

  /// Runs one tick now, whatever the time. False, after applying pending transitions, when not running.
  bool tick();
  /// Runs one tick if its deadline has come. The first call after a start or a pause sets the start time.
  bool tickIfDue(TimePoint now);
  /// Runs every tick that is due, and returns how many.
  std::size_t advance(TimePoint now);

  /// False while the root is paused, or nothing is mounted.
  [[nodiscard]] bool running() const;
  /// When the next tick is due: the start time plus a whole number of timesteps. Long past until started.
  [[nodiscard]] TimePoint nextDeadline() const;
  /// When the tick in progress, or the latest, was due.
  [[nodiscard]] TimePoint deadline() const;
  [[nodiscard]] const TickerStats& stats() const;
  /// The most ticks that are run in a row to catch up; 5 by default.
  void setMaxCatchUp(std::uint32_t ticks);

  /// Between ticks. The calling thread is one of them, so 1, the default, starts no thread.
  void setWorkers(std::size_t count);
  [[nodiscard]] std::size_t workers() const;

  /// Replaces each scene's task, paused and unmounted ones too. The wrapper calls `task.run()`.
  void wrapScenes(Callback<void(SceneTask&)> wrapper);
  /// Called at the barrier for each world that threw. Without a handler the tick finishes, then throws.
  void onFailure(Callback<void(const SceneFailure&)> handler);

  /// A worker's activity. Safe from a watchdog thread or a signal handler, except during `setWorkers`.
  [[nodiscard]] Activity activity(std::size_t worker) const noexcept;

 private:
  ecs_detail::Family* family_;
};

}  // namespace matchwood

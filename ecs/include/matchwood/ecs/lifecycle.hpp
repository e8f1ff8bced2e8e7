// A world's lifecycle: its states, the handle that a transition returns, and callbacks for its phases.
#pragma once

#include <matchwood/ecs/hooks.hpp>

#include <exception>

namespace matchwood {

namespace ecs_detail {
struct TransitionState;
struct HoldState;
}  // namespace ecs_detail

enum class WorldState : std::uint8_t { Unloaded, Stopped, Running, Paused, Disposed };

/// A shareable handle on a lifecycle call. An error that nobody reads is written to stderr.
class Transition {
 public:
  explicit Transition(std::shared_ptr<ecs_detail::TransitionState> state) : state_{std::move(state)} {}

  [[nodiscard]] bool done() const;
  /// Null unless it has failed.
  [[nodiscard]] std::exception_ptr error() const;
  /// Rethrows its error, if it has failed.
  void check() const;
  /// True once it has succeeded, except for `SceneManager::unmount` of a missing or inactive scene.
  [[nodiscard]] bool result() const;
  /// Calls back when it is done, failed or not: at once if it already is.
  void then(Callback<void(const Transition&)> continuation) const;

  /// Equal when two calls share one result.
  friend bool operator==(const Transition& a, const Transition& b) { return a.state_ == b.state_; }

 private:
  std::shared_ptr<ecs_detail::TransitionState> state_;
};

/// Keeps a mount waiting while a startup system's work, such as loading a map, finishes elsewhere.
/// Dropping it unfinished fails the mount. Called from another thread, it takes effect at the next tick.
class StartupHold {
 public:
  StartupHold() = default;
  explicit StartupHold(std::shared_ptr<ecs_detail::HoldState> state) : state_{std::move(state)} {}
  StartupHold(StartupHold&&) noexcept = default;
  StartupHold& operator=(StartupHold other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~StartupHold();

  void finish();
  void fail(std::exception_ptr error);

 private:
  std::shared_ptr<ecs_detail::HoldState> state_;
};

/// The steps between states. If a callback throws, the others still run and the step is not taken.
enum class Phase : std::uint8_t {
  Start,   ///< Stopped to Running; at a first mount, after the startup systems
  Pause,   ///< Running to Paused
  Resume,  ///< Paused to Running
  Stop,    ///< Running or Paused to Stopped
  Unload,  ///< Stopped to Unloaded, while the entities still exist
};

/// A built-in resource, one per world.
class LifeCycle {
 public:
  explicit LifeCycle(ecs_detail::Scene& scene) : scene_{&scene} {}

  [[nodiscard]] WorldState state() const;
  Subscription on(Phase phase, Callback<void(World&)> callback);
  /// In a startup system: the next one waits until the hold is finished. Other scenes go on.
  [[nodiscard]] StartupHold holdStartup();

 private:
  ecs_detail::Scene* scene_;
};

}  // namespace matchwood

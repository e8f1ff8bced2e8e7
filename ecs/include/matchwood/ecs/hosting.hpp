// For a host that steps each scene itself, with no shared barrier, so that one which is late is late alone.
//
// The host has one lock. It holds it for every call on the Trunk, to construct or destroy a Branch, for
// `awaitsBarrier` and `abandon`, and to construct a Turn. It then unlocks, works in the Turn, destroys the
// Turn, and only then locks again. Turns of different branches run at once, on any threads.
#pragma once

#include <functional>
#include <matchwood/ecs/crew.hpp>
#include <matchwood/ecs/ticker.hpp>
#include <matchwood/ecs/world.hpp>

namespace matchwood {

namespace ecs_detail {
class BranchGroup;
}

/// A mounted root whose branches a host steps. While it lives the root cannot be paused, unmounted, cleared
/// or disposed, and its Ticker does not tick. It is destroyed before the root, with no Turn open.
class Trunk {
 public:
  using FailureHandler = Callback<void(const SceneFailure&)>;
  /// Releases the host's lock, calls `wait`, and locks again.
  using Unlocked = Callback<void(Callback<void()> wait)>;

  /// With `unlocked`, the root's code lets go of the lock while it waits for Turns to end or be abandoned.
  /// Any other wait for a Turn lasts no longer than `patience`, and then fails with EcsError. Zero waits for
  /// ever. The crew, which must outlive it, runs every scene's `parallelEach`.
  Trunk(World& root, std::chrono::nanoseconds patience, Unlocked unlocked = {}, Crew& crew = Crew::alone());
  Trunk(const Trunk&) = delete;
  Trunk& operator=(const Trunk&) = delete;
  ~Trunk();

  /// False if `tick` would run none of the game's code.
  [[nodiscard]] bool hasWork() const;
  /// Whether a branch has left something for the root's barrier.
  [[nodiscard]] bool hasHandedWork() const;
  /// Whether a branch that shares state with the root is in a Turn: `tick` and `runBarrier` would wait.
  [[nodiscard]] bool blocked() const;
  /// Whether `tick` or `runBarrier` is inside `unlocked`. Meanwhile the host may make branches and open
  /// Turns, but neither calls those two nor disposes of a branch, which the root's code may be about to use.
  [[nodiscard]] bool waiting() const;

  /// On this thread: the root's systems, its scenes that are not branches, their barrier, and `runBarrier`.
  void tick(const FailureHandler& onFailure);
  /// Runs what branches handed over, oldest branch first. A failure of a branch's work is reported with that
  /// branch's world, even if the Branch is gone. What `onFailure` does is not counted as the root's doing.
  void runBarrier(const FailureHandler& onFailure);

 private:
  friend class Branch;
  std::shared_ptr<ecs_detail::Family> family_;
};

/// A sealed child scene of the root, with its descendants.
class Branch {
 public:
  /// `dispose()` on its world only calls `onDisposeAsked`, once, on the thread that asked.
  Branch(Trunk& trunk, std::string_view name, const WorldOptions& options, Callback<void()> onDisposeAsked);
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  /// With no Turn open. Disposes if need be, and unlinks from the root.
  ~Branch();

  [[nodiscard]] World& world() const { return *world_; }

  /// While it lives this thread alone has the branch. Its end hands the branch's work over to the root.
  class Turn {
   public:
    explicit Turn(Branch& branch);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    ecs_detail::BranchGroup* group_;
  };

  /// In a Turn: runs `body()` with transitions put off, then the branch's own barrier, for those and for
  /// events between its scenes. Exceptions come out after the barrier.
  template <std::invocable F>
  void tick(F&& body) {
    auto call = [&body] { body(); };
    runTick([](void* target) { (*static_cast<decltype(call)*>(target))(); }, &call);
  }
  /// From that body: the scene's schedules, then each active descendant's, oldest first. Exceptions come out.
  void runSystems();
  /// From that body: runs `work`, and gives what it throws. The commands and events that it had queued in the
  /// branch's scenes are then dropped.
  [[nodiscard]] std::exception_ptr attempt(const std::function<void()>& work);
  /// The system that threw out of `runSystems` in the latest tick, or empty.
  [[nodiscard]] std::string failedSystem() const;
  /// In a Turn: the real disposal, finished when it returns. Throws what hooks threw.
  void dispose();

  /// Whether it has `atBarrier` work, or a lifecycle call on a world outside, that the root has not run. The
  /// host then holds its next Turn back. Events do not count.
  [[nodiscard]] bool awaitsBarrier() const;
  /// In a Turn: whether its end will hand anything to the root.
  [[nodiscard]] bool hasWorkForRoot() const;
  /// Counts as the root touching this branch, if the calling thread is in the Trunk's `tick` or `runBarrier`.
  /// Throws inside a `parallelEach`.
  void reach() const;
  /// Gives up on the open Turn, which no longer blocks the root. From now on the root does not list the
  /// branch, and touching it throws. If the Turn does end, a later one can dispose of the branch as usual.
  void abandon();
  /// The scene and system now running. Safe from any thread.
  [[nodiscard]] Activity activity() const noexcept;

 private:
  void runTick(void (*body)(void*), void* target);

  std::shared_ptr<ecs_detail::BranchGroup> group_;
  std::shared_ptr<World> world_;
};

}  // namespace matchwood

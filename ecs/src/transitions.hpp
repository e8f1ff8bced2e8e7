// Transitions: when a world's lifecycle steps run. It queues them, and its group lists the worlds that wait.
#pragma once

#include <matchwood/ecs/lifecycle.hpp>

#include "scene_group.hpp"

namespace matchwood::ecs_detail {

struct TransitionState {
  TransitionState() = default;
  TransitionState(const TransitionState&) = delete;
  TransitionState& operator=(const TransitionState&) = delete;
  ~TransitionState();

  bool done = false;
  bool result = true;
  bool errorSeen = false;
  std::exception_ptr error;
  std::vector<Callback<void(const Transition&)>> continuations;
};
using SharedTransition = std::shared_ptr<TransitionState>;

enum class Step : std::uint8_t { Mount, MountAlone, Stop, Unload, Pause, Resume, Clear, Dispose };

struct Request {
  Step step;
  SharedTransition state;
};

class Transitions {
 public:
  explicit Transitions(Scene& scene) : scene_{scene} {}

  /// Queues a step, and runs it if the scene is idle.
  Transition request(Step step);
  /// Queues a mount behind a startup that the parent's unload abandoned, and ahead of anything else.
  void remount();
  /// Cancels the mounts that have not begun. True if there was one.
  bool cancelMounts();
  void pump();

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] bool hasMount() const;
  [[nodiscard]] bool inStep() const { return headStarted_; }
  /// Whether a step waits, besides any that is being taken.
  [[nodiscard]] bool hasMore() const { return queue_.size() > (headStarted_ ? 1U : 0U); }

  /// Puts the scene in its group's pending list.
  void markPending();
  /// These two are called with the group's `pendingMutex` held.
  void markPendingLocked();
  void unmarkPending() { isPending_ = false; }

 private:
  Scene& scene_;
  std::vector<Request> queue_;
  bool headStarted_ = false;
  bool isPending_ = false;
};

void complete(const SharedTransition& state, std::exception_ptr error, bool result = true);
void cancelMount(const SharedTransition& state, std::string_view sceneName);
/// Whether no call is in progress on the scene, or on a descendant in its group.
bool isIdle(const Scene& scene);
/// Makes a continuation of the root's wait for the root's barrier, should a branch's turn be what calls it.
Callback<void(const Transition&)> onRootThread(const Family& family,
                                               Callback<void(const Transition&)> continuation);
/// From another scene's task: makes the call at the barrier, and stands for its result until then.
Transition requestAtBarrier(Scene& scene, Callback<Transition()> call);
/// Moves the pending worlds to `group.batch`, oldest first.
void takePending(SceneGroup& group);
void runPending(SceneGroup& group) noexcept;
/// Runs the transitions that were waiting for a call to end. A child may be gone afterwards.
inline void settle(SceneGroup& group) noexcept {
  if (!group.ticking && group.hasPending.load(std::memory_order_relaxed)) runPending(group);
}

}  // namespace matchwood::ecs_detail

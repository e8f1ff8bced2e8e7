// BranchGroup: the scenes of one Branch, and what passes between them and the root.
#pragma once

#include "family.hpp"

namespace matchwood::ecs_detail {

struct TransitionState;

class BranchGroup : public SceneGroup {
 public:
  BranchGroup(std::shared_ptr<SceneGroup> rootGroup, Callback<void()> onDisposeAsked);

  // Turns.
  void beginTurn(const std::shared_ptr<World>& world);
  void endTurn() noexcept;
  void tick(void (*body)(void*), void* target);
  void runSystems();
  [[nodiscard]] const std::string& failedSystem() const { return failedSystem_; }
  [[nodiscard]] ActivitySlot& activity() { return activity_; }
  [[nodiscard]] bool inTurn() const { return turn_.open(); }

  // Ending.
  /// What `dispose()` on its world does: tells the host, unless this is the host's own disposal.
  [[nodiscard]] std::shared_ptr<TransitionState> askToDispose();
  void dispose();
  void abandon();
  /// Takes it out of what the root lists and changes.
  void hide() noexcept;
  [[nodiscard]] bool hidden() const { return hidden_; }

  // From the root's code.
  /// Waits until the root has the branch to itself. Throws if it cannot.
  void touch(const Scene& scene);
  /// Runs work on the branch's behalf, so that touching it does not count as sharing state.
  void actFor(const Callback<void()>& work);

  // From its turn.
  /// Before reading what the root owns.
  void readRoot();
  /// False in a turn that was given up on, which the root no longer waits for.
  [[nodiscard]] bool seesRoot() const { return !turn_.givenUp(); }
  /// For the root's barrier, without holding the next turn back.
  [[nodiscard]] JobQueue& outbox();
  void queueBarrierWork(Callback<void()> work);
  [[nodiscard]] bool hasWorkForRoot() const { return outbox_ && !outbox_->empty(); }
  [[nodiscard]] bool awaitsBarrier() const { return barrierWork_ != 0; }

  [[nodiscard]] SceneGroup& rootGroup() const { return *rootGroup_; }
  /// Other groups read this, to refuse an event.
  std::atomic<const char*> sealAdvice{"its host steps it apart from other worlds"};

 private:
  void checkInTurn(std::string_view call) const;

  TurnState turn_;
  std::atomic<std::uint32_t> barrierWork_{0};
  std::atomic<bool> hidden_{false};
  bool abandoned_ = false;  // this and the next are under the host's lock
  bool actedFor_ = false;
  bool disposing_ = false;
  const std::shared_ptr<World>* world_ = nullptr;  // the Branch's
  std::unique_ptr<JobQueue> outbox_;
  std::optional<ActivityScope> turnScope_;
  std::string failedSystem_;
  const std::shared_ptr<SceneGroup> rootGroup_;
  ActivitySlot activity_;
  Callback<void()> onDisposeAsked_;
  std::shared_ptr<TransitionState> askedDisposal_;
};

}  // namespace matchwood::ecs_detail

// Life: the steps between a world's states. Transitions decides when they run.
#pragma once

#include <thread>

#include "transitions.hpp"

namespace matchwood::ecs_detail {

/// Guarded by the group's `pendingMutex`.
struct HoldState {
  std::shared_ptr<SceneGroup> group;
  Scene* scene;  // null once finished or abandoned
  std::thread::id thread;
  std::exception_ptr error;
};

class Life {
 public:
  explicit Life(Scene& scene);

  /// Takes one step. False when a mount has to wait, for its parent or a hold.
  bool perform(Step step);
  void dispose(RemovalReason reason, Errors& errors);
  [[nodiscard]] bool disposing() const { return disposing_; }

  /// From the first startup system to the last, waits included.
  [[nodiscard]] bool inStartup() const { return inStartup_; }
  void addHold(std::shared_ptr<HoldState> hold) { holds_.push_back(std::move(hold)); }
  /// Ends the holds on its startup, so that its mount fails. True if there was one.
  bool abandonStartup();
  /// Finishes the holds on its startup. True if one was open.
  bool releaseHolds();
  /// Whether its parent stopped it, and so will mount it again.
  [[nodiscard]] bool remounts() const { return remount_; }
  bool cancelRemount() { return std::exchange(remount_, false); }

  [[nodiscard]] ListenerList& callbacks(Phase phase) { return phases_.at(static_cast<std::size_t>(phase)); }
  [[nodiscard]] std::span<const ListenerList> allCallbacks() const { return phases_; }
  void endAtUnload(const Subscription& subscription) { untilUnload_.add(subscription); }
  /// For a subscription in a list that outlives the scene.
  void endAtDisposal(const Subscription& subscription) { untilDispose_.add(subscription); }

 private:
  void enter(Phase phase, WorldState next);
  void undoStartup();
  bool holdsReleased();
  bool continueStartup();
  bool mount(bool toParent);
  void stop();
  void callUnloadPhase();
  void empty(RemovalReason reason, Errors& errors);
  void unload(RemovalReason reason);

  Scene& scene_;
  bool fromStartup_;  // created by its parent's startup system
  bool inStartup_ = false;
  bool remount_ = false;
  bool unloadCalled_ = false;  // the Unload callbacks have succeeded
  bool resetFired_ = false;    // onReset has fired for this unload
  bool disposing_ = false;
  std::vector<std::shared_ptr<HoldState>> holds_;
  std::array<ListenerList, 5> phases_;
  SubscriptionGroup untilUnload_;
  SubscriptionGroup untilDispose_;
};

}  // namespace matchwood::ecs_detail

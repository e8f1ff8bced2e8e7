// A world's child scenes, and the queue of its scene manager's transitions.
#pragma once

#include <unordered_map>

#include "transitions.hpp"

namespace matchwood::ecs_detail {

class Children {
 public:
  using List = std::list<std::shared_ptr<World>>;

  /// Oldest first.
  [[nodiscard]] const List& all() const { return all_; }
  /// Null when there is none of that name.
  [[nodiscard]] std::shared_ptr<World> find(std::string_view name) const;
  void add(const std::shared_ptr<World>& child);
  void remove(Scene& child) noexcept;

 private:
  List all_;
  std::unordered_map<std::string_view, List::iterator> byName_;
  List::iterator inParent_;  // this world's own place among its siblings
};

enum class ManagerStep : std::uint8_t { Mount, Unmount, GoTo, DeactivateAll, Clear };

struct ManagerRequest {
  ManagerStep step;
  std::string name;
  SharedTransition state;
  bool cancelledMount = false;
};

class ManagerQueue {
 public:
  explicit ManagerQueue(Scene& scene) : scene_{scene} {}

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  Transition request(ManagerStep step, std::string_view name);
  /// Ends the current transition, and starts the next.
  void finish(Errors errors, bool result);
  /// Cancels the waiting mounts of one child. True if there was one.
  bool cancelMounts(std::string_view name);

 private:
  void pump();

  Scene& scene_;
  std::vector<ManagerRequest> queue_;
  bool headStarted_ = false;
  bool pumping_ = false;
};

}  // namespace matchwood::ecs_detail

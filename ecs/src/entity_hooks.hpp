// EntityHooks: a scene's removal hooks, and the structural changes that run hooks, with the commands and
// errors that those leave.
#pragma once

#include <matchwood/ecs/commands.hpp>

#include "scene_group.hpp"
#include "storage.hpp"

namespace matchwood::ecs_detail {

class EntityHooks {
 public:
  enum Kind : std::uint8_t { Removing, Removed, Despawn, Reset, Kinds };

  explicit EntityHooks(Scene& scene) : scene_{scene}, commands_{scene} {}

  Subscription add(Kind kind, Hook hook, const ComponentType* type = nullptr, RemovedOptions options = {});
  [[nodiscard]] std::span<const ListenerList> lists() const { return lists_; }
  void clear() noexcept;
  void trim() noexcept;
  /// Whether a change that runs hooks is in progress.
  [[nodiscard]] bool running() const { return inOperation_; }

  void afterSpawn(Entity entity);
  void beforeAdd(const Table& from, const ComponentType& type) { adding_ = {&from, &type}; }
  void afterAdd(Entity entity);
  bool removeComponent(Entity entity, const ComponentType& type);
  void despawn(Entity entity);
  /// Removes every entity as a teardown, gathering what hooks throw.
  void removeAll(RemovalReason reason, bool fireReset, Errors& errors);

 private:
  template <class F>
  void runOperation(F&& body);
  void runCascade();
  RemovalEvent eventFor(Entity entity, RemovalReason reason);
  void fireRemoved(const RemovalEvent& event, const ComponentType* only);
  void fireMutation(Mutation kind, Entity entity, const ComponentType* type);
  void removeLeaf(Entity entity, RemovalReason reason);
  void removeTree(Entity top, RemovalReason reason);

  Scene& scene_;
  bool inOperation_ = false;
  std::pair<const Table*, const ComponentType*> adding_;
  std::array<ListenerList, Kinds> lists_;
  Commands commands_;
  Errors errors_;
};

}  // namespace matchwood::ecs_detail

// Scenes: named child worlds, and the manager that switches between them.
#pragma once

#include <matchwood/ecs/lifecycle.hpp>

#include <string>

namespace matchwood {

/// A recipe for scenes. One definition can have many instances under distinct names.
struct SceneDefinition {
  std::string name;
  Callback<void(World&)> build;
};

/// A built-in resource: a world's children. Its transitions run one at a time, in call order.
class SceneManager {
 public:
  explicit SceneManager(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// Null when there is none.
  [[nodiscard]] std::shared_ptr<World> getScene(std::string_view name) const;
  /// In the order they were created.
  [[nodiscard]] std::vector<std::shared_ptr<World>> all() const;
  [[nodiscard]] std::size_t size() const;

  Transition mount(std::string_view name);
  /// Unloads a scene or cancels its pending mount. `result()` is false if it was missing or inactive.
  Transition unmount(std::string_view name);
  /// Unloads every active scene and mounts this one. If that fails, mounts those again, afresh.
  Transition goTo(std::string_view name);
  /// Unloads every child. They can be mounted again.
  Transition deactivateAll();
  /// Disposes every child.
  Transition clear();

 private:
  ecs_detail::Scene* scene_;
};

}  // namespace matchwood

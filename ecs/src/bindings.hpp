// Bindings: the resources that one scene owns, built or not.
#pragma once

#include <matchwood/ecs/resources.hpp>

#include <atomic>
#include <string>

namespace matchwood::ecs_detail {

struct Binding {
  const TypeKey* type;
  std::string name;
  Callback<OwnedResource(Resources&)> make;
  OwnedResource owned{nullptr, nullptr};
  std::atomic<void*> instance{nullptr};
  bool fromStartup = false;
  const Scene* endsWith = nullptr;  // whose unload ends the instance: its startup bound it, or what it used
};

class Bindings {
 public:
  explicit Bindings(Scene& scene) : scene_{scene} {}

  Binding& add(const TypeKey& type, std::string_view name);
  /// Gives a binding its instance.
  void* keep(Binding& binding, OwnedResource instance);
  [[nodiscard]] Binding* find(const TypeKey& type, std::string_view name) const;
  [[nodiscard]] std::span<const std::unique_ptr<Binding>> all() const { return all_; }
  /// Rises when the scene's systems have to look their resources up again.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  void releaseStartup() noexcept;
  void release() noexcept;

 private:
  void invalidate() noexcept;
  void releaseEndingWith(const Scene& unloading) noexcept;

  std::uint64_t version_ = 1;
  Scene& scene_;
  std::vector<std::unique_ptr<Binding>> all_;
  std::vector<Binding*> built_;  // in order of construction
};

}  // namespace matchwood::ecs_detail

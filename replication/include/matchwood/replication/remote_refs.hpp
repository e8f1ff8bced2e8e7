// On a client, an `mw::Entity` holds a server's id, so one struct with a reference in it serves both ends.
#pragma once

#include "matchwood/ecs/entity.hpp"
#include "matchwood/protocol/codec.hpp"

namespace matchwood {

/// No scene has this number, so such a handle is alive in none.
inline constexpr std::uint64_t remoteRegistry = (std::uint64_t{1} << 48) - 1;

constexpr Entity remoteHandle(NetId id) {
  return id == NetId::None ? Entity{} : Entity{remoteRegistry, static_cast<std::uint32_t>(id), 0};
}
/// None for a handle that did not come from the server.
constexpr NetId netIdOf(Entity handle) {
  return handle.registryId() == remoteRegistry ? NetId{handle.index()} : NetId::None;
}

/// Passes every reference. What knows which entities are there overrides `knows`.
class RemoteRefs : public EntityRefs {
 public:
  RemoteRefs() = default;
  virtual ~RemoteRefs() = default;

  NetId idOf(const void* handle) final { return netIdOf(*static_cast<const Entity*>(handle)); }
  void handleOf(NetId id, void* handle) const final {
    *static_cast<Entity*>(handle) = remoteHandle(knows(id) ? id : NetId::None);
  }
  [[nodiscard]] bool knows(NetId /*id*/) const override { return true; }

  static RemoteRefs& plain() {
    static RemoteRefs refs;
    return refs;
  }
};

}  // namespace matchwood

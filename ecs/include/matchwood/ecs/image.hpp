// For a host that stops a scene and continues it elsewhere: all that the ECS knows of it, apart from the
// values of its components and resources. Each call is made between the scene's ticks, and runs no hook.
#pragma once

#include <matchwood/ecs/world.hpp>

#include <map>

namespace matchwood::ecs_detail {

/// Plain data, which says where each entity is and which handles come next.
struct SceneImage {
  struct Source {
    Seed::Kind kind = Seed::Kind::Chosen;
    Seed::Words words{};
    std::uint64_t draws = 0;
  };
  struct Link {
    std::uint32_t child = 0, parent = 0;
  };
  struct Identity {
    std::uint32_t index = 0;
    Uid uid{};
  };

  std::vector<Slot> slots;  ///< Their tables count from 1.
  std::uint32_t slotCapacity = 0;
  std::uint32_t firstFree = UINT32_MAX, firstSpare = UINT32_MAX, spareFrom = UINT32_MAX;
  Entity highest;
  std::vector<std::uint16_t> generationByRun;

  std::vector<Link> links;  ///< Each parent's children are in their order.
  std::vector<Identity> uids;
  Source seed, random, uidSource;
  std::map<std::string, std::uint64_t> childSeedUses;
  std::uint64_t childSeedEra = 0;

  std::uint64_t tick = 0;
  std::uint32_t ticksSinceTrim = 0;
  WorldState state = WorldState::Running;
};

struct TableRows {
  TypeList types;
  std::span<const Entity> entities;
};

/// Whether it has started up, and no command, event or transition waits.
[[nodiscard]] bool isAtRest(const World& world);
[[nodiscard]] SceneImage imageOf(const World& world);
/// In the order that queries visit them, empty ones too.
[[nodiscard]] std::vector<TableRows> tablesOf(const World& world);

/// Replaces a scene's entities with the image's, whose components are defaults. `tables` has the types of
/// each. Gives the entities of each, by row. Throws `EcsError` if the image contradicts itself.
std::vector<std::vector<Entity>> restoreImage(World& world, const SceneImage& image,
                                              std::span<const std::vector<Requirement>> tables);
/// What `componentsOf` gives for an entity with exactly these.
[[nodiscard]] TypeList sharedListOf(const World& world, std::span<const Requirement> types);
/// Lets a startup that is held go on to its end.
void finishStartup(World& world);

/// What one parameter of a system has yet to read.
struct Backlog : Unread {
  std::string_view system;
  Change change = Change::None;
  std::span<const Entity> entities;  ///< Of a change filter.
};
[[nodiscard]] std::vector<Backlog> backlogsOf(const World& world);
/// Adds to a change filter's. Throws `EcsError` for an entity that cannot be there.
void addChanges(const Backlog& backlog, std::span<const Entity> entities);
/// Once restored components have their values: those are what `Changed` compares with.
void acceptValues(World& world);

struct BoundResource {
  const TypeKey* type;
  std::string_view name;
  void* instance;  ///< Null until it is built.
};
[[nodiscard]] std::vector<BoundResource> resourcesOf(const World& world);
[[nodiscard]] std::vector<std::string> childNamesOf(const World& world);
/// Without counting as a use of the root.
[[nodiscard]] std::uint64_t rootUidOf(const World& world);

/// A system, a hook or an observer.
struct Wire {
  std::string what;
  std::uint64_t id = 0;
  std::weak_ptr<const void> pin;  ///< Keeps an id that is an address from being used again.
};
[[nodiscard]] std::vector<Wire> wiringOf(const World& world);

}  // namespace matchwood::ecs_detail

// Entities: one scene's entities and their components. A World is one, so these calls are made on it.
//
// A call that changes structure (spawn, despawn, add, remove, setParent) throws EcsError inside a query's
// loop or a hook: use Commands there. It also ends the life of references to this scene's components, and so
// does the end of a tick.
#pragma once

#include <matchwood/ecs/query.hpp>

#include <optional>
#include <vector>

namespace matchwood {

enum class RemovalReason : std::uint8_t {
  ComponentRemove,  ///< removeComponent
  Gameplay,         ///< despawn or despawnAll
  SceneReplace,     ///< a load over existing state
  SceneUnload,      ///< a child scene unloads
  WorldUnload,      ///< the root unloads, and its children with it
};

class Entities {
 public:
  Entities(const Entities&) = delete;
  Entities& operator=(const Entities&) = delete;

  /// Makes an entity with these components. The handle is already dead if a mutation hook despawned it.
  template <Component... Ts>
  Entity spawn(Ts... values) {
    return spawnCells<Ts...>(Entity{}, ecs_detail::toCell(values)...);
  }

  /// Makes `count` entities, each with a copy of these components.
  template <Component... Ts>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the last entity takes them
  std::vector<Entity> spawnMany(std::size_t count, Ts... originals) {
    reserveRows(ecs_detail::bundleOf<Ts...>, count);
    std::vector<Entity> made(count);
    for (std::size_t i = 0; i + 1 < count; ++i) made[i] = spawn<Ts...>(originals...);
    if (count != 0) made.back() = spawn<Ts...>(std::move(originals)...);
    return made;
  }

  /// Removes an entity, its descendants first. False if it was already gone; another scene's throws.
  bool despawn(Entity entity);
  /// Despawns every entity, as ordinary gameplay.
  void despawnAll();
  /// For loaders: fires onReset, then removes every entity. Refuses Gameplay and ComponentRemove.
  void reset(RemovalReason reason);

  /// Adds a component, or overwrites the one there. Throws if the entity is not alive.
  template <Component T>
  void addComponent(Entity entity, T value = T{}) {
    auto&& cell = ecs_detail::toCell(value);
    const Insertion at = beginAdd(entity, componentType<T>);
    if constexpr (!TagComponent<T>) ::new (at.cell) ecs_detail::Cell<T>(std::move(cell));
    if (at.watched) finishAdd(entity);
  }

  /// Removes a component. False if the entity lacks it. Throws if the entity is not alive.
  template <Component T>
  bool removeComponent(Entity entity) {
    return removeComponent(entity, componentType<T>);
  }
  bool removeComponent(Entity entity, const ComponentType& type);

  /// False for a null, stale or foreign handle.
  [[nodiscard]] bool alive(Entity entity) const { return directory_->alive(entity); }

  /// False also when the entity is not alive.
  template <class T>
  [[nodiscard]] bool has(Entity entity) const {
    return directory_->find<T, false>(entity) != nullptr;
  }

  /// The component, or null when the entity lacks it or is not alive.
  template <class T>
  [[nodiscard]] T* tryGet(Entity entity) {
    return directory_->find<T>(entity);
  }
  template <class T>
  [[nodiscard]] const T* tryGet(Entity entity) const {
    return directory_->find<const T>(entity);
  }

  /// The component. Throws, saying which, when the entity lacks it or is not alive.
  template <class T>
  [[nodiscard]] T& get(Entity entity) {
    return require<T>(entity);
  }
  template <class T>
  [[nodiscard]] const T& get(Entity entity) const {
    return require<const T>(entity);
  }

  /// A view of the matching entities. It allocates only the first time, and when tables have been added.
  template <class... Terms>
  [[nodiscard]] Query<Terms...> query() {
    static_assert(Query<Terms...>::change == ecs_detail::Change::None,
                  "A change filter is relative to a system: take the query as its parameter");
    return Query<Terms...>{queryState(Query<Terms...>::definition)};
  }

  /// How many entities are alive.
  [[nodiscard]] std::size_t entityCount() const;
  /// The types of an entity's components, by name.
  [[nodiscard]] std::span<const ComponentType* const> componentsOf(Entity entity) const;

  /// Makes `child` despawn with `parent`; a null parent detaches it. A cycle throws.
  void setParent(Entity child, Entity parent);
  /// Null when it has none.
  [[nodiscard]] Entity parentOf(Entity child) const;
  /// In the order they were attached.
  [[nodiscard]] std::vector<Entity> childrenOf(Entity parent) const;
  /// How many entities have a parent.
  [[nodiscard]] std::size_t childCount() const;

  /// The entity's UID, made from the scene's seed on first request.
  Uid uidOf(Entity entity);
  /// The entity's UID if it has one already.
  [[nodiscard]] std::optional<Uid> existingUid(Entity entity) const;
  /// The entity of this scene with that UID, or null.
  [[nodiscard]] Entity findByUid(Uid uid) const;
  /// For loaders: gives an entity the UID it was saved with. Throws if either is taken.
  void restoreUid(Entity entity, Uid uid);

 protected:
  Entities() = default;
  ~Entities() = default;

  ecs_detail::Directory* directory_ = nullptr;

 private:
  friend class Commands;

  /// A row whose new cells the caller must construct, before anything else happens.
  struct Placement {
    const ecs_detail::TableView* table;
    std::uint32_t row;
    bool watched;  // hooks or change filters need to hear of it
  };

  struct Insertion {
    void* cell;
    bool watched;
  };

  template <class... Ts>
  Entity spawnCells(Entity reserved, ecs_detail::Cell<Ts>&&... cells) {
    static_assert(ecs_detail::allDistinct<Ts...>, "An entity has one component of each type");
    const Placement at = reserved ? beginSpawn(ecs_detail::bundleOf<Ts...>, reserved)
                                  : beginSpawn(ecs_detail::bundleOf<Ts...>);
    (at.table->construct<Ts>(at.row, std::move(cells)), ...);
    const Entity entity = at.table->entities[at.row];
    if (at.watched) finishSpawn(entity);
    return entity;
  }

  template <class T>
  T& require(Entity entity) const {
    T* value = directory_->find<T>(entity);
    if (value == nullptr) throwMissing(entity, componentType<std::remove_const_t<T>>);
    return *value;
  }

  Placement beginSpawn(const ecs_detail::Bundle& bundle);
  Placement beginSpawn(const ecs_detail::Bundle& bundle, Entity reserved);
  void finishSpawn(Entity entity);
  Insertion beginAdd(Entity entity, const ComponentType& type);
  void finishAdd(Entity entity);
  void reserveRows(const ecs_detail::Bundle& bundle, std::size_t count);
  ecs_detail::QueryState& queryState(const ecs_detail::QueryDefinition& definition);
  [[noreturn]] void throwMissing(Entity entity, const ComponentType& type) const;
};

}  // namespace matchwood

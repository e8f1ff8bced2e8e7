// A client's copy of what the server lets it see. It needs no ECS, and does no I/O.
//
//   replica.replicate<Position>("position", {mw::field("x", &Position::x), mw::field("y", &Position::y)});
//   replica.onSpawn([](const mw::ReplicaEntity& entity) { show(entity.id(), entity.get<Position>()); });
//   replica.each<Position>([](const mw::ReplicaEntity& entity, const Position& at) { draw(at); });
//
// A client's fields are matched to the server's by name. Ranges, steps and limits come from the server.
#pragma once

#include <functional>
#include <memory>

#include "matchwood/protocol/component_values.hpp"
#include "matchwood/protocol/envelope.hpp"
#include "matchwood/protocol/field.hpp"
#include "matchwood/protocol/record.hpp"
#include "matchwood/replication/readable_entity.hpp"

namespace matchwood {

class Replica;

namespace replication {
class ReplicaEntities;
}

enum class DespawnReason : std::uint8_t {
  Destroyed,
  LeftView,  ///< It may come back, under the same id.
  Reset,     ///< The scene was replaced, or the client went to another match.
};

/// What became of a snapshot. Acknowledge it only when it is `Stored`.
enum class ApplyResult : std::uint8_t {
  Stored,
  Late,        ///< From an older epoch, or overtaken by snapshots that make it unsafe to show.
  NoBaseline,  ///< It builds on a snapshot that this replica does not hold, or there is no schema yet.
  Malformed,
  Desync,  ///< A checksum failed. Ask the server to resync; until the next epoch all else is `NoBaseline`.
};

/// One entity as the server had it at `tick()`, except that a streamed component can trail. Valid until its
/// despawn callbacks return.
class ReplicaEntity : public ReadableEntity<ReplicaEntity> {
 public:
  /// The id by which the server names this entity to its clients.
  [[nodiscard]] NetId id() const { return id_; }
  /// The newest tick at which the entity is known to have been as it is shown.
  [[nodiscard]] std::uint64_t tick() const;

  /// By name, or by position in the schema's components.
  [[nodiscard]] std::optional<FieldView> find(std::string_view component) const;
  [[nodiscard]] std::optional<FieldView> find(std::size_t component) const;
  /// Those that are shown, in order of id.
  [[nodiscard]] std::vector<NetId> children() const;
  /// All its components. Numbers that the schema lacks are the replica's own notes.
  [[nodiscard]] const ComponentValues& values() const { return values_; }

 private:
  friend ReadableEntity;
  friend class replication::ReplicaEntities;

  bool read(const std::type_info& type, void* value) const;
  [[nodiscard]] std::string nameOf(const std::type_info& type) const;

  const replication::ReplicaEntities* entities_ = nullptr;
  NetId id_ = NetId::None;
  std::uint64_t tick_ = 0;
  std::uint32_t holders_ = 0;   // pages that list it; two while it moves from one to another
  std::uint32_t position_ = 0;  // in the list of entities
  bool isShown_ = false;        // not until its streamed components have come
  ComponentValues values_;
};

/// The entities that a message names, as they were when it was sent. In order of id.
using EntityCopies = std::vector<ReplicaEntity>;

enum class ItemEvent : std::uint8_t { Added, Removed, Changed };

/// One item of a list, array, set or map. Applied in order to a copy of the collection, they keep it the
/// same.
struct ItemChange {
  ItemEvent event;
  std::size_t index;
  std::optional<FieldView> key;       ///< In a set or map.
  FieldView value;                    ///< In a map, without its key. For `Removed`, as it was.
  std::optional<FieldView> previous;  ///< For `Changed`.
};

struct ReplicaStats {
  std::uint64_t stored = 0;
  std::uint64_t refused = 0;  ///< Late, or without a baseline.
  std::uint64_t malformed = 0;
  std::uint64_t verified = 0;  ///< Stored snapshots that carried a checksum.
  std::uint64_t desyncs = 0;
};

/// Callbacks run at the end of `apply`, when the whole snapshot is in place: despawns, spawns, then changes.
/// If one throws, the rest still run, and then its error comes out. In a callback, `clear` waits until they
/// have all run, and `apply` and `setSchema` throw `std::logic_error`.
class Replica {
 public:
  Replica();
  ~Replica();
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  /// Lets a component, or match-wide state, be read as a T. Declare these before joining.
  template <class T>
  void replicate(std::string name, const Fields<T>& fields = {}) {
    add(declare<T>(std::move(name), fields));
  }
  void add(Declaration declaration);

  /// Empties the replica and starts on a server's schema and epochs. If the declared types do not fit it,
  /// the result names the difference and the replica is left without a schema.
  [[nodiscard]] std::optional<std::string> setSchema(std::shared_ptr<const Schema> schema);
  [[nodiscard]] const std::shared_ptr<const Schema>& schema() const;

  /// Decodes a snapshot's pages. Unless the result is `Stored`, nothing that is shown changes, except that
  /// a newer epoch always empties the replica.
  ApplyResult apply(const EnvelopeHeader& header, std::span<const std::uint8_t> pages);
  /// Despawns everything, as when the match closes. Only a newer epoch fills it again.
  void clear();

  /// Around a resume: the next epoch does not empty the replica. Entities that it still has carry on without
  /// callbacks, and the rest leave view once it is synced. Only for a match whose scene was not reset since.
  void reconcileNextEpoch();

  /// When an entity arrives, or comes back into view. It already has its components.
  void onSpawn(std::function<void(const ReplicaEntity&)> callback);
  /// For each component that changed, was added or was removed, after the spawn. Match-wide state reports
  /// here too, as `state()`, from its first value on.
  void onChange(std::function<void(const ReplicaEntity&, const ComponentInfo&)> callback);
  /// `callback(const ReplicaEntity&, const T&)`, when a T changed or was added.
  template <class T, class Callback>
  void onChange(Callback callback) {
    onChange([this, body = std::move(callback)](const ReplicaEntity& entity,
                                                const ComponentInfo& component) mutable {
      if (&component != componentOf(typeid(T))) return;
      if (const std::optional<T> value = entity.tryGet<T>()) body(entity, *value);
    });
  }
  /// For each item of a collection such as "bag.items" that is added, removed or changed, after `onChange`.
  /// The items that an entity or component comes with count as added. A path that the server lacks is a
  /// mismatch.
  void onItem(std::string path, std::function<void(const ReplicaEntity&, const ItemChange&)> callback);
  /// The entity still has its last values.
  void onDespawn(std::function<void(const ReplicaEntity&, DespawnReason)> callback);
  /// Once in each epoch, when everything that was in view has arrived.
  void onSynced(std::function<void()> callback);

  /// In no particular order.
  [[nodiscard]] std::span<const ReplicaEntity* const> entities() const;
  /// Null unless the client has that entity.
  [[nodiscard]] const ReplicaEntity* find(NetId id) const;
  [[nodiscard]] const ReplicaEntity* find(Entity handle) const { return find(netIdOf(handle)); }
  /// Calls `visit(const ReplicaEntity&, const Ts&...)` for each entity that has them all.
  template <class... Ts, class Visit>
  void each(Visit&& visit) const {
    for (const ReplicaEntity* entity : entities()) {
      if ((entity->has<Ts>() && ...)) visit(*entity, entity->get<Ts>()...);
    }
  }
  /// The match-wide state, read like an entity's components.
  [[nodiscard]] const ReplicaEntity& state() const;
  /// The schema's entry for a declared type. Throws if it was not declared, and is null without a schema.
  [[nodiscard]] const ComponentInfo* componentOf(const std::type_info& type) const;
  /// Throws if the type was not declared.
  [[nodiscard]] const Declaration& declarationOf(const std::type_info& type) const;
  /// Reads a reference to an entity that is not here as empty. For decoding messages.
  [[nodiscard]] const EntityRefs& refs() const;

  /// Decodes the copies that follow a message of that tick. Nothing if they are malformed.
  [[nodiscard]] std::optional<EntityCopies> readCopies(std::span<const std::uint8_t> bytes,
                                                       std::uint64_t tick) const;
  /// Runs `work`, in which `find` gives one of the copies for an entity that is not here, or is older.
  void withCopies(const EntityCopies& copies, const std::function<void()>& work);

  [[nodiscard]] std::uint64_t epoch() const;
  /// The newest tick of this epoch that was stored.
  [[nodiscard]] std::uint64_t tick() const;
  /// Whether everything that was in view when the epoch began has arrived.
  [[nodiscard]] bool synced() const;
  [[nodiscard]] const ReplicaStats& stats() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood

// The entities that a client shows, and the callbacks that tell the game when they change.
#pragma once

#include <algorithm>
#include <deque>
#include <exception>
#include <unordered_map>

#include "matchwood/replication/families.hpp"
#include "pages/page_coding.hpp"
#include "replica/item_watchers.hpp"
#include "replica/received_streams.hpp"

namespace matchwood::replication {

/// One decoded section of a snapshot.
struct Section {
  std::uint32_t page = 0;
  Slots part = 0;
  BaselineAges ages;
  PageFrame common;
  PageFrame secret;
};

/// The entity that each slot of a page shows, and the tick that said so.
struct ShownSlots {
  std::array<Word, pageSlots> ids{};
  std::array<std::uint64_t, pageSlots> ticks{};
};

class ReplicaEntities final : public RemoteRefs {
 public:
  using SpawnCallback = std::function<void(const ReplicaEntity&)>;
  using ChangeCallback = std::function<void(const ReplicaEntity&, const ComponentInfo&)>;
  using DespawnCallback = std::function<void(const ReplicaEntity&, DespawnReason)>;

  /// A game's struct, and where the schema has it.
  struct Binding {
    Declaration declaration;
    std::size_t component = 0;
    std::optional<Codec> codec;
  };

  explicit ReplicaEntities(ReceivedStreams& streams) : streams_(streams) { start(nullptr); }
  ReplicaEntities(const ReplicaEntities&) = delete;
  ReplicaEntities& operator=(const ReplicaEntities&) = delete;

  void declare(Declaration declaration);
  /// Needs the entities to be gone. On a mismatch it names the difference and is left without a schema.
  std::optional<std::string> start(std::shared_ptr<const Schema> schema);

  /// Whether showing `section` would add an entity, or put something in the place of a streamed value.
  [[nodiscard]] bool introduces(const ShownSlots& slots, const Section& section, std::uint64_t tick) const;
  /// Shows the slots of `section` that have nothing newer.
  void show(ShownSlots& slots, const Section& section, std::uint64_t tick);
  /// Shows the newest values of its streamed components.
  void showStreamed(NetId id);
  /// Removes the entities that the sections shown since the last call no longer list.
  void dropReleased();
  void dropAll(DespawnReason reason);
  /// Keeps the entities although their pages are forgotten, until `dropUnlisted`.
  void unlistAll();
  void dropUnlisted();
  void trim();
  /// Runs the callbacks for all that happened since the last call, and keeps the first error that they throw.
  /// They must not change what is shown.
  void notify(bool nowSynced, std::exception_ptr& error);
  /// Notes that everything shown still held at this tick.
  void confirmAll(std::uint64_t tick) { confirmedTick_ = std::max(confirmedTick_, tick); }

  [[nodiscard]] std::optional<EntityCopies> readCopies(std::span<const std::uint8_t> bytes,
                                                       std::uint64_t tick) const;
  /// What `find` falls back on.
  void lend(std::span<const ReplicaEntity> copies) { lent_ = copies; }

  void onSpawn(SpawnCallback callback) { spawnCallbacks_.push_back(std::move(callback)); }
  void onChange(ChangeCallback callback) { changeCallbacks_.push_back(std::move(callback)); }
  void onDespawn(DespawnCallback callback) { despawnCallbacks_.push_back(std::move(callback)); }
  void onItem(std::string path, ItemWatchers::Callback callback) {
    watchers_.add(std::move(path), std::move(callback), schema_.get());
  }
  void onSynced(std::function<void()> callback) { syncedCallbacks_.push_back(std::move(callback)); }

  [[nodiscard]] const std::shared_ptr<const Schema>& schema() const { return schema_; }
  [[nodiscard]] std::uint64_t confirmedTick() const { return confirmedTick_; }
  [[nodiscard]] const ReplicaEntity* find(NetId id) const;
  [[nodiscard]] std::span<const ReplicaEntity* const> entities() const { return list_; }
  [[nodiscard]] const ReplicaEntity& state() const { return state_; }
  [[nodiscard]] const Binding& binding(const std::type_info& type) const;
  [[nodiscard]] std::vector<NetId> childrenOf(NetId id) const { return families_.childrenOf(id, *this); }

  [[nodiscard]] bool knows(NetId id) const override { return find(id) != nullptr; }

 private:
  using Entities = std::unordered_map<NetId, ReplicaEntity>;
  struct Release {
    NetId id;
    DespawnReason reason;
  };
  struct Despawn {
    Entities::node_type entity;
    DespawnReason reason;
  };
  struct Change {
    NetId id;
    std::uint32_t component;
    bool isOfSpawn;                   // so only its items are news
    std::optional<Quantized> before;  // if its items are watched
  };

  void bind(Binding& binding) const;
  void reset(ReplicaEntity& entity, NetId id) const;
  ReplicaEntity* lookUp(NetId id);
  void hold(NetId id);
  void update(ReplicaEntity& entity, const Section& section, unsigned slot);
  /// Gives it the values and marks in `sources_`, and the streamed values that those marks stand for.
  void assign(ReplicaEntity& entity);
  void noteChanges(const ReplicaEntity& entity, const ComponentValues& now);
  void reveal(ReplicaEntity& entity);
  void addUncopied(ReplicaEntity& copy) const;
  void drop(NetId id, DespawnReason reason);

  std::shared_ptr<const Schema> schema_;
  std::uint64_t confirmedTick_ = 0;

  // A deque keeps a running callback in place while it subscribes another.
  std::deque<SpawnCallback> spawnCallbacks_;
  std::deque<ChangeCallback> changeCallbacks_;
  std::deque<DespawnCallback> despawnCallbacks_;
  std::deque<std::function<void()>> syncedCallbacks_;

  std::vector<Binding> bindings_;
  ItemWatchers watchers_;

  ReceivedStreams& streams_;
  Families families_;
  std::vector<ComponentValues::Entry> sources_;
  ComponentValues assembled_;
  Entities entities_;
  std::vector<const ReplicaEntity*> list_;
  ReplicaEntity state_;
  std::span<const ReplicaEntity> lent_;

  std::vector<Release> releases_;
  std::vector<Despawn> despawns_;
  std::vector<NetId> spawns_;
  std::vector<Change> changes_;
};

}  // namespace matchwood::replication

// The quantized copy of a scene, brought up to date for each snapshot and shared by all who view it.
#pragma once

#include "matchwood/ecs/crew.hpp"
#include "matchwood/replication/components.hpp"
#include "matchwood/replication/replicator.hpp"
#include "matchwood/replication/type_access.hpp"
#include "matchwood/support/sparse_array.hpp"
#include "replicator/captured_values.hpp"
#include "replicator/hierarchy.hpp"
#include "replicator/net_ids.hpp"
#include "replicator/table_watch.hpp"

namespace matchwood::replication {

/// A serial, as it stands in the words of a reference.
constexpr NetId asWord(EntitySerial serial) { return NetId{static_cast<Word>(serial)}; }

struct CaptureTime {
  std::uint64_t tick = 0;
  double secondsPerTick = 0;
  double secondsSinceLast = 0;
};

/// As `EntityRefs`, it writes serials. A view turns those into ids, for the entities that it sees.
class Capture final : public EntityRefs {
 public:
  /// `onReset` runs when the world is reset, after the capture has emptied itself. `onDespawn` runs while the
  /// entity is still as it was.
  Capture(World& world, const TypeRegistry& types, std::function<void()> onReset,
          std::function<void(Entity)> onDespawn);
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// Applies the pending despawns, then reads what may have changed. Throws unless `tick` is higher than the
  /// last one.
  void refresh(std::uint64_t tick, Crew& crew = Crew::alone());
  /// Gives back the room of a peak. Call it right before `refresh`. If the places have changed, it gives the
  /// new one for each old one: `statePlace` for those that were free.
  [[nodiscard]] std::vector<Place> trim();
  void onRepair(std::function<void(const FieldInfo&, Repair)> handler) {
    context_.onRepair = std::move(handler);
  }

  [[nodiscard]] const CaptureTime& time() const { return time_; }

  // What has changed. Each may say so of something that has not, and may follow what a client must not know.

  /// Rises by one with each `refresh`.
  [[nodiscard]] std::uint32_t number() const { return number_; }
  /// The places whose kind, values, courses, owner or audience the last `refresh` changed, each once. A
  /// despawn counts. What follows from parents, and from a `trim` or a reset, shows only in `arrangement`.
  [[nodiscard]] std::span<const Place> changed() const { return changed_; }
  /// Rises when anything but values and courses changes.
  [[nodiscard]] std::uint64_t arrangement() const { return arrangement_; }

  /// Every place, the free ones too.
  [[nodiscard]] std::span<const CapturedEntity> all() const { return captured_; }
  const CapturedEntity& operator[](Place place) const { return captured_[place]; }
  /// `noPlace`, which is past the end, if it has none.
  [[nodiscard]] Place placeOfIndex(std::uint32_t entityIndex) const {
    return entityIndex < places_.size() ? places_[entityIndex] : noPlace;
  }
  [[nodiscard]] const CapturedValues& values() const { return values_; }
  [[nodiscard]] const TypeRegistry& types() const { return types_; }
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return types_.components(); }
  /// Any that an entity has had.
  template <class Visit>
  void eachComponentInUse(Visit visit) const {
    kinds_.eachComponent(visit);
  }
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  /// Rises with each spawn.
  [[nodiscard]] std::uint64_t birthOf(Place place) const {
    return births_.valueAt(captured_[place].entity.index());
  }

  /// Says which entities every client sees, and gives an id to each entity that some client may.
  void publish(std::span<const Place> places);
  /// The id that it has, or else the one that it would get if it were not public.
  [[nodiscard]] NetId idOrMasked(const CapturedEntity& entity) const {
    return entity.id != NetId::None ? entity.id : ids_.masked(entity.serial);
  }
  /// What a client that has `sight` is sent for the serial in a reference.
  [[nodiscard]] NetId idSeen(NetId serial, const Sight& sight) const {
    const CapturedEntity* target = find(EntitySerial{static_cast<Word>(serial)});
    return target && sight.sees(*target) ? target->id : NetId::None;
  }
  /// Gives it an id now, if it has none.
  [[nodiscard]] NetId netId(Entity entity);
  [[nodiscard]] const CapturedEntity* find(NetId id) const;
  /// As `Replicator` has them.
  void takeIds(GivenIds& given, bool all);
  void restoreIds(const GivenIds& given);

  /// Given out on first need. A despawned entity keeps its own until the next capture.
  [[nodiscard]] EntitySerial serialOf(Entity entity);
  [[nodiscard]] const CapturedEntity* find(EntitySerial serial) const;
  /// The place that a serial was given to. It is known at least until the capture after the entity's despawn.
  [[nodiscard]] std::optional<Place> placeOf(EntitySerial serial) const;
  /// For an entity that died before it had one.
  [[nodiscard]] EntitySerial issueSerial() { return EntitySerial{nextSerial_++}; }
  /// Whether it had its serial at the last capture.
  [[nodiscard]] bool wasCaptured(EntitySerial serial) const {
    return serial != EntitySerial::None && static_cast<Word>(serial) < serialsAtCapture_;
  }
  [[nodiscard]] bool wasCaptured(Entity entity) const;
  /// As the last capture had it. It may have died since.
  [[nodiscard]] EntityCopy copyOfCaptured(EntitySerial serial) const;
  /// As it is now, with no serial or id unless it has been given one.
  [[nodiscard]] EntityCopy copyFromWorld(Entity entity);

  NetId idOf(const void* handle) override { return asWord(serialOf(*static_cast<const Entity*>(handle))); }
  NetId fromId(NetId id) override;
  void handleOf(NetId id, void* handle) const override;
  [[nodiscard]] bool knows(NetId id) const override { return find(id) != nullptr; }

  void listMemory(MemoryList& out) const;

 private:
  struct Issued {
    EntitySerial serial;
    Place place;
  };

  struct Departed {
    Entity entity;
    EntitySerial serial = EntitySerial::None;
    NetId id = NetId::None;
  };

  static constexpr std::size_t rowsInRun = 64 * pageSlots;
  /// What one thread has found in a run of a column's rows.
  struct alignas(lineBytes) Findings {
    std::vector<Place> changed;
    std::vector<std::pair<const FieldInfo*, Repair>> repairs;
  };

  Place track(Entity entity);
  void giveId(CapturedEntity& captured, NetId id);
  Place addPlace(std::uint32_t entityIndex);
  void despawned(Place place);
  void forgetStaleSerials();
  std::vector<Place> closeGaps();
  void reset();
  void applyDespawns();

  // capture_reading.cpp
  void advanceTo(std::uint64_t tick);
  void noteChanged(Place place) { noteChanged(place, changed_); }
  void noteChanged(Place place, std::vector<Place>& list);
  /// Whether a place is that entity's.
  [[nodiscard]] bool isPlaced(Entity entity) const;
  void setKind(Place place, const Kind& kind);
  void readState();
  void readTable(std::span<const Entity> entities, bool rereadsReferences, Crew& crew);
  void readColumn(TableWatch& watch, TableWatch::Column& column, TableWatch::Suspect suspect, Crew& crew);
  void settleLeavers();
  void watchRemovals();
  void readParents();
  void readAudience(Place place);
  void readNewAudiences();
  void readHierarchy();
  /// Gives it what its kind and its own components say of who sees it, and returns its `Viewers`.
  std::span<const PlayerId> describeAudience(CapturedEntity& captured) const;
  [[nodiscard]] bool isUnderNobody(Entity entity) const;

  World& world_;
  const TypeRegistry& types_;
  CodecContext context_;
  CaptureTime time_;
  bool hasCaptured_ = false;
  double longestGap_ = 0.25;  // in seconds
  std::function<void()> onReset_;
  std::function<void(Entity)> onDespawn_;
  std::vector<CapturedEntity> captured_;
  std::vector<Place> places_;  // by ECS index
  Kinds kinds_{types_};
  CapturedValues values_;
  std::vector<Place> pendingDespawns_;
  std::vector<Departed> departed_;  // by place: the first to be despawned there since the last capture
  std::vector<Issued> issued_;      // by rising serial; despawned ones are swept out in batches
  std::size_t staleIssued_ = 0;
  Word nextSerial_ = 1;
  Word serialsAtCapture_ = 0;
  bool needsIds_ = false;  // whether an entity that is sent may have none
  NetIds ids_;
  std::optional<std::vector<GivenIds::Entry>> newIds_;  // once somebody has asked for them
  Hierarchy hierarchy_;
  SparseArray<std::uint64_t> births_;  // by ECS index
  std::uint64_t spawns_ = 0;
  std::vector<Place> newcomers_;

  std::vector<std::optional<TableWatch>> watches_;  // by the ECS's number
  ecs_detail::Era readIn_ = 0;                      // the scene's, at the last capture
  bool gaveIds_ = false;                            // since then
  bool isUnfinished_ = false;
  std::uint32_t number_ = 0;
  std::uint64_t arrangement_ = 0;
  std::uint64_t arrangementRead_ = 0, relinksRead_ = 0;  // at the last capture
  std::vector<Place> changed_;
  std::vector<Findings> findings_;
  std::vector<Entity> leavers_, arrivals_;
  std::vector<ScopedSubscription> subscriptions_;
};

}  // namespace matchwood::replication

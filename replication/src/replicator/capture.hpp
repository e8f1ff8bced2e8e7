// The quantized copy of a scene, made once for each snapshot and shared by all who view it.
#pragma once

#include "matchwood/replication/components.hpp"
#include "matchwood/replication/type_access.hpp"
#include "matchwood/support/prefetch.hpp"
#include "matchwood/support/sparse_array.hpp"
#include "replicator/hierarchy.hpp"
#include "replicator/net_ids.hpp"

namespace matchwood::replication {

/// A serial, as it stands in the words of a reference.
constexpr NetId asWord(EntitySerial serial) { return NetId{static_cast<Word>(serial)}; }

/// The components that each audience gets, beyond those of the wider ones. Exact copies are apart.
struct ComponentsFor {
  ComponentSet everyone, team, owner, exactCopies;
};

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

  /// Applies the pending despawns, then reads the world. Throws unless `tick` is higher than the last one.
  void refresh(std::uint64_t tick);
  /// Gives back the room of a peak. Call it right before `refresh`. If the places have changed, it gives the
  /// new one for each old one: `statePlace` for those that were free.
  [[nodiscard]] std::vector<Place> trim();
  void onRepair(std::function<void(const FieldInfo&, Repair)> handler) {
    context_.onRepair = std::move(handler);
  }

  [[nodiscard]] const CaptureTime& time() const { return time_; }
  /// Every place, the free ones too.
  [[nodiscard]] std::span<const CapturedEntity> all() const { return captured_; }
  const CapturedEntity& operator[](Place place) const { return captured_[place]; }
  /// `noPlace`, which is past the end, if it has none.
  [[nodiscard]] Place placeOfIndex(std::uint32_t entityIndex) const {
    return entityIndex < places_.size() ? places_[entityIndex] : noPlace;
  }
  /// The words of a component that the entity has.
  [[nodiscard]] const Word* words(std::size_t component, Place place) const;
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return types_.components(); }
  [[nodiscard]] const ComponentsFor& componentsFor() const { return componentsFor_; }

  /// Which of a component's words can be references.
  [[nodiscard]] std::span<const std::uint32_t> references(std::size_t component) const;
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  /// Rises with each spawn.
  [[nodiscard]] std::uint64_t birthOf(Place place) const {
    return births_.valueAt(captured_[place].entity.index());
  }

  /// Says which entities every client sees, and gives an id to each entity that some client may.
  void publish(std::span<const Place> forEveryone);
  /// The id that it has, or else the one that it would get if it were not public.
  [[nodiscard]] NetId idOrMasked(const CapturedEntity& entity) const {
    return entity.id != NetId::None ? entity.id : ids_.masked(entity.serial);
  }
  /// Gives it an id now, if it has none.
  [[nodiscard]] NetId netId(Entity entity);
  [[nodiscard]] const CapturedEntity* find(NetId id) const;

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
  class ComponentWords;
  struct Issued {
    EntitySerial serial;
    Place place;
  };

  struct Departed {
    Entity entity;
    EntitySerial serial = EntitySerial::None;
    NetId id = NetId::None;
  };

  Place track(Entity entity);
  Place addPlace(std::uint32_t entityIndex);
  void despawned(Place place);
  void forgetStaleSerials();
  std::vector<Place> closeGaps();
  void reset();
  void advanceTo(std::uint64_t tick);
  void applyDespawns();
  void readParents();
  void readAudiences();
  void readHierarchy();
  void startAudience(CapturedEntity& captured) const;
  [[nodiscard]] bool isUnderNobody(Entity entity) const;

  World& world_;
  const TypeRegistry& types_;
  ComponentsFor componentsFor_;
  CodecContext context_;
  CaptureTime time_;
  bool hasCaptured_ = false;
  double longestGap_ = 0.25;  // in seconds
  std::function<void()> onReset_;
  std::function<void(Entity)> onDespawn_;
  std::array<ComponentSet, 3> telling_;  // by audience: the components that make an entity replicated
  std::vector<CapturedEntity> captured_;
  std::vector<Place> places_;  // by ECS index
  std::vector<ComponentWords> values_;
  std::vector<Place> pendingDespawns_;
  std::vector<Departed> departed_;  // by place: the first to be despawned there since the last capture
  std::vector<Issued> issued_;      // by rising serial; despawned ones are swept out in batches
  std::size_t staleIssued_ = 0;
  Word nextSerial_ = 1;
  Word serialsAtCapture_ = 0;
  bool needsIds_ = false;  // whether an entity that is sent has none
  NetIds ids_;
  Hierarchy hierarchy_;
  SparseArray<std::uint64_t> births_;  // by ECS index
  std::uint64_t spawns_ = 0;
  std::vector<Place> newcomers_;
  std::vector<ScopedSubscription> subscriptions_;
};

/// One component's words for every entity that has it.
class Capture::ComponentWords final : public ValueSink {
 public:
  ComponentWords(Capture& capture, std::size_t component);

  void take(std::span<const Entity> entities, const void* values, std::size_t stride) override;

  void release(Place place);
  void clear();
  /// Keeps the words of these places alone, which become the first.
  void keepOnly(std::span<const Place> places);
  void trim();
  void listMemory(MemoryList& out) const;
  [[nodiscard]] const Word* at(Place place) const { return words_.data() + starts_[place]; }
  [[nodiscard]] std::span<const std::uint32_t> references() const { return references_; }

 private:
  void put(Place place, const void* value);

  Capture* capture_;
  const Codec* codec_;
  std::size_t component_;
  std::vector<std::uint32_t> starts_;  // by place; meaningful where the entity has the component
  std::vector<std::uint32_t> freeStarts_;
  std::vector<Word> words_;
  std::vector<std::uint32_t> references_;
};

inline std::span<const std::uint32_t> Capture::references(std::size_t component) const {
  return values_[component].references();
}

inline const Word* Capture::words(std::size_t component, Place place) const {
  return values_[component].at(place);
}

}  // namespace matchwood::replication

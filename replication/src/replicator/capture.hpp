// The quantized copy of a scene, made once for each snapshot and shared by all who view it.
#pragma once

#include <bitset>

#include "matchwood/replication/components.hpp"
#include "matchwood/replication/type_access.hpp"
#include "matchwood/support/prefetch.hpp"

namespace matchwood::replication {

using ComponentSet = std::bitset<maxComponentTypes>;

/// An entity's place in the capture: its ECS index plus one. The match-wide state is at 0.
using Place = std::uint32_t;
inline constexpr Place statePlace = 0;
constexpr Place placeOfIndex(std::uint32_t entityIndex) { return entityIndex + 1; }

struct CapturedEntity {
  ComponentSet components;
  Entity entity;
  NetId id = NetId::None;  ///< None while the place is free.
  PlayerId owner = PlayerId::None;
  TeamId team = TeamId::None;
  Audience audience = Audience::Nobody;  ///< No wider than that of its widest component.
  bool always = false;

  [[nodiscard]] bool isOwnedBy(PlayerId player) const { return player != PlayerId::None && owner == player; }
  [[nodiscard]] bool isOnTeam(TeamId other) const { return other != TeamId::None && team == other; }
};

/// One entity, apart from the capture.
struct EntityCopy {
  CapturedEntity entity;
  std::vector<Word> words;  ///< Of each of its components in turn.
};

/// The components that each audience gets, beyond those of the wider ones. Exact copies are apart.
struct ComponentsFor {
  ComponentSet everyone, team, owner, exactCopies;
};

struct CaptureTime {
  std::uint64_t tick = 0;
  double secondsPerTick = 0;
  double secondsSinceLast = 0;
};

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
  void onRepair(std::function<void(const FieldInfo&, Repair)> handler) {
    context_.onRepair = std::move(handler);
  }

  [[nodiscard]] const CaptureTime& time() const { return time_; }
  /// Every place, the free ones too.
  [[nodiscard]] std::span<const CapturedEntity> all() const { return captured_; }
  const CapturedEntity& operator[](Place place) const { return captured_[place]; }
  /// The words of a component that the entity has.
  [[nodiscard]] const Word* words(std::size_t component, Place place) const;
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return types_.components(); }
  [[nodiscard]] const ComponentsFor& componentsFor() const { return componentsFor_; }

  [[nodiscard]] NetId netId(Entity entity);
  [[nodiscard]] const CapturedEntity* find(NetId id) const;
  /// The place that an id was given to. It is known at least until the capture after the entity's despawn.
  [[nodiscard]] std::optional<Place> placeOf(NetId id) const;

  /// An id for an entity that died before it had one.
  [[nodiscard]] NetId issueId() { return NetId{nextId_++}; }
  /// Whether it had its id at the last capture.
  [[nodiscard]] bool wasCaptured(NetId id) const {
    return id != NetId::None && static_cast<Word>(id) < idsAtCapture_;
  }
  [[nodiscard]] bool wasCaptured(Entity entity) const;
  /// As the last capture had it. It may have died since.
  [[nodiscard]] EntityCopy copyOfCaptured(NetId id) const;
  /// As it is now, with no id unless it has been given one.
  [[nodiscard]] EntityCopy copyFromWorld(Entity entity);

  NetId idOf(const void* handle) override { return netId(*static_cast<const Entity*>(handle)); }
  void handleOf(NetId id, void* handle) const override;
  [[nodiscard]] bool knows(NetId id) const override { return find(id) != nullptr; }

  void listMemory(MemoryList& out) const;

 private:
  static constexpr Word firstId = static_cast<Word>(NetId::MatchState) + 1;

  class ComponentWords;
  struct Issued {
    NetId id;
    Place place;
  };

  struct Departed {
    Entity entity;
    NetId id = NetId::None;
  };

  Place track(Entity entity);
  void despawned(Place place);
  void reset();
  void advanceTo(std::uint64_t tick);
  void applyDespawns();
  void readAudiences();
  [[nodiscard]] Audience widestAudience(const ComponentSet& components) const;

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
  std::vector<ComponentWords> values_;
  std::vector<Place> pendingDespawns_;
  std::vector<Departed> departed_;  // by place: the first to be despawned there since the last capture
  std::vector<Issued> issued_;      // by rising id; despawned ones are swept out in batches
  std::size_t staleIssued_ = 0;
  Word nextId_ = firstId;
  Word idsAtCapture_ = 0;
  std::vector<ScopedSubscription> subscriptions_;
};

/// One component's words for every entity that has it.
class Capture::ComponentWords final : public ValueSink {
 public:
  ComponentWords(Capture& capture, std::size_t component);

  void take(std::span<const Entity> entities, const void* values, std::size_t stride) override;

  void release(Place place);
  void clear();
  void listMemory(MemoryList& out) const;
  [[nodiscard]] const Word* at(Place place) const { return words_.data() + starts_[place]; }

 private:
  void put(Place place, const void* value);

  Capture* capture_;
  const Codec* codec_;
  std::size_t component_;
  std::vector<std::uint32_t> starts_;  // by place; meaningful where the entity has the component
  std::vector<std::uint32_t> freeStarts_;
  std::vector<Word> words_;
};

inline const Word* Capture::words(std::size_t component, Place place) const {
  return values_[component].at(place);
}

}  // namespace matchwood::replication

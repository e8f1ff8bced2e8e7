// Keeps each entity's recent states, and works out from them what is on screen.
#pragma once

#include <deque>
#include <unordered_map>

#include "events.hpp"
#include "matchwood/client/interpolation.hpp"
#include "matchwood/protocol/by_component.hpp"
#include "matchwood/replication/families.hpp"
#include "netcode/blender.hpp"
#include "netcode/composer.hpp"
#include "netcode/timed_messages.hpp"
#include "netcode/timeline.hpp"

namespace matchwood::client_detail {

class Interpolator final : public RemoteRefs {
 public:
  struct Component {
    Component(const ComponentInfo& info, const BlendRules& rules)
        : type(unquantized(info)), blender(info.root, type.root, rules) {}
    TypeInfo type;
    Blender blender;
  };
  struct Typed {
    const std::type_info* type;
    std::size_t component;
    Codec codec;
  };

  Interpolator(Client& source, InterpolationOptions options);

  // From the client.
  void joined(const control::Joined& session);
  void schemaEnds();
  void stateChanged(ClientState now);
  void received(const std::shared_ptr<const ReceivedMessage>& message) { messages.add(message); }
  void snapshotArrived(const SnapshotInfo& snapshot);
  void despawned(const ReplicaEntity& entity, DespawnReason reason);
  void polled(transport::Time now);

  [[nodiscard]] const InterpolatedEntity* find(NetId id) const;
  [[nodiscard]] const InterpolatedEntity& state() const { return state_.entity; }
  const Typed& typed(const std::type_info& type);
  /// A component of an entity that is shown, to be changed for this frame alone.
  std::optional<FieldRef> overwrite(NetId id, std::size_t index);

  const Component& component(std::size_t index);
  [[nodiscard]] bool knows(NetId id) const override { return find(id) != nullptr; }

  Client& client;
  std::shared_ptr<const Schema> schema;
  replication::Families families;
  std::vector<const InterpolatedEntity*> visible;
  Timeline timeline;
  InterpolationStats stats;
  FirstError errors;
  TimedMessages messages{client.replica(), errors};
  Listeners<const InterpolatedEntity&> onSpawn{errors};
  Listeners<const InterpolatedEntity&, DespawnReason> onDespawn{errors};
  /// In each frame, before riders are placed. They get the ticks since the frame before.
  Listeners<transport::Time, double> overlays{errors};
  /// How long an entity takes to pass between this timeline and a prediction's, in ticks.
  double handOverTicks = 0;

 private:
  struct Sample {
    double tick;
    std::optional<DespawnReason> gone;
    ComponentValues values;
  };
  struct Track {
    InterpolatedEntity entity;
    std::vector<Sample> samples;
    ComponentValues source;  // the replica's at the last sample
    ComponentValues plain;   // what was blended, while `overwritten`
    bool overwritten = false;
    std::size_t passed = 0;  // samples at or before the tick on screen
    bool shown = false;
    bool listed = false;  // in `visible`
    bool ended = false;   // to be removed
  };
  using Tracks = std::unordered_map<NetId, Track>;

  void clear();
  void bind();
  void start(Track& track, NetId id);
  Track& trackOf(NetId id);
  void advance(transport::Time now);
  [[nodiscard]] bool isDue(const ReceivedMessage& message) const;
  void sampleAll();
  void sample(Track& track, const ReplicaEntity& entity, double tick);
  ComponentValues& append(Track& track, double tick, std::optional<DespawnReason> gone = std::nullopt);
  void dropOldest(Track& track, std::size_t count);
  void pass(Track& track);
  void show(Track& track);
  void sweep();
  [[nodiscard]] bool teleports(const ComponentValues& from, const ComponentValues& to) const;
  [[nodiscard]] double localTicks(transport::Time time) const;

  InterpolationOptions options_;
  std::vector<FieldPlace> markers_;
  std::deque<Typed> typed_;
  ByComponent<std::unique_ptr<Component>> components_;
  std::vector<ComponentValues> spareValues_;
  ComponentValues sampled_;
  Tracks tracks_;
  std::vector<Track*> order_;
  std::vector<Tracks::node_type> spare_;
  Track state_;
  std::optional<Composer> composer_;
  double lastFrame_ = 0;  // in local ticks
  std::string matchId_;
  std::optional<transport::Time> origin_;
  std::uint64_t epoch_ = 0;
  std::uint64_t stored_ = 0;  // the replica's count of snapshots when it was last sampled
  bool unswept_ = false;
};

}  // namespace matchwood::client_detail

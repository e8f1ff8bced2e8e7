// Keeps each entity's recent states, and works out from them what is on screen.
#pragma once

#include <deque>
#include <unordered_map>

#include "events.hpp"
#include "matchwood/client/interpolation.hpp"
#include "netcode/blender.hpp"
#include "netcode/timed_messages.hpp"
#include "netcode/timeline.hpp"

namespace matchwood::client_detail {

class Interpolator final : public EntityRefs {
 public:
  struct Component {
    TypeInfo type;
    std::optional<Blender> blender;  ///< None for a predicted copy, which is left out.
    std::size_t offset = 0;          ///< In a state: whether it is present, and then its words.
  };
  struct Typed {
    const std::type_info* type;
    std::size_t component;
    Codec codec;
  };

  Interpolator(Client& source, InterpolationOptions options);

  // From the client.
  void joined(const control::Joined& session);
  void stateChanged(ClientState now);
  void received(const ReceivedMessage& message) { messages.add(message); }
  void snapshotArrived(const SnapshotInfo& snapshot);
  void despawned(const ReplicaEntity& entity, DespawnReason reason);
  void polled(transport::Time now);

  [[nodiscard]] const InterpolatedEntity* find(NetId id) const;
  [[nodiscard]] const InterpolatedEntity& state() const { return state_.entity; }
  const Typed& typed(const std::type_info& type);

  NetId idOf(const void* /*handle*/) override { return NetId::None; }
  void handleOf(NetId /*id*/, void* /*handle*/) const override {}
  [[nodiscard]] bool knows(NetId id) const override { return find(id) != nullptr; }

  Client& client;
  std::shared_ptr<const Schema> schema;
  std::deque<Component> components;
  std::vector<const InterpolatedEntity*> visible;
  Timeline timeline;
  InterpolationStats stats;
  FirstError errors;
  TimedMessages messages{client.replica(), errors};
  Listeners<const InterpolatedEntity&> onSpawn{errors};
  Listeners<const InterpolatedEntity&, DespawnReason> onDespawn{errors};

 private:
  struct Sample {
    double tick;
    std::optional<DespawnReason> gone;
  };
  struct Track {
    InterpolatedEntity entity;
    std::vector<Sample> samples;
    std::vector<Word> states;  // one for each sample
    std::size_t passed = 0;    // samples at or before the tick on screen
    bool shown = false;
    bool listed = false;  // in `visible`
    bool ended = false;   // to be removed
  };
  using Tracks = std::unordered_map<NetId, Track>;

  void bind();
  void start(Track& track, NetId id);
  Track& trackOf(NetId id);
  void advance(transport::Time now);
  [[nodiscard]] bool isDue(const WaitingMessage& message) const;
  void sampleAll();
  void sample(Track& track, const ReplicaEntity& entity, double tick);
  Word* append(Track& track, Sample sample) const;
  void dropOldest(Track& track, std::size_t count) const;
  void pass(Track& track);
  void show(Track& track) const;
  void sweep();
  [[nodiscard]] bool teleports(const Word* from, const Word* to) const;
  [[nodiscard]] double localTicks(transport::Time time) const;

  InterpolationOptions options_;
  std::vector<FieldPlace> markers_;
  std::deque<Typed> typed_;
  std::size_t width_ = 0;
  Tracks tracks_;
  std::vector<Track*> order_;
  std::vector<Tracks::node_type> spare_;
  Track state_;
  std::string matchId_;
  std::optional<transport::Time> origin_;
  std::uint64_t epoch_ = 0;
  std::uint64_t stored_ = 0;  // the replica's count of snapshots when it was last sampled
  bool unswept_ = false;
};

}  // namespace matchwood::client_detail

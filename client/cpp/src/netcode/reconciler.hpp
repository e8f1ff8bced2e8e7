// Keeps each recent input with the state that it led to, and replays them when a snapshot disagrees.
#pragma once

#include <map>

#include "netcode/blender.hpp"
#include "netcode/predicted_spawns.hpp"

namespace matchwood::client_detail {

class Reconciler {
 public:
  Reconciler(Client& client, std::vector<std::string> names, PredictorHooks hooks, PredictionOptions options);

  // From the client.
  void joined(const control::Joined& session);
  void schemaEnds() { input_ = nullptr; }
  void inputTaken(std::uint64_t number, std::span<const Word> input);
  void snapshotArrived(const SnapshotInfo& snapshot);
  void spawned(const ReplicaEntity& arrived);
  void despawned(const ReplicaEntity& gone, DespawnReason reason);
  void polled(transport::Time now) {
    show(now);
    errors.rethrow();
  }

  void follow(NetId chosen);
  bool expectSpawn(std::int64_t key, std::uint64_t input);
  [[nodiscard]] std::optional<FieldView> view(std::size_t index, bool forDrawing) const;

  NetId entity = NetId::None;
  PredictionStats stats;
  FirstError errors;
  PredictedSpawns spawns{stats, errors};
  Listeners<const Correction&> onCorrection{errors};

 private:
  void show(transport::Time now);

  struct Part {
    std::size_t component;  // the full-precision copy, in the schema
    const FieldInfo* declared;
    const FieldInfo* root;
    std::size_t offset;  // in a state
    Blender blender;
  };

  void bind(const TypeInfo& input);
  void release();
  [[nodiscard]] const ReplicaEntity* choose() const;
  [[nodiscard]] bool isNearServer(const Word* state) const;
  Correction replay(const SnapshotInfo& snapshot, bool known);
  void advance(std::uint64_t number, bool replaying);
  void step(Word* state, const Word* input, std::uint64_t number, bool replaying);
  void restore(std::optional<std::size_t> slot, Word* state);
  void lookAhead();
  std::span<FieldRef> refsTo(Word* state);
  [[nodiscard]] bool teleports(const Word* from, const Word* to) const;
  Word* stateAfter(std::uint64_t number) { return states_.data() + number % predictionSlots * width_; }
  Word* inputAt(std::uint64_t number) { return inputs_.data() + number % predictionSlots * input_->words(); }

  Client& client_;
  std::vector<std::string> names_;
  PredictorHooks hooks_;
  PredictionOptions options_;

  std::shared_ptr<const Schema> schema_;
  const TypeInfo* input_ = nullptr;  // null unless it is bound to a match that it can predict
  std::vector<Part> parts_;
  std::vector<std::pair<std::size_t, std::size_t>> markers_;  // ranges of a state's words
  FieldPlace spawnKey_;
  std::size_t width_ = 0;

  NetId wanted_ = NetId::None;
  bool chosenByHand_ = false;    // so `entity` may not be the default
  NetId resumed_ = NetId::None;  // the entity from before a resume, until a snapshot takes it up again
  std::map<NetId, std::uint64_t> arrivals_;  // ids are in no order, so the entities are numbered as they come
  std::uint64_t arrived_ = 0;
  std::uint64_t newest_ = 0;  // input
  std::uint64_t oldest_ = 0;  // input whose state is known
  std::vector<Word> inputs_, states_;
  std::vector<Word> server_, was_, ahead_, aheadInput_, shown_;
  std::vector<double> error_;
  std::vector<FieldRef> refs_;
  bool aheadIsStale_ = true;
  bool trying_ = false;
  transport::Time lastPoll_;
};

}  // namespace matchwood::client_detail

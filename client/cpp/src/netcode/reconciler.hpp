// Keeps each recent input with the states that it led to, and replays them when a snapshot disagrees.
#pragma once

#include "netcode/follower.hpp"
#include "netcode/predicted_spawns.hpp"
#include "netcode/step_scene.hpp"

namespace matchwood::client_detail {

class Reconciler {
 public:
  using Choice = std::function<bool(const ReplicaEntity&, bool own)>;

  /// With a `choice` it predicts a group, and otherwise what its `follower` says.
  Reconciler(Client& client, std::vector<std::string> names, PredictorHooks hooks, PredictionOptions options,
             Choice choice = {});

  // From the client.
  void joined(const control::Joined& session);
  void schemaEnds();
  void inputTaken(std::uint64_t number, std::span<const Word> input);
  void snapshotArrived(const SnapshotInfo& snapshot);
  void spawned(const ReplicaEntity& arrived);
  void despawned(const ReplicaEntity& gone, DespawnReason reason);
  void polled(transport::Time now) {
    if (!choice_) show(now);
    errors.rethrow();
  }

  /// Brings each actor's `shown` up to date.
  void show(transport::Time now);
  /// Ends the prediction of those actors. With `fades` they stay on as gone.
  void release(const std::function<bool(const Actor&)>& test, bool fades);

  bool expectSpawn(std::int64_t key, std::uint64_t input);
  [[nodiscard]] std::uint64_t tickOf(std::uint64_t input) const { return input + tickOffset_; }
  [[nodiscard]] std::uint64_t newestTick() const { return tickOf(newest_); }
  [[nodiscard]] NetId first() const { return cast.ids().empty() ? NetId::None : cast.ids().front(); }
  /// Of the first actor.
  [[nodiscard]] std::optional<FieldView> view(std::size_t index, bool forDrawing) const;
  [[nodiscard]] std::optional<FieldView> predicted(NetId id, std::size_t component) const;

  Cast cast;
  StepScene scene;
  Follower follower;
  bool hasReadTick = false;
  PredictionStats stats;
  FirstError errors;
  PredictedSpawns spawns{stats, errors};
  Listeners<const Correction&> onCorrection{errors};

 private:
  /// What one snapshot has shown.
  struct Verdict {
    std::optional<std::uint64_t> replayFrom;
    const Actor* wrong = nullptr;
    bool compared = false, heard = false;

    void replay(std::uint64_t input) { replayFrom = std::min(replayFrom.value_or(input), input); }
  };

  void bind(const TypeInfo& input);
  void releaseAll(bool fades);
  void chooseOne(const SnapshotInfo& snapshot, Verdict& verdict);
  void chooseGroup(const SnapshotInfo& snapshot, Verdict& verdict);
  void hear(const ReplicaEntity& entity, const SnapshotInfo& snapshot, Verdict& verdict);
  /// Gives true if its input, or its set of components, has changed.
  bool load(const ReplicaEntity& entity, Actor& actor);
  [[nodiscard]] double distanceToServer(const ReplicaEntity& entity, const Word* mine);
  Correction replay(std::uint64_t base, const Actor* wrong, bool goesOn);
  Correction smooth(Actor& actor) const;
  void advance(std::uint64_t number, bool replaying);
  void step(const Word* input, std::uint64_t number, bool replaying);
  void restore(std::optional<std::size_t> slot, std::uint64_t number);
  void lookAhead();
  std::span<FieldRef> stateOfOne();
  Word* inputAt(std::uint64_t number) { return inputs_.data() + number % predictionSlots * input_->words(); }
  /// The oldest input from which a replay can start, if not that one.
  [[nodiscard]] std::uint64_t kept(std::uint64_t number) const {
    return newest_ - std::min<std::uint64_t>(newest_ - number, predictionSlots - 1);
  }

  Client& client_;
  std::vector<std::string> names_;
  PredictorHooks hooks_;
  PredictionOptions options_;
  Choice choice_;

  std::shared_ptr<const Schema> schema_;
  const TypeInfo* input_ = nullptr;  // null unless it is bound to a match that it can predict
  FieldPlace spawnKey_;

  std::uint64_t newest_ = 0;      // input
  std::uint64_t oldest_ = 0;      // input whose slot is saved
  std::uint64_t applied_ = 0;     // input, by the newest snapshot
  std::uint64_t tickOffset_ = 0;  // from an input to its tick
  std::vector<Word> inputs_, server_, aheadInput_, sharedInput_;
  std::vector<FieldRef> refs_;
  bool aheadIsStale_ = true;
  bool trying_ = false;
  transport::Time lastPoll_;
};

}  // namespace matchwood::client_detail

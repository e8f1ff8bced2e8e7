// Prediction by the schema alone, for bindings and tools. A C++ game uses `Prediction`, in prediction.hpp.
//
//   mw::Predictor own{client, {"position"}, {.step = [](mw::PredictionStep& step) {
//     mw::FieldRef x = step.state[0]["x"];
//     x.set(x.number() + step.input["dx"].number());
//   }}};
//
// It works inside `Client::poll`, and allocates nothing there once it is warm.
#pragma once

#include "matchwood/client/client.hpp"
#include "matchwood/replication/attachment.hpp"

namespace matchwood {

namespace client_detail {
class Reconciler;
}

/// Inputs are kept for this many ticks. The slots that `save` and `restore` are given are below it.
inline constexpr std::size_t predictionSlots = 256;

/// Fields are named by path, such as "motion.life". One that the server lacks throws from `poll`.
struct PredictionOptions {
  std::chrono::milliseconds smoothing{
      100};                            ///< A visible error falls to 37% in this time; 0 shows it at once.
  double snapDistance = 5;             ///< A number that is corrected by more is not smoothed.
  std::vector<std::string> teleports;  ///< Predicted fields: when one changes, nothing slides.
  bool lookAhead = true;  ///< Between ticks, show part of a trial step with the input that is held.
  std::string spawnKey;   ///< The integer field by which the server's entities match `PredictionStep::spawn`.
  double tolerance = 0.001;  ///< Floats this close to the server's take its values without a correction.
  std::vector<std::string> matches;  ///< The match types that the step is for. By default, all.
  std::string input;  ///< Predicts only in matches that take the input of this name. By default, in all.
};

/// One tick of prediction.
class PredictionStep {
 public:
  std::span<FieldRef> state;  ///< The components to advance, at full precision, in the order they were named.
  FieldView input;            ///< Quantized, as the server will apply it.
  std::uint64_t number;       ///< The input's.
  float delta;                ///< The timestep in seconds, equal to the server's `Time::delta`.
  bool replaying;             ///< False exactly once for each input: play effects only then.

  /// Says that the server will spawn an entity for this player with `key` in its `spawnKey` field. Call it in
  /// replays too. It is true when the key is new: show a stand-in then, until `onSpawnSettled`.
  bool spawn(std::int64_t key);

  // The rest is `Stage`, by name. In a group, `state` is empty and these take its place.

  /// The server's tick that will apply this input.
  [[nodiscard]] std::uint64_t tick() const;
  /// Those that this step advances: first those without an owner, and then by player.
  [[nodiscard]] std::span<const NetId> entities() const;
  /// A component of any entity, or of `NetId::MatchState`. What is not predicted is as the newest snapshot
  /// has it. It lasts until the next call.
  [[nodiscard]] std::optional<FieldView> find(NetId entity, std::string_view component) const;
  /// Nothing unless the entity is predicted and has it. Throws if the component is not a predicted one.
  [[nodiscard]] std::optional<FieldRef> edit(NetId entity, std::string_view component);
  /// For the player's own entities, `input`. For others, the last that was shared, or else the default.
  [[nodiscard]] FieldView inputOf(NetId entity) const;
  bool attach(NetId rider, NetId base, const std::optional<Pose>& local = {});
  [[nodiscard]] std::optional<Pose> poseOf(NetId entity);
  void carry();

 private:
  friend class client_detail::Reconciler;
  PredictionStep(FieldView applied, client_detail::Reconciler& source) : input(applied), source_(&source) {}

  client_detail::Reconciler* source_;
};

struct PredictorHooks {
  std::function<void(PredictionStep&)> step;
  /// Stores whatever else `step` changes, such as a physics body.
  std::function<void(std::size_t slot)> save;
  /// Brings back what was saved, if there is a slot, and then makes it agree with `state`.
  std::function<void(std::optional<std::size_t> slot, std::span<const FieldRef> state)> restore;
  /// At each join, with the types of the state and of the match's input. False turns prediction off there.
  std::function<bool(std::span<const TypeInfo* const> state, const TypeInfo& input)> bind;
};

struct Correction {
  std::uint64_t tick = 0;    ///< Of the snapshot.
  std::size_t replayed = 0;  ///< Inputs.
  double distance = 0;       ///< How far the first component's floats moved, at the newest input.
  bool teleported = false;   ///< A field among `teleports` changed.
  NetId entity{};            ///< Which was wrong. Of several, the player's own comes first.
};

struct PredictionStats {
  std::uint64_t snapshots = 0;  ///< That were compared with a prediction.
  std::uint64_t corrections = 0;
  std::uint64_t spawnsMatched = 0;
  std::uint64_t spawnsWithdrawn = 0;
};

/// Make one before joining. It may be destroyed before or after its client, but not used after it.
class AnyPredictor {
 public:
  AnyPredictor(AnyPredictor&&) = default;
  AnyPredictor& operator=(AnyPredictor&&) = default;

  /// When a snapshot differed from the prediction by more than the tolerance.
  void onCorrection(std::function<void(const Correction&)> callback);
  /// Once for each predicted spawn: with the server's entity, or with none when it is withdrawn.
  void onSpawnSettled(std::function<void(std::int64_t key, NetId entity)> callback);
  [[nodiscard]] const PredictionStats& stats() const;

 protected:
  AnyPredictor(Client& client, std::shared_ptr<client_detail::Reconciler> core);
  ~AnyPredictor() = default;

  std::shared_ptr<client_detail::Reconciler> core_;
};

/// Predicts one entity.
class Predictor : public AnyPredictor {
 public:
  /// The server must declare each of `components` with `Game::predict`.
  Predictor(Client& client, std::vector<std::string> components, PredictorHooks hooks,
            PredictionOptions options = {});

  /// The entity that is predicted, or none. By default, the player's first to arrive with all the components.
  [[nodiscard]] NetId entity() const;
  /// Predicts that entity. One that is not the player's is stepped with its own `inputOf`. None, a reset or
  /// another match brings back the default.
  void follow(NetId entity);

  /// A component after the newest input. Nothing while there is no entity.
  [[nodiscard]] std::optional<FieldView> predicted(std::size_t index) const;
  /// The same for drawing: between ticks, and with corrections smoothed.
  [[nodiscard]] std::optional<FieldView> shown(std::size_t index) const;
};

}  // namespace matchwood

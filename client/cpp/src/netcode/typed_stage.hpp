// A predicted step's scene as the game's own structs. Each is decoded when its words have changed, and is
// written back when the step ends or riders are to move.
#pragma once

#include <deque>

#include "matchwood/client/group_prediction.hpp"
#include "netcode/step_scene.hpp"

namespace matchwood::client_detail {

class TypedStage final : public Stage {
 public:
  TypedStage(const Client& client, const std::type_info& input, std::function<void(Stage&)> step,
             GroupPredictor::Outside outside);

  /// They keep `stage` alive.
  static PredictorHooks hooksOf(const std::shared_ptr<TypedStage>& stage);
  /// From a full-precision copy.
  void decode(const StageType& type, const FieldView& exact, void* value);
  std::size_t componentOf(const StageType& type) { return kindOf(type).component; }

  [[nodiscard]] std::uint64_t tick() override { return running().tick(); }
  [[nodiscard]] float delta() const override { return running().delta; }
  [[nodiscard]] bool replaying() const override { return !now_ || now_->replaying; }
  bool expectSpawn(std::int64_t key) override { return running().spawn(key); }
  [[nodiscard]] Entity baseOf(Entity entity) override { return scene->baseOf(entity); }
  [[nodiscard]] std::optional<Pose> poseOf(Entity entity) override;
  void carry() override;

  std::vector<std::string> names;  ///< Of the predicted components.
  StepScene* scene = nullptr;

 private:
  struct Slot {
    std::shared_ptr<void> object;
    const FieldInfo* root = nullptr;  // of `source`, or null if the object may differ from that
    Quantized source;
    std::uint64_t loadedIn = 0, writtenIn = 0;
  };
  struct Kind {
    const StageType* type;
    std::size_t component;
    Codec declared;
    std::optional<Codec> exact;
    const FieldInfo* exactRoot = nullptr;
    std::unordered_map<NetId, Slot> slots;
    std::vector<Entity> listed;  // all that have it
    std::optional<std::uint64_t> listedAt;
  };
  struct Use {
    Kind* kind;
    NetId id;
    Slot* slot;
  };

  void list(const StageType& type, bool writes, std::vector<Entity>& out) override;
  void* reach(const StageType& type, Entity entity, bool writes) override;
  const void* inputOf(const StageType& type, Entity entity) override;
  bool setBase(Entity rider, Entity base, const std::optional<Pose>& local) override;

  [[nodiscard]] PredictionStep& running() const;
  Kind& kindOf(const StageType& type);
  static void load(const Kind& kind, Slot& slot, const FieldView& value);
  void begin(PredictionStep* step);
  void writeBack();
  void readRiders();

  const Client& client_;
  Declaration input_;
  std::function<void(Stage&)> step_;
  GroupPredictor::Outside outside_;
  std::deque<Kind> kinds_;
  std::optional<Kind> inputs_;
  PredictionStep* now_ = nullptr;
  std::uint64_t serial_ = 0;  // of the step
  std::vector<Use> written_, positions_;
};

}  // namespace matchwood::client_detail

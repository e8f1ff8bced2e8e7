// What a predicted step can reach: the working states of the cast, and the replica for all else.
#pragma once

#include "netcode/cast.hpp"

namespace matchwood::client_detail {

class StepScene final : public attaching::Riders {
 public:
  StepScene(const Replica& source, Cast& actors) : replica(source), cast(actors) {}

  /// Once each actor's `working` is set. `input` is the player's.
  void begin(const TypeInfo& type, const Word* input);
  void end();
  [[nodiscard]] bool isRunning() const { return input_ != nullptr; }

  // See `PredictionStep`.
  [[nodiscard]] std::span<const NetId> entities() const { return entities_; }
  std::optional<FieldView> find(NetId id, std::size_t component);
  std::optional<FieldRef> edit(NetId id, std::size_t component);
  [[nodiscard]] FieldView inputOf(NetId id);
  bool setBase(Entity rider, Entity base, const std::optional<Pose>& local);
  std::optional<Pose> poseOf(Entity entity);
  void carryAll();

  const Replica& replica;
  Cast& cast;
  bool hasReadReplica = false;  ///< So what was predicted may not hold after the next snapshot.

 private:
  [[nodiscard]] Actor* actorOf(NetId id) const;
  std::optional<FieldView> stored(NetId id, std::size_t component);
  [[nodiscard]] const PoseWords& pose() const;

  [[nodiscard]] const attaching::Shape& shape() const override { return pose().shape; }
  std::optional<attaching::Place> readPlace(Entity entity) override;
  std::optional<Attachment> readAttachment(Entity entity) override;
  [[nodiscard]] bool moves(Entity entity) const override;
  void writePlace(Entity entity, const attaching::Place& place) override;
  void writeAttachment(Entity entity, const Attachment& held) override;
  // It may yet arrive, and the server says if it is gone.
  void lostBase(Entity /*entity*/) override {}

  const TypeInfo* inputType_ = nullptr;
  const Word* input_ = nullptr;
  std::vector<NetId> entities_;
  std::vector<Word> otherPosition_, otherInput_;
};

/// The last input that was shared for an entity, with defaults for the rest. `entity` may be null.
void readSharedInput(const ReplicaEntity* entity, const TypeInfo& type, std::vector<Word>& out);

}  // namespace matchwood::client_detail

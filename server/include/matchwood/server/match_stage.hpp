// The server's side of attachment, and of a step that clients run too.
//
//   mw::declareStage<Body>(game);
//   mw::runStage(match, step);  // during set-up
//   mw::MatchStage{match}.attach(passenger, truck, mw::Pose{.at = seat});
#pragma once

#include "matchwood/replication/stage.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood {

struct StageOptions {
  /// The field that turns. By default, the first quaternion or angle; if it is empty, nothing turns.
  std::optional<std::string> rotation;
  Axis up = Axis::Y;  ///< What an angle turns about in 3D, by the right-hand rule.
};

namespace hosting {
class WorldRiders;
void declareStage(Game& game, const std::type_info& position, const StageOptions& options);
std::string sharedInputName(const Game& game, const std::type_info& input);
}  // namespace hosting

/// Lets entities be attached, and declares `Attachment`. `Position` is a replicated component with the fields
/// x, y and perhaps z, or with a vector field.
template <class Position>
void declareStage(Game& game, const StageOptions& options = {}) {
  hosting::declareStage(game, typeid(Position), options);
}

/// Sends these fields of each player's input with the entities that it steers, so that other clients can
/// predict those. Fields that are left out stay secret.
template <class Input>
void shareInput(Game& game, const Fields<Input>& fields, Audience audience = Audience::Everyone) {
  game.replicate<Input>(hosting::sharedInputName(game, typeid(Input)), fields, audience);
}

/// During set-up: adds `step` as a system, and carries riders around it and after all other systems.
void runStage(Match& match, std::function<void(Stage&)> step = {});

/// A match as a stage, for any of its hooks and systems. The game must have called `declareStage`.
class MatchStage final : public Stage {
 public:
  explicit MatchStage(Match& match);
  ~MatchStage();

  [[nodiscard]] std::uint64_t tick() override { return match_.tick(); }
  [[nodiscard]] float delta() const override { return match_.world().time().delta; }
  [[nodiscard]] Entity baseOf(Entity entity) override;
  [[nodiscard]] std::optional<Pose> poseOf(Entity entity) override;
  void carry() override;

 private:
  void list(const StageType& type, bool writes, std::vector<Entity>& out) override;
  void* reach(const StageType& type, Entity entity, bool writes) override;
  const void* inputOf(const StageType& type, Entity entity) override;
  bool setBase(Entity rider, Entity base, const std::optional<Pose>& local) override;
  const RegisteredType& registered(const StageType& type);

  Match& match_;
  std::unique_ptr<hosting::WorldRiders> riders_;
  std::vector<std::pair<const StageType*, const RegisteredType*>> known_;
  std::vector<Entity> carried_;
};

}  // namespace matchwood

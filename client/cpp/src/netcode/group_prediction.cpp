// The public calls of a group's prediction.
#include "netcode/hand_over.hpp"
#include "netcode/subscribe.hpp"
#include "netcode/typed_stage.hpp"

namespace matchwood {
namespace {

bool choosesOwn(const ReplicaEntity& /*entity*/, bool own) { return own; }

}  // namespace

GroupPredictor::GroupPredictor(Interpolation& view, std::vector<std::string> components, PredictorHooks hooks,
                               Choice choice, PredictionOptions options)
    : AnyPredictor(view.core_->client, std::make_shared<client_detail::Reconciler>(
                                           view.core_->client, std::move(components), std::move(hooks),
                                           std::move(options), choice ? std::move(choice) : choosesOwn)),
      handOver_(std::make_shared<client_detail::HandOver>(view.core_, core_)) {
  view.core_->overlays.add(client_detail::whileAlive(handOver_, &client_detail::HandOver::overlay));
}

GroupPredictor::GroupPredictor(const Typed& typed, Interpolation& view, Choice choice,
                               PredictionOptions options)
    : GroupPredictor(
          [&] {
            const Client& client = view.core_->client;
            auto stage =
                std::make_shared<client_detail::TypedStage>(client, *typed.input, typed.step, typed.outside);
            for (const std::type_info* type : typed.components)
              stage->names.push_back(client.replica().declarationOf(*type).name());
            return stage;
          }(),
          view, std::move(choice), std::move(options)) {}

GroupPredictor::GroupPredictor(const std::shared_ptr<client_detail::TypedStage>& stage, Interpolation& view,
                               Choice choice, PredictionOptions options)
    : GroupPredictor(view, stage->names, client_detail::TypedStage::hooksOf(stage), std::move(choice),
                     std::move(options)) {
  stage_ = stage;
  stage->scene = &core_->scene;
}

std::span<const NetId> GroupPredictor::entities() const {
  return core_->scene.isRunning() ? core_->scene.entities() : core_->cast.ids();
}

bool GroupPredictor::predicts(NetId entity) const {
  const client_detail::Actor* actor = core_->cast.find(entity);
  return actor && actor->role != client_detail::Actor::Role::Gone;
}

std::optional<FieldView> GroupPredictor::predicted(NetId entity, std::string_view component) const {
  if (!predicts(entity)) return std::nullopt;
  return core_->predicted(entity, placeOf(*core_->scene.replica.schema(), component).component);
}

bool GroupPredictor::read(NetId entity, const StageType& type, void* value) const {
  const auto exact = predicts(entity) ? core_->predicted(entity, stage_->componentOf(type)) : std::nullopt;
  if (exact) stage_->decode(type, *exact, value);
  return exact.has_value();
}

}  // namespace matchwood

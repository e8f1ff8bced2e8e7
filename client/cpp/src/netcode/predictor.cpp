// Prediction's public calls.
#include "netcode/reconciler.hpp"
#include "netcode/subscribe.hpp"

namespace matchwood {

using client_detail::Reconciler;

bool PredictionStep::spawn(std::int64_t key) { return source_->expectSpawn(key, number); }

std::uint64_t PredictionStep::tick() const {
  source_->hasReadTick = true;
  return source_->tickOf(number);
}

std::span<const NetId> PredictionStep::entities() const { return source_->scene.entities(); }

std::optional<FieldView> PredictionStep::find(NetId entity, std::string_view component) const {
  return source_->scene.find(entity, placeOf(*source_->scene.replica.schema(), component).component);
}

std::optional<FieldRef> PredictionStep::edit(NetId entity, std::string_view component) {
  return source_->scene.edit(entity, placeOf(*source_->scene.replica.schema(), component).component);
}

FieldView PredictionStep::inputOf(NetId entity) const { return source_->scene.inputOf(entity); }

bool PredictionStep::attach(NetId rider, NetId base, const std::optional<Pose>& local) {
  return source_->scene.setBase(remoteHandle(rider), remoteHandle(base), local);
}

std::optional<Pose> PredictionStep::poseOf(NetId entity) {
  return source_->scene.poseOf(remoteHandle(entity));
}
void PredictionStep::carry() { source_->scene.carryAll(); }

AnyPredictor::AnyPredictor(Client& client, std::shared_ptr<Reconciler> core) : core_(std::move(core)) {
  using client_detail::whileAlive;
  client.requestPrediction();
  client.onJoined(whileAlive(core_, &Reconciler::joined));
  client.beforeNewSchema(whileAlive(core_, &Reconciler::schemaEnds));
  client.onInput(whileAlive(core_, &Reconciler::inputTaken));
  client.onSnapshot(whileAlive(core_, &Reconciler::snapshotArrived));
  client.onPolled(whileAlive(core_, &Reconciler::polled));
  client.replica().onSpawn(whileAlive(core_, &Reconciler::spawned));
  client.replica().onDespawn(whileAlive(core_, &Reconciler::despawned));
}

void AnyPredictor::onCorrection(std::function<void(const Correction&)> callback) {
  core_->onCorrection.add(std::move(callback));
}

void AnyPredictor::onSpawnSettled(std::function<void(std::int64_t, NetId)> callback) {
  core_->spawns.onSettled.add(std::move(callback));
}

const PredictionStats& AnyPredictor::stats() const { return core_->stats; }

Predictor::Predictor(Client& client, std::vector<std::string> components, PredictorHooks hooks,
                     PredictionOptions options)
    : AnyPredictor(client, std::make_shared<Reconciler>(client, std::move(components), std::move(hooks),
                                                        std::move(options))) {}

NetId Predictor::entity() const { return core_->first(); }
void Predictor::follow(NetId entity) { core_->follower.follow(entity); }
std::optional<FieldView> Predictor::predicted(std::size_t index) const { return core_->view(index, false); }
std::optional<FieldView> Predictor::shown(std::size_t index) const { return core_->view(index, true); }

}  // namespace matchwood

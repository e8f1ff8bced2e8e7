// Prediction's public calls.
#include "netcode/reconciler.hpp"
#include "netcode/subscribe.hpp"

namespace matchwood {

using client_detail::Reconciler;

bool PredictionStep::spawn(std::int64_t key) { return source_->expectSpawn(key, number); }

Predictor::Predictor(Client& client, std::vector<std::string> components, PredictorHooks hooks,
                     PredictionOptions options)
    : core_(
          std::make_shared<Reconciler>(client, std::move(components), std::move(hooks), std::move(options))) {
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

NetId Predictor::entity() const { return core_->entity; }
void Predictor::follow(NetId entity) { core_->follow(entity); }
std::optional<FieldView> Predictor::predicted(std::size_t index) const { return core_->view(index, false); }
std::optional<FieldView> Predictor::shown(std::size_t index) const { return core_->view(index, true); }

void Predictor::onCorrection(std::function<void(const Correction&)> callback) {
  core_->onCorrection.add(std::move(callback));
}

void Predictor::onSpawnSettled(std::function<void(std::int64_t, NetId)> callback) {
  core_->spawns.onSettled.add(std::move(callback));
}

const PredictionStats& Predictor::stats() const { return core_->stats; }

}  // namespace matchwood

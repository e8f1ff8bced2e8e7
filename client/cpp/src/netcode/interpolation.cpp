// Interpolation's public calls.
#include "netcode/interpolator.hpp"
#include "netcode/subscribe.hpp"

namespace matchwood {

using client_detail::Interpolator;

std::optional<FieldView> InterpolatedEntity::find(std::size_t component) const {
  const std::optional<ValueAt> value = values_.find(component);
  if (!value) return std::nullopt;
  return FieldView{source_->component(component).type.root, *value, source_};
}

std::optional<FieldView> InterpolatedEntity::find(std::string_view component) const {
  for (const ComponentValues::Entry entry : values_) {
    if (source_->schema && source_->schema->components[entry.component].name() == component)
      return find(entry.component);
  }
  return std::nullopt;
}

std::vector<NetId> InterpolatedEntity::children() const {
  return source_->families.childrenOf(id_, *source_);
}

bool InterpolatedEntity::read(const std::type_info& type, void* value) const {
  if (!source_->schema) return false;
  const Interpolator::Typed& typed = source_->typed(type);
  const std::optional<FieldView> found = find(typed.component);
  if (found && value) typed.codec.fromWords(found->at(), value, source_);
  return found.has_value();
}

std::string InterpolatedEntity::nameOf(const std::type_info& type) const {
  return source_->client.replica().declarationOf(type).name();
}

Interpolation::Interpolation(Client& client, InterpolationOptions options)
    : core_(std::make_shared<Interpolator>(client, std::move(options))) {
  using client_detail::whileAlive;
  client.onJoined(whileAlive(core_, &Interpolator::joined));
  client.beforeNewSchema(whileAlive(core_, &Interpolator::schemaEnds));
  client.onState(whileAlive(core_, &Interpolator::stateChanged));
  client.onReceived(whileAlive(core_, &Interpolator::received));
  client.onSnapshot(whileAlive(core_, &Interpolator::snapshotArrived));
  client.replica().onDespawn(whileAlive(core_, &Interpolator::despawned));
  client.onPolled([&client, weak = std::weak_ptr{core_}, released = false](transport::Time now) mutable {
    if (const auto core = weak.lock()) return core->polled(now);
    if (!std::exchange(released, true)) client.setViewTick(std::nullopt);
  });
  if (client.state() == ClientState::Playing || client.state() == ClientState::Resuming)
    core_->joined(client.session());
}

std::span<const InterpolatedEntity* const> Interpolation::entities() const { return core_->visible; }
const InterpolatedEntity* Interpolation::find(NetId id) const { return core_->find(id); }
const InterpolatedEntity& Interpolation::state() const { return core_->state(); }

void Interpolation::onSpawn(std::function<void(const InterpolatedEntity&)> callback) {
  core_->onSpawn.add(std::move(callback));
}

void Interpolation::onDespawn(std::function<void(const InterpolatedEntity&, DespawnReason)> callback) {
  core_->onDespawn.add(std::move(callback));
}

void Interpolation::onMessage(std::function<void(const Record&, std::uint64_t)> callback) {
  core_->messages.listeners.add(std::move(callback));
}

const Client& Interpolation::client() const { return core_->client; }
double Interpolation::tick() const { return core_->timeline.tick(); }

std::chrono::duration<double> Interpolation::delay() const {
  if (!core_->timeline.started()) return {};
  const double ticksPerRealSecond = core_->client.ticksPerSecond() * core_->client.pace();
  return std::chrono::duration<double>{(core_->timeline.newest() - tick()) / ticksPerRealSecond};
}

const InterpolationStats& Interpolation::stats() const { return core_->stats; }

}  // namespace matchwood

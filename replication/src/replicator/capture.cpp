// Keeps a scene's replicated components as quantized words. This file gives its entities places, serials and
// ids, and capture_reading.cpp reads their values.
//
// Every later stage reads this copy and not the world. Despawns and resets arrive through the ECS's hooks: a
// despawn waits for the next capture, and a reset drops those that wait. Serials and ids count on through a
// reset, so that a message which was under way never names another entity.
#include "replicator/capture.hpp"

#include <algorithm>

#include "matchwood/protocol/items.hpp"

namespace matchwood::replication {

Capture::Capture(World& world, const TypeRegistry& types, std::function<void()> onReset,
                 std::function<void(Entity)> onDespawn)
    : world_(world),
      types_(types),
      context_{.refs = this},
      time_{.secondsPerTick = world.fixedTimestepMs() / 1000},
      onDespawn_(std::move(onDespawn)),
      ids_(Random{world.seed().derive("network ids")}) {
  subscriptions_.emplace_back(world.onEntityDespawn([this](const RemovalEvent& event) {
    if (std::uint64_t* birth = births_.find(event.entity.index)) *birth = 0;
    if (event.reason != RemovalReason::Gameplay) return;
    onDespawn_(event.entity.handle);
    despawned(placeOfIndex(event.entity.index));
  }));
  // The order of tables follows hidden components, and that of indices follows hidden despawns.
  subscriptions_.emplace_back(world.get<MutationHooks>().onSpawn([this, &world](const MutationEvent& event) {
    if (&event.world != &world) return;
    births_[event.entity.index()] = ++spawns_;
  }));
  subscriptions_.emplace_back(world.onReset([this](const ResetEvent& /*event*/) { reset(); }));
  reset();
  onReset_ = std::move(onReset);
}

Capture::~Capture() = default;

void Capture::reset() {
  captured_.assign(1, {.id = NetId::MatchState});
  places_.clear();
  values_.clear();
  pendingDespawns_.clear();
  departed_.clear();
  issued_.clear();
  staleIssued_ = 0;
  serialsAtCapture_ = 0;
  ids_.clear(nextSerial_ == 1);
  hierarchy_.clear();
  watches_.clear();
  leavers_.clear();
  changed_.clear();
  readIn_ = 0;
  readAudience(statePlace);
  ++arrangement_;
  if (onReset_) onReset_();
}

Place Capture::addPlace(std::uint32_t entityIndex) {
  if (entityIndex >= places_.size()) places_.resize(std::size_t{entityIndex} + 1, noPlace);
  captured_.emplace_back();
  return places_[entityIndex] = static_cast<Place>(captured_.size() - 1);
}

Place Capture::track(Entity entity) {
  Place place = placeOfIndex(entity.index());
  if (place == noPlace) place = addPlace(entity.index());
  CapturedEntity& captured = captured_[place];
  // A hook can name an entity that is on its way out, after which no hook frees its place.
  if (captured.serial == EntitySerial::None || captured.entity != entity) {
    captured.entity = entity;
    captured.serial = issueSerial();
    captured.id = NetId::None;
    issued_.push_back({captured.serial, place});
  }
  return place;
}

void Capture::despawned(Place place) {
  if (place >= captured_.size() || captured_[place].serial == EntitySerial::None) return;
  pendingDespawns_.push_back(place);
  if (place >= departed_.size()) departed_.resize(captured_.capacity());
  CapturedEntity& captured = captured_[place];
  const Departed gone{captured.entity, std::exchange(captured.serial, {}), std::exchange(captured.id, {})};
  if (!departed_[place].entity) departed_[place] = gone;
}

EntitySerial Capture::serialOf(Entity entity) {
  const Place place = placeOfIndex(entity.index());
  if (place < departed_.size() && departed_[place].entity == entity) return departed_[place].serial;
  if (!world_.alive(entity)) return EntitySerial::None;
  return captured_[track(entity)].serial;
}

NetId Capture::netId(Entity entity) {
  const Place place = placeOfIndex(entity.index());
  if (place < departed_.size() && departed_[place].entity == entity) return departed_[place].id;
  if (!world_.alive(entity)) return NetId::None;
  CapturedEntity& captured = captured_[track(entity)];
  if (captured.id == NetId::None) giveId(captured, ids_.masked(captured.serial));
  return captured.id;
}

void Capture::giveId(CapturedEntity& captured, NetId id) {
  captured.id = id;
  gaveIds_ = true;
  if (newIds_) newIds_->push_back({captured.entity.id(), id});
}

std::optional<Place> Capture::placeOf(EntitySerial serial) const {
  const auto found = std::ranges::lower_bound(issued_, serial, {}, &Issued::serial);
  return found != issued_.end() && found->serial == serial ? std::optional{found->place} : std::nullopt;
}

const CapturedEntity* Capture::find(EntitySerial serial) const {
  const std::optional<Place> place = placeOf(serial);
  return place && captured_[*place].serial == serial ? &captured_[*place] : nullptr;
}

const CapturedEntity* Capture::find(NetId id) const {
  const CapturedEntity* captured = find(ids_.serialOf(id));
  return captured && captured->id == id ? captured : nullptr;
}

NetId Capture::fromId(NetId id) {
  const CapturedEntity* captured = find(id);
  return captured ? asWord(captured->serial) : NetId::None;
}

void Capture::handleOf(NetId id, void* handle) const {
  const CapturedEntity* captured = find(id);
  *static_cast<Entity*>(handle) = captured ? captured->entity : Entity{};
}

void Capture::publish(std::span<const Place> places) {
  newcomers_.clear();
  for (CapturedEntity& captured : captured_) captured.isPublic = false;
  for (const Place place : places) {
    captured_[place].isPublic = true;
    if (captured_[place].id == NetId::None) newcomers_.push_back(place);
  }
  if (!std::exchange(needsIds_, false)) return;
  std::ranges::sort(newcomers_, {}, [this](Place place) { return std::pair{birthOf(place), place}; });
  for (const Place place : newcomers_) giveId(captured_[place], ids_.issueInOrder(captured_[place].serial));
  for (CapturedEntity& captured : captured_) {
    if (captured.id == NetId::None && captured.isSent()) giveId(captured, ids_.masked(captured.serial));
  }
}

void Capture::applyDespawns() {
  for (const Place place : pendingDespawns_) {
    departed_[place] = {};
    setKind(place, noKind);
    ++arrangement_;
  }
  staleIssued_ += pendingDespawns_.size();
  pendingDespawns_.clear();
  if (2 * staleIssued_ > issued_.size()) forgetStaleSerials();
}

void Capture::forgetStaleSerials() {
  std::erase_if(issued_,
                [this](const Issued& issued) { return captured_[issued.place].serial != issued.serial; });
  ids_.forget([this](EntitySerial serial) { return !placeOf(serial); });
  staleIssued_ = 0;
}

bool Capture::wasCaptured(Entity entity) const {
  return isPlaced(entity) && wasCaptured(captured_[placeOfIndex(entity.index())].serial);
}

EntityCopy Capture::copyOfCaptured(EntitySerial serial) const {
  const Place place = *placeOf(serial);
  EntityCopy copy{captured_[place]};
  if (std::exchange(copy.entity.serial, serial) != serial) copy.entity.id = departed_[place].id;
  for (const Kind::Entry& entry : copy.entity.kind->entries) {
    if (entry.readers != forPredictor)
      copyValue(*entry.root, values_.of(copy.entity, entry),
                copy.values.append(entry.component, *entry.root));
  }
  for (const Word player : values_.viewersOf(copy.entity)) copy.viewers.push_back(PlayerId{player});
  return copy;
}

EntityCopy Capture::copyFromWorld(Entity entity) {
  const Place place = placeOfIndex(entity.index());
  const CapturedEntity captured = wasCaptured(entity) ? captured_[place] : CapturedEntity{};
  const Kind& plain = kinds_.ofTable(world_.componentsOf(entity));
  const Entity above = world_.parentOf(entity);
  EntityCopy copy{{.kind = above ? &kinds_.withParent(plain) : &plain, .entity = entity}};
  for (const Kind::Entry& entry : copy.entity.kind->entries) {
    if (entry.readers == forPredictor) continue;
    const MutableAt to = copy.values.append(entry.component, *entry.root);
    const Kind::Entry* known = entry.isKept ? captured.kind->find(entry.component) : nullptr;
    if (entry.component == parentComponent) {
      to.words[0] = static_cast<Word>(serialOf(above));
    } else if (known && !CapturedValues::keptOf(captured, *known).isNew) {
      copyValue(*entry.root, values_.of(captured, *known), to);  // for its fields that are sent once
      entry.codec->refreshWords(entry.find(world_, entity), to, context_);
    } else {
      entry.codec->toWords(entry.find(world_, entity), to, context_);
    }
  }
  CapturedEntity& made = copy.entity;
  if (isPlaced(entity)) {
    made.serial = captured_[place].serial;
    made.id = captured_[place].id;
  }
  const std::span<const PlayerId> viewers = describeAudience(made);
  copy.viewers.assign(viewers.begin(), viewers.end());
  if (made.followsParent) copy.parent = serialOf(above);
  // An owner sees its entity whatever else hides the parent.
  if (made.owner != PlayerId::None && isUnderNobody(entity)) made.audience = Audience::Nobody;
  return copy;
}

}  // namespace matchwood::replication

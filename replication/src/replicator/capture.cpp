// Copies a scene's replicated components into quantized words, once for each snapshot. Start at `refresh`.
//
// Every later stage reads this copy and not the world. Despawns and resets arrive through the ECS's hooks: a
// despawn waits for the next capture, and a reset drops those that wait. Serials and ids count on through a
// reset, so that a message which was under way never names another entity.
#include "replicator/capture.hpp"

#include <algorithm>
#include <stdexcept>

#include "matchwood/protocol/items.hpp"

namespace matchwood::replication {
namespace {

/// Serials and ids start anew, with a reset, well before they run out.
constexpr Word lastSafeSerial = firstMaskedId / 16 * 15;

bool followsParent(const Visibility& visibility) { return !visibility.always && !visibility.ignoresParent; }

/// By its components alone: the widest of their audiences.
void startAudience(CapturedEntity& captured) {
  const Readers telling = captured.kind->telling;
  captured.bare = telling == 0;
  captured.onlyChosen = (telling & (forEveryone | forChosen)) == forChosen;
  captured.alsoTeam = (telling & forTeam) != 0;
  captured.audience = captured.bare || (telling & (forEveryone | forChosen)) != 0 ? Audience::Everyone
                      : captured.alsoTeam                                         ? Audience::Team
                                                                                  : Audience::Owner;
}

void limit(CapturedEntity& captured, const Visibility& visibility) {
  if (visibility.audience == Audience::Chosen) {
    captured.onlyChosen = true;
    captured.alsoTeam = false;
  } else {
    captured.audience = std::max(captured.audience, visibility.audience);
  }
  captured.always = visibility.always;
  if (!followsParent(visibility)) captured.parent = noParent;
}

struct StateSink final : ValueSink {
  void take(std::span<const Entity> /*entities*/, const void* values, std::size_t /*stride*/) override {
    value = values;
  }
  const void* value = nullptr;
};

}  // namespace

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
  for (const Place place : places) {
    captured_[place].isPublic = true;
    if (captured_[place].id == NetId::None) newcomers_.push_back(place);
  }
  if (!needsIds_) return;
  std::ranges::sort(newcomers_, {}, [this](Place place) { return std::pair{birthOf(place), place}; });
  for (const Place place : newcomers_) giveId(captured_[place], ids_.issueInOrder(captured_[place].serial));
  for (CapturedEntity& captured : captured_) {
    if (captured.id == NetId::None && captured.isSent()) giveId(captured, ids_.masked(captured.serial));
  }
}

void Capture::applyDespawns() {
  for (const Place place : pendingDespawns_) {
    departed_[place] = {};
    captured_[place].kind = &noKind;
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
  const Place place = placeOfIndex(entity.index());
  return place < captured_.size() && captured_[place].entity == entity &&
         wasCaptured(captured_[place].serial);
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
  if (const auto* viewers = world_.tryGet<Viewers>(entity)) copy.viewers = viewers->players;
  CapturedEntity& made = copy.entity;
  if (place < captured_.size() && captured_[place].entity == entity) {
    made.serial = captured_[place].serial;
    made.id = captured_[place].id;
  }
  startAudience(made);
  if (const auto* owner = world_.tryGet<Owner>(entity)) made.owner = owner->player;
  if (const auto* team = world_.tryGet<Team>(entity)) made.team = team->id;
  const auto* visibility = world_.tryGet<Visibility>(entity);
  if (visibility) limit(made, *visibility);
  if (!visibility || followsParent(*visibility)) copy.parent = serialOf(world_.parentOf(entity));
  // An owner sees its entity whatever else hides the parent.
  if (made.owner != PlayerId::None && isUnderNobody(entity)) made.audience = Audience::Nobody;
  return copy;
}

bool Capture::isUnderNobody(Entity entity) const {
  for (; entity; entity = world_.parentOf(entity)) {
    const auto* visibility = world_.tryGet<Visibility>(entity);
    if (visibility && visibility->audience == Audience::Nobody) return true;
    if (visibility && !followsParent(*visibility)) break;
  }
  return false;
}

void Capture::readState() {
  thread_local std::vector<std::uint32_t> bound;
  thread_local std::vector<const void*> values;
  bound.clear();
  values.clear();
  for (const std::uint32_t component : types_.states()) {
    StateSink sink;
    types_.typeOf(component).access->read(world_, sink);
    if (!sink.value) continue;
    bound.push_back(component);
    values.push_back(sink.value);
  }
  if (bound.empty()) return;
  values_.addRow(captured_[statePlace], kinds_.of(bound));
  captured_[statePlace].isRead = true;
  const CapturedEntity state = captured_[statePlace];
  for (std::size_t index = 0; index < values.size(); ++index)
    values_.read(state.firstWord, state.kept, state.kind->entries[index], values[index], context_);
}

/// Entities that have the same components.
void Capture::readChunk(std::span<const Entity> entities) {
  const Kind& kind = kinds_.ofTable(world_.componentsOf(entities.front()));
  if (kind.entries.empty()) return;
  for (const Entity entity : entities) {
    CapturedEntity& captured = captured_[track(entity)];
    values_.addRow(captured, kind);
    captured.isRead = true;
  }
  for (const Kind::Entry& entry : kind.entries) {
    if (entry.root->children.empty()) continue;
    const auto* next = static_cast<const char*>(entry.find(world_, entities.front()));
    for (const Entity entity : entities) {
      const CapturedEntity& captured = captured_[placeOfIndex(entity.index())];
      const void* value =
          entry.isContiguous ? std::exchange(next, next + entry.stride) : entry.find(world_, entity);
      values_.read(captured.firstWord, captured.kept, entry, value, context_);
    }
  }
}

/// A field that is sent once starts anew with its component, even one that is replaced between two captures.
void Capture::watchRemovals() {
  for (const std::uint32_t component : kinds_.takeNewWithOnce()) {
    subscriptions_.emplace_back(types_.typeOf(component).access->watchRemovals(
        world_, [this, component](std::uint32_t index) { values_.forget(index, component); }));
  }
}

/// Ancestors that have nothing to send are captured too, since they can be hidden.
void Capture::readParents() {
  for (CapturedEntity& captured : captured_) captured.parent = noParent;
  for (Place first = statePlace + 1; first < captured_.size(); ++first) {
    if (captured_[first].kind->entries.empty()) continue;
    for (Place place = first; captured_[place].parent == noParent;) {
      const Entity parent = world_.parentOf(captured_[place].entity);
      if (!parent) break;
      const Place above = track(parent);
      CapturedEntity& child = captured_[std::exchange(place, above)];
      child.parent = above;
      if (child.kind->entries.empty()) continue;
      child.kind = &kinds_.withParent(*child.kind);
      values_.setParent(child, captured_[above].serial);
    }
  }
}

void Capture::readHierarchy() {
  if (world_.childCount() == 0) return hierarchy_.clear();
  hierarchy_.rebuild(captured_);
  for (Place place = 0; place < captured_.size(); ++place) {
    if (captured_[place].audience != Audience::Nobody) continue;
    hierarchy_.below(place, [this](Place child) {
      return std::exchange(captured_[child].audience, Audience::Nobody) != Audience::Nobody;
    });
  }
}

void Capture::readAudiences() {
  needsIds_ = false;
  for (CapturedEntity& captured : captured_) {
    startAudience(captured);
    captured.owner = PlayerId::None;
    captured.team = TeamId::None;
    captured.viewers = 0;
    captured.always = captured.isPublic = false;
    needsIds_ |= !captured.bare && captured.id == NetId::None;
  }
  captured_[statePlace].always = true;

  const auto update = [this]<class T>(std::type_identity<T>, auto apply) {
    world_.query<const T>().each([&](Entity entity, const T& value) {
      const Place place = placeOfIndex(entity.index());
      if (place < captured_.size()) apply(captured_[place], value);
    });
  };
  update(std::type_identity<Owner>{},
         [](CapturedEntity& captured, const Owner& owner) { captured.owner = owner.player; });
  update(std::type_identity<Team>{},
         [](CapturedEntity& captured, const Team& team) { captured.team = team.id; });
  update(std::type_identity<Visibility>{},
         [](CapturedEntity& captured, const Visibility& visibility) { limit(captured, visibility); });
  update(std::type_identity<Viewers>{}, [this](CapturedEntity& captured, const Viewers& viewers) {
    values_.setViewers(captured, viewers.players);
  });
}

void Capture::advanceTo(std::uint64_t tick) {
  const bool isFirst = !std::exchange(hasCaptured_, true);
  if (!isFirst && tick <= time_.tick) {
    throw std::invalid_argument("capture(" + std::to_string(tick) + ") must come after tick " +
                                std::to_string(time_.tick));
  }
  const auto ticks = static_cast<double>(isFirst ? 2 : tick - time_.tick);
  // A gap that is longer than any before earns a client no more bytes than those did, so that no burst
  // follows it. Two seconds' worth is about what a client's socket holds.
  const double seconds = ticks * time_.secondsPerTick;
  time_.secondsSinceLast = std::min(seconds, longestGap_);
  longestGap_ = std::clamp(seconds, longestGap_, 2.0);
  time_.tick = tick;
}

void Capture::refresh(std::uint64_t tick) {
  advanceTo(tick);
  if (nextSerial_ > lastSafeSerial) {
    nextSerial_ = 1;
    reset();
  }
  applyDespawns();
  values_.begin(tick);
  readState();
  world_.query<>().chunks([this](std::span<const Entity> entities) { readChunk(entities); });
  for (CapturedEntity& captured : captured_) {
    if (!std::exchange(captured.isRead, false)) captured.kind = &noKind;
  }
  watchRemovals();
  const bool hasFamilies = world_.childCount() > 0 || !hierarchy_.empty();
  if (hasFamilies) readParents();
  readAudiences();
  if (hasFamilies) readHierarchy();
  values_.end();
  serialsAtCapture_ = nextSerial_;
}

}  // namespace matchwood::replication

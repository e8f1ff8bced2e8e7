// Copies a scene's replicated components into quantized words, once for each snapshot. Start at `refresh`.
//
// Every later stage reads this copy and not the world. Despawns and resets arrive through the ECS's hooks: a
// despawn waits for the next capture, and a reset drops those that wait. Serials and ids count on through a
// reset, so that a message which was under way never names another entity.
#include "replicator/capture.hpp"

#include <algorithm>
#include <stdexcept>

#include "matchwood/protocol/messages.hpp"

namespace matchwood::replication {
namespace {

constexpr std::size_t ownerComponent = 0;

/// Serials and ids start anew, with a reset, well before they run out.
constexpr Word lastSafeSerial = firstMaskedId / 16 * 15;

bool followsParent(const Visibility& visibility) { return !visibility.always && !visibility.ignoresParent; }

void limit(CapturedEntity& captured, const Visibility& visibility) {
  captured.audience = std::max(captured.audience, visibility.audience);
  captured.always = visibility.always;
  if (!followsParent(visibility)) captured.parent = noParent;
}

void listReferences(const FieldInfo& field, std::size_t offset, std::vector<std::uint32_t>& out) {
  if (!hasReferences(field)) return;
  if (field.kind == FieldKind::Entity) return out.push_back(static_cast<std::uint32_t>(offset));
  if (field.kind == FieldKind::Struct) {
    for (const FieldInfo& child : field.children) listReferences(child, offset + child.offset, out);
    return;
  }
  const FieldInfo& item = field.children.front();
  const std::size_t first = offset + (field.kind == FieldKind::List ? 1 : 0);
  for (std::size_t index = 0; index < field.count; ++index)
    listReferences(item, first + index * item.words, out);
}

}  // namespace

Capture::ComponentWords::ComponentWords(Capture& capture, std::size_t component)
    : capture_(&capture), codec_(&capture.types_.codecOf(component)), component_(component) {
  listReferences(codec_->type().root, 0, references_);
}

void Capture::ComponentWords::take(std::span<const Entity> entities, const void* values, std::size_t stride) {
  const ComponentInfo& info = capture_->components()[component_];
  if (info.matchWide) return values ? put(statePlace, values) : release(statePlace);
  const char* value = static_cast<const char*>(values);
  for (const Entity entity : entities) {
    const Place place = capture_->track(entity);
    // `Owner` is read first, and only an owner is sent an exact copy.
    if (!info.exactOf || capture_->captured_[place].components[ownerComponent]) put(place, value);
    value += stride;
  }
}

void Capture::ComponentWords::put(Place place, const void* value) {
  ComponentSet& components = capture_->captured_[place].components;
  if (components[component_])
    return codec_->refreshWords(value, words_.data() + starts_[place], capture_->context_);

  components[component_] = true;
  if (place >= starts_.size()) starts_.resize(capture_->captured_.capacity());
  if (freeStarts_.empty()) {
    starts_[place] = static_cast<std::uint32_t>(words_.size());
    words_.resize(words_.size() + codec_->type().words());
  } else {
    starts_[place] = freeStarts_.back();
    freeStarts_.pop_back();
  }
  codec_->toWords(value, words_.data() + starts_[place], capture_->context_);
}

void Capture::ComponentWords::release(Place place) {
  if (place >= capture_->captured_.size() || !capture_->captured_[place].components[component_]) return;
  capture_->captured_[place].components[component_] = false;
  freeStarts_.push_back(starts_[place]);
}

void Capture::ComponentWords::clear() {
  freeStarts_.clear();
  words_.clear();
}

Capture::Capture(World& world, const TypeRegistry& types, std::function<void()> onReset,
                 std::function<void(Entity)> onDespawn)
    : world_(world),
      types_(types),
      context_{.refs = this},
      time_{.secondsPerTick = world.fixedTimestepMs() / 1000},
      onDespawn_(std::move(onDespawn)),
      ids_(Random{world.seed().derive("network ids")}) {
  values_.reserve(types.components().size());  // the hooks point at them
  for (std::size_t component = 0; component < types.components().size(); ++component) {
    const ComponentInfo& info = types.components()[component];
    componentsFor_.everyone[component] = info.audience == Audience::Everyone;
    componentsFor_.team[component] = info.audience == Audience::Team;
    componentsFor_.owner[component] = info.audience == Audience::Owner && !info.exactOf;
    componentsFor_.exactCopies[component] = info.exactOf.has_value();
    ComponentWords& words = values_.emplace_back(*this, component);
    if (info.matchWide) continue;
    subscriptions_.emplace_back(types.typeOf(component).access->watchRemovals(
        world, [this, &words](std::uint32_t entityIndex) { words.release(placeOfIndex(entityIndex)); }));
  }
  // An owner alone does not make an entity replicated.
  telling_ = {componentsFor_.everyone, componentsFor_.team, componentsFor_.owner};
  for (ComponentSet& components : telling_) components.reset(ownerComponent);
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
  for (ComponentWords& words : values_) words.clear();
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
  return captured.id = idOrMasked(captured);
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

void Capture::publish(std::span<const Place> forEveryone) {
  newcomers_.clear();
  for (const Place place : forEveryone) {
    captured_[place].isPublic = true;
    if (captured_[place].id == NetId::None) newcomers_.push_back(place);
  }
  if (!needsIds_) return;
  std::ranges::sort(newcomers_, {}, [this](Place place) { return std::pair{birthOf(place), place}; });
  for (const Place place : newcomers_) captured_[place].id = ids_.issueInOrder(captured_[place].serial);
  for (CapturedEntity& captured : captured_) {
    if (captured.isSent()) captured.id = idOrMasked(captured);
  }
}

void Capture::applyDespawns() {
  for (const Place place : pendingDespawns_) {
    for (ComponentWords& words : values_) words.release(place);
    departed_[place] = {};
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
  copy.entity.components &= ~componentsFor_.exactCopies;
  for (std::size_t component = 0; component < values_.size(); ++component) {
    if (!copy.entity.components[component]) continue;
    const Word* from = words(component, place);
    copy.words.insert(copy.words.end(), from, from + components()[component].words());
  }
  return copy;
}

EntityCopy Capture::copyFromWorld(Entity entity) {
  const Place place = placeOfIndex(entity.index());
  const ComponentSet captured = wasCaptured(entity) ? captured_[place].components : ComponentSet{};
  EntityCopy copy{{.entity = entity}};
  for (std::size_t component = 0; component < values_.size(); ++component) {
    const ComponentInfo& info = components()[component];
    const void* value =
        info.matchWide || info.exactOf ? nullptr : types_.typeOf(component).access->find(world_, entity);
    if (!value) continue;
    copy.entity.components[component] = true;
    copy.words.resize(copy.words.size() + info.words());
    Word* to = copy.words.data() + copy.words.size() - info.words();
    if (captured[component]) {
      std::copy_n(words(component, place), info.words(), to);  // for its fields that are sent once
      types_.codecOf(component).refreshWords(value, to, context_);
    } else {
      types_.codecOf(component).toWords(value, to, context_);
    }
  }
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

/// The widest audience of its components.
void Capture::startAudience(CapturedEntity& captured) const {
  std::size_t audience = 0;
  while (audience < telling_.size() && (captured.components & telling_[audience]).none()) ++audience;
  captured.bare = audience == telling_.size();
  captured.audience = captured.bare ? Audience::Everyone : static_cast<Audience>(audience);
}

/// Ancestors that have nothing to send are captured too, since they can be hidden.
void Capture::readParents() {
  for (CapturedEntity& captured : captured_) captured.parent = noParent;
  for (Place first = statePlace + 1; first < captured_.size(); ++first) {
    if (captured_[first].components.none() || !world_.alive(captured_[first].entity)) continue;
    for (Place place = first; captured_[place].parent == noParent;) {
      const Entity parent = world_.parentOf(captured_[place].entity);
      if (!parent) break;
      const Place above = track(parent);
      captured_[std::exchange(place, above)].parent = above;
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
  for (std::size_t component = 0; component < values_.size(); ++component) {
    types_.typeOf(component).access->read(world_, values_[component]);
  }
  const bool hasFamilies = world_.childCount() > 0 || !hierarchy_.empty();
  if (hasFamilies) readParents();
  readAudiences();
  if (hasFamilies) readHierarchy();
  serialsAtCapture_ = nextSerial_;
}

}  // namespace matchwood::replication

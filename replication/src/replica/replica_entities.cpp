// Applies decoded sections to the entities that a client shows, and then tells the game what changed.
//
// `show` compares each slot with what it held before, and notes spawns, changes and entities that were let
// go. A despawn is only an emptied slot, so a lost packet needs no special case. `notify` then runs the
// callbacks.
#include "replica/replica_entities.hpp"

#include <stdexcept>
#include <utility>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/support/trim.hpp"

namespace matchwood::replication {
namespace {

/// Runs callbacks by index, since one may subscribe another, and keeps the first error.
template <class Callbacks, class... Arguments>
void callEach(std::exception_ptr& error, const Callbacks& callbacks, const Arguments&... arguments) {
  for (std::size_t index = 0, count = callbacks.size(); index < count; ++index) {
    try {
      callbacks[index](arguments...);
    } catch (...) {
      if (!error) error = std::current_exception();
    }
  }
}

void checkParent(const Schema& schema) {
  if (schema.components.size() <= parentComponent) return;
  const std::vector<FieldInfo>& fields = schema.components[parentComponent].root.children;
  if (fields.size() != 1 || fields.front().kind != FieldKind::Entity)
    throw std::invalid_argument("the server's second component is not an entity's parent");
}

}  // namespace

void ReplicaEntities::declare(Declaration declaration) {
  for (const Binding& other : bindings_) {
    if (*other.declaration.type == *declaration.type) {
      throw std::invalid_argument("\"" + declaration.name() + "\" has the same C++ type as \"" +
                                  other.declaration.name() + "\"");
    }
  }
  Binding added{std::move(declaration)};
  if (schema_) bind(added);
  bindings_.push_back(std::move(added));
}

void ReplicaEntities::bind(Binding& binding) const {
  const auto component = findType(schema_->components, binding.declaration.name());
  if (!component) {
    throw std::invalid_argument("\"" + binding.declaration.name() +
                                "\" is declared here, and the server lacks it");
  }
  binding.component = *component;
  binding.codec.emplace(binding.declaration, schema_->components[*component]);
}

std::optional<std::string> ReplicaEntities::start(std::shared_ptr<const Schema> schema) {
  schema_ = std::move(schema);
  try {
    for (Binding& declared : bindings_) {
      if (schema_) bind(declared);
    }
    if (schema_) checkParent(*schema_);
    watchers_.bind(schema_.get());
  } catch (const std::invalid_argument& mismatch) {
    start(nullptr);
    return mismatch.what();
  }
  reset(state_, NetId::MatchState);
  return std::nullopt;
}

void ReplicaEntities::reset(ReplicaEntity& entity, NetId id) const {
  entity.entities_ = this;
  entity.id_ = id;
  entity.tick_ = 0;
  entity.isShown_ = id == NetId::MatchState;
  entity.values_.clear();
}

ReplicaEntity* ReplicaEntities::lookUp(NetId id) {
  if (id == NetId::MatchState) return &state_;
  const auto found = entities_.find(id);
  return found == entities_.end() ? nullptr : &found->second;
}

const ReplicaEntity* ReplicaEntities::find(NetId id) const {
  const auto found = entities_.find(id);
  const ReplicaEntity* held = found != entities_.end() && found->second.isShown_ ? &found->second : nullptr;
  if (lent_.empty()) return held;
  const auto copy = std::ranges::lower_bound(lent_, id, {}, &ReplicaEntity::id);
  return copy != lent_.end() && copy->id() == id && (!held || held->tick() < copy->tick()) ? &*copy : held;
}

std::optional<EntityCopies> ReplicaEntities::readCopies(std::span<const std::uint8_t> bytes,
                                                        std::uint64_t tick) const {
  EntityCopies copies;
  NetId last = NetId::MatchState;
  for (BitReader in{bytes}; schema_ && in.bitsLeft() > 0; in.align()) {
    const NetId id{in.readGolomb(copyIdOrder)};
    if (id <= std::exchange(last, id)) return std::nullopt;
    ReplicaEntity& copy = copies.emplace_back();
    reset(copy, id);
    copy.tick_ = tick;
    for (std::size_t next = 0; const std::uint32_t step = in.readGolomb();) {
      next += step;
      if (next > schema_->components.size()) return std::nullopt;
      const FieldInfo& root = schema_->components[next - 1].root;
      const MutableAt value = copy.values_.append(static_cast<std::uint32_t>(next - 1), root);
      if (!readWhole(root, in, value) || wholeBitsAtMost(root, value) > 8 * maxCopiedBytes)
        return std::nullopt;
    }
    if (in.failed()) return std::nullopt;
    addUncopied(copy);
  }
  return copies;
}

const ReplicaEntities::Binding& ReplicaEntities::binding(const std::type_info& type) const {
  for (const Binding& declared : bindings_) {
    if (*declared.declaration.type == type) return declared;
  }
  throw std::invalid_argument(std::string{"the type "} + type.name() + " was not declared with replicate()");
}

/// A copy lacks the large components, so it borrows them from the entity itself, if that is here.
void ReplicaEntities::addUncopied(ReplicaEntity& copy) const {
  const auto held = entities_.find(copy.id_);
  if (held == entities_.end()) return;
  std::map<std::uint32_t, ValueAt> all;
  for (const auto [component, value] : held->second.values_) {
    const auto streamed =
        component >= streamedMark ? held->second.values_.find(component - streamedMark) : std::nullopt;
    if (streamed) all[component - streamedMark] = *streamed;
  }
  if (all.empty()) return;
  const ComponentValues copied = std::exchange(copy.values_, {});
  for (const auto [component, value] : copied) all[component] = value;
  for (const auto& [component, value] : all) {
    const FieldInfo& root = schema_->components[component].root;
    copyValue(root, value, copy.values_.append(component, root));
  }
}

bool ReplicaEntities::introduces(const ShownSlots& slots, const Section& section, std::uint64_t tick) const {
  for (const unsigned slot : EachSlot{section.common.present}) {
    const Word id = section.common.ids[slot];
    if (slots.ticks[slot] > tick) continue;
    const auto held = entities_.find(NetId{id});
    if (held == entities_.end() && NetId{id} != NetId::MatchState) {
      if (slots.ids[slot] != id) return true;
      continue;
    }
    for (const auto [number, value] : (held != entities_.end() ? held->second : state_).values_) {
      if (number >= streamedMark &&
          !hasSlot(section.common.block(number).slots | section.secret.block(number).slots, slot))
        return true;
    }
  }
  return false;
}

void ReplicaEntities::show(ShownSlots& slots, const Section& section, std::uint64_t tick) {
  // Looked up together, so that their waits for memory overlap. Entities neither move nor go meanwhile.
  std::array<ReplicaEntity*, pageSlots> known{};
  for (const unsigned slot : EachSlot{section.part & section.common.present}) {
    known[slot] = lookUp(NetId{section.common.ids[slot]});
#ifdef __GNUC__
    if (!known[slot]) continue;
    __builtin_prefetch(known[slot]->values_.memory());
#endif
  }
  for (const unsigned slot : EachSlot{section.part}) {
    if (slots.ticks[slot] > tick) continue;
    slots.ticks[slot] = tick;
    const NetId id{section.common.ids[slot]};
    const NetId before{std::exchange(slots.ids[slot], section.common.ids[slot])};
    if (before != id && before != NetId::None) {
      const bool left = hasSlot(section.common.left, slot);
      releases_.push_back({before, left ? DespawnReason::LeftView : DespawnReason::Destroyed});
    }
    if (id == NetId::None) continue;
    if (before != id) hold(id);
    ReplicaEntity* entity = known[slot] ? known[slot] : lookUp(id);
    if (!entity || entity->tick_ > tick) continue;
    entity->tick_ = tick;
    update(*entity, section, slot);
  }
}

void ReplicaEntities::hold(NetId id) {
  if (id == NetId::MatchState) return;
  const auto [place, isNew] = entities_.try_emplace(id);
  if (isNew) reset(place->second, id);
  ++place->second.holders_;
}

void ReplicaEntities::update(ReplicaEntity& entity, const Section& section, unsigned slot) {
  sources_.clear();
  for (const PageFrame* frame : {&section.common, &section.secret}) {
    for (const Block& block : frame->blocks) {
      if (hasSlot(block.slots, slot)) sources_.push_back({block.component, frame->value(block, slot)});
    }
  }
  if (!streams_.empty()) {
    streams_.closeUnmarked(entity.id_, entity.tick_, [this](std::uint32_t component) {
      return std::ranges::count(sources_, streamedMark + component, &ComponentValues::Entry::component) > 0;
    });
  }
  assign(entity);
}

void ReplicaEntities::showStreamed(NetId id) {
  ReplicaEntity* entity = lookUp(id);
  if (!entity) return;
  sources_.clear();
  for (const ComponentValues::Entry entry : entity->values_) {
    if (!entity->values_.find(streamedMark + entry.component)) sources_.push_back(entry);
  }
  assign(*entity);
}

void ReplicaEntities::assign(ReplicaEntity& entity) {
  bool isWhole = true;
  for (std::size_t index = 0, count = sources_.size(); index < count; ++index) {
    if (sources_[index].component < streamedMark) continue;
    const std::uint32_t component = sources_[index].component - streamedMark;
    const Quantized* streamed = streams_.valueOf(entity.id_, component);
    const std::optional<ValueAt> value = streamed ? streamed->at() : entity.values_.find(component);
    if (value) sources_.push_back({component, *value});
    isWhole &= value.has_value();
  }
  // Only a faulty server lists a component twice. The first then counts.
  constexpr auto number = &ComponentValues::Entry::component;
  if (std::ranges::adjacent_find(sources_, std::greater_equal{}, number) != sources_.end()) {
    for (auto next = sources_.begin(); next != sources_.end(); ++next)
      std::rotate(std::ranges::upper_bound(sources_.begin(), next, next->component, {}, number), next,
                  next + 1);
    sources_.erase(std::ranges::unique(sources_, {}, number).begin(), sources_.end());
  }
  assembled_.clear();
  for (const auto [component, value] : sources_) {
    if (component >= streamedMark) {
      assembled_.append(component);
    } else {
      const FieldInfo& root = schema_->components[component].root;
      copyValue(root, value, assembled_.append(component, root));
    }
  }
  if (assembled_ != entity.values_) {
    if (entity.isShown_ && !(changeCallbacks_.empty() && watchers_.empty())) noteChanges(entity, assembled_);
    families_.move(entity.id_, parentIn(entity.values_), parentIn(assembled_));
    entity.values_ = assembled_;
  }
  if (!entity.isShown_ && isWhole) reveal(entity);
}

void ReplicaEntities::noteChanges(const ReplicaEntity& entity, const ComponentValues& now) {
  auto before = entity.values_.begin();
  auto after = now.begin();
  for (;;) {
    const std::uint32_t had = before != entity.values_.end() ? (*before).component : streamedMark;
    const std::uint32_t has = after != now.end() ? (*after).component : streamedMark;
    const std::uint32_t component = std::min(had, has);
    if (component >= streamedMark) return;
    const FieldInfo& root = schema_->components[component].root;
    if (had != has || !sameValue(root, (*before).value, (*after).value)) {
      const bool keeps = had == component && watchers_.watches(component);
      changes_.push_back({entity.id_, component, false,
                          keeps ? std::optional{Quantized::copyOf(root, (*before).value)} : std::nullopt});
    }
    if (had == component) ++before;
    if (has == component) ++after;
  }
}

void ReplicaEntities::reveal(ReplicaEntity& entity) {
  entity.isShown_ = true;
  entity.position_ = static_cast<std::uint32_t>(list_.size());
  list_.push_back(&entity);
  spawns_.push_back(entity.id_);
  for (const auto [component, value] : entity.values_) {
    if (watchers_.watches(component)) changes_.push_back({entity.id_, component, true, std::nullopt});
  }
}

void ReplicaEntities::dropReleased() {
  for (const auto [id, reason] : releases_) {
    ReplicaEntity* entity = lookUp(id);
    if (!entity || entity == &state_) continue;
    if (--entity->holders_ == 0 || reason == DespawnReason::Destroyed) drop(id, reason);
  }
  releases_.clear();
}

void ReplicaEntities::drop(NetId id, DespawnReason reason) {
  Entities::node_type node = entities_.extract(id);
  families_.move(id, parentIn(node.mapped().values_), NetId::None);
  if (!node.mapped().isShown_) return;
  const std::uint32_t position = node.mapped().position_;
  list_[position] = list_.back();
  list_.pop_back();
  if (position < list_.size()) lookUp(list_[position]->id_)->position_ = position;
  // One that came and went within a snapshot was never shown.
  if (std::erase(spawns_, id) == 0) despawns_.push_back({std::move(node), reason});
}

void ReplicaEntities::dropAll(DespawnReason reason) {
  while (!list_.empty()) drop(list_.back()->id_, reason);
  while (!entities_.empty()) drop(entities_.begin()->first, reason);
  // The match's state has no despawn, so its items are told of as removed.
  for (const auto [component, value] : state_.values_) {
    if (watchers_.watches(component))
      changes_.push_back(
          {state_.id_, component, true, Quantized::copyOf(schema_->components[component].root, value)});
  }
  reset(state_, NetId::MatchState);
  confirmedTick_ = 0;
}

void ReplicaEntities::unlistAll() {
  for (auto next = entities_.begin(); next != entities_.end();) {
    const ReplicaEntity& entity = next++->second;
    if (!entity.isShown_) drop(entity.id_, DespawnReason::LeftView);
  }
  for (auto& [id, entity] : entities_) entity.holders_ = 0;
}

void ReplicaEntities::dropUnlisted() {
  for (std::size_t position = list_.size(); position-- > 0;) {
    if (list_[position]->holders_ == 0) drop(list_[position]->id_, DespawnReason::LeftView);
  }
}

void ReplicaEntities::trim() {
  trimBuckets(entities_);
  trimLists(list_, releases_, despawns_, spawns_, changes_);
}

void ReplicaEntities::notify(bool nowSynced, std::exception_ptr& error) {
  for (const Despawn& event : despawns_)
    callEach(error, despawnCallbacks_, event.entity.mapped(), event.reason);
  despawns_.clear();
  for (const NetId id : spawns_) {
    if (const ReplicaEntity* entity = find(id)) callEach(error, spawnCallbacks_, *entity);
  }
  spawns_.clear();
  // A component that changed twice within the snapshot has its items compared once, with what it had first.
  std::set<std::pair<NetId, std::uint32_t>> compared;
  for (const Change& change : changes_) {
    const ReplicaEntity* entity = lookUp(change.id);
    if (!entity) continue;
    if (!change.isOfSpawn) callEach(error, changeCallbacks_, *entity, schema_->components[change.component]);
    if (watchers_.watches(change.component) && compared.emplace(change.id, change.component).second)
      watchers_.tell(*entity, change.component, change.before ? &*change.before : nullptr, error);
  }
  changes_.clear();
  if (nowSynced) callEach(error, syncedCallbacks_);
}

}  // namespace matchwood::replication

namespace matchwood {

std::uint64_t ReplicaEntity::tick() const {
  return holders_ > 0 ? std::max(tick_, entities_->confirmedTick()) : tick_;
}

std::optional<FieldView> ReplicaEntity::find(std::size_t component) const {
  const std::optional<ValueAt> value =
      component < replication::streamedMark ? values_.find(component) : std::nullopt;
  if (!value) return std::nullopt;
  return FieldView{entities_->schema()->components[component].root, *value, entities_};
}

std::vector<NetId> ReplicaEntity::children() const { return entities_->childrenOf(id_); }

std::optional<FieldView> ReplicaEntity::find(std::string_view component) const {
  for (const auto [number, value] : values_) {
    if (number < replication::streamedMark && entities_->schema()->components[number].name() == component)
      return FieldView{entities_->schema()->components[number].root, value, entities_};
  }
  return std::nullopt;
}

bool ReplicaEntity::read(const std::type_info& type, void* value) const {
  const replication::ReplicaEntities::Binding& binding = entities_->binding(type);
  const std::optional<ValueAt> held = values_.find(binding.component);
  if (held && value) binding.codec->fromWords(*held, value, entities_);
  return held.has_value();
}

std::string ReplicaEntity::nameOf(const std::type_info& type) const {
  return entities_->binding(type).declaration.name();
}

}  // namespace matchwood

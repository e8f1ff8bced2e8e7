// Applies decoded sections to the entities that a client shows, and then tells the game what changed.
//
// `show` compares each slot with what it held before, and notes spawns, changes and entities that were let
// go. A despawn is only an emptied slot, so a lost packet needs no special case. `notify` then runs the
// callbacks.
#include "replica/replica_entities.hpp"

#include <stdexcept>
#include <utility>

#include "matchwood/protocol/messages.hpp"
#include "matchwood/protocol/packing.hpp"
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
  if (const std::string* path = binding.codec->handleField()) {
    throw std::invalid_argument("\"" + *path + "\" holds an ECS entity: a client reads it as a NetId");
  }
}

std::optional<std::string> ReplicaEntities::start(std::shared_ptr<const Schema> schema) {
  schema_ = std::move(schema);
  offsets_.assign(1, 0);
  if (schema_) {
    try {
      for (Binding& declared : bindings_) bind(declared);
    } catch (const std::invalid_argument& mismatch) {
      start(nullptr);
      return mismatch.what();
    }
    for (const ComponentInfo& component : schema_->components)
      offsets_.push_back(offsets_.back() + 1 + component.words());
  }
  reset(state_, NetId::MatchState);
  return std::nullopt;
}

void ReplicaEntities::reset(ReplicaEntity& entity, NetId id) const {
  entity.entities_ = this;
  entity.id_ = id;
  entity.tick_ = 0;
  entity.words_.assign(offsets_.back(), 0);
}

ReplicaEntity* ReplicaEntities::lookUp(NetId id) {
  if (id == NetId::MatchState) return &state_;
  const auto found = entities_.find(id);
  return found == entities_.end() ? nullptr : &found->second;
}

const ReplicaEntity* ReplicaEntities::find(NetId id) const {
  const auto found = entities_.find(id);
  const ReplicaEntity* held = found != entities_.end() ? &found->second : nullptr;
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
      Word* words = copy.words_.data() + offsets_[next - 1];
      words[0] = 1;
      if (!unpack(schema_->components[next - 1].root, in, words + 1)) return std::nullopt;
    }
    if (in.failed()) return std::nullopt;
  }
  return copies;
}

const ReplicaEntities::Binding& ReplicaEntities::binding(const std::type_info& type) const {
  for (const Binding& declared : bindings_) {
    if (*declared.declaration.type == type) return declared;
  }
  throw std::invalid_argument(std::string{"the type "} + type.name() + " was not declared with replicate()");
}

const Word* ReplicaEntities::wordsOf(const ReplicaEntity& entity, std::size_t component) const {
  if (component + 1 >= offsets_.size() || entity.words_[offsets_[component]] == 0) return nullptr;
  return entity.words_.data() + offsets_[component] + 1;
}

bool ReplicaEntities::introduces(const ShownSlots& slots, const Section& section, std::uint64_t tick) const {
  for (const unsigned slot : EachSlot{section.common.present}) {
    const Word id = section.common.ids[slot];
    if (slots.ticks[slot] <= tick && slots.ids[slot] != id && !knows(NetId{id})) return true;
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
    __builtin_prefetch(known[slot]->words_.data());
    __builtin_prefetch(known[slot]->words_.data() + known[slot]->words_.size());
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
    const bool spawned = before != id && hold(id);
    ReplicaEntity* entity = known[slot] ? known[slot] : lookUp(id);
    if (!entity || entity->tick_ > tick) continue;
    entity->tick_ = tick;
    update(*entity, section, slot, !spawned && !changeCallbacks_.empty());
  }
}

bool ReplicaEntities::hold(NetId id) {
  if (id == NetId::MatchState) return false;
  const auto [place, isNew] = entities_.try_emplace(id);
  ReplicaEntity& entity = place->second;
  ++entity.holders_;
  if (isNew) {
    reset(entity, id);
    entity.position_ = static_cast<std::uint32_t>(list_.size());
    list_.push_back(&entity);
    spawns_.push_back(id);
  }
  return isNew;
}

void ReplicaEntities::update(ReplicaEntity& entity, const Section& section, unsigned slot, bool report) {
  auto common = section.common.blocks.begin();
  auto secret = section.secret.blocks.begin();
  for (std::uint32_t component = 0; component + 1 < offsets_.size(); ++component) {
    bool has = false;
    const Word* from = nullptr;
    const auto take = [&](const PageFrame& frame, auto& block) {
      if (block == frame.blocks.end() || block->component != component) return;
      if (hasSlot(block->slots, slot)) {
        has = true;
        from = frame.at(*block, slot);
      }
      ++block;
    };
    take(section.common, common);
    take(section.secret, secret);

    Word* to = entity.words_.data() + offsets_[component];
    Word difference = std::exchange(*to, has ? 1 : 0) ^ (has ? 1 : 0);
    const std::size_t width = has ? offsets_[component + 1] - offsets_[component] - 1 : 0;
    for (std::size_t word = 0; word < width; ++word)
      difference |= std::exchange(to[1 + word], from[word]) ^ from[word];
    if (difference != 0 && report) changes_.push_back({entity.id_, component});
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
  const std::uint32_t position = node.mapped().position_;
  list_[position] = list_.back();
  list_.pop_back();
  if (position < list_.size()) lookUp(list_[position]->id_)->position_ = position;
  // One that came and went within a snapshot was never shown.
  if (std::erase(spawns_, id) == 0) despawns_.push_back({std::move(node), reason});
}

void ReplicaEntities::dropAll(DespawnReason reason) {
  while (!list_.empty()) drop(list_.back()->id_, reason);
  reset(state_, NetId::MatchState);
  confirmedTick_ = 0;
}

void ReplicaEntities::unlistAll() {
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
  for (const Change& change : changes_) {
    const ReplicaEntity* entity = lookUp(change.id);
    if (entity) callEach(error, changeCallbacks_, *entity, schema_->components[change.component]);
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
  const Word* words = entities_->wordsOf(*this, component);
  if (!words) return std::nullopt;
  return FieldView{entities_->schema()->components[component].root, words, entities_};
}

std::optional<FieldView> ReplicaEntity::find(std::string_view component) const {
  const auto index =
      entities_->schema() ? findType(entities_->schema()->components, component) : std::nullopt;
  return index ? find(*index) : std::nullopt;
}

bool ReplicaEntity::read(const std::type_info& type, void* value) const {
  const replication::ReplicaEntities::Binding& binding = entities_->binding(type);
  const Word* words = entities_->wordsOf(*this, binding.component);
  if (words && value) binding.codec->fromWords(words, value, entities_);
  return words != nullptr;
}

std::string ReplicaEntity::nameOf(const std::type_info& type) const {
  return entities_->binding(type).declaration.name();
}

}  // namespace matchwood

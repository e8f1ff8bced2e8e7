#include "replicator/named_entities.hpp"

#include "matchwood/protocol/messages.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::replication {

NetId NamedEntities::idOf(const void* handle) {
  const Entity entity = *static_cast<const Entity*>(handle);
  if (const auto kept = uncaptured_.find(entity.id()); kept != uncaptured_.end()) {
    NetId& given = kept->second.entity.id;
    if (given == NetId::None) given = capture_.issueId();
    if (!dead_.contains(given)) dead_.emplace(given, Dead{kept->second});
    return given;
  }
  const NetId id = capture_.netId(entity);
  if (capture_.knows(id)) {
    if (named_.insert(entity.id()).second) living_.push_back(id);
  } else if (capture_.wasCaptured(id) && !dead_.contains(id)) {
    dead_.emplace(id, Dead{capture_.copyOfCaptured(id), true});
  }
  return id;
}

const NamedEntities::Dead* NamedEntities::beforeDespawn(Entity entity) {
  if (!named_.empty() && named_.contains(entity.id())) {
    const NetId id = capture_.netId(entity);
    const Dead& dead = dead_[id] = {capture_.copyFromWorld(entity)};
    // It may be named again, when the capture no longer knows its id.
    uncaptured_.emplace(entity.id(), dead.copy);
    return &dead;
  }
  if (keepsUncaptured_ && !capture_.wasCaptured(entity)) {
    EntityCopy copy = capture_.copyFromWorld(entity);
    if (copy.entity.audience != Audience::Nobody) uncaptured_.emplace(entity.id(), std::move(copy));
  }
  return nullptr;
}

void NamedEntities::afterCapture() {
  std::swap(beforeCapture_, living_);
  living_.clear();
  // Assigning gives the buckets back, so that clearing does not go on costing what a peak did.
  if (!named_.empty()) named_ = decltype(named_){};
  if (!uncaptured_.empty()) uncaptured_ = decltype(uncaptured_){};
  if (!dead_.empty() || !deadBeforeCapture_.empty()) deadBeforeCapture_ = std::exchange(dead_, {});
}

void NamedEntities::clear() {
  dead_.clear();
  living_.clear();
  afterCapture();
}

const NamedEntities::Dead* NamedEntities::findDead(NetId id) const {
  for (const auto* kept : {&dead_, &deadBeforeCapture_}) {
    if (const auto found = kept->find(id); found != kept->end()) return &found->second;
  }
  return nullptr;
}

void packCopy(const EntityCopy& copy, ComponentSet visible, const std::vector<ComponentInfo>& components,
              std::vector<std::uint8_t>& out) {
  constexpr std::size_t framingBytes = 8;  // at most, for the id and for each component
  const std::size_t start = out.size();
  out.resize(start + copy.words.size() * sizeof(Word) + (copy.entity.components.count() + 2) * framingBytes);
  BitWriter bits{std::span{out}.subspan(start)};
  bits.writeGolomb(static_cast<Word>(copy.entity.id), copyIdOrder);
  const Word* words = copy.words.data();
  std::uint32_t next = 0;
  for (std::uint32_t component = 0; component < components.size(); ++component) {
    if (!copy.entity.components[component]) continue;
    if (visible[component]) {
      bits.writeGolomb(component + 1 - std::exchange(next, component + 1));
      pack(components[component].root, words, bits);
    }
    words += components[component].words();
  }
  bits.writeGolomb(0);
  out.resize(start + bits.finish().size());
}

}  // namespace matchwood::replication

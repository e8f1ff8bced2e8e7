#include "replicator/named_entities.hpp"

namespace matchwood::replication {

EntitySerial NamedEntities::name(Entity entity) {
  if (const auto kept = uncaptured_.find(entity.id()); kept != uncaptured_.end()) {
    EntitySerial& given = kept->second.entity.serial;
    if (given == EntitySerial::None) given = capture_.issueSerial();
    if (!dead_.contains(given)) dead_.emplace(given, Dead{kept->second});
    return given;
  }
  const EntitySerial serial = capture_.serialOf(entity);
  if (capture_.find(serial)) {
    if (named_.insert(entity.id()).second) living_.push_back(serial);
  } else if (capture_.wasCaptured(serial) && !dead_.contains(serial)) {
    dead_.emplace(serial, Dead{capture_.copyOfCaptured(serial), true});
  }
  return serial;
}

NetId NamedEntities::fromId(NetId id) {
  const CapturedEntity* captured = capture_.find(id);
  return captured ? asWord(name(captured->entity)) : NetId::None;
}

EntityCopy NamedEntities::keep(EntityCopy copy) {
  if (const CapturedEntity* parent = capture_.find(copy.parent)) name(parent->entity);
  return copy;
}

const NamedEntities::Dead* NamedEntities::beforeDespawn(Entity entity) {
  if (!named_.empty() && named_.contains(entity.id())) {
    const EntitySerial serial = capture_.serialOf(entity);
    const Dead& dead = dead_[serial] = {keep(capture_.copyFromWorld(entity))};
    // It may be named again, when the capture no longer knows its serial.
    uncaptured_.emplace(entity.id(), dead.copy);
    return &dead;
  }
  if (keepsUncaptured_ && !capture_.wasCaptured(entity)) {
    EntityCopy copy = capture_.copyFromWorld(entity);
    if (copy.entity.isSent()) uncaptured_.emplace(entity.id(), keep(std::move(copy)));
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

const NamedEntities::Dead* NamedEntities::findDead(EntitySerial serial) const {
  for (const auto* kept : {&dead_, &deadBeforeCapture_}) {
    if (const auto found = kept->find(serial); found != kept->end()) return &found->second;
  }
  return nullptr;
}

}  // namespace matchwood::replication

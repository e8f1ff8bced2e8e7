#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {

void Relations::unlink(std::uint32_t index) noexcept {
  Links& child = links_[index];
  if (child.parent == noIndex) return;
  Links& parent = links_[child.parent];
  (child.previous == noIndex ? parent.firstChild : links_[child.previous].next) = child.next;
  (child.next == noIndex ? parent.lastChild : links_[child.next].previous) = child.previous;
  child.parent = child.previous = child.next = noIndex;
  --childCount_;
}

bool Relations::setParent(std::uint32_t child, std::uint32_t parent) {
  if (parent != noIndex) (void)links_[parent];  // whatever can fail comes before the first change
  std::uint32_t above = parent;
  while (links_[child].firstChild != noIndex && above != noIndex && above != child)
    above = links_[above].parent;
  if (above == child) return false;
  unlink(child);
  if (parent == noIndex) return true;
  const std::uint32_t previous = std::exchange(links_[parent].lastChild, child);
  links_[child].parent = parent;
  links_[child].previous = previous;
  (previous == noIndex ? links_[parent].firstChild : links_[previous].next) = child;
  ++childCount_;
  return true;
}

std::uint32_t Relations::indexOf(Uid uid) const {
  const auto found = byUid_.find(uid);
  return found == byUid_.end() ? noIndex : found->second;
}

Uid Relations::unusedUid() {
  Uid uid{};
  while (uid == Uid{} || byUid_.contains(uid)) uid = Uid{uidSource_()};
  return uid;
}

void Relations::setUid(std::uint32_t index, Uid uid) {
  Uid& held = uids_[index];
  byUid_.emplace(uid, index);
  held = uid;
}

void Relations::forget(std::uint32_t index) noexcept {
  if (links_.find(index) != nullptr) unlink(index);
  if (uidAt(index)) byUid_.erase(std::exchange(uids_[index], Uid{}));
}

void Relations::clear() noexcept { uidSource_ = std::exchange(*this, {}).uidSource_; }

void Relations::trim() {
  links_.trim();
  uids_.trim();
  trimBuckets(byUid_);
}

}  // namespace ecs_detail

using namespace ecs_detail;

void Entities::setParent(Entity child, Entity parent) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "setParent");
  scene.liveTable(child, "setParent");
  if (parent) scene.liveTable(parent, "setParent");
  scene.watched = true;
  ++scene.relinks;
  if (!scene.relations.setParent(child.index(), parent ? parent.index() : noIndex)) {
    misuse({"setParent on ", label(scene), ": entity ", std::to_string(child.index()),
            " would be its own ancestor, through entity ", std::to_string(parent.index())});
  }
}

Entity Entities::parentOf(Entity child) const {
  const Scene& scene = reached(directory_);
  scene.liveTable(child, "parentOf");
  const std::uint32_t parent = scene.relations.linksAt(child.index()).parent;
  return parent == noIndex ? Entity{} : scene.entityAt(parent);
}

std::vector<Entity> Entities::childrenOf(Entity parent) const {
  const Scene& scene = reached(directory_);
  scene.liveTable(parent, "childrenOf");
  const Relations& relations = scene.relations;
  std::vector<Entity> children;
  for (auto index = relations.linksAt(parent.index()).firstChild; index != noIndex;
       index = relations.linksAt(index).next) {
    children.push_back(scene.entityAt(index));
  }
  return children;
}

std::size_t Entities::childCount() const { return reached(directory_).relations.childCount(); }

Uid Entities::uidOf(Entity entity) {
  Scene& scene = sceneOf(directory_);
  checkUsable(scene, "uidOf");
  scene.liveTable(entity, "uidOf");
  if (const auto existing = scene.relations.uidAt(entity.index())) return *existing;
  const Uid uid = scene.relations.unusedUid();
  restoreUid(entity, uid);
  return uid;
}

std::optional<Uid> Entities::existingUid(Entity entity) const {
  const Scene& scene = reached(directory_);
  return alive(entity) ? scene.relations.uidAt(entity.index()) : std::nullopt;
}

Entity Entities::findByUid(Uid uid) const {
  const Scene& scene = reached(directory_);
  const std::uint32_t index = scene.relations.indexOf(uid);
  return index == noIndex ? Entity{} : scene.entityAt(index);
}

void Entities::restoreUid(Entity entity, Uid uid) {
  Scene& scene = sceneOf(directory_);
  checkUsable(scene, "restoreUid");
  scene.liveTable(entity, "restoreUid");
  if (uid == Uid{} || existingUid(entity) || findByUid(uid)) {
    misuse({"restoreUid on ", label(scene), ": the UID is zero or taken, or the entity has one"});
  }
  scene.relations.setUid(entity.index(), uid);
  scene.watched = true;
}

}  // namespace matchwood

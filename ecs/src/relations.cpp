// Parents and children, and UIDs: side tables that cost nothing until a scene uses them.
#include "storage.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

void unlinkFromParent(std::vector<Links>& links, std::uint32_t index) noexcept {
  Links& child = links[index];
  if (child.parent == noIndex) return;
  Links& parent = links[child.parent];
  (child.previous == noIndex ? parent.firstChild : links[child.previous].next) = child.next;
  (child.next == noIndex ? parent.lastChild : links[child.next].previous) = child.previous;
  child.parent = child.previous = child.next = noIndex;
}

void linkToParent(std::vector<Links>& links, std::uint32_t index, std::uint32_t parentIndex) noexcept {
  Links& parent = links[parentIndex];
  links[index].parent = parentIndex;
  links[index].previous = parent.lastChild;
  (parent.lastChild == noIndex ? parent.firstChild : links[parent.lastChild].next) = index;
  parent.lastChild = index;
}

bool isAncestorOrSelf(const std::vector<Links>& links, std::uint32_t ancestor, std::uint32_t index) {
  if (links[ancestor].firstChild == noIndex) return ancestor == index;
  while (index != noIndex && index != ancestor) index = links[index].parent;
  return index == ancestor;
}

void assignUid(Scene& scene, std::uint32_t index, Uid uid) {
  Relations& relations = scene.relations;
  if (index >= relations.uids.size()) relations.uids.resize(scene.slotCount);
  relations.byUid.emplace(uid, index);
  relations.uids[index] = uid;
  scene.watched = true;
}

}  // namespace

std::optional<Uid> uidAt(const Scene& scene, std::uint32_t index) {
  const std::vector<Uid>& uids = scene.relations.uids;
  if (index >= uids.size() || uids[index] == Uid{}) return std::nullopt;
  return uids[index];
}

void forgetRelations(Scene& scene, std::uint32_t index) noexcept {
  Relations& relations = scene.relations;
  if (index < relations.links.size()) unlinkFromParent(relations.links, index);
  if (uidAt(scene, index)) relations.byUid.erase(std::exchange(relations.uids[index], Uid{}));
}

}  // namespace ecs_detail

using namespace ecs_detail;

void Entities::setParent(Entity child, Entity parent) {
  Scene& scene = sceneOf(directory_);
  checkStructural(scene, "setParent");
  liveSlot(scene, child, "setParent");
  if (parent) liveSlot(scene, parent, "setParent");
  std::vector<Links>& links = scene.relations.links;
  if (links.size() < scene.slotCount) links.resize(scene.slotCount);
  scene.watched = true;
  if (parent && isAncestorOrSelf(links, child.index(), parent.index())) {
    misuse({"setParent on ", label(scene), ": entity ", std::to_string(child.index()),
            " would be its own ancestor, through entity ", std::to_string(parent.index())});
  }
  unlinkFromParent(links, child.index());
  if (parent) linkToParent(links, child.index(), parent.index());
}

Entity Entities::parentOf(Entity child) const {
  const Scene& scene = reached(directory_);
  liveSlot(scene, child, "parentOf");
  const auto& links = scene.relations.links;
  if (child.index() >= links.size() || links[child.index()].parent == noIndex) return {};
  return scene.entityAt(links[child.index()].parent);
}

std::vector<Entity> Entities::childrenOf(Entity parent) const {
  const Scene& scene = reached(directory_);
  liveSlot(scene, parent, "childrenOf");
  const auto& links = scene.relations.links;
  std::vector<Entity> children;
  if (parent.index() >= links.size()) return children;
  for (auto index = links[parent.index()].firstChild; index != noIndex; index = links[index].next) {
    children.push_back(scene.entityAt(index));
  }
  return children;
}

Uid Entities::uidOf(Entity entity) {
  Scene& scene = sceneOf(directory_);
  checkUsable(scene, "uidOf");
  liveSlot(scene, entity, "uidOf");
  if (const auto existing = uidAt(scene, entity.index())) return *existing;
  Uid uid{};
  while (uid == Uid{} || scene.relations.byUid.contains(uid)) uid = Uid{scene.relations.uidSource()};
  assignUid(scene, entity.index(), uid);
  return uid;
}

std::optional<Uid> Entities::existingUid(Entity entity) const {
  const Scene& scene = reached(directory_);
  return alive(entity) ? uidAt(scene, entity.index()) : std::nullopt;
}

Entity Entities::findByUid(Uid uid) const {
  const Scene& scene = reached(directory_);
  const auto found = scene.relations.byUid.find(uid);
  return found == scene.relations.byUid.end() ? Entity{} : scene.entityAt(found->second);
}

void Entities::restoreUid(Entity entity, Uid uid) {
  Scene& scene = sceneOf(directory_);
  checkUsable(scene, "restoreUid");
  liveSlot(scene, entity, "restoreUid");
  if (uid == Uid{} || existingUid(entity) || findByUid(uid)) {
    misuse({"restoreUid on ", label(scene), ": the UID is zero or taken, or the entity has one"});
  }
  assignUid(scene, entity.index(), uid);
}

}  // namespace matchwood

// Taking a scene's image, and restoring one.
#include <matchwood/ecs/image.hpp>

#include <algorithm>

#include "scene.hpp"

namespace matchwood::ecs_detail {
namespace {

void expectOfImage(bool holds, std::string_view fault) {
  if (!holds) misuse({fault});
}

SceneImage::Source sourceOf(const Random::State& state) {
  return {state.seed.kind(), state.seed.words(), state.draws};
}

Random::State stateOf(const SceneImage::Source& source) {
  expectOfImage(source.kind <= Seed::Kind::SplitMix, "a random source is of an unknown kind");
  return {{source.kind, source.words}, source.draws};
}

void checkFreeLists(const SceneImage& image) {
  constexpr std::size_t mostUnused = std::size_t{1} << 24U;
  const std::size_t count = image.slots.size();
  expectOfImage(image.slotCapacity >= count && image.slotCapacity <= 2 * count + mostUnused,
                "its slots do not fit their room");
  std::vector<bool> listed(count);
  for (const std::uint32_t first : {image.firstFree, image.firstSpare}) {
    for (std::uint32_t index = first; index != noIndex; index = image.slots[index].row) {
      expectOfImage(index < count && !listed[index] && image.slots[index].table == 0 &&
                        image.slots[index].generation != UINT16_MAX,
                    "a list of free slots is broken");
      listed[index] = true;
    }
  }
}

std::vector<std::vector<Entity>> rowsOf(const SceneImage& image, std::size_t tables, std::uint64_t uid) {
  std::vector<std::vector<Entity>> rows(tables);
  for (const Slot& slot : image.slots) {
    expectOfImage(slot.table <= tables, "an entity is in no table");
    if (slot.table != 0) rows[slot.table - 1].emplace_back();
  }
  for (std::uint32_t index = 0; index < image.slots.size(); ++index) {
    const Slot& slot = image.slots[index];
    if (slot.table == 0) continue;
    std::vector<Entity>& table = rows[slot.table - 1];
    expectOfImage(slot.row < table.size() && !table[slot.row] && slot.generation != UINT16_MAX,
                  "an entity has no row of its own");
    table[slot.row] = {uid, index, slot.generation};
  }
  return rows;
}

const Archetype& exactArchetype(const Scene& scene, std::span<const Requirement> types) {
  Types present;
  for (const Requirement& each : types) present.push_back(each.type);
  return scene.family->registry.archetypeOf(std::move(present), {});
}

void restoreRelations(Scene& scene, const SceneImage& image) {
  const auto isLive = [&](std::uint32_t index) {
    return index < scene.slotCount && scene.slots[index].table != 0;
  };
  Relations& relations = scene.relations;
  for (const auto [child, parent] : image.links) {
    expectOfImage(isLive(child) && isLive(parent) && child != parent &&
                      relations.linksAt(child).parent == noIndex && relations.setParent(child, parent),
                  "its parents and children do not form trees");
  }
  for (const auto [index, uid] : image.uids) {
    expectOfImage(
        isLive(index) && uid != Uid{} && !relations.uidAt(index) && relations.indexOf(uid) == noIndex,
        "a UID is not that of one entity");
    relations.setUid(index, uid);
  }
  relations.uidSource() = Random{stateOf(image.uidSource)};
  scene.watched = scene.watched || !image.links.empty() || !image.uids.empty();
}

void addWires(std::vector<Wire>& wires, const ListenerList& list, std::string_view what) {
  for (const std::shared_ptr<Listener>& listener : list.all()) {
    if (listener->active && !listener->ofHost)
      wires.push_back({std::string{what}, reinterpret_cast<std::uintptr_t>(listener.get()), listener});
  }
}

}  // namespace

void Storage::writeSlots(SceneImage& image) const {
  image.slots.assign(slots, slots + slotCount);
  image.slotCapacity = slotCapacity_;
  image.firstFree = firstFree_;
  image.firstSpare = firstSpare_;
  image.spareFrom = spareFrom_;
  image.highest = highest_;
  image.generationByRun = generationByRun_;
}

void Storage::dropTables() noexcept {
  dropAllRows();
  forgetEdges();
  for (std::size_t index = 1; index < tableList_.size(); ++index) delete &table(index);
  tableList_.resize(1);
  tableByArchetype_.clear();
}

void Storage::appendDefaults(const Archetype& archetype, std::span<const Entity> entities,
                             std::span<Slot> placed) {
  Table& into = tableOf(archetype);
  growTable(into, into.size + entities.size());
  into.rearrangedIn = era++;
  for (const Entity entity : entities) {
    constructRequired(into, table(0), {});
    placed[entity.index()] = {into.size, into.index, entity.generation()};
    into.entities[into.size++] = entity;
  }
}

void Storage::readSlots(const SceneImage& image, std::span<const Slot> placed) {
  generationByRun_ = image.generationByRun;
  resizeSlots(std::max<std::size_t>(image.slotCapacity, 1));
  slotCapacity_ = image.slotCapacity;
  slotCount = static_cast<std::uint32_t>(placed.size());
  std::ranges::copy(placed, slots);
  entityCount_ = placed.size() - std::ranges::count(placed, 0, &Slot::table);
  firstFree_ = image.firstFree;
  firstSpare_ = image.firstSpare;
  spareFrom_ = image.spareFrom;
  highest_ = image.highest;
}

bool isAtRest(const World& world) {
  Scene& scene = Scene::of(world);
  return (scene.mounted() || scene.state == WorldState::Stopped) && !scene.life.inStartup() &&
         Scene::queueOf(scene.commands).empty() && Scene::queueOf(scene.events).empty() &&
         scene.outbox.empty() && scene.transitions.empty() && scene.managerQueue.empty();
}

SceneImage imageOf(const World& world) {
  Scene& scene = Scene::of(world);
  Relations& relations = scene.relations;
  SceneImage image;
  scene.writeSlots(image);
  for (std::uint32_t parent = 0; image.links.size() < relations.childCount(); ++parent) {
    for (auto child = relations.linksAt(parent).firstChild; child != noIndex;
         child = relations.linksAt(child).next)
      image.links.push_back({child, parent});
  }
  for (std::uint32_t index = 0; image.uids.size() < relations.uidCount(); ++index) {
    if (const std::optional<Uid> uid = relations.uidAt(index)) image.uids.push_back({index, *uid});
  }
  image.seed = sourceOf({scene.seed});
  image.random = sourceOf(scene.random.state());
  image.uidSource = sourceOf(relations.uidSource().state());
  image.childSeedUses = scene.childSeeds.uses();
  image.childSeedEra = scene.childSeeds.era();
  image.tick = scene.time.tick;
  image.ticksSinceTrim = scene.ticksSinceTrim;
  image.state = scene.state;
  return image;
}

std::vector<TableRows> tablesOf(const World& world) {
  const Scene& scene = Scene::of(world);
  std::vector<TableRows> tables;
  for (std::size_t index = 1; index < scene.allTables().size(); ++index) {
    const Table& table = scene.table(index);
    tables.push_back({table.archetype->types, {table.entities, table.size}});
  }
  return tables;
}

std::vector<std::vector<Entity>> restoreImage(World& world, const SceneImage& image,
                                              std::span<const std::vector<Requirement>> tables) {
  Scene& scene = Scene::of(world);
  checkStructural(scene, "Restoring");
  expectOfImage(image.state == WorldState::Running || image.state == WorldState::Paused ||
                    image.state == WorldState::Stopped,
                "its world is in no state to go on from");
  checkFreeLists(image);
  std::vector<std::vector<Entity>> rows = rowsOf(image, tables.size(), scene.uid());

  Scene::queueOf(scene.commands).clear();
  Scene::queueOf(scene.events).clear();
  scene.queries.forgetChanges();
  scene.queries.forgetTables();
  scene.systems.forgetEvents();
  scene.relations.clear();
  scene.dropTables();

  // Two of the image's tables are one here if they differed by a type that is gone.
  std::vector<Slot> placed = image.slots;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    for (const Requirement& each : tables[index]) each.type->constructDefault = each.construct;
    scene.appendDefaults(exactArchetype(scene, tables[index]), rows[index], placed);
  }
  scene.readSlots(image, placed);
  restoreRelations(scene, image);
  scene.seed = stateOf(image.seed).seed;
  scene.random = Random{stateOf(image.random)};
  scene.childSeeds = {image.childSeedUses, image.childSeedEra};
  scene.time.tick = image.tick;
  scene.ticksSinceTrim = image.ticksSinceTrim;
  scene.state = image.state;
  return rows;
}

TypeList sharedListOf(const World& world, std::span<const Requirement> types) {
  return exactArchetype(Scene::of(world), types).types;
}

void finishStartup(World& world) {
  Scene& scene = Scene::of(world);
  for (bool held = true; held;) {
    held = scene.life.releaseHolds();
    settle(*scene.group);
  }
}

std::vector<Backlog> backlogsOf(const World& world) {
  std::vector<Backlog> backlogs;
  std::vector<Unread> unread;
  Scene::of(world).queries.compareValues(true);
  for (const auto& entry : Scene::of(world).systems.entries()) {
    unread.clear();
    entry->spec.body.runner->listUnread(unread);
    for (const RunnerBox& condition : entry->spec.conditions) condition.runner->listUnread(unread);
    for (const Unread& each : unread) {
      Backlog& backlog = backlogs.emplace_back(Backlog{each, entry->spec.name});
      if (each.changes == nullptr) continue;
      backlog.change = each.changes->change;
      backlog.entities = each.changes->arriving;
    }
  }
  return backlogs;
}

void addChanges(const Backlog& backlog, std::span<const Entity> entities) {
  ChangeTracker& tracker = *backlog.changes;
  for (const Entity entity : entities) {
    if (isDeparture(tracker.change)) {
      tracker.arriving.push_back(entity);
      continue;
    }
    expectOfImage(tracker.query->scene->alive(entity) && tracker.positions.valueAt(entity.index()) == 0,
                  "a system is to hear of an entity that is gone, or of one twice");
    addArrival(tracker, entity);
  }
}

void acceptValues(World& world) { Scene::of(world).queries.compareValues(false); }

std::vector<BoundResource> resourcesOf(const World& world) {
  std::vector<BoundResource> resources;
  for (const auto& binding : Scene::of(world).bindings.all())
    resources.push_back({binding->type, binding->name, binding->instance.load()});
  return resources;
}

std::vector<std::string> childNamesOf(const World& world) {
  std::vector<std::string> names;
  for (const auto& child : Scene::of(world).children.all()) names.push_back(child->name());
  return names;
}

std::uint64_t rootUidOf(const World& world) { return Scene::of(world).family->root->uid(); }

std::vector<Wire> wiringOf(const World& world) {
  Scene& scene = Scene::of(world);
  std::vector<Wire> wires;
  for (const auto& entry : scene.systems.entries()) {
    if (!entry->removed)
      wires.push_back({"the system \"" + entry->spec.name + '"', static_cast<std::uint64_t>(entry->id)});
  }
  addWires(wires, scene.observers, "an observer");
  addWires(wires, scene.systems.beforeTick, "a beforeTick hook");
  addWires(wires, scene.systems.afterTick, "an afterTick hook");
  for (const ListenerList& list : scene.hooks.lists()) addWires(wires, list, "a removal hook");
  for (const ListenerList& list : scene.life.allCallbacks()) addWires(wires, list, "a lifecycle callback");
  for (const Mutation kind : {SpawnMutation, InsertMutation, RemoveMutation, DespawnMutation})
    addWires(wires, scene.group->mutationHooks.of(kind), "a mutation hook");
  return wires;
}

}  // namespace matchwood::ecs_detail

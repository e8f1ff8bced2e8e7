// Loading and applying. A file is read twice: into scratch objects, to find every fault, and then for real.
#include <algorithm>
#include <map>
#include <unordered_set>

#include "saving/columns.hpp"

namespace matchwood {
namespace saving {
namespace {

/// Value-initialized objects of a declared type.
struct Objects {
  Objects(const RegisteredType& type, std::size_t count)
      : owner{type.access->makeDefaults(count)}, places{placesFrom(owner.get(), type.root.size, count)} {}

  std::shared_ptr<void> owner;
  Places places;
};

class SceneLoader {
 public:
  /// Throws SceneFileError for anything that would go wrong later.
  SceneLoader(World& world, const Plan& plan, std::span<const std::uint8_t> bytes)
      : world_{world},
        plan_{plan},
        file_{openFile(sceneFormat, bytes)},
        scene_{verifiedBody<saved::Scene>(file_)},
        entities_(scene_.uids()->size()) {
    checkUids();
    checkFamilies();
    checkValues();
    if (scene_.random() && Seed::Kind{scene_.random()->kind()} > Seed::Kind::SplitMix)
      refuseDamaged("its random source is of an unknown kind");
  }

  void replace() {
    world_.flush();  // throws, before anything has changed, inside a hook or a query's loop
    attempt([&] { world_.reset(RemovalReason::SceneReplace); });
    for (const RegisteredType* resource : plan_.resources) {
      if (isOwned(world_, *resource)) resetFields(*resource);
    }
    if (plan_.coversRandom) restoreRandom();
    merge();
  }

  std::vector<Entity> merge() {
    world_.flush();
    findOrSpawn();
    for (const auto& [resource, column] : resources_) {
      if (!isOwned(world_, *resource)) resource->access->bindDefault(world_, resource->boundAs);
      reader().read(*column, resource->root, {placeOf(*resource)}, resource->root.name);
    }
    fillEntities();
    for (flatbuffers::uoffset_t i = 0; i < scene_.children()->size(); ++i) {
      const Entity child = entities_[scene_.children()->Get(i)];
      const Entity parent = entities_[scene_.parents()->Get(i)];
      if (world_.alive(child) && world_.alive(parent)) world_.setParent(child, parent);
    }
    if (errors_.size() == 1) std::rethrow_exception(errors_.front());
    if (!errors_.empty()) throw AggregateError{errors_};
    return entities_;
  }

 private:
  void restoreRandom() {
    Random::State state;
    if (file_.version == 1) {
      state.seed = {Seed::Kind::SplitMix, {scene_.split_mix()}};
    } else if (const saved::Source* from = scene_.random()) {
      state = {{Seed::Kind{from->kind()}, {from->key0(), from->key1(), from->key2(), from->key3()}},
               from->draws()};
    } else {
      return;
    }
    // One draw of SplitMix gives away all the others, so where there are secrets it only keys the cipher.
    if (state.seed.kind() == Seed::Kind::SplitMix && world_.seed().kind() == Seed::Kind::Secret)
      state.seed = {Seed::Kind::Secret, state.seed.words()};
    world_.random() = Random{state};
  }

  void checkUids() const {
    checkAligned(*scene_.uids());
    std::unordered_set<std::uint64_t> seen;
    for (const std::uint64_t uid : *scene_.uids()) {
      if (uid != 0 && !seen.insert(uid).second) refuseDamaged("two entities share a UID");
    }
  }

  /// No child has been listed before, as a child or as a parent, so there is no cycle.
  void checkFamilies() const {
    if (scene_.children()->size() != scene_.parents()->size()) refuseDamaged("a child has no parent");
    std::vector<bool> listed(entities_.size());
    for (flatbuffers::uoffset_t i = 0; i < scene_.children()->size(); ++i) {
      const std::uint32_t child = scene_.children()->Get(i);
      const std::uint32_t parent = scene_.parents()->Get(i);
      if (std::max(child, parent) >= listed.size() || child == parent || listed[child]) {
        refuseDamaged("its parents and children do not form trees");
      }
      listed[child] = listed[parent] = true;
    }
  }

  void checkValues() {
    ColumnReader trial = reader();
    std::set<std::string> names;
    const auto check = [&](const auto& types, const saved::Column& column, std::size_t count) {
      const std::string name = column.name()->str();
      if (!names.insert(name).second) refuseDamaged("it has \"" + name + "\" twice");
      const auto found = std::ranges::find(types, name, &RegisteredType::name);
      const RegisteredType* type = found == types.end() ? nullptr : *found;
      if (type) {
        trial.read(column, type->root, Objects{*type, count}.places, name);
      } else {
        trial.checkRetired(name);
      }
      return type;
    };
    for (const saved::Component* saved : *scene_.components()) {
      std::int64_t previous = -1;
      for (const std::uint32_t number : *saved->entities()) {
        if (number <= std::exchange(previous, number) || number >= entities_.size())
          refuseDamaged("a component belongs to no entity");
      }
      const auto* type = check(plan_.components, *saved->values(), saved->entities()->size());
      const bool isForOthers = scene_.origin() != 0 && scene_.origin() != originOf(world_);
      if (type && !(isForOthers && plan_.ofPlayers.contains(type))) components_.emplace_back(type, saved);
    }
    for (const saved::Column* column : *scene_.resources()) {
      if (const auto* type = check(plan_.resources, *column, 1)) resources_.emplace_back(type, column);
    }
  }

  /// Sets a resource's declared fields to their defaults, and keeps its other members.
  void resetFields(const RegisteredType& resource) {
    flatbuffers::FlatBufferBuilder builder;
    ColumnWriter writer{builder, [](Entity) { return 0; }};
    builder.Finish(writer.write(resource.root, Objects{resource, 1}.places));
    ColumnReader{[](std::uint64_t) { return Entity{}; }, plan_.retired, builder.GetSize()}.read(
        *flatbuffers::GetRoot<saved::Column>(builder.GetBufferPointer()), resource.root, {placeOf(resource)},
        resource.root.name);
  }

  void findOrSpawn() {
    for (flatbuffers::uoffset_t number = 0; number < entities_.size(); ++number) {
      const Uid uid{scene_.uids()->Get(number)};
      Entity& entity = entities_[number] = world_.findByUid(uid);
      if (entity) {
        world_.setParent(entity, {});
        continue;
      }
      // Reserved first, so that the handle is known even if a mutation hook throws.
      entity = world_.commands().spawn();
      attempt([&] { world_.flush(); });
      if (uid != Uid{} && world_.alive(entity) && !world_.existingUid(entity)) world_.restoreUid(entity, uid);
    }
  }

  /// Reads into the components that are there, and then adds the others, an entity at a time.
  void fillEntities() {
    struct Addition {
      std::uint32_t number;
      const RegisteredType* type;
      void* value;
    };
    std::vector<Addition> additions;
    std::vector<Objects> staged;
    // A C++ type that is declared under two names has two columns, which fill one object.
    std::map<const TypeAccess*, Places> placesByNumber;
    for (const auto& [type, saved] : components_) {
      Places& places = staged.emplace_back(*type, saved->entities()->size()).places;
      Places& chosen = placesByNumber.try_emplace(type->access, entities_.size()).first->second;
      for (flatbuffers::uoffset_t i = 0; i < places.size(); ++i) {
        const std::uint32_t number = saved->entities()->Get(i);
        std::byte*& place = chosen[number];
        if (!place) place = static_cast<std::byte*>(type->access->findToWrite(world_, entities_[number]));
        if (!place) additions.push_back({number, type, place = places[i]});
        places[i] = place;
      }
      reader().read(*saved->values(), type->root, places, type->root.name);
    }
    std::ranges::stable_sort(additions, {}, &Addition::number);
    for (const Addition& each : additions) {
      if (world_.alive(entities_[each.number]))
        attempt([&] { each.type->access->add(world_, entities_[each.number], each.value); });
    }
  }

  /// A hook that throws does not leave the scene half loaded.
  template <class F>
  void attempt(F step) {
    try {
      step();
    } catch (...) {
      errors_.push_back(std::current_exception());
    }
  }

  [[nodiscard]] ColumnReader reader() const {
    const auto numbered = [this](std::uint64_t number) -> std::optional<Entity> {
      if (number > entities_.size()) return std::nullopt;
      return number == 0 ? Entity{} : entities_[number - 1];
    };
    return {numbered, plan_.retired, file_.body.size()};
  }
  std::byte* placeOf(const RegisteredType& resource) {
    return static_cast<std::byte*>(resource.access->get(world_, resource.boundAs));
  }

  World& world_;
  const Plan& plan_;
  OpenFile file_;
  const saved::Scene& scene_;
  std::vector<Entity> entities_;
  std::vector<std::pair<const RegisteredType*, const saved::Component*>> components_;
  std::vector<std::pair<const RegisteredType*, const saved::Column*>> resources_;
  std::vector<std::exception_ptr> errors_;
};

}  // namespace
}  // namespace saving

void SceneSerializer::load(std::span<const std::uint8_t> bytes) {
  saving::SceneLoader{*world_, plan(), bytes}.replace();
}

std::vector<Entity> SceneSerializer::apply(std::span<const std::uint8_t> bytes) {
  return saving::SceneLoader{*world_, plan(), bytes}.merge();
}

}  // namespace matchwood

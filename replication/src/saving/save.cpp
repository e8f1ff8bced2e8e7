// Declaring what is saved, and saving it.
#include <algorithm>

#include "saving/columns.hpp"

namespace matchwood {
namespace saving {
namespace {

[[noreturn]] void refuseDeclaration(const std::string& path, const char* why) {
  throw std::invalid_argument{"Saving \"" + path + "\": " + why};
}

void checkMembers(const Member& member, const std::string& path) {
  if (member.native == Native::Struct && member.children.empty()) {
    refuseDeclaration(path,
                      "it has no fields, so nothing of it would be saved. List them, for a member with of()");
  }
  if (member.native == Native::Entity && member.size != sizeof(Entity)) {
    refuseDeclaration(path, "it looks like an entity handle, but is not an Entity");
  }
  const bool isList = member.list != nullptr || member.keyed != nullptr || member.native == Native::Array;
  std::set<std::string> names;
  for (const Member& child : member.children) {
    const std::string childPath = isList ? path : std::string{path}.append(".").append(child.name);
    if (!names.insert(child.name).second) refuseDeclaration(childPath, "it is declared twice");
    // Which alternative is held is saved, even if there is nothing in it.
    if (member.native != Native::Variant || !child.isEmpty) checkMembers(child, childPath);
  }
}

void checkAllDeclared(const World& world, const Plan& plan, std::span<const Entity> samples) {
  std::set<std::string> missing;
  for (const Entity entity : samples) {
    for (const ComponentType* type : world.componentsOf(entity)) {
      if (plan.skipped.contains(type)) continue;
      if (std::ranges::none_of(plan.components, [&](const auto* each) { return each->key == type; })) {
        missing.insert("component " + std::string{type->name});
      }
    }
  }
  for (const Resources::Key& key : world.resources().owned()) {
    if (key.type == &typeKey<SceneSerializer> || plan.skipped.contains(key.type)) continue;
    if (std::ranges::none_of(plan.resources, [&](const auto* each) {
          return each->key == key.type && each->boundAs == key.name;
        })) {
      missing.insert("resource " + std::string{key.type->name} + (key.name.empty() ? "" : " ") +
                     std::string{key.name});
    }
  }
  if (missing.empty()) return;
  std::string message = "Saving would lose what is not declared. Declare or skip():";
  for (const std::string& each : missing) message += " " + each + ";";
  message.pop_back();
  throw std::invalid_argument{message};
}

/// They come first in every game's registry.
std::span<const RegisteredType> builtIns() {
  static const GameTypes none;
  return none.registry().all();
}

/// One whose name the serializer's own types have taken is left to them.
void addBuiltIns(Plan& plan, std::span<const RegisteredType> own) {
  for (const RegisteredType& type : builtIns()) {
    if (std::ranges::count(own, type.name(), &RegisteredType::name) > 0) continue;
    const bool namesPlayers =
        *type.type == typeid(Owner) || *type.type == typeid(Borrowed) || *type.type == typeid(Viewers);
    if (namesPlayers && (plan.skipped.contains(&componentType<Owner>) || plan.skipped.contains(type.key))) {
      plan.skipped.insert(type.key);
      plan.retired.insert(type.name());
      continue;
    }
    plan.components.push_back(&type);
    if (namesPlayers) plan.ofPlayers.insert(&type);
  }
}

class SceneWriter {
 public:
  SceneWriter(World& world, const Plan& plan) : world_{world}, plan_{plan} {
    // In the order that queries visit them, which loading then keeps within each table.
    std::vector<Entity> samples;
    world.query<>().chunks([&](std::span<const Entity> run) {
      samples.push_back(run.front());
      entities_.insert(entities_.end(), run.begin(), run.end());
    });
    checkAllDeclared(world, plan, samples);
    for (std::uint32_t number = 0; number < entities_.size(); ++number) {
      const std::uint32_t index = entities_[number].index();
      if (index >= numberByIndex_.size()) numberByIndex_.resize(index + 1);
      numberByIndex_[index] = number + 1;
    }
  }

  std::span<const std::uint8_t> write() {
    std::vector<std::uint64_t> uids;
    uids.reserve(entities_.size());
    for (const Entity entity : entities_)
      uids.push_back(static_cast<std::uint64_t>(world_.existingUid(entity).value_or(Uid{})));
    const auto components = writeComponents();
    const auto resources = writeResources();
    listFamilies();
    const auto random = plan_.coversRandom ? writeRandom() : 0;
    builder_.Finish(saved::CreateSceneDirect(builder_, &uids, &components, &resources, &children_, &parents_,
                                             0, random, originOf(world_)));
    return {builder_.GetBufferPointer(), builder_.GetSize()};
  }

 private:
  flatbuffers::Offset<saved::Source> writeRandom() {
    const Random::State state = world_.random().state();
    const Seed::Words& key = state.seed.words();
    return saved::CreateSource(builder_, static_cast<std::uint8_t>(state.seed.kind()), key[0], key[1], key[2],
                               key[3], state.draws);
  }

  std::vector<flatbuffers::Offset<saved::Component>> writeComponents() {
    std::vector<flatbuffers::Offset<saved::Component>> written;
    for (const RegisteredType* component : plan_.components) {
      std::vector<std::uint32_t> holders;
      Places places;
      for (std::uint32_t number = 0; number < entities_.size(); ++number) {
        if (const void* value = component->access->find(world_, entities_[number])) {
          holders.push_back(number);
          places.push_back(static_cast<std::byte*>(const_cast<void*>(value)));
        }
      }
      if (holders.empty()) continue;
      written.push_back(saved::CreateComponentDirect(builder_, writeColumn(*component, places), &holders));
    }
    return written;
  }

  std::vector<flatbuffers::Offset<saved::Column>> writeResources() {
    std::vector<flatbuffers::Offset<saved::Column>> written;
    for (const RegisteredType* resource : plan_.resources) {
      if (!isOwned(world_, *resource)) continue;
      written.push_back(writeColumn(
          *resource, {static_cast<std::byte*>(resource->access->get(world_, resource->boundAs))}));
    }
    return written;
  }

  flatbuffers::Offset<saved::Column> writeColumn(const RegisteredType& type, const Places& places) {
    const auto numberOf = [this](Entity entity) {
      return world_.alive(entity) ? numberByIndex_[entity.index()] : 0;
    };
    return ColumnWriter{builder_, numberOf}.write(type.root, places);
  }

  /// Lists the hierarchy from the top down.
  void listFamilies() {
    const auto listChildren = [&](std::uint32_t parent) {
      for (const Entity child : world_.childrenOf(entities_[parent])) {
        children_.push_back(numberByIndex_[child.index()] - 1);
        parents_.push_back(parent);
      }
    };
    for (std::uint32_t number = 0; number < entities_.size(); ++number) {
      if (!world_.parentOf(entities_[number])) listChildren(number);
    }
    for (std::size_t next = 0; next < children_.size();) listChildren(children_[next++]);
  }

  World& world_;
  const Plan& plan_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Entity> entities_;
  std::vector<std::uint32_t> numberByIndex_;
  std::vector<std::uint32_t> children_;
  std::vector<std::uint32_t> parents_;
};

}  // namespace

void checkSavable(const RegisteredType& type) {
  if (!type.root.children.empty()) checkMembers(type.root, type.name());
}

}  // namespace saving

RegisteredType checkedForSaving(RegisteredType type) {
  saving::checkSavable(type);
  return type;
}

void SceneSerializer::add(RegisteredType type) {
  const std::span<const RegisteredType> own = types_.all().subspan(typesOfGame_);
  if (!type.isResource && std::ranges::count(own, type.access, &RegisteredType::access) > 0) {
    saving::refuseDeclaration(type.name(), "its type is declared already, under another name");
  }
  types_.add(checkedForSaving(std::move(type)));
}

saving::Plan SceneSerializer::plan() const {
  saving::Plan plan{.skipped = skipped_,
                    .retired = retired_,
                    .coversRandom = includesRandom_ || world_->seed().kind() != Seed::Kind::Secret};
  saving::addBuiltIns(plan, types_.all().subspan(typesOfGame_));
  for (std::size_t index = typesOfGame_ > 0 ? saving::builtIns().size() : 0; index < types_.all().size();
       ++index) {
    const RegisteredType& type = types_.all()[index];
    if (index < typesOfGame_ && skipped_.contains(type.key)) {
      plan.retired.insert(type.name());
      continue;
    }
    // Replicating and hashing ask less of a type than saving does. One without fields is a tag to them.
    if (!type.access->makeDefaults) {
      saving::refuseDeclaration(type.name(),
                                "loading needs a default constructor. Give it one, or skip() it");
    }
    saving::checkSavable(type);
    (type.isResource ? plan.resources : plan.components).push_back(&type);
  }
  return plan;
}

std::vector<std::uint8_t> SceneSerializer::save() const {
  const saving::Plan covered = plan();
  saving::SceneWriter writer{*world_, covered};
  return saving::sealFile(saving::sceneFormat, writer.write());
}

}  // namespace matchwood

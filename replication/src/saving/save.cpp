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
  const bool isList = member.native == Native::List || member.native == Native::Array;
  std::set<std::string> names;
  for (const Member& child : member.children) {
    const std::string childPath = isList ? path : std::string{path}.append(".").append(child.name);
    if (!names.insert(child.name).second) refuseDeclaration(childPath, "it is declared twice");
    checkMembers(child, childPath);
  }
}

void checkType(const Declarations& declared, const Member& root, bool empty) {
  const auto sameName = [&](const SavedType& other) { return other.root.name == root.name; };
  if (root.name.empty() || std::ranges::any_of(declared.components, sameName) ||
      std::ranges::any_of(declared.resources, sameName)) {
    refuseDeclaration(root.name, "each component and resource needs a name of its own");
  }
  if (!empty) checkMembers(root, root.name);
}

void checkAllDeclared(const World& world, const Declarations& declared, std::span<const Entity> samples) {
  std::set<std::string> missing;
  for (const Entity entity : samples) {
    for (const ComponentType* type : world.componentsOf(entity)) {
      if (declared.skipped.contains(type)) continue;
      if (std::ranges::none_of(declared.components, [&](const auto& each) { return each.type == type; })) {
        missing.insert("component " + std::string{type->name});
      }
    }
  }
  for (const Resources::Key& key : world.resources().owned()) {
    if (key.type == &typeKey<SceneSerializer> || declared.skipped.contains(key.type)) continue;
    if (std::ranges::none_of(declared.resources, [&](const auto& each) {
          return each.type == key.type && each.boundAs == key.name;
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

class SceneWriter {
 public:
  SceneWriter(World& world, const Declarations& declared) : world_{world}, declared_{declared} {
    // In the order that queries visit them, which loading then keeps within each table.
    std::vector<Entity> samples;
    world.query<>().chunks([&](std::span<const Entity> run) {
      samples.push_back(run.front());
      entities_.insert(entities_.end(), run.begin(), run.end());
    });
    checkAllDeclared(world, declared, samples);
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
    builder_.Finish(saved::CreateSceneDirect(builder_, &uids, &components, &resources, &children_, &parents_,
                                             world_.random().state()));
    return {builder_.GetBufferPointer(), builder_.GetSize()};
  }

 private:
  std::vector<flatbuffers::Offset<saved::Component>> writeComponents() {
    std::vector<flatbuffers::Offset<saved::Component>> written;
    for (const SavedComponent& component : declared_.components) {
      std::vector<std::uint32_t> holders;
      Places places;
      for (std::uint32_t number = 0; number < entities_.size(); ++number) {
        if (void* value = component.find(world_, entities_[number])) {
          holders.push_back(number);
          places.push_back(static_cast<std::byte*>(value));
        }
      }
      if (holders.empty()) continue;
      written.push_back(saved::CreateComponentDirect(builder_, writeColumn(component, places), &holders));
    }
    return written;
  }

  std::vector<flatbuffers::Offset<saved::Column>> writeResources() {
    std::vector<flatbuffers::Offset<saved::Column>> written;
    for (const SavedResource& resource : declared_.resources) {
      if (!isOwned(world_, resource)) continue;
      written.push_back(
          writeColumn(resource, {static_cast<std::byte*>(resource.get(world_, resource.boundAs))}));
    }
    return written;
  }

  flatbuffers::Offset<saved::Column> writeColumn(const SavedType& type, const Places& places) {
    return ColumnWriter{builder_, world_, numberByIndex_}.write(type.root, places);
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
  const Declarations& declared_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Entity> entities_;
  std::vector<std::uint32_t> numberByIndex_;
  std::vector<std::uint32_t> children_;
  std::vector<std::uint32_t> parents_;
};

}  // namespace
}  // namespace saving

void SceneSerializer::add(saving::SavedComponent declared, bool empty) {
  saving::checkType(declarations_, declared.root, empty);
  if (std::ranges::any_of(declarations_.components,
                          [&](const auto& each) { return each.type == declared.type; })) {
    saving::refuseDeclaration(declared.root.name, "its type is declared already, under another name");
  }
  declarations_.components.push_back(std::move(declared));
}

void SceneSerializer::add(saving::SavedResource declared, bool empty) {
  saving::checkType(declarations_, declared.root, empty);
  declarations_.resources.push_back(std::move(declared));
}

std::vector<std::uint8_t> SceneSerializer::save() const {
  saving::SceneWriter writer{*world_, declarations_};
  const std::span<const std::uint8_t> scene = writer.write();
  flatbuffers::FlatBufferBuilder file{scene.size() + 64};
  const auto body = file.CreateVector(scene.data(), scene.size());
  saved::FinishFileBuffer(file,
                          saved::CreateFile(file, saving::formatVersion, saving::checksumOf(scene), body));
  return {file.GetBufferPointer(), file.GetBufferPointer() + file.GetSize()};
}

}  // namespace matchwood

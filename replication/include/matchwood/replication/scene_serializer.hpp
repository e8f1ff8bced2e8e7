// Saves a scene's entities and resources as bytes, at full precision, and loads them again.
//
//   world.bindResource<mw::SceneSerializer>();
//   auto& serializer = world.get<mw::SceneSerializer>();
//   serializer.component<Position>("position", positionFields);
//   std::vector<std::uint8_t> bytes = serializer.save();
#pragma once

#include <set>
#include <stdexcept>

#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/field.hpp"

namespace matchwood {

/// A file is damaged, or does not fit the declarations. The scene is as it was.
class SceneFileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace saving {

/// A declared type, with the C++ type erased.
struct SavedType {
  Member root;
  std::shared_ptr<void> (*makeDefaults)(std::size_t count);  ///< An array of value-initialized objects.
};

struct SavedComponent : SavedType {
  const ComponentType* type;
  void* (*find)(World&, Entity);
  void (*add)(World&, Entity, void* movedFrom);
};

struct SavedResource : SavedType {
  const TypeKey* type;
  std::string boundAs;
  void* (*get)(World&, std::string_view boundAs);
  void (*bind)(World&, std::string_view boundAs);
};

struct Declarations {
  std::vector<SavedComponent> components;
  std::vector<SavedResource> resources;
  std::set<const void*> skipped;
  std::set<std::string> retired;
};

template <class T>
SavedType savedType(std::string name, const Fields<T>& fields) {
  return {declare<T>(std::move(name), fields).root, [](std::size_t count) {
            return std::shared_ptr<void>{new T[count](), [](T* objects) { delete[] objects; }};
          }};
}

}  // namespace saving

/// A mistake in a declaration throws `std::invalid_argument`. Ranges, steps and limits on fields are ignored.
class SceneSerializer {
 public:
  explicit SceneSerializer(World& world) : world_{&world} {}

  /// Declares a component under the name that files know it by. An empty type needs no fields.
  template <Component T>
    requires std::default_initializable<T>
  void component(std::string name, const Fields<T>& fields = {}) {
    add({saving::savedType(std::move(name), fields), &componentType<T>,
         [](World& world, Entity entity) -> void* { return world.tryGet<T>(entity); },
         [](World& world, Entity entity, void* value) {
           world.addComponent(entity, std::move(*static_cast<T*>(value)));
         }},
        std::is_empty_v<T>);
  }

  /// Declares a resource of this world's own; `boundAs` is its name in the container, if it has one.
  template <std::default_initializable T>
  void resource(std::string name, const Fields<T>& fields, std::string boundAs = {}) {
    add({saving::savedType(std::move(name), fields), &typeKey<T>, std::move(boundAs),
         [](World& world, std::string_view bound) -> void* { return &world.get<T>(bound); },
         [](World& world, std::string_view bound) {
           world.bindResource<T>([](Resources&) { return T{}; }, bound);
         }},
        std::is_empty_v<T>);
  }

  /// Says that these components or resources are left out on purpose.
  template <class... Ts>
  void skip() {
    (skipOne<Ts>(), ...);
  }

  /// Lets files have a component, resource or field, such as "ship.fuel", that the game no longer declares.
  void retire(std::string path) { declarations_.retired.insert(std::move(path)); }

  /// Throws `std::invalid_argument`, naming them all, if components or resources are neither declared nor
  /// skipped.
  [[nodiscard]] std::vector<std::uint8_t> save() const;
  /// Replaces the entities, with SceneReplace, and the declared resources and the random source.
  void load(std::span<const std::uint8_t> bytes);
  /// Merges: an entity whose UID is in the scene is updated, and the others are spawned. Returns them all.
  std::vector<Entity> apply(std::span<const std::uint8_t> bytes);

 private:
  template <class T>
  void skipOne() {
    declarations_.skipped.insert(&typeKey<T>);
    if constexpr (Component<T>) declarations_.skipped.insert(&componentType<T>);
  }

  void add(saving::SavedComponent declared, bool empty);
  void add(saving::SavedResource declared, bool empty);

  World* world_;
  saving::Declarations declarations_;
};

/// An ancestor's serializer would save or replace that ancestor's entities.
template <>
inline constexpr bool isInherited<SceneSerializer> = false;

}  // namespace matchwood

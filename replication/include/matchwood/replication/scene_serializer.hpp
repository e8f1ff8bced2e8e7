// Saves a scene's entities and resources as bytes, at full precision, and loads them again.
//
//   mw::SceneSerializer serializer{world, game};  // knows every type that the game declared
//   serializer.component<Diary>("diary", {mw::field("lines", &Diary::lines)});
//   std::vector<std::uint8_t> bytes = serializer.save();
#pragma once

#include <set>
#include <stdexcept>

#include "matchwood/replication/game_types.hpp"

namespace matchwood {

/// A file is damaged, or does not fit the declarations. The scene is as it was.
class SceneFileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace saving {
struct Plan;
}

/// A mistake in a declaration throws `std::invalid_argument`. Ranges, steps and limits on fields are ignored.
class SceneSerializer {
 public:
  /// Starts with the built-in components alone.
  explicit SceneSerializer(World& world) : world_{&world} {}
  /// Starts with a copy of the game's.
  SceneSerializer(World& world, const GameTypes& game)
      : world_{&world}, types_{game.registry()}, typesOfGame_{types_.all().size()} {}

  /// Declares a component under the name that files know it by. An empty type needs no fields.
  template <Component T>
    requires std::default_initializable<T>
  void component(std::string name, const Fields<T>& fields = {}) {
    add(describeComponent(TypeUse::Save, std::move(name), fields));
  }

  /// Declares a resource of this world's own; `boundAs` is its name in the container, if it has one.
  template <std::default_initializable T>
  void resource(std::string name, const Fields<T>& fields, std::string boundAs = {}) {
    add(describeResource(TypeUse::Save, std::move(name), fields, std::move(boundAs)));
  }

  /// Says that these components or resources are left out on purpose, even if the game declares them.
  /// `Team` and `Visibility` are saved all the same, since what they hide would come back public.
  template <class... Ts>
  void skip() {
    (skipOne<Ts>(), ...);
  }

  /// Lets files have a component, resource or field, such as "ship.fuel", that the game no longer declares.
  void retire(std::string path) { retired_.insert(std::move(path)); }

  /// Saves and restores `random()` even where its seed is secret, as a match's is. Whoever reads such a file
  /// knows the draws to come, and every scene that loads it makes the same ones.
  void includeRandom() { includesRandom_ = true; }

  /// Throws `std::invalid_argument`, naming them all, if components or resources are neither declared nor
  /// skipped.
  [[nodiscard]] std::vector<std::uint8_t> save() const;
  /// Replaces the entities, with SceneReplace, and the declared resources. The random source is restored too,
  /// unless the scene's seed is secret.
  void load(std::span<const std::uint8_t> bytes);
  /// Merges: an entity whose UID is in the scene is updated, and the others are spawned. Returns them all.
  std::vector<Entity> apply(std::span<const std::uint8_t> bytes);

 private:
  template <class T>
  void skipOne() {
    skipped_.insert(&typeKey<T>);
    if constexpr (Component<T>) skipped_.insert(&componentType<T>);
  }

  void add(RegisteredType type);
  [[nodiscard]] saving::Plan plan() const;

  World* world_;
  TypeRegistry types_;
  std::size_t typesOfGame_ = 0;    // they come first
  std::set<const void*> skipped_;  // each a `RegisteredType::key`
  std::set<std::string> retired_;
  bool includesRandom_ = false;
};

/// An ancestor's serializer would save or replace that ancestor's entities.
template <>
inline constexpr bool isInherited<SceneSerializer> = false;

}  // namespace matchwood

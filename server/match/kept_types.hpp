// Finds a game's declarations for a checkpoint, and names what is matched up between two builds.
#pragma once

#include "matchwood/ecs/image.hpp"
#include "matchwood/replication/archive.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/lag_compensation.hpp"

namespace matchwood::hosting {

class KeptTypes {
 public:
  explicit KeptTypes(const Game& game) : game_(game) {}

  /// Empty if it is not declared. `key` is a `ComponentType` for a component, and otherwise a `TypeKey`.
  [[nodiscard]] saving::Declarations of(Kept role, const void* key, std::string_view boundAs = {}) const;
  /// These two give null if there is none.
  [[nodiscard]] const RegisteredType* named(Kept role, const std::string& name) const;
  [[nodiscard]] const KeptType* ofPlayerState(const std::type_info& type) const;

  /// By the name of its system, what it reads, and how many before it have both the same.
  [[nodiscard]] std::map<std::string, ecs_detail::Backlog> backlogsOf(const World& world) const;
  [[nodiscard]] std::string nameOfPast(const PastAccess& past, std::string_view boundAs) const;

 private:
  template <class Test>
  [[nodiscard]] saving::Declarations select(Kept role, Test test) const;

  const Game& game_;
};

}  // namespace matchwood::hosting

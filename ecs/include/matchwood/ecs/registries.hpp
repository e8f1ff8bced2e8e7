// Built-in resources that describe what a world family shares, for tools and editors. Safe on any thread.
#pragma once

#include <matchwood/ecs/component.hpp>
#include <matchwood/ecs/fwd.hpp>

#include <vector>

namespace matchwood {

/// The component types that the family has registered or stored.
class Components {
 public:
  explicit Components(ecs_detail::Family& family) : family_{&family} {}

  /// Sorted by name.
  [[nodiscard]] std::vector<const ComponentType*> all() const;
  /// By C++ name, with its namespace; null when unknown.
  [[nodiscard]] const ComponentType* find(std::string_view name) const;

 private:
  ecs_detail::Family* family_;
};

/// The combinations of types that the family's scenes have made tables for.
class Archetypes {
 public:
  explicit Archetypes(ecs_detail::Family& family) : family_{&family} {}

  /// The types of each, sorted by name.
  [[nodiscard]] std::vector<std::vector<const ComponentType*>> all() const;

 private:
  ecs_detail::Family* family_;
};

/// The query definitions that the family's scenes use. Queries themselves come from `world.query<...>()`.
class QueryRegistry {
 public:
  explicit QueryRegistry(ecs_detail::Family& family) : family_{&family} {}

  [[nodiscard]] std::size_t size() const;

 private:
  ecs_detail::Family* family_;
};

}  // namespace matchwood

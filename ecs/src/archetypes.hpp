// The descriptions that a world family shares: component types, their combinations, and requirements.
// Scenes come here under a lock when they make a table, and cache what they learn.
#pragma once

#include <matchwood/ecs/world.hpp>

#include <map>
#include <mutex>
#include <set>

namespace matchwood::ecs_detail {

using Types = std::vector<const ComponentType*>;

/// Immutable once made.
struct Archetype {
  Types types;  // by name, so that no order depends on which scene used a type first
  std::vector<std::uint16_t> columnById;
};

class ArchetypeRegistry {
 public:
  void registerTypes(TypeList types);
  void registerQuery(const QueryDefinition& definition);

  /// The archetype of `present` and `added`, with whatever the added ones require.
  const Archetype& archetypeOf(Types present, TypeList added);

  /// Whether `type` requires all of these directly.
  [[nodiscard]] bool hasRequirements(const ComponentType& type, std::span<const Requirement> required) const;
  /// All or nothing: a cycle throws.
  void require(const ComponentType& type, std::span<const Requirement> required);
  /// Rises with each `require`.
  [[nodiscard]] std::uint32_t requirementsVersion() const { return requirementsVersion_; }

  [[nodiscard]] Types types() const;
  [[nodiscard]] std::vector<Types> archetypes() const;
  [[nodiscard]] std::size_t queryCount() const;

 private:
  void enrol(const ComponentType& type);
  void appendWithRequired(const ComponentType& type, Types& into) const;

  mutable std::mutex mutex_;
  std::set<const ComponentType*> types_;
  std::set<const QueryDefinition*> queries_;
  std::map<Types, Archetype> archetypes_;
  std::map<const ComponentType*, Types> requirements_;
  std::atomic<std::uint32_t> requirementsVersion_{0};
};

}  // namespace matchwood::ecs_detail

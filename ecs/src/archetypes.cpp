#include <matchwood/ecs/registries.hpp>

#include <algorithm>

#include "family.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

bool byName(const ComponentType* a, const ComponentType* b) {
  return a->name != b->name ? a->name < b->name : std::less<>{}(a, b);
}

bool listed(const Types& types, const ComponentType& type) {
  return std::find(types.begin(), types.end(), &type) != types.end();
}

Archetype describe(const Types& types) {
  Archetype archetype{types, {}};
  std::uint16_t column = 0;
  for (const ComponentType* type : types) {
    const std::uint32_t id = type->id.load();
    if (id >= archetype.columnById.size()) archetype.columnById.resize(id + 1, TableView::absent);
    archetype.columnById[id] = type->size == 0 ? TableView::tag : column++;
  }
  return archetype;
}

}  // namespace

void ArchetypeRegistry::enrol(const ComponentType& type) {
  static std::atomic<std::uint32_t> lastId{0};
  std::uint32_t none = 0;
  if (type.id.load() == none) type.id.compare_exchange_strong(none, ++lastId);
  types_.insert(&type);
}

void ArchetypeRegistry::registerTypes(TypeList types) {
  const std::lock_guard lock{mutex_};
  for (const ComponentType* type : types) enrol(*type);
}

void ArchetypeRegistry::registerQuery(const QueryDefinition& definition) {
  const std::lock_guard lock{mutex_};
  queries_.insert(&definition);
}

void ArchetypeRegistry::appendWithRequired(const ComponentType& type, Types& into) const {
  if (listed(into, type)) return;
  into.push_back(&type);
  const auto found = requirements_.find(&type);
  if (found == requirements_.end()) return;
  for (const ComponentType* required : found->second) appendWithRequired(*required, into);
}

const Archetype& ArchetypeRegistry::archetypeOf(Types present, TypeList added) {
  const std::lock_guard lock{mutex_};
  Types types;
  for (const ComponentType* type : added) appendWithRequired(*type, types);
  types.insert(types.end(), present.begin(), present.end());
  std::sort(types.begin(), types.end(), byName);
  types.erase(std::unique(types.begin(), types.end()), types.end());

  if (const auto found = archetypes_.find(types); found != archetypes_.end()) return found->second;
  for (const ComponentType* type : types) enrol(*type);
  return archetypes_.emplace(types, describe(types)).first->second;
}

bool ArchetypeRegistry::hasRequirements(const ComponentType& type,
                                        std::span<const Requirement> required) const {
  const std::lock_guard lock{mutex_};
  const auto found = requirements_.find(&type);
  return found != requirements_.end() && std::ranges::all_of(required, [&](const Requirement& each) {
           return listed(found->second, *each.type);
         });
}

void ArchetypeRegistry::require(const ComponentType& type, std::span<const Requirement> required) {
  const std::lock_guard lock{mutex_};
  for (const Requirement& each : required) {
    Types reached;
    appendWithRequired(*each.type, reached);
    if (listed(reached, type)) {
      misuse({type.name, " cannot require ", each.type->name, ", which leads back to it: that is a cycle"});
    }
  }
  enrol(type);
  for (const Requirement& each : required) {
    enrol(*each.type);
    each.type->constructDefault = each.construct;
    if (!listed(requirements_[&type], *each.type)) requirements_[&type].push_back(each.type);
  }
  ++requirementsVersion_;
}

Types ArchetypeRegistry::types() const {
  const std::lock_guard lock{mutex_};
  Types sorted{types_.begin(), types_.end()};
  std::sort(sorted.begin(), sorted.end(), byName);
  return sorted;
}

std::vector<Types> ArchetypeRegistry::archetypes() const {
  const std::lock_guard lock{mutex_};
  std::vector<Types> all;
  all.reserve(archetypes_.size());
  for (const auto& entry : archetypes_) all.push_back(entry.first);
  std::sort(all.begin(), all.end(), [](const Types& a, const Types& b) {
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), byName);
  });
  return all;
}

std::size_t ArchetypeRegistry::queryCount() const {
  const std::lock_guard lock{mutex_};
  return queries_.size();
}

}  // namespace ecs_detail

std::vector<const ComponentType*> Components::all() const { return family_->registry.types(); }

const ComponentType* Components::find(std::string_view name) const {
  for (const ComponentType* type : all()) {
    if (type->name == name) return type;
  }
  return nullptr;
}

std::vector<std::vector<const ComponentType*>> Archetypes::all() const {
  return family_->registry.archetypes();
}

std::size_t QueryRegistry::size() const { return family_->registry.queryCount(); }

}  // namespace matchwood

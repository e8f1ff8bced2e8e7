#include "api/world_tables.hpp"

#include <algorithm>
#include <unordered_map>

namespace matchwood::serving {
namespace {

constexpr std::size_t largeTable = 256;

/// Sorts the runs of each component into tables.
class TableFinder final : public ValueSink {
 public:
  explicit TableFinder(const World& world) : world_{world} {}

  void take(std::span<const Entity> entities, const void* values, std::size_t stride) override {
    const auto [known, isNew] = indices_.emplace(world_.componentsOf(entities.front()).data(), tables.size());
    if (isNew) tables.push_back({.entities = entities});
    WorldTable& table = tables[known->second];
    table.entities = {table.entities.data(), entities.data() + entities.size()};
    if (table.columns.empty() || table.columns.back().component != component) {
      table.columns.push_back({.component = component, .stride = stride});
    }
    table.columns.back().runs.push_back(values);
  }

  std::size_t component = 0;
  std::vector<WorldTable> tables;

 private:
  const World& world_;
  std::unordered_map<const void*, std::size_t> indices_;  // by list of types, which is one for each table
};

struct StateFinder final : ValueSink {
  void take(std::span<const Entity> /*entities*/, const void* values, std::size_t /*stride*/) override {
    value = values;
  }

  const void* value = nullptr;
};

}  // namespace

const WorldColumn* WorldTable::find(std::size_t component) const {
  const auto column = std::ranges::find(columns, component, &WorldColumn::component);
  return column == columns.end() ? nullptr : &*column;
}

std::vector<WorldTable> tablesOf(World& world, const GameTypes& types) {
  TableFinder finder{world};
  std::set<std::uint32_t> present;
  world.query<>().chunks([&](std::span<const Entity> entities) {
    for (const ComponentType* type : world.componentsOf(entities.front())) {
      const std::span<const std::uint32_t> components = types.registry().componentsWithKey(type);
      present.insert(components.begin(), components.end());
    }
  });
  for (const std::uint32_t component : present) {
    finder.component = component;
    if (!types.components()[component].exactOf)
      types.registry().typeOf(component).access->read(world, finder);
  }
  // An owner alone does not make an entity replicated.
  std::erase_if(finder.tables,
                [](const WorldTable& table) { return table.columns.back().component == ownerColumn; });
  std::ranges::stable_sort(finder.tables, {}, [](const WorldTable& table) {
    return std::pair{table.find(ownerColumn) == nullptr, table.entities.size() > largeTable};
  });
  return std::move(finder.tables);
}

RowPage pageOf(const std::vector<WorldTable>& tables, std::size_t offset, std::size_t limit,
               const std::function<bool(Entity)>& keep) {
  RowPage page;
  for (const WorldTable& table : tables) {
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; keep && row < table.entities.size(); ++row) {
      if (keep(table.entities[row])) kept.push_back(row);
    }
    const std::size_t size = keep ? kept.size() : table.entities.size();
    const std::size_t begin = std::min(offset, size);
    const std::size_t count = std::min(limit, size - begin);
    if (count > 0) page.parts.push_back({&table});
    for (std::size_t at = begin; at < begin + count; ++at)
      page.parts.back().rows.push_back(keep ? kept[at] : at);
    page.total += size;
    offset -= begin;
    limit -= count;
  }
  return page;
}

std::vector<CopiedValue> PageCopier::row(const WorldTable& table, std::size_t row) {
  std::vector<CopiedValue> values;
  values.reserve(table.columns.size());
  for (const WorldColumn& column : table.columns) values.push_back(copy(column.component, column.at(row)));
  return values;
}

std::vector<CopiedValue> PageCopier::state() {
  std::vector<CopiedValue> values;
  for (const std::uint32_t component : types_.registry().states()) {
    StateFinder finder;
    types_.registry().typeOf(component).access->read(world_, finder);
    if (finder.value != nullptr) values.push_back(copy(component, finder.value));
  }
  return values;
}

CopiedValue PageCopier::copy(std::size_t component, const void* value) {
  const TypeRegistry& registry = types_.registry();
  const Codec& codec = registry.codecOf(component);
  if (value == nullptr) return {{Quantized::blank(codec.type().root)}, component};
  return {excerpter_.copy(registry.typeOf(component).root, codec, value), component};
}

NetId PageCopier::idOf(const void* handle) {
  const Entity entity = *static_cast<const Entity*>(handle);
  return world_.alive(entity) ? NetId{copiedHandleBase + entity.index()} : NetId::None;
}

}  // namespace matchwood::serving

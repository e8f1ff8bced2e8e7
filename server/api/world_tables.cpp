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

/// The replicator's own would give out ids, and so change what the match does next.
class IndexRefs final : public EntityRefs {
 public:
  explicit IndexRefs(const World& world) : world_{world} {}

  NetId idOf(const void* handle) override {
    const Entity entity = *static_cast<const Entity*>(handle);
    return world_.alive(entity) ? NetId{copiedHandleBase + entity.index()} : NetId::None;
  }
  void handleOf(NetId /*id*/, void* handle) const override { *static_cast<Entity*>(handle) = {}; }
  [[nodiscard]] bool knows(NetId /*id*/) const override { return false; }

 private:
  const World& world_;
};

CopiedValue copyValue(const World& world, const GameTypes& types, std::size_t component, const void* value) {
  const Codec& codec = types.registry().codecOf(component);
  CopiedValue copy{component, Quantized::blank(codec.type().root)};
  IndexRefs refs{world};
  if (value != nullptr) codec.toWords(value, copy.value.at(), {.refs = &refs});
  return copy;
}

}  // namespace

const WorldColumn* WorldTable::find(std::size_t component) const {
  const auto column = std::ranges::find(columns, component, &WorldColumn::component);
  return column == columns.end() ? nullptr : &*column;
}

std::vector<WorldTable> tablesOf(World& world, const GameTypes& types) {
  TableFinder finder{world};
  for (; finder.component < types.components().size(); ++finder.component) {
    const ComponentInfo& info = types.components()[finder.component];
    if (!info.matchWide && !info.exactOf && !types.registry().isDerived(finder.component))
      types.registry().typeOf(finder.component).access->read(world, finder);
  }
  // An owner alone does not make an entity replicated.
  std::erase_if(finder.tables,
                [](const WorldTable& table) { return table.columns.back().component == ownerColumn; });
  std::ranges::stable_sort(finder.tables, {}, [](const WorldTable& table) {
    return std::pair{table.find(ownerColumn) == nullptr, table.entities.size() > largeTable};
  });
  return std::move(finder.tables);
}

std::size_t countRows(const std::vector<WorldTable>& tables) {
  std::size_t rows = 0;
  for (const WorldTable& table : tables) rows += table.entities.size();
  return rows;
}

std::vector<WorldRows> pageOf(const std::vector<WorldTable>& tables, std::size_t offset, std::size_t limit) {
  std::vector<WorldRows> page;
  for (const WorldTable& table : tables) {
    const std::size_t begin = std::min(offset, table.entities.size());
    const std::size_t count = std::min(limit, table.entities.size() - begin);
    if (count > 0) page.push_back({&table, begin, begin + count});
    offset -= begin;
    limit -= count;
  }
  return page;
}

std::vector<CopiedValue> copyRow(const World& world, const GameTypes& types, const WorldTable& table,
                                 std::size_t row) {
  std::vector<CopiedValue> values;
  values.reserve(table.columns.size());
  for (const WorldColumn& column : table.columns) {
    values.push_back(copyValue(world, types, column.component, column.at(row)));
  }
  return values;
}

std::vector<CopiedValue> copyState(World& world, const GameTypes& types) {
  std::vector<CopiedValue> values;
  for (std::size_t component = 0; component < types.components().size(); ++component) {
    if (!types.components()[component].matchWide) continue;
    StateFinder finder;
    types.registry().typeOf(component).access->read(world, finder);
    if (finder.value != nullptr) values.push_back(copyValue(world, types, component, finder.value));
  }
  return values;
}

}  // namespace matchwood::serving

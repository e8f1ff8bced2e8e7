// Where a scene's working memory lies.
#include "scene.hpp"

namespace matchwood {

void World::listMemory(std::vector<std::span<const std::byte>>& out) const {
  using namespace ecs_detail;
  const auto add = [&out](const auto* first, std::size_t count) {
    out.emplace_back(reinterpret_cast<const std::byte*>(first), count * sizeof *first);
  };
  const auto addAll = [&out](const auto& list) { out.push_back(std::as_bytes(std::span{list})); };
  const Scene& scene = *scene_;
  add(this, 1);
  out.emplace_back(reinterpret_cast<const std::byte*>(&scene),
                   reinterpret_cast<const std::byte*>(&scene.life));
  add(scene.slots, scene.slotCount);
  out.push_back(scene.queryByDefinition.memory());
  out.push_back(scene.tableByBundle.memory());
  addAll(scene.tableList);
  addAll(scene.systems.order);
  for (const SystemEntry* entry : scene.systems.order) {
    add(&entry->runs, 1);
    add(&entry->spec.body, 1);
    add(entry->spec.body.runner.get(), 1);
  }
  for (const auto& query : scene.queries) {
    add(query.get(), 1);
    addAll(query->cells);
  }
  for (const TableView* view : scene.tableList) {
    const auto& table = static_cast<const Table&>(*view);
    add(&table, 1);
    add(table.entities, table.size);
    addAll(table.allColumns());
    for (const Column& column : table.allColumns()) add(column.data, std::size_t{table.size} * column.size);
  }
}

}  // namespace matchwood

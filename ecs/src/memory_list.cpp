// Where a scene's working memory lies.
#include "matchwood/support/prefetch.hpp"
#include "scene.hpp"

namespace matchwood {

void MemoryList::addTick(const World& world) {
  using namespace ecs_detail;
  const Scene& scene = Scene::of(world);
  add(&world);
  addBetween(&scene, &scene.life);
  add(scene.slots, scene.slotCount);
  addLists(scene.queryByDefinition.memory());
  addLists(scene.tableByBundle.memory());
  addLists(scene.tableList);
  addLists(scene.systems.order);
  for (const SystemEntry* entry : scene.systems.order) {
    add(&entry->runs);
    add(&entry->spec.body);
    add(entry->spec.body.runner.get());
  }
  for (const auto& query : scene.queries) {
    add(query.get());
    addLists(query->cells);
  }
  for (const TableView* view : scene.tableList) {
    const auto& table = static_cast<const Table&>(*view);
    add(&table);
    add(table.entities, table.size);
    addLists(table.allColumns());
    for (const Column& column : table.allColumns()) add(column.data, std::size_t{table.size} * column.size);
  }
}

}  // namespace matchwood

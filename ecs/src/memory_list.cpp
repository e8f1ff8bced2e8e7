// Where a scene's working memory lies.
#include "scene.hpp"

namespace matchwood {

void ecs_detail::Storage::listMemory(MemoryList& out) const {
  out.add(slots, slotCount);
  out.addLists(tableByBundle_.memory(), tableList_);
  for (const TableView* view : tableList_) {
    const auto& table = static_cast<const Table&>(*view);
    out.add(&table);
    out.add(table.entities, table.size);
    out.addLists(table.allColumns());
    for (const Column& column : table.allColumns())
      out.add(column.data, std::size_t{table.size} * column.size);
  }
}

void ecs_detail::Queries::listMemory(MemoryList& out) const {
  out.addLists(byDefinition_.memory());
  for (const auto& query : states_) {
    out.add(query.get());
    out.addLists(query->cells, query->written);
  }
}

void MemoryList::addTick(const World& world) {
  const ecs_detail::Scene& scene = ecs_detail::Scene::of(world);
  add(&world);
  addBetween(&scene, &scene.life);
  addLists(scene.systems.order());
  for (const ecs_detail::SystemEntry* entry : scene.systems.order()) {
    add(&entry->runs);
    add(&entry->spec.body);
    add(entry->spec.body.runner.get());
  }
  scene.queries.listMemory(*this);
  scene.listMemory(*this);
}

}  // namespace matchwood

#include "replica/item_watchers.hpp"

#include "matchwood/protocol/splices.hpp"

namespace matchwood::replication {
namespace {

FieldPlace collectionAt(const Schema* schema, const std::string& path) {
  if (!schema) return {};
  FieldPlace place = placeOf(*schema, path);
  // A grid stands for its cells.
  if (const FieldInfo* cells = place.field->find("cells"); cells && cells->positional)
    place = placeOf(*schema, path + ".cells");
  if (place.field->hasItems()) return place;
  throw std::invalid_argument('"' + path + "\" is " + std::string{kindName(place.field->kind)} +
                              ", which has no items");
}

/// Calls `tell(const ItemChange&)` for each difference. A missing value has no items.
template <class Tell>
void compareItems(const FieldInfo& field, std::optional<ValueAt> before, std::optional<ValueAt> after,
                  const Tell& tell) {
  const Items from = before ? itemsOf(field, *before) : Items{};
  const Items to = after ? itemsOf(field, *after) : Items{};
  const auto part = [&](ValueAt item, std::size_t which) {
    // A reference keeps its id while its entity is absent, since no event would tell of its arrival.
    const FieldView whole{field.children.front(), item};
    return field.kind == FieldKind::Map ? whole[which] : whole;
  };
  const auto changeOf = [&](ItemEvent event, std::size_t index, ValueAt item) {
    return ItemChange{event, index, field.hasKeys() ? std::optional{part(item, 0)} : std::nullopt,
                      part(item, 1), std::nullopt};
  };
  std::size_t old = 0, now = 0;
  for (const Splice& splice : before&& after ? splicesBetween(field, *before, *after)
                                             : std::vector<Splice>{{0, 0, from.count, to.count}}) {
    old += splice.kept;
    now += splice.kept;
    for (std::size_t left = splice.changed; left > 0; --left, ++now) {
      ItemChange change = changeOf(ItemEvent::Changed, now, to[now]);
      change.previous = part(from[old++], 1);
      tell(change);
    }
    for (std::size_t left = splice.erased; left > 0; --left)
      tell(changeOf(ItemEvent::Removed, now, from[old++]));
    for (std::size_t left = splice.inserted; left > 0; --left, ++now)
      tell(changeOf(ItemEvent::Added, now, to[now]));
  }
}

}  // namespace

void ItemWatchers::add(std::string path, Callback callback, const Schema* schema) {
  const FieldPlace place = collectionAt(schema, path);
  all_.push_back({std::move(path), std::move(callback), place});
}

void ItemWatchers::bind(const Schema* schema) {
  for (Watcher& watcher : all_) watcher.place = collectionAt(schema, watcher.path);
}

bool ItemWatchers::watches(std::size_t component) const {
  return std::ranges::any_of(
      all_, [component](const Watcher& watcher) { return watcher.place.component == component; });
}

void ItemWatchers::tell(const ReplicaEntity& entity, std::size_t component, const Quantized* before,
                        std::exception_ptr& error) const {
  const std::optional<ValueAt> after = entity.values().find(component);
  // By index, since a callback may subscribe another.
  for (std::size_t index = 0, count = all_.size(); index < count; ++index) {
    const Watcher& watcher = all_[index];
    const FieldPlace& place = watcher.place;
    if (place.component != component) continue;
    const auto call = [&](const ItemChange& change) {
      try {
        watcher.callback(entity, change);
      } catch (...) {
        if (!error) error = std::current_exception();
      }
    };
    compareItems(*place.field, before ? std::optional{before->at().member(place)} : std::nullopt,
                 after ? std::optional{after->member(place)} : std::nullopt, call);
  }
}

}  // namespace matchwood::replication

// The calls on lists, sets, maps, optionals and blobs.
#include "field_access.hpp"
#include "matchwood/protocol/items.hpp"

using namespace matchwood;
using namespace matchwood::c_api;

namespace {

std::size_t itemsIn(const FieldView& view) {
  const FieldInfo& info = view.info();
  if (info.hasItems()) return view.size();
  throw std::invalid_argument('"' + info.path + "\" is " + std::string{kindName(info.kind)} + ", not a list");
}

mw_record itemRecord(mw_record record, const FieldInfo& collection, std::size_t index) {
  auto place = std::bit_cast<Place>(record);
  place.item = place.item * collection.count + static_cast<std::uint32_t>(index);
  ++place.lists;
  return std::bit_cast<mw_record>(place);
}

/// Of the item that `part` lies in.
std::size_t indexOf(const FieldView& part, const FieldView& collection) {
  const Items items = itemsOf(collection.info(), collection.at());
  const bool byWords = part.info().words > 0 || (part.info().boxes == 0 && items.item->words > 0);
  if (byWords)
    return static_cast<std::size_t>(part.at().words - items.first.words - part.info().offset) /
           items.item->words;
  return static_cast<std::size_t>(part.at().boxes - items.first.boxes - part.info().firstBox) /
         items.item->boxes;
}

/// `key` gives the key, inside the call's guard.
template <class Key>
mw_status findItem(mw_record record, mw_field keyed, mw_record* item, const Key& key) {
  return withField(record, keyed, [&](Session& /*session*/, const FieldView& view) -> mw_status {
    const Source source = std::bit_cast<Place>(record).source;
    if (source == Source::Input || source == Source::Draft)
      throw std::invalid_argument("the keys of the input and of a new message are in no order to search");
    mw_record& result = required(item, "the place for the item");
    const std::optional<FieldView> found = view.find(key());
    if (!found) return report(MW_ABSENT, {"\"", pathOf(keyed), "\" has no such key"});
    result = itemRecord(record, view.info(), indexOf(*found, view));
    return MW_OK;
  });
}

/// Runs `store(const FieldView&, T*)` for each item that fits, at `widthOf(const FieldInfo&)` values each.
template <class T, class Width, class Store>
mw_status readItems(mw_record record, mw_field list, T* values, size_t capacity, size_t* count,
                    const Width& widthOf, const Store& store) {
  return readField(record, list, count, [&](const FieldView& view) {
    const std::size_t items = itemsIn(view);
    const std::size_t width = widthOf(view.info().children.front());
    const std::span<T> into = spanOf(values, capacity, "values");
    for (std::size_t index = 0; index < std::min(items, capacity / width); ++index)
      store(view[index], &into[index * width]);
    return items * width;
  });
}

}  // namespace

mw_status mw_item(mw_record record, mw_field list, size_t index, mw_record* item) {
  return readField(record, list, item, [&](const FieldView& view) {
    itemsIn(view);
    static_cast<void>(view[index]);  // throws past the end
    return itemRecord(record, view.info(), index);
  });
}

mw_status mw_find_text(mw_record record, mw_field keyed, const char* key, size_t size, mw_record* item) {
  return findItem(record, keyed, item,
                  [&] { return std::string_view{spanOf(key, size, "the key").data(), size}; });
}

mw_status mw_find_integer(mw_record record, mw_field keyed, int64_t key, mw_record* item) {
  return findItem(record, keyed, item, [&] { return key; });
}

mw_status mw_watch_changes(mw_client client, bool watches) {
  return withSession(client, [&](Session& session) { session.watchChanges(watches); });
}

mw_status mw_watch_items(mw_client client, mw_field collection) {
  return withSession(client, [&](Session& session) { session.watchItems(collection); });
}

mw_status mw_previous_item(mw_record item, mw_record* previous) {
  return withSession(item.client, [&](Session& session) -> mw_status {
    const std::optional<mw_record> found = session.records.previousItem(std::bit_cast<Place>(item));
    if (!found) return report(MW_ABSENT, {"the item was added or removed, not changed"});
    required(previous, "the place for the item") = *found;
    return MW_OK;
  });
}

mw_status mw_get_count(mw_record record, mw_field field, size_t* count) {
  return readField(record, field, count, [](const FieldView& view) {
    return view.info().kind == FieldKind::Blob ? view.size() : itemsIn(view);
  });
}

mw_status mw_get_bytes(mw_record record, mw_field blob, uint8_t* bytes, size_t capacity, size_t* size) {
  return readField(record, blob, size, [&](const FieldView& view) {
    const std::span<const std::uint8_t> all = view.bytes();
    std::ranges::copy(all.first(std::min(all.size(), capacity)), spanOf(bytes, capacity, "bytes").begin());
    return all.size();
  });
}

mw_status mw_get_floats(mw_record record, mw_field list, float* values, size_t capacity, size_t* count) {
  return readItems(record, list, values, capacity, count, floatsIn, copyFloats);
}

mw_status mw_get_integers(mw_record record, mw_field list, int64_t* values, size_t capacity, size_t* count) {
  return readItems(
      record, list, values, capacity, count, [](const FieldInfo& /*item*/) { return std::size_t{1}; },
      [](const FieldView& item, int64_t* into) { *into = integerOf(item); });
}

mw_status mw_set_bytes(mw_record record, mw_field blob, const uint8_t* bytes, size_t size) {
  return writeField(record, blob,
                    [&](FieldRef target) { return target.setBytes(spanOf(bytes, size, "bytes")); });
}

mw_status mw_set_count(mw_record record, mw_field field, size_t count) {
  return writeField(record, field, [&](FieldRef target) {
    const FieldInfo& info = target.info();
    if (info.kind != FieldKind::Array) return target.resize(count);
    if (count == info.count) return Repair::None;
    throw std::invalid_argument('"' + info.path + "\" holds exactly " + std::to_string(info.count) +
                                " items");
  });
}

// The calls that read and write fields, one at a time or as columns.
#include <algorithm>
#include <bit>

#include "handles.hpp"

using namespace matchwood;
using namespace matchwood::c_api;

namespace {

mw_status absent(mw_field field) { return report(MW_ABSENT, {"\"", pathOf(field), "\" is not there"}); }

/// Runs `use(Session&, const FieldView&)`, which gives a status, if the record has the field.
template <class Use>
mw_status withField(mw_record record, mw_field field, const Use& use) {
  return withSession(record.client, [&](Session& session) -> mw_status {
    const auto place = std::bit_cast<Place>(record);
    const Route* route = session.records.route(place, field);
    if (!route && place.source == Source::Input)
      return report(MW_UNAVAILABLE, {"the client has not joined yet"});
    const std::optional<FieldView> found = route ? session.records.find(place, *route) : std::nullopt;
    return found ? use(session, *found) : absent(field);
  });
}

/// Stores `get(const FieldView&)` in `*value`.
template <class T, class Get>
mw_status readField(mw_record record, mw_field field, T* value, const Get& get) {
  return withField(record, field, [&](Session& /*session*/, const FieldView& view) {
    required(value, "the place for the value") = get(view);
    return MW_OK;
  });
}

/// Runs `set(FieldRef)`, which gives its repair.
template <class Set>
mw_status writeField(mw_record record, mw_field field, const Set& set) {
  return withField(record, field, [&](Session& session, const FieldView& view) -> mw_status {
    const Source source = std::bit_cast<Place>(record).source;
    const bool stepping = source == Source::State && session.records.lent.step != nullptr;
    if (source != Source::Input && source != Source::Draft && !stepping)
      throw std::invalid_argument("only the input, a new message and a step's state can be written");
    const Repair repair = set(FieldRef{
        view.info(), MutableAt{const_cast<Word*>(view.at().words), const_cast<BoxRef*>(view.at().boxes)}});
    if (source == Source::Input) session.records.applyInput();
    constexpr std::array faults{"", "\" was out of range", "\" was not a number", "\" was too long",
                                "\" was not UTF-8"};
    if (repair == Repair::None) return MW_OK;
    return report(MW_REPAIRED,
                  {"the value for \"", pathOf(field), faults.at(static_cast<std::size_t>(repair))});
  });
}

std::int64_t integerOf(const FieldView& view) {
  return view.info().kind == FieldKind::Entity ? static_cast<std::int64_t>(view.entity()) : view.integer();
}

std::size_t itemsIn(const FieldView& view) {
  const FieldInfo& info = view.info();
  if (info.kind == FieldKind::List || info.kind == FieldKind::Array) return view.size();
  throw std::invalid_argument('"' + info.path + "\" is " + std::string{kindName(info.kind)} + ", not a list");
}

std::size_t floatsIn(const FieldInfo& info) {
  if (info.kind == FieldKind::Quaternion) return 4;
  return info.kind == FieldKind::Vector ? info.children.size() : 1;
}

void copyQuaternion(const FieldView& view, float* into) {
  std::ranges::copy(std::bit_cast<std::array<float, 4>>(view.quaternion()), into);
}

void copyFloats(const FieldView& view, float* into) {
  if (view.info().kind == FieldKind::Quaternion) return copyQuaternion(view, into);
  if (view.info().kind != FieldKind::Vector) {
    *into = static_cast<float>(view.number());
    return;
  }
  for (std::size_t axis = 0; axis < view.size(); ++axis) into[axis] = static_cast<float>(view[axis].number());
}

template <class T>
std::span<T> spanOf(T* items, std::size_t count, const char* name) {
  return {count > 0 ? &required(items, name) : items, count};
}

std::optional<FieldView> fieldOf(const Records& records, Source layer, NetId entity, const Route& route) {
  return records.find(std::bit_cast<Place>(records.entity(layer, entity)), route);
}

/// Runs `store(index, const FieldView&)` for each of the entities that has the field.
template <class Store>
mw_status readColumn(mw_client client, int32_t layer, mw_field field, const mw_entity* entities, size_t count,
                     const Store& store) {
  return withSession(client, [&](Session& session) {
    const Source source = layerOf(layer);
    const Route* route = session.records.route({.source = source}, field);
    std::size_t index = 0;
    bool all = true;
    for (const mw_entity id : spanOf(entities, count, "entities")) {
      const auto found = route ? fieldOf(session.records, source, NetId{id}, *route) : std::nullopt;
      if (found) store(index, *found);
      all = all && found;
      ++index;
    }
    return all ? mw_status{MW_OK} : absent(field);
  });
}

}  // namespace

mw_record mw_entity_record(mw_client client, int32_t layer, mw_entity entity) {
  mw_record record{};
  withSession(client,
              [&](Session& session) { record = session.records.entity(layerOf(layer), NetId{entity}); });
  return record;
}

mw_record mw_input(mw_client client) { return std::bit_cast<mw_record>(Place{client, Source::Input}); }

mw_status mw_item(mw_record record, mw_field list, size_t index, mw_record* item) {
  return readField(record, list, item, [&](const FieldView& view) {
    itemsIn(view);
    static_cast<void>(view[index]);  // throws past the end
    auto place = std::bit_cast<Place>(record);
    place.item = place.item * view.info().count + static_cast<std::uint32_t>(index);
    ++place.lists;
    return std::bit_cast<mw_record>(place);
  });
}

mw_status mw_has(mw_record record, mw_field field) {
  return withField(record, field, [](Session& /*session*/, const FieldView& /*view*/) { return MW_OK; });
}

mw_status mw_get_number(mw_record record, mw_field field, double* value) {
  return readField(record, field, value, [](const FieldView& view) { return view.number(); });
}

mw_status mw_get_integer(mw_record record, mw_field field, int64_t* value) {
  return readField(record, field, value, integerOf);
}

mw_status mw_get_text(mw_record record, mw_field field, const char** text, size_t* size) {
  return withField(record, field, [&](Session& session, const FieldView& view) {
    required(text, "the place for the text") = session.text.assign(view.text()).c_str();
    if (size) *size = session.text.size();
    return MW_OK;
  });
}

mw_status mw_get_quaternion(mw_record record, mw_field field, float value[4]) {
  return withField(record, field, [&](Session& /*session*/, const FieldView& view) {
    copyQuaternion(view, &required(value, "the place for the value"));
    return MW_OK;
  });
}

mw_status mw_get_count(mw_record record, mw_field field, size_t* count) {
  return readField(record, field, count, itemsIn);
}

mw_status mw_set_number(mw_record record, mw_field field, double value) {
  return writeField(record, field, [&](FieldRef target) { return target.set(value); });
}

mw_status mw_set_integer(mw_record record, mw_field field, int64_t value) {
  return writeField(record, field, [&](FieldRef target) {
    if (target.info().kind != FieldKind::Entity) return target.setInteger(value);
    if (value < 0 || value > UINT32_MAX)
      throw std::invalid_argument(std::to_string(value) + " is no entity's id");
    target.setEntity(static_cast<NetId>(value));
    return Repair::None;
  });
}

mw_status mw_set_text(mw_record record, mw_field field, const char* text, size_t size) {
  return writeField(record, field, [&](FieldRef target) {
    return target.setText({spanOf(text, size, "the text").data(), size});
  });
}

mw_status mw_set_quaternion(mw_record record, mw_field field, const float value[4]) {
  return writeField(record, field, [&](FieldRef target) {
    return target.setQuaternion({required(value, "the value"), value[1], value[2], value[3]});
  });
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

mw_status mw_query(mw_client client, int32_t layer, const mw_field* having, size_t having_count,
                   mw_entity* entities, size_t capacity, size_t* count) {
  return withSession(client, [&](Session& session) {
    Records& records = session.records;
    const Source source = layerOf(layer);
    const std::span<mw_entity> into = spanOf(entities, capacity, "entities");
    std::size_t& found = required(count, "count") = 0;
    session.wanted.clear();
    for (const mw_field type : spanOf(having, having_count, "having"))
      session.wanted.push_back(records.route({.source = source}, type));

    const auto list = [&](const auto& world) {
      for (const auto* entity : world.entities()) {
        const auto has = [&](const Route* type) {
          return type && fieldOf(records, source, entity->id(), *type);
        };
        // In a callback, the interpolation may still list what it has hidden.
        if (!world.find(entity->id()) || !std::ranges::all_of(session.wanted, has)) continue;
        if (found < into.size()) into[found] = static_cast<mw_entity>(entity->id());
        ++found;
      }
    };
    if (source == Source::Shown && records.interpolation) return list(*records.interpolation);
    list(session.client.replica());
  });
}

mw_status mw_read_floats(mw_client client, int32_t layer, mw_field field, const mw_entity* entities,
                         size_t count, float* values, size_t capacity, size_t stride) {
  return readColumn(client, layer, field, entities, count, [&](std::size_t index, const FieldView& view) {
    const std::size_t width = floatsIn(view.info());
    if (width > stride || width > capacity || count - 1 > (capacity - width) / stride) {
      throw std::invalid_argument(std::to_string(count) + " of \"" + pathOf(field) + "\", each " +
                                  std::to_string(width) + " wide, do not fit " + std::to_string(capacity) +
                                  " floats at a stride of " + std::to_string(stride));
    }
    copyFloats(view, &required(values, "values") + index * stride);
  });
}

mw_status mw_read_integers(mw_client client, int32_t layer, mw_field field, const mw_entity* entities,
                           size_t count, int64_t* values) {
  return readColumn(client, layer, field, entities, count, [&](std::size_t index, const FieldView& view) {
    spanOf(values, count, "values")[index] = integerOf(view);
  });
}

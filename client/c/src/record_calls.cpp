// The calls that read and write fields, one at a time or as columns.
#include "field_access.hpp"

using namespace matchwood;
using namespace matchwood::c_api;

namespace {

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
    const bool isVariant = view.info().kind == FieldKind::Variant;
    session.text = isVariant ? std::string_view{view.held().value().info().name} : view.text();
    required(text, "the place for the text") = session.text.c_str();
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
    const std::string_view given{spanOf(text, size, "the text").data(), size};
    if (target.info().kind != FieldKind::Variant) return target.setText(given);
    target.choose(given);
    return Repair::None;
  });
}

mw_status mw_set_quaternion(mw_record record, mw_field field, const float value[4]) {
  return writeField(record, field, [&](FieldRef target) {
    return target.setQuaternion({required(value, "the value"), value[1], value[2], value[3]});
  });
}

mw_status mw_get_parent(mw_record entity, mw_entity* parent) {
  return withSession(entity.client, [&](Session& session) -> mw_status {
    const std::optional<NetId> found = session.records.parentOf(std::bit_cast<Place>(entity));
    required(parent, "parent") = static_cast<mw_entity>(found.value_or(NetId::None));
    return found ? mw_status{MW_OK} : report(MW_ABSENT, {"the entity is not there"});
  });
}

mw_status mw_get_children(mw_record entity, mw_entity* children, size_t capacity, size_t* count) {
  return withSession(entity.client, [&](Session& session) -> mw_status {
    const std::span<mw_entity> into = spanOf(children, capacity, "children");
    const std::optional<std::vector<NetId>> found = session.records.childrenOf(std::bit_cast<Place>(entity));
    required(count, "count") = found ? found->size() : 0;
    if (!found) return report(MW_ABSENT, {"the entity is not there"});
    for (std::size_t index = 0; index < std::min(capacity, found->size()); ++index)
      into[index] = static_cast<mw_entity>((*found)[index]);
    return MW_OK;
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

// What the calls on records share: reaching a field, and giving its value in C's types.
#pragma once

#include <algorithm>
#include <bit>

#include "handles.hpp"

namespace matchwood::c_api {

inline mw_status absent(mw_field field) {
  return report(MW_ABSENT, {"\"", pathOf(field), "\" is not there"});
}

/// Runs `use(Session&, field)`, which gives a status, if `Records::find` or `Records::reach` gives the field.
template <auto Find = &Records::find, class Use>
mw_status withField(mw_record record, mw_field field, const Use& use) {
  return withSession(record.client, [&](Session& session) -> mw_status {
    const auto place = std::bit_cast<Place>(record);
    const Route* route = session.records.route(place, field);
    if (!route && place.source == Source::Input)
      return report(MW_UNAVAILABLE, {"the client has not joined yet"});
    const auto found = route ? (session.records.*Find)(place, *route) : std::nullopt;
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
  return withField<&Records::reach>(
      record, field, [&](Session& session, const FieldRef& target) -> mw_status {
        const Repair repair = set(target);
        if (std::bit_cast<Place>(record).source == Source::Input) session.records.applyInput();
        constexpr std::array faults{"", "\" was out of range", "\" was not a number", "\" was too long",
                                    "\" was not UTF-8"};
        if (repair == Repair::None) return MW_OK;
        return report(MW_REPAIRED,
                      {"the value for \"", pathOf(field), faults.at(static_cast<std::size_t>(repair))});
      });
}

inline std::int64_t integerOf(const FieldView& view) {
  return view.info().kind == FieldKind::Entity ? static_cast<std::int64_t>(view.entity()) : view.integer();
}

inline std::size_t floatsIn(const FieldInfo& info) {
  if (info.kind == FieldKind::Quaternion) return 4;
  return info.kind == FieldKind::Vector ? info.children.size() : 1;
}

inline void copyQuaternion(const FieldView& view, float* into) {
  std::ranges::copy(std::bit_cast<std::array<float, 4>>(view.quaternion()), into);
}

inline void copyFloats(const FieldView& view, float* into) {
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

}  // namespace matchwood::c_api

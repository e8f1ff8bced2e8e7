#include "netcode/precision.hpp"

#include "matchwood/protocol/items.hpp"
#include "netcode/blender.hpp"

namespace matchwood::client_detail {

void convertValue(const FieldView& from, FieldRef to) {
  const FieldInfo& field = to.info();
  if (field.isFloat()) {
    to.set(from.number());
  } else if (field.isNumber()) {
    to.setInteger(from.integer());
  } else if (field.kind == FieldKind::Entity) {
    to.setEntity(FieldView{from.info(), from.at()}.entity());
  } else if (field.kind == FieldKind::Quaternion) {
    to.setQuaternion(from.quaternion());
  } else if (field.kind == FieldKind::String) {
    to.setText(from.text());
  } else if (field.kind == FieldKind::Blob) {
    to.setBytes(from.bytes());
  } else if (field.kind == FieldKind::Variant) {
    const FieldView held = from.held().value();
    convertValue(held, to.choose(held.info().name));
  } else if (field.hasItems()) {
    if (field.kind != FieldKind::Array) to.resize(from.size());
    for (std::size_t index = 0; index < to.size(); ++index) convertValue(from[index], to[index]);
  } else {
    for (const FieldInfo& member : field.children) {
      if (from.info().find(member.name)) convertValue(from[member.name], to[member.name]);
    }
  }
}

double refine(const FieldInfo& declared, const FieldView& mine, FieldRef told) {
  if (declared.isFloat() || declared.kind == FieldKind::Quaternion) {
    // The largest part of a quaternion is worked out from the others, and can be a whole step off.
    const double step = declared.kind == FieldKind::Angle        ? blend::turn / declared.count
                        : declared.kind == FieldKind::Quaternion ? 2 * declared.step
                                                                 : declared.step;
    const double apart = difference(declared, mine, told);
    if (apart <= step / 2) copyValue(mine.info(), mine.at(), told.data());
    return std::max(0.0, apart - 2 * step);
  }
  if (declared.kind == FieldKind::Variant && mine.words()[0] == told.words()[0]) {
    const FieldInfo& held = alternativeOf(declared, mine.at());
    return refine(held, *mine.held(), told[held.name]);
  }
  if (declared.children.empty() || declared.kind == FieldKind::Variant || mine.size() != told.size())
    return difference(declared, mine, told);
  double most = 0;
  for (std::size_t index = 0; index < mine.size(); ++index)
    most =
        std::max(most, refine(declared.children[declared.hasItems() ? 0 : index], mine[index], told[index]));
  return most;
}

}  // namespace matchwood::client_detail

#include "codec_steps.hpp"

#include <algorithm>

#include "matchwood/protocol/native.hpp"
#include "quantize.hpp"

namespace matchwood::codec_detail {
namespace {

using quantize::reject;

bool accepts(const Member& member, const FieldInfo& field) {
  switch (field.kind) {
    case FieldKind::Bool:
      return member.native == Native::Bool;
    case FieldKind::Int:
    case FieldKind::Int64:
    case FieldKind::UInt64:
      return isInteger(member.native);
    case FieldKind::Fixed:
    case FieldKind::Float32:
    case FieldKind::Float64:
    case FieldKind::Angle:
      return isFloat(member.native);
    case FieldKind::Entity:
      return member.native == Native::NetId || member.native == Native::Entity;
    case FieldKind::String:
      return member.native == Native::String;
    case FieldKind::Quaternion:
      return member.native == Native::Quaternion;
    case FieldKind::Array:
      return member.native == Native::Array && member.arrayLength == field.count;
    case FieldKind::List:
      return member.native == Native::List;
    case FieldKind::Blob:
      return member.native == Native::List && isInteger(member.children.front().native) &&
             member.children.front().size == 1;
    case FieldKind::Optional:
      return member.native == Native::Optional;
    case FieldKind::Variant:
      return member.native == Native::Variant;
    case FieldKind::Set:
      return member.native == Native::Set;
    case FieldKind::Map:
      return member.native == Native::Map;
    default:
      return member.native == Native::Struct || member.native == Native::Vector ||
             member.native == Native::Grid;
  }
}

bool holdsEveryValue(Native native, const FieldInfo& field) {
  if (field.kind == FieldKind::Int64) return native == Native::I64;
  if (field.kind == FieldKind::UInt64) return native == Native::U64;
  return integerRange(native).min <= field.min && field.max <= integerRange(native).max;
}

const FieldInfo& counterpartOf(const Member& child, const FieldInfo& parent) {
  const FieldInfo* found = parent.find(child.name);
  if (!found) reject(parent.path + "." + child.name, "is declared here, and the server lacks it");
  return *found;
}

/// Alternatives that were given no names are matched by their order.
std::vector<Step> matchAlternatives(const Member& member, const FieldInfo& field) {
  if (member.children.size() != field.children.size())
    reject(field.path,
           "has " + std::to_string(field.children.size()) + " alternatives on the server, and not here");
  std::vector<Step> steps;
  for (const Member& child : member.children) {
    const FieldInfo& wire = child.name == std::to_string(steps.size()) ? field.children[steps.size()]
                                                                       : counterpartOf(child, field);
    if (std::ranges::count(steps, &wire, &Step::field) > 0) reject(wire.path, "is declared twice");
    steps.push_back({.field = &wire,
                     .word = static_cast<std::size_t>(&wire - field.children.data()),
                     .inner = stepsFor(child, wire)});
  }
  return steps;
}

/// Appends the steps for `member`, whose parent starts where `at` says.
void match(const Member& member, const FieldInfo& field, const Step& at, std::vector<Step>& steps) {
  if (!accepts(member, field)) {
    const std::string length = field.kind == FieldKind::Array ? " of " + std::to_string(field.count) : "";
    reject(field.path, "is " + std::string{kindName(field.kind)} + length + " on the server, and not here");
  }
  if (isInteger(member.native) && !holdsEveryValue(member.native, field)) {
    reject(field.path, "has a wider range on the server than its type here can hold");
  }
  Step step{.field = &field,
            .native = member.native,
            .once = at.once || field.once,
            .offset = at.offset + member.offset,
            .size = member.size,
            .word = at.word + field.offset,
            .box = at.box + field.firstBox,
            .list = member.list,
            .keyed = member.keyed,
            .variant = member.variant};
  if (field.kind == FieldKind::Struct || field.kind == FieldKind::Vector) {
    for (const Member& child : member.children) match(child, counterpartOf(child, field), step, steps);
    if (member.native == Native::Grid) {
      steps.back().toWidth = member.children[2].offset - member.children[0].offset;
      steps.back().toHeight = member.children[2].offset - member.children[1].offset;
    }
    return;
  }
  if (member.native == Native::Quaternion) {
    for (const Member& axis : member.children)
      step.inner.push_back({.field = &field, .native = axis.native, .offset = axis.offset});
  } else if (member.variant) {
    step.inner = matchAlternatives(member, field);
  } else if (!member.children.empty()) {
    step.itemSize = member.children.front().size;
    if (field.hasItems()) step.inner = stepsFor(member.children.front(), field.children.front());
  }
  step.isPlain = !step.list && !step.keyed && !step.variant && member.native != Native::String &&
                 std::ranges::all_of(step.inner, &Step::isPlain);
  steps.push_back(std::move(step));
}

}  // namespace

std::vector<Step> stepsFor(const Member& member, const FieldInfo& field) {
  std::vector<Step> steps;
  match(member, field, Step{}, steps);
  return steps;
}

}  // namespace matchwood::codec_detail

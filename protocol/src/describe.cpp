// From what an author declared to what travels.
#include <algorithm>
#include <limits>
#include <utility>

#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/field.hpp"
#include "matchwood/protocol/native.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using quantize::reject;

/// Takes an option out of `options`. Whatever no part of a field takes was a mistake.
template <class Option>
Option take(Option& option) {
  return std::exchange(option, {});
}

void rejectUnused(const FieldOptions& options, const std::string& path, FieldKind kind) {
  const auto check = [&](bool given, const char* option) {
    if (given) reject(path, "is " + std::string{kindName(kind)} + ", which takes no " + option + "()");
  };
  check(options.range.has_value(), "range");
  check(options.step.has_value(), "step");
  check(options.angleSteps.has_value(), "angle");
  check(options.maxBytes.has_value(), "maxBytes");
  check(options.maxItems.has_value(), "maxItems");
  check(!options.labels.empty(), "labels");
}

void describeInteger(FieldInfo& field, Native native, FieldOptions& options) {
  const FieldOptions::Range limits = integerRange(native);
  field.labels = take(options.labels);
  if (field.labels.size() == 1) reject(field.path, "needs at least two labels");
  const auto range = field.labels.empty()
                         ? take(options.range)
                         : FieldOptions::Range{0, static_cast<double>(field.labels.size() - 1)};
  if (!range && native >= Native::I64) {
    field.kind = native == Native::I64 ? FieldKind::Int64 : FieldKind::UInt64;
    return;
  }
  field.kind = FieldKind::Int;
  field.min = range.value_or(limits).min;
  field.max = range.value_or(limits).max;
  if (field.min < limits.min || field.max > limits.max)
    reject(field.path, "has a range that its type cannot hold");
}

void describeFloat(FieldInfo& field, Native native, FieldOptions& options) {
  if (const auto steps = take(options.angleSteps)) {
    field.kind = FieldKind::Angle;
    field.count = *steps;
  } else if (const auto range = take(options.range)) {
    // The ends are what the member itself would hold, so that 0.1f is not outside range(0, 0.1).
    const auto held = [&](double end) {
      const volatile auto rounded = static_cast<float>(end);  // g++ 12 drops a vectorized pair of these casts
      return native == Native::F32 ? double{rounded} : end;
    };
    field.kind = FieldKind::Fixed;
    field.min = held(range->min);
    field.max = held(range->max);
    field.step =
        take(options.step).value_or(std::exp2(std::ceil(std::log2((field.max - field.min) / 65534))));
  } else if (options.step) {
    reject(field.path, "has a step, so it needs a range() too");
  } else {
    field.kind = native == Native::F32 ? FieldKind::Float32 : FieldKind::Float64;
  }
}

FieldInfo describeMember(const Member& member, FieldOptions options, const std::string& path);

void describeMembers(FieldInfo& field, const Member& member) {
  for (const Member& child : member.children) {
    field.children.push_back(describeMember(child, child.options, field.path + "." + child.name));
  }
}

void describeQuaternion(FieldInfo& field, const Member& member, FieldOptions& options) {
  if (!isFloat(member.children.front().native)) reject(field.path, "is a struct: list its fields with of()");
  field.kind = FieldKind::Quaternion;
  if (const auto step = take(options.step)) {
    if (!(*step > 0)) reject(field.path, "needs a step above zero");
    field.step = *step;
    return;
  }
  for (const Member& axis : member.children) {
    field.children.push_back({.name = axis.name, .kind = FieldKind::Float32});
  }
}

/// An item's own options, and those of its collection where it has none.
FieldOptions inherited(FieldOptions own, FieldOptions outer) {
  const auto inherit = [&](auto option) {
    if (!(own.*option)) own.*option = outer.*option;
  };
  inherit(&FieldOptions::range);
  inherit(&FieldOptions::step);
  inherit(&FieldOptions::angleSteps);
  inherit(&FieldOptions::maxBytes);
  inherit(&FieldOptions::maxItems);
  if (own.labels.empty()) own.labels = std::move(outer.labels);
  return own;
}

bool isListOfBytes(const Member& member) {
  return member.native == Native::List && isInteger(member.children.front().native) &&
         member.children.front().size == 1;
}

bool isCollection(const Member& member) {
  return member.native == Native::List || member.native == Native::Set || member.native == Native::Map ||
         member.native == Native::Grid;
}

/// Whether a member, or anything inside its containers, passes a test.
bool holds(const Member& member, bool (*passes)(const Member&)) {
  const Member* item = field_detail::itemIn(member);
  return passes(member) || (item && holds(*item, passes));
}

bool takesMaxBytes(const Member& member) { return member.native == Native::String || isListOfBytes(member); }

FieldInfo describeEntry(const Member& entry, FieldOptions options, const std::string& path) {
  const Member& key = entry.children.front();
  const Member& value = entry.children.back();
  // A limit on text is the one option that also reaches a key.
  FieldOptions ofKey;
  if (key.native == Native::String && !key.options.maxBytes)
    ofKey.maxBytes = holds(value, takesMaxBytes) ? options.maxBytes : take(options.maxBytes);
  return {.children = {describeMember(key, inherited(key.options, ofKey), path + ".key"),
                       describeMember(value, inherited(value.options, std::move(options)), path + ".value")}};
}

void describeItems(FieldInfo& field, const Member& member, FieldOptions& options) {
  const Member& item = member.children.front();
  if (isListOfBytes(member) && options.maxBytes) {
    field.kind = FieldKind::Blob;
    field.count = *take(options.maxBytes);
    options.maxItems.reset();  // of a collection around it
    return;
  }
  field.kind = member.native == Native::Array      ? FieldKind::Array
               : member.native == Native::Optional ? FieldKind::Optional
               : member.native == Native::Set      ? FieldKind::Set
               : member.native == Native::Map      ? FieldKind::Map
                                                   : FieldKind::List;
  field.count = member.native == Native::Array ? static_cast<std::uint32_t>(member.arrayLength) : 1;
  if (isCollection(member)) {
    if (!options.maxItems && member.native == Native::List && member.children.front().native == Native::U8)
      reject(field.path, "holds bytes, so it needs maxBytes() as a blob, or maxItems() as a list");
    if (!options.maxItems)
      reject(field.path, "is " + std::string{kindName(field.kind)} + ", so it needs maxItems()");
    field.count =
        *(holds(*field_detail::itemIn(member), isCollection) ? options.maxItems : take(options.maxItems));
  }
  field.children.push_back(
      field.kind == FieldKind::Map
          ? describeEntry(item, take(options), field.path + "[]")
          : describeMember(item, inherited(item.options, take(options)), field.path + "[]"));
}

void describeGrid(FieldInfo& field, const Member& member, FieldOptions& options) {
  if (!options.maxItems) reject(field.path, "is a grid, so it needs maxItems()");
  for (const Member& child : member.children) {
    const bool isCells = child.native == Native::List;
    field.children.push_back(
        describeMember(child, isCells ? take(options) : FieldOptions{}, field.path + "." + child.name));
    field.children.back().positional = isCells;
  }
}

void describeAlternatives(FieldInfo& field, const Member& member) {
  field.kind = FieldKind::Variant;
  for (const Member& child : member.children) {
    if (child.native == Native::Struct && child.children.empty() && !child.isEmpty)
      reject(field.path + "." + child.name, "is a struct: list its fields with of(), inside oneOf()");
  }
  describeMembers(field, member);
}

FieldInfo describeMember(const Member& member, FieldOptions options, const std::string& path) {
  FieldInfo field{.name = member.name, .once = take(options.once), .path = path};
  switch (member.native) {
    case Native::Bool:
      field.kind = FieldKind::Bool;
      break;
    case Native::F32:
    case Native::F64:
      describeFloat(field, member.native, options);
      break;
    case Native::NetId:
    case Native::Entity:
      field.kind = FieldKind::Entity;
      break;
    case Native::String:
      if (!options.maxBytes) reject(path, "is a string, so it needs maxBytes()");
      field.kind = FieldKind::String;
      field.count = *take(options.maxBytes);
      break;
    case Native::Vector:
      field.kind = FieldKind::Vector;
      for (const Member& axis : member.children) {
        field.children.push_back(describeMember(axis, options, path + "." + axis.name));
      }
      return field;
    case Native::Quaternion:
      describeQuaternion(field, member, options);
      break;
    case Native::Array:
    case Native::List:
    case Native::Optional:
    case Native::Set:
    case Native::Map:
      describeItems(field, member, options);
      break;
    case Native::Grid:
      describeGrid(field, member, options);
      break;
    case Native::Variant:
      describeAlternatives(field, member);
      break;
    case Native::Struct:
      describeMembers(field, member);
      break;
    default:
      describeInteger(field, member.native, options);
  }
  rejectUnused(options, path, field.kind);
  return field;
}

/// An item that is added to a list later has no first value to keep.
void rejectOnceInItems(const FieldInfo& field, bool inItem) {
  if (field.once && inItem) reject(field.path, "is inside a list or another container: put once() on that");
  for (const FieldInfo& child : field.children)
    rejectOnceInItems(child, inItem || field.kind == FieldKind::Variant ||
                                 (field.hasItems() && field.kind != FieldKind::Array));
}

void dropQuantization(Member& member) {
  const auto isReal = [](const Member& each) {
    const bool hasAxes = each.native == Native::Vector || each.native == Native::Quaternion;
    return isFloat(hasAxes ? each.children.front().native : each.native);
  };
  if (holds(member, isReal)) {
    member.options.range.reset();
    member.options.step.reset();
    member.options.angleSteps.reset();
  }
  for (Member& child : member.children) dropQuantization(child);
}

}  // namespace

Declaration atFullPrecision(Declaration declaration) {
  dropQuantization(declaration.root);
  return declaration;
}

FieldOptions::Range integerRange(Native native) {
  return withInteger(native, [](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    return FieldOptions::Range{static_cast<double>(Limits::min()), static_cast<double>(Limits::max())};
  });
}

TypeInfo describe(const Declaration& declaration, Layout layout) {
  TypeInfo type{.root = describeMember(declaration.root, {}, declaration.name())};
  layOut(type.root, layout);
  rejectOnceInItems(type.root, false);
  type.defaults = Quantized::blank(type.root);
  if (declaration.example) Codec{declaration, type}.toWords(declaration.example.get(), type.defaults.at());
  return type;
}

}  // namespace matchwood

#include "journal/shapes.hpp"

#include <fmt/format.h>

#include <bit>

#include "journal/frames.hpp"

namespace matchwood::recording {
namespace {

std::string spell(const FieldInfo& field) {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  std::string text = fmt::format("{} {} {} {} {} {}(", field.name, static_cast<int>(field.kind),
                                 bits(field.min), bits(field.max), bits(field.step), field.count);
  for (const FieldInfo& child : field.children) text += spell(child);
  return text + ')';
}

std::string spell(const Member& member) {
  std::string text =
      fmt::format("{} {} {}(", member.name, static_cast<int>(member.native), member.arrayLength);
  for (const Member& child : member.children) text += spell(child);
  return text + ')';
}

}  // namespace

Shape shapeOf(const TypeInfo& type) { return {type.name(), checksum(spell(type.root))}; }
Shape shapeOf(const Member& root) { return {root.name, checksum(spell(root))}; }

}  // namespace matchwood::recording

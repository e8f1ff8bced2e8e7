// Checks wire descriptions, whether they come from a declaration or from a peer, and lays out their words.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/schema.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using quantize::reject;

constexpr std::uint64_t maxTypeWords = 1 << 18;
constexpr int maxFieldDepth = 8;
constexpr std::size_t maxNameBytes = 64;
constexpr double mostSteps = 0xffffffff;
constexpr double exactInDouble = 0x1p53;

void setSize(FieldInfo& field, std::uint64_t words, std::uint64_t bits) {
  if (words > maxTypeWords) reject(field.path, "could hold more than 1 MB: lower its limits");
  field.words = static_cast<std::uint32_t>(words);
  field.maxBits = bits;
}

void setOneWord(FieldInfo& field, Word maxWord) {
  field.maxWord = maxWord;
  setSize(field, 1, bitsFor(maxWord));
}

/// Steps count from zero, so that zero is exact, and reach to or past both ends.
void setGrid(FieldInfo& field, double min, double max, double step) {
  if (!std::isfinite(min) || !std::isfinite(max) || min >= max) {
    reject(field.path, "needs a finite range whose minimum is below its maximum");
  }
  if (!std::isfinite(step) || step <= 0) reject(field.path, "needs a step above zero");
  // An end such as 200 / 0.01, or one rounded to a float, misses its step by a hair. That adds no step.
  const double slack = 1e-3;
  const double lowest = std::floor(min / step + slack);
  const double steps = std::ceil(max / step - slack) - lowest;
  if (!(steps <= mostSteps) || std::abs(lowest) > exactInDouble) {
    reject(field.path, "has more than 2^32 steps: narrow its range, or widen its step");
  }
  if (steps < 1) reject(field.path, "has a step far larger than its range");
  field.lowest = static_cast<std::int64_t>(lowest);
  setOneWord(field, static_cast<Word>(steps));
}

void layOutField(FieldInfo& field, int depth);

void checkName(const std::string& name, const std::string& place) {
  if (name.empty() || name.size() > maxNameBytes || !quantize::isUtf8(name)) {
    throw std::invalid_argument(place + " needs a name of 1 to 64 bytes of UTF-8");
  }
}

void layOutMembers(FieldInfo& field, int depth) {
  std::set<std::string_view> names;
  std::uint64_t bits = 0;
  setSize(field, 0, 0);
  for (FieldInfo& child : field.children) {
    checkName(child.name, "a field of \"" + field.path + "\"");
    child.path = field.path + "." + child.name;
    if (!names.insert(child.name).second) reject(child.path, "is declared twice");
    child.offset = field.words;
    layOutField(child, depth + 1);
    bits += child.maxBits;
    setSize(field, std::uint64_t{field.words} + child.words, bits);
  }
}

void layOutItems(FieldInfo& field, int depth) {
  if (field.count == 0 || field.children.size() != 1) reject(field.path, "needs room for at least one item");
  FieldInfo& item = field.children.front();
  item.path = field.path + "[]";
  layOutField(item, depth + 1);
  const bool hasLength = field.kind == FieldKind::List;
  field.maxWord = field.count;
  setSize(field, (hasLength ? 1 : 0) + std::uint64_t{field.count} * item.words,
          (hasLength ? bitsFor(field.count) : 0) + field.count * item.maxBits);
}

void layOutQuaternion(FieldInfo& field, int depth) {
  const auto isFloat = [](const FieldInfo& child) { return child.kind == FieldKind::Float32; };
  // Its axes are a level, with or without a step, since clients blend it as four floats.
  if (depth == maxFieldDepth) reject(field.path, "is nested more than 8 deep");
  if (field.step != 0) {
    setGrid(field, -quantize::quaternionLimit, quantize::quaternionLimit, field.step);
    setSize(field, 4, 2 + 3 * field.maxBits);
    field.children.clear();
  } else if (field.children.size() == 4 && std::ranges::all_of(field.children, isFloat)) {
    layOutMembers(field, depth);
  } else {
    reject(field.path, "needs a step, or four floats");
  }
}

void layOutField(FieldInfo& field, int depth) {
  if (depth > maxFieldDepth) reject(field.path, "is nested more than 8 deep");
  if (field.kind < FieldKind::Vector && !field.children.empty()) reject(field.path, "cannot have fields");
  switch (field.kind) {
    case FieldKind::Bool:
      return setOneWord(field, 1);
    case FieldKind::Int:
      if (field.min != std::floor(field.min) || field.max != std::floor(field.max)) {
        reject(field.path, "is an integer, so its range needs whole numbers");
      }
      setGrid(field, field.min, field.max, 1);
      if (!field.labels.empty() && field.labels.size() != std::size_t{field.maxWord} + 1) {
        reject(field.path, "needs one label for each value");
      }
      return;
    case FieldKind::Fixed:
      return setGrid(field, field.min, field.max, field.step);
    case FieldKind::Angle:
      if (field.count < 2) reject(field.path, "needs at least two steps to a turn");
      return setOneWord(field, field.count - 1);
    case FieldKind::Float32:
    case FieldKind::Entity:
      return setOneWord(field, ~Word{0});
    case FieldKind::Int64:
    case FieldKind::UInt64:
    case FieldKind::Float64:
      field.maxWord = ~Word{0};
      return setSize(field, 2, 64);
    case FieldKind::String:
      if (field.count == 0) reject(field.path, "needs room for at least one byte");
      field.maxWord = field.count;
      return setSize(field, 1 + (std::uint64_t{field.count} + 3) / 4,
                     bitsFor(field.count) + 8 * std::uint64_t{field.count});
    case FieldKind::Quaternion:
      return layOutQuaternion(field, depth);
    case FieldKind::Array:
    case FieldKind::List:
      return layOutItems(field, depth);
    case FieldKind::Vector:
    case FieldKind::Struct:
      if (depth > 0 && field.children.empty()) reject(field.path, "is a struct: list its fields with of()");
      return layOutMembers(field, depth);
  }
  reject(field.path, "is of a kind that this version does not know");
}

}  // namespace

const FieldInfo* FieldInfo::find(std::string_view childName) const {
  const auto found = std::ranges::find(children, childName, &FieldInfo::name);
  return found == children.end() ? nullptr : &*found;
}

void layOut(FieldInfo& root) {
  checkName(root.name, "a declared type");
  root.path = root.name;
  if (root.kind != FieldKind::Struct) reject(root.path, "is not a struct");
  layOutField(root, 0);
}

void checkComponents(std::span<const ComponentInfo> components) {
  if (components.size() > maxComponentTypes) {
    reject(components.back().name(), "is one too many: a game replicates at most 128 types");
  }
  std::set<std::string_view> names;
  std::array<std::size_t, 2> totals{};  // entities, and the match
  for (const ComponentInfo& component : components) {
    if (!names.insert(component.name()).second) reject(component.name(), "is declared twice");
    // One byte covers the component's header in a page.
    const std::size_t total = totals[component.matchWide ? 1 : 0] += component.maxPackedBytes() + 1;
    if (total > maxEntityBytes) {
      reject(component.name(), "takes " +
                                   std::string{component.matchWide ? "the match's state" : "an entity"} +
                                   " to " + std::to_string(total) + " bytes, over the limit of " +
                                   std::to_string(maxEntityBytes) + ": send large data in messages");
    }
  }
}

std::string_view kindName(FieldKind kind) {
  constexpr std::array<std::string_view, 15> names{
      "a boolean", "an integer", "an integer", "an integer",   "a float",  "a float", "a float", "an angle",
      "an entity", "a string",   "a vector",   "a quaternion", "an array", "a list",  "a struct"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace matchwood

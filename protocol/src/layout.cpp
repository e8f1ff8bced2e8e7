// Checks wire descriptions, whether they come from a declaration or from a peer, and lays out their words.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/keys.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using quantize::reject;

constexpr std::uint64_t maxWordsInPlace = 1 << 18;
constexpr std::uint64_t maxWordsInAll = 1 << 24;
/// What a box counts as towards that.
constexpr std::uint64_t wordsForBox = 4;
/// A longer string, blob or array has a box.
constexpr std::uint32_t mostBytesInPlace = 64;
constexpr std::uint64_t mostArrayWordsInPlace = 32;
constexpr int maxFieldDepth = 16;
constexpr std::size_t maxNameBytes = 64;
constexpr double mostSteps = 0xffffffff;
constexpr double exactInDouble = 0x1p53;

struct Size {
  std::uint64_t words = 0, bits = 0, boxes = 0, wordsInBoxes = 0;
};

Size sizeOf(const FieldInfo& field) {
  return {field.words, field.maxBits, field.boxes, field.maxWords - field.words};
}

void setSize(FieldInfo& field, Size size) {
  if (size.bits > 8 * maxValueBytes)
    reject(field.path, "could take " + std::to_string(size.bits / 8) +
                           " bytes, and a value takes at most 1 MiB: lower its limits");
  if (size.words + size.boxes > maxWordsInPlace || size.words + size.wordsInBoxes > maxWordsInAll)
    reject(field.path, "could hold too many numbers: lower its limits");
  field.words = static_cast<std::uint32_t>(size.words);
  field.boxes = static_cast<std::uint32_t>(size.boxes);
  field.maxBits = size.bits;
  field.maxWords = size.words + size.wordsInBoxes;
}

/// `content` is what its items or bytes take.
void setSequenceSize(FieldInfo& field, Size content) {
  field.maxWord = field.count;
  const std::uint64_t bits = quantize::lengthBits(field) + content.bits;
  if (field.isBoxed) return setSize(field, {0, bits, 1, wordsForBox + content.words + content.wordsInBoxes});
  setSize(field, {content.words + (field.kind == FieldKind::Array ? 0 : 1), bits, content.boxes,
                  content.wordsInBoxes});
}

void setOneWord(FieldInfo& field, Word maxWord) {
  field.maxWord = maxWord;
  setSize(field, {1, bitsFor(maxWord)});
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

/// Where a field is.
struct Nesting {
  Layout layout;
  int depth = 0;
  bool isAlternative = false;

  [[nodiscard]] Nesting inner(const FieldInfo& parent) const {
    return {layout, depth + 1, parent.kind == FieldKind::Variant};
  }
};

void layOutField(FieldInfo& field, Nesting nesting);

void checkName(const std::string& name, const std::string& place) {
  if (name.empty() || name.size() > maxNameBytes || !quantize::isUtf8(name)) {
    throw std::invalid_argument(place + " needs a name of 1 to 64 bytes of UTF-8");
  }
}

/// A variant's alternatives lie side by side, after the word that says which it holds.
void layOutMembers(FieldInfo& field, Nesting nesting) {
  const bool isVariant = field.kind == FieldKind::Variant;
  if (isVariant && field.children.size() < 2) reject(field.path, "needs at least two alternatives");
  field.maxWord = isVariant ? static_cast<Word>(field.children.size() - 1) : 0;
  std::set<std::string_view> names;
  Size size{isVariant ? 1U : 0U, bitsFor(field.maxWord)};
  setSize(field, size);
  for (FieldInfo& child : field.children) {
    checkName(child.name, "a field of \"" + field.path + "\"");
    child.path = field.path + "." + child.name;
    if (!names.insert(child.name).second) reject(child.path, "is declared twice");
    child.offset = field.words;
    child.firstBox = field.boxes;
    layOutField(child, nesting.inner(field));
    size.words += child.words;
    size.boxes += child.boxes;
    size.bits =
        isVariant ? std::max(size.bits, bitsFor(field.maxWord) + child.maxBits) : size.bits + child.maxBits;
    size.wordsInBoxes += sizeOf(child).wordsInBoxes;
    setSize(field, size);
  }
}

void checkKey(const FieldInfo& key) {
  const bool hasOrder = key.isScalar() ? !key.isFloat() && key.kind != FieldKind::Quaternion
                                       : key.hasBytes() || key.kind == FieldKind::Array ||
                                             key.kind == FieldKind::Vector || key.kind == FieldKind::Struct;
  if (!hasOrder)
    reject(key.path,
           "is " + std::string{kindName(key.kind)} + ", and a key is made of integers, text or entities");
  for (const FieldInfo& child : key.children) checkKey(child);
}

void layOutItems(FieldInfo& field, Nesting nesting) {
  if (field.count == 0 || field.children.size() != 1) reject(field.path, "needs room for at least one item");
  if (field.kind == FieldKind::Optional && field.count != 1)
    reject(field.path, "is optional, so it has room for one item");
  FieldInfo& item = field.children.front();
  item.path = field.path + "[]";
  layOutField(item, nesting.inner(field));
  if (field.kind == FieldKind::Map && (item.kind != FieldKind::Struct || item.children.size() != 2 ||
                                       item.children[0].name != "key" || item.children[1].name != "value")) {
    reject(field.path, "is a map, so its items need a key and a value");
  }
  if (field.hasKeys()) checkKey(keyOf(field));

  const std::uint64_t count = field.count;
  const Size content{count * item.words, count * item.maxBits, count * item.boxes,
                     count * sizeOf(item).wordsInBoxes};
  const bool isSmall =
      field.kind == FieldKind::Optional ||
      (field.kind == FieldKind::Array && content.words + content.boxes <= mostArrayWordsInPlace);
  field.isBoxed = nesting.layout == Layout::Boxed && !isSmall;
  setSequenceSize(field, content);
  const bool needsZeros = field.isBoxed && field.kind == FieldKind::Array;
  field.zeros =
      needsZeros ? std::make_shared<ItemBox>(ItemBox{Quantized::blank(item, count), field.count}) : nullptr;
}

void layOutQuaternion(FieldInfo& field, Nesting nesting) {
  const auto isFloat = [](const FieldInfo& child) { return child.kind == FieldKind::Float32; };
  // Its axes are a level, with or without a step, since clients blend it as four floats.
  if (nesting.depth == maxFieldDepth) reject(field.path, "is nested more than 16 deep");
  if (field.step != 0) {
    setGrid(field, -quantize::quaternionLimit, quantize::quaternionLimit, field.step);
    setSize(field, {4, 2 + 3 * field.maxBits});
    field.children.clear();
  } else if (field.children.size() == 4 && std::ranges::all_of(field.children, isFloat)) {
    layOutMembers(field, nesting);
  } else {
    reject(field.path, "needs a step, or four floats");
  }
}

void layOutKind(FieldInfo& field, Nesting nesting) {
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
      return setSize(field, {2, 64});
    case FieldKind::String:
    case FieldKind::Blob:
      if (field.count == 0) reject(field.path, "needs room for at least one byte");
      field.isBoxed = nesting.layout == Layout::Boxed && field.count > mostBytesInPlace;
      return setSequenceSize(field, {(std::uint64_t{field.count} + 3) / 4, 8 * std::uint64_t{field.count}});
    case FieldKind::Quaternion:
      return layOutQuaternion(field, nesting);
    case FieldKind::Array:
    case FieldKind::List:
    case FieldKind::Optional:
    case FieldKind::Set:
    case FieldKind::Map:
      return layOutItems(field, nesting);
    case FieldKind::Vector:
    case FieldKind::Struct:
    case FieldKind::Variant:
      if (nesting.depth > 0 && !nesting.isAlternative && field.children.empty())
        reject(field.path, "is a struct: list its fields with of()");
      return layOutMembers(field, nesting);
  }
  reject(field.path, "is of a kind that this version does not know");
}

void layOutField(FieldInfo& field, Nesting nesting) {
  if (nesting.depth > maxFieldDepth) reject(field.path, "is nested more than 16 deep");
  if ((field.kind < FieldKind::Vector || field.hasBytes()) && !field.children.empty())
    reject(field.path, "cannot have fields");
  field.isBoxed = false;
  layOutKind(field, nesting);
  field.hasReferences =
      field.kind == FieldKind::Entity || std::ranges::any_of(field.children, &FieldInfo::hasReferences);
}

}  // namespace

const FieldInfo* FieldInfo::find(std::string_view childName) const {
  const auto found = std::ranges::find(children, childName, &FieldInfo::name);
  return found == children.end() ? nullptr : &*found;
}

void layOut(FieldInfo& root, Layout layout) {
  checkName(root.name, "a declared type");
  root.path = root.name;
  if (root.kind != FieldKind::Struct) reject(root.path, "is not a struct");
  layOutField(root, {layout});
}

void checkComponent(const ComponentInfo& component, std::size_t position) {
  if (position >= maxComponentTypes)
    reject(component.name(), "is one too many: a game replicates at most 4,096 types");
  if (component.exactOf && component.maxPackedBytes() > maxPredictedBytes) {
    reject(component.name(), "can take " + std::to_string(component.maxPackedBytes()) +
                                 " bytes, and a predicted component takes at most " +
                                 std::to_string(maxPredictedBytes));
  }
}

std::string_view kindName(FieldKind kind) {
  constexpr std::array<std::string_view, 20> names{
      "a boolean", "an integer", "an integer",  "an integer", "a float",      "a float",  "a float",
      "an angle",  "an entity",  "a string",    "a vector",   "a quaternion", "an array", "a list",
      "a struct",  "a blob",     "an optional", "a variant",  "a set",        "a map"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace matchwood

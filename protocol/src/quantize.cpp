#include "quantize.hpp"

#include <flatbuffers/util.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace matchwood::quantize {
namespace {

constexpr double fullTurn = 2 * std::numbers::pi;

void setWide(std::uint64_t bits, Word* words) {
  words[0] = static_cast<Word>(bits);
  words[1] = static_cast<Word>(bits >> 32);
}

std::uint64_t getWide(const Word* words) { return words[0] | (std::uint64_t{words[1]} << 32); }

double offGrid(const FieldInfo& field, Word word, double min, double max) {
  if (word == 0) return min;
  if (word == field.maxWord) return max;
  return static_cast<double>(field.lowest + word) * field.step;
}

Word angleWord(const FieldInfo& field, double radians) {
  const double turns = radians / fullTurn;
  const auto step = static_cast<std::uint64_t>((turns - std::floor(turns)) * field.count + 0.5);
  return step >= field.count ? 0 : static_cast<Word>(step);
}

/// The length of the UTF-8 sequence that starts `text`, or 0 if there is none.
std::size_t sequenceLength(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return 1;
  std::array<char, 8> terminated{};
  text.copy(terminated.data(), 4);
  const char* end = terminated.data();
  const bool valid = flatbuffers::FromUTF8(&end) >= 0x80;
  return valid ? static_cast<std::size_t>(end - terminated.data()) : 0;
}

}  // namespace

void reject(const std::string& path, const std::string& fault) {
  throw std::invalid_argument("\"" + path + "\" " + fault);
}

Repair setNumber(const FieldInfo& field, double value, Word* words) {
  if (std::isnan(value) || (field.kind == FieldKind::Angle && std::isinf(value))) {
    setNumber(field, 0, words);
    return Repair::NotANumber;
  }
  const auto within = [&value](double min, double max) {
    const double wanted = std::exchange(value, std::clamp(value, min, max));
    return wanted == value ? Repair::None : Repair::Clamped;
  };
  Repair repair = Repair::None;
  switch (field.kind) {
    case FieldKind::Fixed:
      repair = within(field.min, field.max);
      words[0] = onGrid(field, value, field.min, field.max);
      return repair;
    case FieldKind::Angle:
      words[0] = angleWord(field, value);
      return repair;
    case FieldKind::Float32:
      repair = within(std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max());
      words[0] = std::bit_cast<Word>(static_cast<float>(value));
      return repair;
    case FieldKind::Float64:
      repair = within(std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
      setWide(std::bit_cast<std::uint64_t>(value), words);
      return repair;
    default:
      repair = within(-0x1p63, std::nextafter(0x1p63, 0.0));
      return std::max(repair, setInteger(field, std::llround(value), false, words));
  }
}

double getNumber(const FieldInfo& field, const Word* words) {
  switch (field.kind) {
    case FieldKind::Fixed:
      return offGrid(field, words[0], field.min, field.max);
    case FieldKind::Angle:
      return words[0] * fullTurn / field.count;
    case FieldKind::Float32:
      return std::bit_cast<float>(words[0]);
    case FieldKind::Float64:
      return std::bit_cast<double>(getWide(words));
    case FieldKind::UInt64:
      return static_cast<double>(getWide(words));
    default:
      return static_cast<double>(getInteger(field, words));
  }
}

Repair setInteger(const FieldInfo& field, std::int64_t value, bool isUnsigned, Word* words) {
  if (field.kind == FieldKind::UInt64) {
    const bool negative = value < 0 && !isUnsigned;
    setWide(negative ? 0 : static_cast<std::uint64_t>(value), words);
    return negative ? Repair::Clamped : Repair::None;
  }
  const bool huge = value < 0 && isUnsigned;
  std::int64_t fitted = huge ? std::numeric_limits<std::int64_t>::max() : value;
  if (field.kind == FieldKind::Int64) {
    setWide(static_cast<std::uint64_t>(fitted), words);
  } else {
    fitted = std::clamp(fitted, field.lowest, field.lowest + field.maxWord);
    words[0] = static_cast<Word>(fitted - field.lowest);
  }
  return fitted == value ? Repair::None : Repair::Clamped;
}

std::int64_t getInteger(const FieldInfo& field, const Word* words) {
  return field.words == 2 ? static_cast<std::int64_t>(getWide(words)) : field.lowest + words[0];
}

Repair setText(const FieldInfo& field, std::string_view text, MutableAt value) {
  const auto store = [&](std::string_view fitting) {
    setBytes(field, value, {reinterpret_cast<const std::uint8_t*>(fitting.data()), fitting.size()});
  };
  if (text.size() <= field.count && isUtf8(text)) {
    store(text);
    return Repair::None;
  }
  std::string repaired;
  while (repaired.size() < text.size()) {
    const std::size_t length = sequenceLength(text.substr(repaired.size()));
    if (repaired.size() + std::max<std::size_t>(length, 1) > field.count) break;
    repaired += length == 0 ? "?" : text.substr(repaired.size(), length);
  }
  store(repaired);
  return repaired.size() < text.size() ? Repair::Truncated : Repair::BadText;
}

std::string_view getText(const FieldInfo& field, ValueAt value) {
  const std::span<const std::uint8_t> bytes = bytesOf(field, value);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Repair setBlob(const FieldInfo& field, std::span<const std::uint8_t> bytes, MutableAt value) {
  setBytes(field, value, bytes.first(std::min<std::size_t>(bytes.size(), field.count)));
  return bytes.size() > field.count ? Repair::Truncated : Repair::None;
}

bool isUtf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = sequenceLength(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

Repair setRotation(const FieldInfo& field, Rotation rotation, Word* words) {
  double squares = 0;
  for (const double component : rotation) squares += component * component;
  if (!std::isfinite(squares) || squares == 0) {
    setRotation(field, {0, 0, 0, 1}, words);
    return squares == 0 ? Repair::None : Repair::NotANumber;
  }
  if (field.step == 0) {
    Repair repair = Repair::None;
    for (std::size_t axis = 0; axis < 4; ++axis) {
      repair = std::max(repair, setNumber(field.children[axis], rotation[axis], words + axis));
    }
    return repair;
  }
  // q and -q are one rotation, so the component that is left out can be taken as positive.
  const auto* largest = std::ranges::max_element(rotation, {}, [](double value) { return std::abs(value); });
  const double scale = std::copysign(1 / std::sqrt(squares), *largest);
  *words++ = static_cast<Word>(largest - rotation.data());
  for (const double& component : rotation) {
    if (&component != largest) *words++ = onGrid(field, component * scale, -quaternionLimit, quaternionLimit);
  }
  return Repair::None;
}

Rotation getRotation(const FieldInfo& field, const Word* words) {
  Rotation rotation{};
  if (field.step == 0) {
    for (std::size_t axis = 0; axis < 4; ++axis) rotation[axis] = std::bit_cast<float>(words[axis]);
    return rotation;
  }
  const Word largest = *words++;
  double squares = 0;
  for (std::size_t axis = 0; axis < 4; ++axis) {
    if (axis == largest) continue;
    rotation[axis] = offGrid(field, *words++, -quaternionLimit, quaternionLimit);
    squares += rotation[axis] * rotation[axis];
  }
  rotation[largest] = std::sqrt(std::max(0.0, 1 - squares));
  // Three large components do not come from a rotation, but a peer can send them.
  if (squares > 1) {
    for (double& component : rotation) component /= std::sqrt(squares);
  }
  return rotation;
}

bool isValidScalar(const FieldInfo& field, const Word* words) {
  if (field.kind == FieldKind::Float32 || field.kind == FieldKind::Float64)
    return std::isfinite(getNumber(field, words));
  for (std::uint32_t word = 0; word < field.words; ++word) {
    if (words[word] > maxOfWord(field, word)) return false;
  }
  return true;
}

bool hasValidBytes(const FieldInfo& field, ValueAt value) {
  return field.kind == FieldKind::Blob || isUtf8(getText(field, value));
}

std::size_t sizeInBits(const FieldInfo& field, ValueAt value, std::size_t perBox) {
  if (field.isScalar()) return field.maxBits;
  std::size_t bits = lengthBits(field) + (field.isBoxed ? perBox : 0);
  if (field.hasBytes()) return bits + 8 * bytesOf(field, value).size();
  if (field.hasItems()) {
    const Items items = itemsOf(field, value);
    if (items.item->isScalar()) return bits + items.count * items.item->maxBits;
    for (std::size_t index = 0; index < items.count; ++index)
      bits += sizeInBits(*items.item, items[index], perBox);
    return bits;
  }
  for (const FieldInfo& child : field.children) {
    if (field.kind != FieldKind::Variant || &child == &alternativeOf(field, value))
      bits += sizeInBits(child, value.member(child), perBox);
  }
  return bits;
}

}  // namespace matchwood::quantize

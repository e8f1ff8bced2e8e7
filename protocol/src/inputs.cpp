#include "matchwood/protocol/inputs.hpp"

#include <bit>

#include "matchwood/protocol/packing.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

constexpr std::int64_t maxViewStep = std::int64_t{1} << 29;
constexpr std::size_t maxFramingBits = 64;  // of one input, besides its value

/// A word counts from the field's minimum, so only some ranges keep the value's bits.
std::uint32_t buttonBits(const FieldInfo& integer) {
  if (integer.min == 0 && integer.labels.empty()) return std::bit_width(integer.maxWord);
  return integer.min == INT32_MIN ? 32 : 0;
}

void collectDiscrete(const FieldInfo& field, std::uint32_t at, std::vector<DiscreteField>& into) {
  switch (field.kind) {
    case FieldKind::Struct:
    case FieldKind::Vector:
      for (const FieldInfo& child : field.children) collectDiscrete(child, at + child.offset, into);
      return;
    case FieldKind::Array:
      for (std::size_t item = 0; item < field.count; ++item) {
        collectDiscrete(field.children.front(), at + item * field.children.front().words, into);
      }
      return;
    case FieldKind::Bool:
    case FieldKind::Entity:
      return into.push_back({at, 0});
    case FieldKind::Int:
      return into.push_back({at, buttonBits(field)});
    case FieldKind::Int64:
    case FieldKind::UInt64:
      return into.push_back({at, 64});
    default:
      return;
  }
}

}  // namespace

std::vector<DiscreteField> discreteFields(const FieldInfo& root) {
  std::vector<DiscreteField> fields;
  collectDiscrete(root, 0, fields);
  return fields;
}

void InputRing::push(std::span<const Word> words, std::uint64_t viewTime) {
  ++newest_;
  slots_[newest_ % capacity] = {newest_, viewTime};
  std::ranges::copy(words, target(newest_));
}

std::span<const std::uint8_t> InputRing::write(std::uint64_t acknowledged, std::uint64_t tick,
                                               std::span<std::uint8_t> room) const {
  if (newest_ <= acknowledged) return {};
  BitWriter out{room};
  auto expected = static_cast<std::int64_t>(tick * viewTimePerTick);
  for (std::uint64_t number = newest_;; --number) {
    const std::int64_t step =
        std::clamp(static_cast<std::int64_t>(viewTime(number)) - expected, -maxViewStep, maxViewStep);
    out.writeGolomb(zigzag(static_cast<std::int32_t>(step)), 8);
    expected += step - static_cast<std::int64_t>(viewTimePerTick);

    const bool same = number != newest_ && std::ranges::equal(words(number), words(number + 1));
    if (number != newest_) out.writeBool(same);
    if (!same) pack(type_->root, words(number).data(), out);

    const bool more = number - 1 > acknowledged && newest_ - number + 1 < maxInputsPerPacket &&
                      out.bitsWritten() + 2 * maxFramingBits + type_->root.maxBits <= 8 * room.size();
    out.writeBool(more);
    if (!more) return out.finish();
  }
}

bool InputRing::read(std::span<const std::uint8_t> body, std::uint64_t newest, std::uint64_t tick) {
  BitReader in{body};
  const std::uint64_t known = newest_;
  auto expected = static_cast<std::int64_t>(tick * viewTimePerTick);
  for (std::uint64_t number = newest; number > known; --number) {
    if (newest - number == maxInputsPerPacket) return false;
    const std::int64_t view = expected + unzigzag(in.readGolomb(8));
    expected = view - static_cast<std::int64_t>(viewTimePerTick);

    Slot& into = slots_[number % capacity];
    into.number = 0;
    if (number != newest && in.readBool()) {
      std::ranges::copy(words(number + 1), target(number));
    } else if (!unpack(type_->root, in, target(number))) {
      return false;
    }
    const bool more = in.readBool();
    if (in.failed()) return false;
    into = {number, static_cast<std::uint64_t>(std::max<std::int64_t>(view, 0))};
    newest_ = newest;
    if (!more) break;
  }
  return true;
}

}  // namespace matchwood

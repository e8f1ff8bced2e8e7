// Mirrors edit_writer.cpp.
#include "edit_codes.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood {
namespace {

using namespace edit_codes;

/// Makes a field's items or bytes anew, from the front, out of those that it has and those that are read.
class Rebuilder {
 public:
  Rebuilder(const FieldInfo& field, BitReader& in, MutableAt value)
      : field_(field),
        in_(in),
        value_(value),
        oldBytes_(field.hasBytes() ? bytesOf(field, value) : std::span<const std::uint8_t>{}),
        old_(field.hasBytes() ? Items{nullptr, {}, oldBytes_.size()} : itemsOf(field, value)) {}

  bool readSplices() {
    made_.words.reserve(old_.item ? old_.count * old_.item->words : 0);
    while (in_.readBool()) {
      const Word kept = in_.readGolomb(keptOrder);
      const Word changed = in_.readGolomb();
      const Word erased = in_.readGolomb();
      const Word inserted = in_.readGolomb();
      if (std::uint64_t{kept} + changed + erased > old_.count - taken_ || !keep(kept + changed)) return false;
      for (std::size_t index = count_ - changed; index < count_; ++index) {
        if (!(old_.item ? readEdit(*old_.item, in_, itemAt(index)) : readElement(index))) return false;
      }
      taken_ += erased;
      if (!readElements(inserted)) return false;
    }
    return keep(old_.count - taken_);
  }

  bool readElements(std::size_t count) {
    const std::size_t end = count_ + count;
    if (end > field_.count) return false;
    if (!field_.isBoxed || count < leastWithRuns || !in_.readBool()) return readSingles(count);
    for (std::optional<std::size_t> repeated; count_ < end;) {
      const Word singles = in_.readGolomb();
      if (singles > end - count_ || !readSingles(singles)) return false;
      if (count_ == end) break;
      const std::uint64_t repeats = std::uint64_t{in_.readGolomb(runOrder)} + 2;
      if (repeats > end - count_) return false;
      const std::size_t first = count_;
      if (!repeated || !in_.readBool()) {
        if (!readSingles(1)) return false;
        repeated = first;
      }
      repeat(*repeated, first + repeats);
    }
    return !in_.failed();
  }

  /// Puts what was made in the place of what was there.
  bool finish() {
    if (in_.failed() || (field_.kind == FieldKind::Array && count_ != field_.count)) return false;
    if (!old_.item) {
      setBytes(field_, value_, bytes_);
      return quantize::hasValidBytes(field_, value_);
    }
    if (field_.isBoxed) {
      value_.boxes[0] = count_ == 0
                            ? nullptr
                            : std::make_shared<ItemBox>(ItemBox{std::move(made_), static_cast<Word>(count_)});
    } else {
      const MutableAt first = resizeItems(field_, value_, count_);
      std::ranges::copy(made_.words, first.words);
      std::ranges::move(made_.boxes, first.boxes);
    }
    return !field_.hasKeys() || hasKeysInOrder(field_, value_);
  }

 private:
  MutableAt itemAt(std::size_t index) { return made_.at().item(*old_.item, index); }

  void growTo(std::size_t count) {
    count_ = count;
    if (!old_.item) return bytes_.resize(count);
    made_.words.resize(count * old_.item->words);
    made_.boxes.resize(count * old_.item->boxes);
  }

  bool keep(std::size_t count) {
    if (count > field_.count - count_) return false;
    const std::size_t first = std::exchange(taken_, taken_ + count);
    count_ += count;
    if (old_.item) {
      made_.words.insert(made_.words.end(), old_[first].words, old_[taken_].words);
      made_.boxes.insert(made_.boxes.end(), old_[first].boxes, old_[taken_].boxes);
    } else {
      bytes_.insert(bytes_.end(), oldBytes_.data() + first, oldBytes_.data() + taken_);
    }
    return true;
  }

  bool readElement(std::size_t index) {
    if (old_.item) return readWhole(*old_.item, in_, itemAt(index));
    bytes_[index] = static_cast<std::uint8_t>(in_.read(8));
    return !in_.failed();
  }

  bool readSingles(std::size_t count) {
    // Each takes at least a bit.
    if (count > in_.bitsLeft()) return false;
    const std::size_t first = count_;
    growTo(first + count);
    for (std::size_t index = first; index < count_; ++index) {
      if (!readElement(index)) return false;
    }
    return true;
  }

  void repeat(std::size_t source, std::size_t end) {
    const std::size_t first = count_;
    growTo(end);
    if (!old_.item) return std::fill(bytes_.data() + first, bytes_.data() + end, bytes_[source]);
    for (std::size_t index = first; index < end; ++index)
      copyValue(*old_.item, itemAt(source), itemAt(index));
  }

  const FieldInfo& field_;
  BitReader& in_;
  MutableAt value_;
  std::span<const std::uint8_t> oldBytes_;
  Items old_;
  std::size_t taken_ = 0;  // of the old ones
  std::size_t count_ = 0;
  Quantized made_;
  std::vector<std::uint8_t> bytes_;
};

Word readWordEdit(Word before, unsigned bits, BitReader& in) {
  const bool isNear = bits > widestPlainWord && in.readBool();
  return isNear ? before + static_cast<Word>(unzigzag(in.readGolomb(differenceOrder))) : in.read(bits);
}

}  // namespace

bool readWhole(const FieldInfo& field, BitReader& in, MutableAt value) {
  if (field.boxes == 0) return unpack(field, in, value);
  if (field.hasBytes() || field.hasItems()) {
    Rebuilder elements{field, in, value};
    return elements.readElements(field.kind == FieldKind::Array ? field.count
                                                                : in.read(quantize::lengthBits(field))) &&
           elements.finish();
  }
  if (field.kind == FieldKind::Variant) {
    const Word index = in.read(quantize::lengthBits(field));
    return index <= field.maxWord &&
           readWhole(field.children[index], in, chooseAlternative(field, value, index));
  }
  return std::ranges::all_of(
      field.children, [&](const FieldInfo& child) { return readWhole(child, in, value.member(child)); });
}

bool readEdit(const FieldInfo& field, BitReader& in, MutableAt value) {
  if (field.isScalar()) {
    for (std::uint32_t word = 0; word < field.words; ++word)
      value.words[word] = readWordEdit(value.words[word], bitsFor(quantize::maxOfWord(field, word)), in);
    return !in.failed() && quantize::isValidScalar(field, value.words);
  }
  if (field.hasBytes() || field.hasItems()) {
    Rebuilder elements{field, in, value};
    return elements.readSplices() && elements.finish();
  }
  if (field.kind == FieldKind::Variant) {
    const FieldInfo& held = alternativeOf(field, value);
    if (!in.readBool()) return readEdit(held, in, value.member(held));
    clearValue(field, value);
    return readWhole(field, in, value);
  }
  const auto readIfChanged = [&](const FieldInfo& child) {
    return !in.readBool() || readEdit(child, in, value.member(child));
  };
  return std::ranges::all_of(field.children, readIfChanged) && !in.failed();
}

bool readBoxEdits(std::span<const FieldInfo* const> fields, std::size_t maxBits, BitReader& in,
                  BoxRef* boxes) {
  for (const FieldInfo* field : fields) {
    const MutableAt box{nullptr, boxes++};
    if (!in.readBool()) continue;
    if (!in.readBool()) {
      *box.boxes = nullptr;
    } else if (!readEdit(*field, in, box) || wholeBitsAtMost(*field, box) > maxBits) {
      return false;
    }
  }
  return true;
}

}  // namespace matchwood

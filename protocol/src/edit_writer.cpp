// Mirrored by edit_reader.cpp.
#include "edit_codes.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/protocol/splices.hpp"

namespace matchwood {
namespace {

using namespace edit_codes;

/// The items or bytes of a field, to be written.
class Elements {
 public:
  Elements(const FieldInfo& field, ValueAt value)
      : bytes_(field.hasBytes() ? bytesOf(field, value) : std::span<const std::uint8_t>{}),
        items_(field.hasBytes() ? Items{nullptr, {}, bytes_.size()} : itemsOf(field, value)) {}

  [[nodiscard]] std::size_t count() const { return items_.count; }
  [[nodiscard]] bool same(std::size_t one, std::size_t other) const {
    return items_.item ? sameValue(*items_.item, items_[one], items_[other]) : bytes_[one] == bytes_[other];
  }
  /// What writing it takes at the least.
  [[nodiscard]] std::size_t bits(std::size_t index) const {
    return items_.item ? packedBits(*items_.item, items_[index]) : 8;
  }
  void whole(std::size_t index, BitWriter& out) const {
    items_.item ? writeWhole(*items_.item, items_[index], out) : out.write(bytes_[index], 8);
  }
  void edit(const Elements& before, std::size_t from, std::size_t to, BitWriter& out) const {
    items_.item ? writeEdit(*items_.item, before.items_[from], items_[to], out) : whole(to, out);
  }

 private:
  std::span<const std::uint8_t> bytes_;
  Items items_;
};

/// Some elements that are written one by one, and then some that are all the same.
struct Run {
  std::size_t singles, repeats;
};

std::size_t golombBits(std::size_t value, unsigned order) {
  return 2 * bitsFor(value + (1U << order)) - 1 - order;
}

/// Takes only the runs that pay for their own counts, and none unless they pay for the last count too.
std::vector<Run> runsIn(const Elements& elements, std::size_t first, std::size_t end) {
  std::vector<Run> runs;
  std::size_t saved = 0;
  for (std::size_t at = first, next = first; at < end; at = next) {
    next = at + 1;
    while (next < end && elements.same(at, next)) ++next;
    if (next - at < 2) continue;
    const std::size_t cost = golombBits(at - first, 0) + golombBits(next - at - 2, runOrder) + 1;
    const std::size_t gain = (next - at - 1) * elements.bits(at);
    if (gain <= cost) continue;
    saved += gain - cost;
    runs.push_back({at - first, next - at});
    first = next;
  }
  if (first == end) return runs;
  if (saved < golombBits(end - first, 0)) return {};
  runs.push_back({end - first, 0});
  return runs;
}

void writeElements(const FieldInfo& field, const Elements& elements, std::size_t at, std::size_t count,
                   BitWriter& out) {
  const bool mayHaveRuns = field.isBoxed && count >= leastWithRuns;
  const std::vector<Run> runs = mayHaveRuns ? runsIn(elements, at, at + count) : std::vector<Run>{};
  if (mayHaveRuns) out.writeBool(!runs.empty());
  const auto writeSingles = [&](std::size_t singles) {
    for (; singles > 0; --singles) elements.whole(at++, out);
  };
  if (runs.empty()) return writeSingles(count);
  std::optional<std::size_t> repeated;
  for (const Run& run : runs) {
    out.writeGolomb(static_cast<Word>(run.singles));
    writeSingles(run.singles);
    if (run.repeats == 0) break;
    out.writeGolomb(static_cast<Word>(run.repeats - 2), runOrder);
    const bool asBefore = repeated && elements.same(*repeated, at);
    if (repeated) out.writeBool(asBefore);
    if (!asBefore) elements.whole(at, out);
    repeated = std::exchange(at, at + run.repeats);
  }
}

void writeSplices(const FieldInfo& field, ValueAt before, ValueAt after, BitWriter& out) {
  const Elements old{field, before};
  const Elements now{field, after};
  std::size_t from = 0, to = 0;
  for (const Splice& splice : splicesBetween(field, before, after)) {
    out.writeBool(true);
    out.writeGolomb(static_cast<Word>(splice.kept), keptOrder);
    for (const std::size_t count : {splice.changed, splice.erased, splice.inserted})
      out.writeGolomb(static_cast<Word>(count));
    from += splice.kept;
    to += splice.kept;
    for (std::size_t left = splice.changed; left > 0; --left) now.edit(old, from++, to++, out);
    writeElements(field, now, to, splice.inserted, out);
    from += splice.erased;
    to += splice.inserted;
  }
  out.writeBool(false);
}

void writeWordEdit(Word before, Word after, unsigned bits, BitWriter& out) {
  const Word difference = zigzag(static_cast<std::int32_t>(after - before));
  const bool isNear = bits > widestPlainWord && golombBits(difference, differenceOrder) < bits;
  if (bits > widestPlainWord) out.writeBool(isNear);
  isNear ? out.writeGolomb(difference, differenceOrder) : out.write(after, bits);
}

std::size_t boxesAtMost(const FieldInfo& field) {
  std::size_t inside = 0;
  for (const FieldInfo& child : field.children) inside += boxesAtMost(child);
  return (field.isBoxed ? 1 : 0) + inside * (field.hasItems() ? field.count : 1);
}

}  // namespace

void writeWhole(const FieldInfo& field, ValueAt value, BitWriter& out) {
  if (field.boxes == 0) {
    pack(field, value, out);
  } else if (field.hasBytes() || field.hasItems()) {
    const Elements elements{field, value};
    if (field.kind != FieldKind::Array)
      out.write(static_cast<Word>(elements.count()), quantize::lengthBits(field));
    writeElements(field, elements, 0, elements.count(), out);
  } else if (field.kind == FieldKind::Variant) {
    out.write(value.words[0], quantize::lengthBits(field));
    writeWhole(alternativeOf(field, value), value.member(alternativeOf(field, value)), out);
  } else {
    for (const FieldInfo& child : field.children) writeWhole(child, value.member(child), out);
  }
}

std::size_t wholeBitsAtMost(const FieldInfo& field, ValueAt value) {
  return quantize::sizeInBits(field, value, wholeBitsPerBox);
}

std::size_t wholeBitsAtMost(const FieldInfo& field) {
  return field.maxBits + wholeBitsPerBox * boxesAtMost(field);
}

void writeEdit(const FieldInfo& field, ValueAt before, ValueAt after, BitWriter& out) {
  if (field.isScalar()) {
    for (std::uint32_t word = 0; word < field.words; ++word)
      writeWordEdit(before.words[word], after.words[word], bitsFor(quantize::maxOfWord(field, word)), out);
  } else if (field.hasBytes() || field.hasItems()) {
    writeSplices(field, before, after, out);
  } else if (field.kind == FieldKind::Variant) {
    const FieldInfo& held = alternativeOf(field, after);
    const bool isOther = before.words[0] != after.words[0];
    out.writeBool(isOther);
    isOther ? writeWhole(field, after, out) : writeEdit(held, before.member(held), after.member(held), out);
  } else {
    for (const FieldInfo& child : field.children) {
      const bool changed = !sameValue(child, before.member(child), after.member(child));
      out.writeBool(changed);
      if (changed) writeEdit(child, before.member(child), after.member(child), out);
    }
  }
}

void writeBoxEdits(std::span<const FieldInfo* const> fields, const BoxRef* before, const BoxRef* after,
                   BitWriter& out) {
  for (const FieldInfo* field : fields) {
    const bool changed = !sameBox(*before, *after);
    out.writeBool(changed);
    if (changed) out.writeBool(*after != nullptr);
    if (changed && *after) writeEdit(*field, {nullptr, before}, {nullptr, after}, out);
    ++before;
    ++after;
  }
}

std::vector<const FieldInfo*> boxedFields(const FieldInfo& field) {
  if (field.isBoxed) return {&field};
  std::vector<const FieldInfo*> all;
  for (std::size_t round = 0; field.boxes > 0 && round < (field.hasItems() ? field.count : 1); ++round) {
    for (const FieldInfo& child : field.children)
      std::ranges::copy(boxedFields(child), std::back_inserter(all));
  }
  return all;
}

}  // namespace matchwood

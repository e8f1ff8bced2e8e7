#include "pages/page_coding.hpp"

#include "matchwood/protocol/packing.hpp"

namespace matchwood::replication {
namespace {

constexpr unsigned pageOrder = 2;
constexpr unsigned ageOrder = 2;
constexpr unsigned partBits = 7;

void markRotations(const FieldInfo& field, Column* columns) {
  if (field.kind == FieldKind::Quaternion && field.step != 0) columns->rotation = &field;
  if (field.kind == FieldKind::Struct) {
    for (const FieldInfo& child : field.children) markRotations(child, columns + child.offset);
  } else if (field.kind == FieldKind::Array) {
    const FieldInfo& item = field.children.front();
    for (std::size_t index = 0; index < field.count; ++index)
      markRotations(item, columns + index * item.words);
  }
}

}  // namespace

PageLayout::PageLayout(std::span<const ComponentInfo> components) : components_(components) {
  for (const ComponentInfo& component : components) {
    std::vector<Column>& columns = columns_.emplace_back();
    for (const unsigned bits : wordWidths(component.root)) columns.push_back({bits});
    markRotations(component.root, columns.data());
  }
}

void SectionHeader::write(BitWriter& out) const {
  out.writeGolomb(page, pageOrder);
  out.writeBool(part != wholePage);
  if (part != wholePage) out.write(part, partBits);
  out.writeBool(hasSecret);
  out.writeBool(hasChecksum);
}

SectionHeader SectionHeader::read(BitReader& in) {
  SectionHeader header{.page = in.readGolomb(pageOrder)};
  if (in.readBool()) header.part = static_cast<PartNumber>(in.read(partBits));
  header.hasSecret = in.readBool();
  header.hasChecksum = in.readBool();
  if (header.page >= maxPages || header.part == 0) in.fail();
  return header;
}

void BaselineAges::write(BitWriter& out) const {
  out.writeGolomb(newer, ageOrder);
  if (newer != 0) out.writeGolomb(older, ageOrder);
}

BaselineAges BaselineAges::read(BitReader& in) {
  BaselineAges ages{.newer = in.readGolomb(ageOrder)};
  if (ages.newer != 0) ages.older = in.readGolomb(ageOrder);
  return ages;
}

Slots sameEntities(const Frame& first, const Frame& second, Slots among) {
  Slots same = first.present & second.present & among;
  if (first.ids == second.ids) return same;
  for (const unsigned slot : EachSlot{same}) same ^= Slots{first.ids[slot] != second.ids[slot]} << slot;
  return same;
}

Slots differing(const Frame& first, const Block& ofFirst, const Frame& second, const Block& ofSecond,
                Slots among) {
  Slots different = 0;
  for (const unsigned slot : EachSlot{among}) {
    const Word* one = first.at(ofFirst, slot);
    const Word* other = second.at(ofSecond, slot);
    std::uint32_t column = 0;
    while (column < ofFirst.width && one[column] == other[column]) ++column;
    different |= Slots{column < ofFirst.width} << slot;
  }
  return different;
}

Word highestId(const Frame& frame, Slots part) {
  Word highest = 0;
  for (const unsigned slot : EachSlot{frame.present & part}) highest = std::max(highest, frame.ids[slot]);
  return highest;
}

void writeSubset(Slots chosen, Slots candidates, BitWriter& out) {
  if (candidates == 0) return;
  out.writeBool(chosen != 0);
  if (chosen == 0 || std::has_single_bit(candidates)) return;
  out.writeBool(chosen == candidates);
  if (chosen == candidates) return;

  const unsigned count = countSlots(chosen);
  const unsigned total = countSlots(candidates);
  const unsigned rankBits = bitsFor(total - 1);
  const bool asList = 2 * bitsFor(count) - 1 + count * rankBits < total;
  out.writeBool(asList);
  if (asList) {
    out.writeGolomb(count - 1);
    for (const unsigned slot : EachSlot{chosen}) out.write(countSlots(candidates & lowBits(slot)), rankBits);
  } else {
    for (const unsigned slot : EachSlot{candidates}) out.writeBool(hasSlot(chosen, slot));
  }
}

Slots readSubset(Slots candidates, BitReader& in) {
  if (candidates == 0 || !in.readBool()) return 0;
  if (std::has_single_bit(candidates) || in.readBool()) return candidates;

  Slots chosen = 0;
  if (!in.readBool()) {
    for (const unsigned slot : EachSlot{candidates}) chosen |= Slots{in.read(1)} << slot;
    return chosen;
  }
  const unsigned total = countSlots(candidates);
  const std::uint32_t last = in.readGolomb();
  if (last >= total) in.fail();
  for (std::uint32_t item = 0; item <= last && !in.failed(); ++item) {
    const std::uint32_t rank = in.read(bitsFor(total - 1));
    if (rank >= total) {
      in.fail();
      break;
    }
    EachSlot candidate{candidates};
    for (std::uint32_t skipped = 0; skipped < rank; ++skipped) ++candidate;
    chosen |= slotBit(*candidate);
  }
  return chosen;
}

}  // namespace matchwood::replication

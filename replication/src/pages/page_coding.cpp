// Codes a page as its difference from up to two frames that the client has acknowledged, its baselines.
// `LayerEncoder` writes on the server what `LayerDecoder` reads on the client: change them together.
//
// docs/protocol.md gives every bit. A snapshot's pages are a run of sections, each on whole bytes:
//
//   header    page number, part, what follows
//   common    the ages of the baselines, then the components that all who see an entity get
//   secret    optional: the components that only an owner or a team gets
//   checksum  optional
//
// and each of the two layers is
//
//   entities    slots emptied, slots filled and their ids, slots whose entity left view
//   components  for each that changed: who lost or gained it, residuals by column, edits to its boxes, then
//   new
//               values whole
#include "pages/page_coding.hpp"

#include <algorithm>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/packing.hpp"
#include "pages/rotation_forecast.hpp"

namespace matchwood::replication {
namespace {

// The orders of Golomb codes.
constexpr unsigned pageOrder = 2;
constexpr unsigned ageOrder = 2;
constexpr unsigned idOrder = 2;
constexpr unsigned orderOrder = 1;

constexpr unsigned partBits = 7;

// What the encoder and the decoder must work out alike.

void markRotations(const FieldInfo& field, Column* columns) {
  if (field.kind == FieldKind::Quaternion && field.step != 0) columns->rotation = &field;
  if (field.kind == FieldKind::Struct) {
    for (const FieldInfo& child : field.children) markRotations(child, columns + child.offset);
  } else if (field.kind == FieldKind::Array && !field.isBoxed) {
    const FieldInfo& item = field.children.front();
    for (std::size_t index = 0; index < field.count; ++index)
      markRotations(item, columns + index * item.words);
  }
}

/// The low `bits` of a difference, as a signed number, so that an angle goes the short way round.
constexpr std::int32_t wrapped(Word difference, unsigned bits) {
  return static_cast<std::int32_t>(difference << (32 - bits)) >> (32 - bits);
}

/// Carries a value's change between the two baselines on to the snapshot's tick.
class Extrapolation {
 public:
  explicit Extrapolation(BaselineAges ages)
      : factor_(ages.older == 0 ? 0 : std::min(std::int64_t{ages.newer} * 256 / ages.older, maxReach * 256)) {
  }

  Word operator()(Word newer, Word older, unsigned bits) const {
    return newer + static_cast<Word>((wrapped(newer - older, bits) * factor_ + 128) >> 8);
  }

  RotationForecast operator()(const FieldInfo& rotation, const Word* newer, const Word* older) const {
    return {rotation, newer, older, static_cast<double>(factor_) / 256};
  }

 private:
  std::int64_t factor_;  // in 256ths
};

/// The slots of `among` that hold the same entity in both frames.
Slots sameEntities(const PageFrame& first, const PageFrame& second, Slots among) {
  Slots same = first.present & second.present & among;
  if (first.ids == second.ids) return same;
  for (const unsigned slot : EachSlot{same}) same ^= Slots{first.ids[slot] != second.ids[slot]} << slot;
  return same;
}

/// The slots of `among` whose values differ between two frames. Both blocks must have them all.
Slots differing(const PageFrame& first, const Block& ofFirst, const PageFrame& second, const Block& ofSecond,
                Slots among) {
  if (among == 0) return 0;
  const Word* ones = first.at(ofFirst, 0);
  const Word* others = second.at(ofSecond, 0);
  const std::size_t width = ofFirst.width;
  Slots different = 0;
  for (const unsigned slot : EachSlot{among}) {
    const std::size_t end = (slot + 1) * width;
    std::size_t word = end - width;
    while (word < end && ones[word] == others[word]) ++word;
    different |= Slots{word < end} << slot;
  }
  return different;
}

/// The slots of `among` whose ids are masked, and so cost all their bits.
Slots withMaskedIds(const PageFrame& frame, Slots among) {
  Slots masked = 0;
  for (const unsigned slot : EachSlot{among}) masked |= Slots{frame.ids[slot] >= firstMaskedId} << slot;
  return masked;
}

/// The highest id in `part` that is not masked, from which the ids of new entities are counted.
Word highestId(const PageFrame& frame, Slots part) {
  Word highest = 0;
  for (const unsigned slot : EachSlot{frame.present & part}) {
    if (frame.ids[slot] < firstMaskedId) highest = std::max(highest, frame.ids[slot]);
  }
  return highest;
}

/// Says which of `candidates` are in `chosen`: none, all, a bit for each, or a list.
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

// The server's half.

/// One column's residuals, zigzagged.
class Residuals {
 public:
  void add(Word value, Word expected, unsigned bits) {
    const Word residual = zigzag(wrapped(value - expected, bits));
    values_[count_++] = residual;
    magnitude_ += bitsFor(std::uint64_t{residual} * 2 + 1) - 1;
  }

  /// The sum of their lengths in bits, which is zero when they all are.
  [[nodiscard]] unsigned magnitude() const { return magnitude_; }

  void write(BitWriter& out) const {
    const unsigned order = bestOrder();
    out.writeGolomb(order, orderOrder);
    for (unsigned index = 0; index < count_; ++index) out.writeGolomb(values_[index], order);
  }

 private:
  /// Whether the next order up takes fewer bits. It saves a value one bit when it takes a zero off its
  /// prefix, and otherwise costs it one.
  [[nodiscard]] bool gainsAbove(unsigned order) const {
    unsigned savers = 0;
    for (unsigned index = 0; index < count_; ++index) {
      const Word high = values_[index] >> order;
      const Word probe = high + 2;
      savers += high != 0 && (probe & (probe - 1)) != 0 ? 1 : 0;
    }
    return 2 * savers > count_;
  }

  [[nodiscard]] unsigned bestOrder() const {
    const unsigned start = std::min(magnitude_ / count_, 31U);
    unsigned order = start;
    while (order < 31 && gainsAbove(order)) ++order;
    if (order > start) return order;
    while (order > 0 && !gainsAbove(order - 1)) --order;
    return order;
  }

  std::array<Word, pageSlots> values_;
  unsigned count_ = 0;
  unsigned magnitude_ = 0;
};

class LayerEncoder {
 public:
  LayerEncoder(const PageLayout& layout, const PageFrame& frame, const Baselines& baselines, Slots part,
               BitWriter& out)
      : layout_(layout),
        frame_(frame),
        newer_(*baselines.newer),
        older_(*baselines.older),
        extrapolate_(baselines.ages),
        part_(part),
        kept_(sameEntities(frame, newer_, part)),
        added_(frame.present & part & ~kept_),
        tracked_(sameEntities(newer_, older_, kept_)),
        out_(out) {}

  void writeEntities() {
    const Slots removed = newer_.present & part_ & ~kept_;
    const Slots empty = part_ & ~frame_.present;
    const Slots toggled = (frame_.left ^ newer_.left) & empty;
    out_.writeBool((removed | added_ | toggled) != 0);
    if ((removed | added_ | toggled) == 0) return;

    writeSubset(removed, newer_.present & part_, out_);
    writeSubset(added_, part_ & ~kept_, out_);
    writeSubset(toggled, empty, out_);
    const Slots masked = withMaskedIds(frame_, added_);
    writeSubset(masked, added_, out_);
    for (const unsigned slot : EachSlot{masked}) out_.write(frame_.ids[slot] - firstMaskedId, maskedIdBits);
    Word previous = added_ != masked ? highestId(newer_, part_) : 0;
    for (const unsigned slot : EachSlot{added_ & ~masked}) {
      out_.writeGolomb(zigzag(wrapped(frame_.ids[slot] - previous - 1, 32)), idOrder);
      previous = frame_.ids[slot];
    }
  }

  void writeComponents(std::vector<ComponentBits>& costs) {
    // Those that the baseline has are known by their place in it, so their numbers cost nothing.
    std::uint32_t next = 0;
    for (const Block& block : frame_.blocks) {
      if ((block.slots & part_) == 0 || (newer_.block(block.component).slots & kept_) != 0) continue;
      out_.writeGolomb(block.component + 1 - std::exchange(next, block.component + 1));
    }
    out_.writeGolomb(0);

    auto now = frame_.blocks.begin();
    auto before = newer_.blocks.begin();
    while (now != frame_.blocks.end() || before != newer_.blocks.end()) {
      const std::uint32_t nextNow = now != frame_.blocks.end() ? now->component : ~0U;
      const std::uint32_t nextBefore = before != newer_.blocks.end() ? before->component : ~0U;
      const std::uint32_t component = std::min(nextNow, nextBefore);
      const std::size_t start = out_.bitsWritten();
      writeComponent(component, nextNow == component ? *now++ : Block{},
                     nextBefore == component ? *before++ : Block{});
      if (out_.bitsWritten() > start)
        costs.push_back({component % streamedMark, static_cast<std::uint32_t>(out_.bitsWritten() - start)});
    }
  }

 private:
  void writeComponent(std::uint32_t component, const Block& now, const Block& before) {
    const Slots held = before.slots & kept_;
    const Slots has = now.slots & part_;
    const Slots changed = differing(frame_, now, newer_, before, held & has);
    const Slots edited = withOtherBoxes(now, before, held & has);
    const bool differs = held != has || changed != 0 || edited != 0;
    if (held != 0) out_.writeBool(differs);
    if (!differs) return;

    if (held != 0) out_.writeBool(held != has);
    if (held != has) {
      writeSubset(held & ~has, held, out_);
      writeSubset(has & added_, added_, out_);
      writeSubset(has & kept_ & ~held, kept_ & ~held, out_);
    }
    component_ = &layout_.of(component);
    if (!component_->columns.empty()) {
      // What moved between the baselines is expected to move on, and needs no mask. What stood still needs
      // one.
      const Block& oldest = older_.block(component);
      const Slots moving = differing(newer_, before, older_, oldest, held & has & tracked_ & oldest.slots);
      if (moving != 0) writeColumns(now, before, &oldest, moving);
      writeSubset(changed & ~moving, held & has & ~moving, out_);
      if ((changed & ~moving) != 0) writeColumns(now, before, nullptr, changed & ~moving);
    }
    if (now.boxes > 0) writeSubset(edited, held & has, out_);
    for (const unsigned slot : EachSlot{edited})
      writeBoxes(newer_.value(before, slot).boxes, frame_.value(now, slot).boxes);
    for (const unsigned slot : EachSlot{has & ~held})
      writeWhole(*component_->fields, frame_.value(now, slot), out_);
  }

  [[nodiscard]] Slots withOtherBoxes(const Block& now, const Block& before, Slots among) const {
    Slots other = 0;
    for (const unsigned slot : EachSlot{now.boxes > 0 ? among : 0}) {
      const BoxRef* boxes = frame_.value(now, slot).boxes;
      other |= Slots{!std::equal(boxes, boxes + now.boxes, newer_.value(before, slot).boxes, sameBox)}
               << slot;
    }
    return other;
  }

  void writeBoxes(const BoxRef* before, const BoxRef* now) {
    for (const FieldInfo* field : component_->boxes) {
      const bool changed = !sameBox(*before, *now);
      out_.writeBool(changed);
      if (changed) out_.writeBool(*now != nullptr);
      if (changed && *now) writeEdit(*field, {nullptr, before}, {nullptr, now}, out_);
      ++before;
      ++now;
    }
  }

  void writeColumns(const Block& now, const Block& before, const Block* oldest, Slots slots) {
    const std::span<const Column> columns = component_->columns;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (oldest && columns[column].rotation) {
        writeRotations(now, before, *oldest, slots, column);
        column += 3;
        continue;
      }
      const unsigned bits = columns[column].bits;
      Residuals plain;
      Residuals extrapolated;
      for (const unsigned slot : EachSlot{slots}) {
        const Word value = frame_.at(now, slot)[column];
        const Word newer = newer_.at(before, slot)[column];
        plain.add(value, newer, bits);
        if (oldest)
          extrapolated.add(value, extrapolate_(newer, older_.at(*oldest, slot)[column], bits), bits);
      }
      out_.writeBool(plain.magnitude() != 0);
      if (plain.magnitude() == 0) continue;
      const bool extrapolates = oldest && extrapolated.magnitude() < plain.magnitude();
      if (oldest) out_.writeBool(extrapolates);
      (extrapolates ? extrapolated : plain).write(out_);
    }
  }

  void writeRotations(const Block& now, const Block& before, const Block& oldest, Slots slots,
                      std::size_t column) {
    const FieldInfo& field = *component_->columns[column].rotation;
    std::array<Residuals, 3> residuals;
    Slots surprises = 0;
    bool turned = false;
    for (const unsigned slot : EachSlot{slots}) {
      const Word* words = frame_.at(now, slot) + column;
      const Word* newer = newer_.at(before, slot) + column;
      const RotationForecast forecast = extrapolate_(field, newer, older_.at(oldest, slot) + column);
      turned |= !std::equal(words, words + 4, newer);
      surprises |= Slots{words[0] != forecast.largest()} << slot;
      for (unsigned rank = 0; rank < 3; ++rank) {
        residuals[rank].add(words[1 + rank], forecast.expected(field, words[0], rank),
                            bitsFor(field.maxWord));
      }
    }
    out_.writeBool(turned);
    if (!turned) return;
    writeSubset(surprises, slots, out_);
    for (const unsigned slot : EachSlot{surprises}) out_.write(frame_.at(now, slot)[column], 2);
    for (const Residuals& each : residuals) each.write(out_);
  }

  const PageLayout& layout_;
  const PageFrame& frame_;
  const PageFrame& newer_;
  const PageFrame& older_;
  Extrapolation extrapolate_;
  Slots part_;
  Slots kept_;                                  // the same entity as in the newer baseline
  Slots added_;                                 // an entity that the newer baseline lacks
  Slots tracked_;                               // the same entity in both baselines
  const ComponentLayout* component_ = nullptr;  // the one being written
  BitWriter& out_;
};

// The client's half.

/// Mirrors `LayerEncoder`, call for call.
class LayerDecoder {
 public:
  LayerDecoder(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in,
               PageFrame& frame)
      : layout_(layout),
        frame_(frame),
        newer_(*baselines.newer),
        older_(*baselines.older),
        extrapolate_(baselines.ages),
        part_(part),
        in_(in) {}

  void readEntities() {
    frame_.clear();
    kept_ = newer_.present & part_;
    Slots toggled = 0;
    if (in_.readBool()) {
      kept_ &= ~readSubset(kept_, in_);
      added_ = readSubset(part_ & ~kept_, in_);
      toggled = readSubset(part_ & ~(kept_ | added_), in_);
    }
    frame_.present = kept_ | added_;
    frame_.left = (newer_.left ^ toggled) & part_ & ~frame_.present;
    for (const unsigned slot : EachSlot{kept_}) frame_.ids[slot] = newer_.ids[slot];
    const Slots masked = readSubset(added_, in_);
    for (const unsigned slot : EachSlot{masked}) frame_.ids[slot] = firstMaskedId + in_.read(maskedIdBits);
    Word previous = added_ != masked ? highestId(newer_, part_) : 0;
    for (const unsigned slot : EachSlot{added_ & ~masked}) {
      previous += static_cast<Word>(unzigzag(in_.readGolomb(idOrder))) + 1;
      frame_.ids[slot] = previous;
      if (previous == 0) in_.fail();
    }
    tracked_ = sameEntities(newer_, older_, kept_);
  }

  void readComponents() {
    thread_local std::vector<std::uint32_t> newcomers;
    newcomers.clear();
    for (std::uint64_t next = 0; const std::uint32_t gap = in_.readGolomb();) {
      next += gap;
      if (in_.failed() || !layout_.has(next - 1)) return in_.fail();
      newcomers.push_back(static_cast<std::uint32_t>(next - 1));
    }
    auto newcomer = newcomers.begin();
    for (const Block& before : newer_.blocks) {
      if ((before.slots & kept_) == 0) continue;
      for (; newcomer != newcomers.end() && *newcomer <= before.component; ++newcomer) {
        if (*newcomer == before.component) return in_.fail();
        readComponent(*newcomer, {});
      }
      if (in_.readBool()) {
        readComponent(before.component, before);
      } else {
        carryOver(frame_.addBlock(before.component, before.slots & kept_, before.width, before.boxes),
                  before);
      }
    }
    for (; newcomer != newcomers.end(); ++newcomer) readComponent(*newcomer, {});
  }

 private:
  /// Copies the baseline's values, for the slots that had one.
  void carryOver(const Block& now, const Block& before) {
    for (const unsigned slot : EachSlot{now.slots & before.slots & kept_})
      frame_.copy(now, newer_, before, slot);
  }

  void readComponent(std::uint32_t component, const Block& before) {
    const Slots held = before.slots & kept_;
    Slots has = held;
    if (held == 0 || in_.readBool()) {
      has &= ~readSubset(held, in_);
      has |= readSubset(added_, in_);
      has |= readSubset(kept_ & ~held, in_);
    }
    if (has == 0 || in_.failed()) return;
    component_ = &layout_.of(component);
    const FieldInfo& fields = *component_->fields;
    // Even a value with no boxes can be too large for a page.
    if (fields.words > maxWordsInPage) return in_.fail();
    const Block& now = frame_.addBlock(component, has, fields.words, fields.boxes);
    carryOver(now, before);

    Slots changed = 0;
    if (now.width > 0) {
      const Block& oldest = older_.block(component);
      const Slots moving = differing(newer_, before, older_, oldest, held & has & tracked_ & oldest.slots);
      if (moving != 0) readColumns(now, &oldest, moving);
      const Slots woken = readSubset(held & has & ~moving, in_);
      if (woken != 0) readColumns(now, nullptr, woken);
      changed = moving | woken;
    }
    const Slots edited = now.boxes > 0 ? readSubset(held & has, in_) : 0;
    for (const unsigned slot : EachSlot{changed | edited}) {
      const MutableAt value = frame_.value(now, slot);
      if ((hasSlot(edited, slot) && !readBoxes(value.boxes)) || !isValid(fields, value) ||
          !fitsPage(fields, value))
        return in_.fail();
    }
    for (const unsigned slot : EachSlot{has & ~held}) {
      if (!readWhole(fields, in_, frame_.value(now, slot)) || !fitsPage(fields, frame_.value(now, slot)))
        return in_.fail();
    }
  }

  static bool fitsPage(const FieldInfo& fields, ValueAt value) {
    return fields.boxes == 0 || wholeBitsAtMost(fields, value) <= maxBitsInPage;
  }

  bool readBoxes(BoxRef* box) {
    for (const FieldInfo* field : component_->boxes) {
      if (in_.readBool()) {
        if (!in_.readBool()) {
          *box = nullptr;
        } else if (!readEdit(*field, in_, {nullptr, box}) || !fitsPage(*field, ValueAt{nullptr, box})) {
          return false;
        }
      }
      ++box;
    }
    return true;
  }

  void readColumns(const Block& now, const Block* oldest, Slots slots) {
    const std::span<const Column> columns = component_->columns;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (oldest && columns[column].rotation) {
        readRotations(now, *oldest, slots, column);
        column += 3;
        continue;
      }
      if (!in_.readBool()) continue;
      const bool extrapolates = oldest && in_.readBool();
      const unsigned bits = columns[column].bits;
      readResiduals(now, slots, column, [&](unsigned slot, Word newer) {
        return extrapolates ? extrapolate_(newer, older_.at(*oldest, slot)[column], bits) : newer;
      });
    }
  }

  void readRotations(const Block& now, const Block& oldest, Slots slots, std::size_t column) {
    if (!in_.readBool()) return;
    const FieldInfo& field = *component_->columns[column].rotation;
    const Slots surprises = readSubset(slots, in_);
    std::array<RotationForecast, pageSlots> forecasts;
    for (const unsigned slot : EachSlot{slots}) {
      Word* words = frame_.at(now, slot) + column;
      forecasts[slot] = extrapolate_(field, words, older_.at(oldest, slot) + column);
      words[0] = hasSlot(surprises, slot) ? in_.read(2) : forecasts[slot].largest();
    }
    for (unsigned rank = 0; rank < 3; ++rank) {
      readResiduals(now, slots, column + 1 + rank, [&](unsigned slot, Word /*newer*/) {
        return forecasts[slot].expected(field, frame_.at(now, slot)[column], rank);
      });
    }
  }

  /// Replaces each of a column's words, which hold the newer baseline, by `expected(slot, word)` plus a
  /// residual.
  template <class Expected>
  void readResiduals(const Block& now, Slots slots, std::size_t column, Expected expected) {
    const std::uint64_t mask = lowBits(component_->columns[column].bits);
    const unsigned order = in_.readGolomb(orderOrder);
    if (order > 31) return in_.fail();
    for (const unsigned slot : EachSlot{slots}) {
      Word& word = frame_.at(now, slot)[column];
      word = static_cast<Word>((expected(slot, word) + static_cast<Word>(unzigzag(in_.readGolomb(order)))) &
                               mask);
    }
  }

  const PageLayout& layout_;
  PageFrame& frame_;
  const PageFrame& newer_;
  const PageFrame& older_;
  Extrapolation extrapolate_;
  Slots part_;
  Slots kept_ = 0;
  Slots added_ = 0;
  Slots tracked_ = 0;
  const ComponentLayout* component_ = nullptr;  // the one being read
  BitReader& in_;
};

}  // namespace

const ComponentLayout& PageLayout::of(std::uint32_t number) const {
  return used_.get(number, [&] {
    static const FieldInfo tag;
    const FieldInfo& root = number < streamedMark ? components_[number].root : tag;
    ComponentLayout layout{&root, {}, boxedFields(root)};
    for (const unsigned bits : wordWidths(root)) layout.columns.push_back({bits});
    markRotations(root, layout.columns.data());
    return layout;
  });
}

void SectionHeader::write(BitWriter& out) const {
  out.writeGolomb(page, pageOrder);
  out.writeBool(part != wholePage);
  if (part != wholePage) out.write(part, partBits);
  if (isPiece()) return;
  out.writeBool(hasSecret);
  out.writeBool(hasChecksum);
}

SectionHeader SectionHeader::read(BitReader& in) {
  SectionHeader header{.page = in.readGolomb(pageOrder)};
  if (in.readBool()) header.part = static_cast<PartNumber>(in.read(partBits));
  if (header.isPiece()) return header;
  header.hasSecret = in.readBool();
  header.hasChecksum = in.readBool();
  if (header.page >= maxPages) in.fail();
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

void encodeLayer(const PageLayout& layout, const PageFrame& frame, const Baselines& baselines, Slots part,
                 BitWriter& out, std::vector<ComponentBits>& costs) {
  LayerEncoder encoder{layout, frame, baselines, part, out};
  encoder.writeEntities();
  encoder.writeComponents(costs);
}

void decodeLayer(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in,
                 PageFrame& frame) {
  LayerDecoder decoder{layout, baselines, part, in, frame};
  decoder.readEntities();
  decoder.readComponents();
}

}  // namespace matchwood::replication

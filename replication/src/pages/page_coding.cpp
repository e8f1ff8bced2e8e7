// Codes a page as its difference from up to two frames that the client has acknowledged, its baselines. Each
// structure is described once, as a template that writes with a `RangeEncoder` and reads with a
// `RangeDecoder`.
//
// docs/protocol.md gives every step. A snapshot's pages are a run of sections, each on whole bytes:
//
//   header      page number, part, and the ages of the baselines
//   entities    slots emptied, slots filled and their ids, slots whose entity left view
//   components  for each: who lost or gained it, and then its values, which value_coding.hpp has
//   checksum    optional
#include "pages/page_coding.hpp"

#include "pages/value_coding.hpp"

namespace matchwood::replication {
namespace {

/// The slots of `among` that hold the same entity in both frames.
Slots sameEntities(const PageFrame& first, const PageFrame& second, Slots among) {
  const Slots inBoth = first.present & second.present & among;
  return inBoth == 0
             ? 0
             : inBoth & slotsWhere([&](std::size_t slot) { return first.ids[slot] == second.ids[slot]; });
}

/// The lowest `count` of some slots.
Slots lowestOf(Slots slots, unsigned count) {
  EachSlot rest{slots};
  for (; count > 0 && rest.rest != 0; --count) ++rest;
  return slots & ~rest.rest;
}

template <class Coder>
class LayerCoder {
 public:
  using Frame = typename ValueCoder<Coder>::Frame;

  LayerCoder(Coder& coder, const PageLayout& layout, const Baselines& baselines, Slots part, Frame& frame)
      : coder_(coder),
        layout_(layout),
        baselines_(baselines),
        newer_(*baselines.newer),
        part_(part),
        frame_(frame) {}

  /// `pricing` is for an encoder.
  void code(std::uint32_t tick, Pricing* pricing) {
    codeEntities();
    thread_local std::vector<std::uint32_t> numbers;
    listComponents(numbers);
    LayerModel model{baselines_, tick, kept_, sameEntities(newer_, *baselines_.older, kept_)};
    for (const std::uint32_t number : numbers) {
      if (coder_.failed()) return;
      if constexpr (Coder::writes) {
        pricing->begin(number % streamedMark);
        codeComponent(model, number, pricing->byField() ? pricing : nullptr);
        pricing->chargeComponent();
      } else {
        codeComponent(model, number, nullptr);
      }
    }
  }

 private:
  void codeEntities() {
    const Slots before = newer_.present & part_;
    const Slots same = Coder::writes ? sameEntities(frame_, newer_, part_) : 0;
    kept_ = before & ~codeSubset(coder_, before & ~same, before, chance::quarter);

    // New entities usually take the first free slots.
    const Slots open = part_ & ~kept_;
    const Slots added = frame_.present & open;
    if (open != 0 && coder_.flag(added != 0, before == 0 ? chance::usual : chance::quarter)) {
      const bool areFirst = coder_.flag(added == lowestOf(open, countSlots(added)), chance::even);
      added_ = areFirst ? lowestOf(open, codeGolomb(coder_, countSlots(added) - 1) + 1)
                        : codeSome(coder_, added, open);
    }
    // A slot that has just been emptied says why. Any other seldom changes its story.
    const Slots empty = open & ~added_;
    const Slots toggled = frame_.left ^ newer_.left;
    Slots left = 0;
    if (const Slots emptied = before & empty; emptied != 0) {
      // An entity that everyone sees does not leave view.
      const bool isMasked = newer_.ids[*EachSlot{emptied}] >= firstMaskedId;
      left = coder_.flag((frame_.left & emptied) == emptied, isMasked ? chance::likely : chance::rare)
                 ? emptied
                 : codeSubset(coder_, frame_.left, emptied, isMasked ? chance::even : chance::rare);
    }
    left |= (newer_.left ^ codeSubset(coder_, toggled, empty & ~before, chance::rare)) & empty & ~before;
    if constexpr (!Coder::writes) {
      frame_.present = kept_ | added_;
      frame_.left = left;
      for (const unsigned slot : EachSlot{kept_}) frame_.ids[slot] = newer_.ids[slot];
    }
    if (added_ != 0) codeIds(before);
  }

  /// An id is masked, or else counted from the highest so far.
  void codeIds(Slots before) {
    Word previous = 0;
    unsigned maskedBefore = 0;
    for (const unsigned slot : EachSlot{before}) {
      maskedBefore += newer_.ids[slot] >= firstMaskedId ? 1 : 0;
      if (newer_.ids[slot] < firstMaskedId) previous = std::max(previous, newer_.ids[slot]);
    }
    LearningFlag isMasked{before == 0 ? chance::even : maskedBefore > 0 ? chance::usual : chance::seldom};
    for (const unsigned slot : EachSlot{added_}) {
      Word id = frame_.ids[slot];
      if (isMasked.code(coder_, id >= firstMaskedId)) {
        id = firstMaskedId + codeBits(coder_, id - firstMaskedId, maskedIdBits);
      } else {
        id = previous += static_cast<Word>(codeSigned(coder_, wrapped(id - previous - 1, 32), 0)) + 1;
      }
      if (id == 0) coder_.fail();
      if constexpr (!Coder::writes) frame_.ids[slot] = id;
    }
  }

  /// Those that the baseline has are known already, so only the others' numbers are coded.
  void listComponents(std::vector<std::uint32_t>& numbers) {
    numbers.clear();
    for (const Block& block : newer_.blocks) {
      if ((block.slots & kept_) != 0) numbers.push_back(block.component);
    }
    const std::size_t known = numbers.size();
    const auto isNew = [&](const Block& block) {
      return (block.slots & part_) != 0 && (newer_.block(block.component).slots & kept_) == 0;
    };
    auto block = frame_.blocks.begin();
    for (std::uint64_t next = 0; !coder_.failed();) {
      block = std::find_if(block, frame_.blocks.end(), isNew);
      const bool isAnother = block != frame_.blocks.end();
      if (!coder_.flag(isAnother, kept_ == 0 || next > 0 ? chance::even : chance::rare)) break;
      next +=
          std::uint64_t{codeGolomb(coder_, isAnother ? static_cast<Word>(block++->component - next) : 0)} + 1;
      if (!layout_.has(next - 1) || (newer_.block(static_cast<Word>(next - 1)).slots & kept_) != 0)
        return coder_.fail();
      numbers.push_back(static_cast<Word>(next - 1));
    }
    if (numbers.size() > known) std::ranges::sort(numbers);
  }

  void codeComponent(LayerModel& model, std::uint32_t number, Pricing* byField) {
    const Block& before = newer_.block(number);
    const Slots had = before.slots & kept_;
    const Slots has = std::as_const(frame_).block(number).slots;
    Slots held = had, gained = 0;
    if (kept_ != 0 && coder_.flag((has & kept_) != had, had == 0 ? chance::even : chance::rare)) {
      held &= ~codeSubset(coder_, ~has, had, chance::even);
      gained = codeSubset(coder_, has, kept_ & ~had, chance::even);
    }
    // New entities are mostly like those that are there.
    if (added_ != 0) {
      const bool isUsual = had == 0 || 2 * countSlots(had) > countSlots(kept_);
      const Slots odd = codeSubset(coder_, isUsual ? ~has : has, added_,
                                   had == kept_ && had != 0 ? chance::rare : chance::quarter);
      gained |= isUsual ? added_ & ~odd : odd;
    }
    if ((held | gained) == 0 || coder_.failed()) return;

    const ComponentLayout& layout = layout_.of(number);
    if constexpr (!Coder::writes) {
      // Even a value with no boxes can be too large for a page.
      if (layout.fields->words > maxWordsInPage) return coder_.fail();
      const Block& made = frame_.addBlock(number, held | gained, layout.width, layout.fields->boxes);
      for (const unsigned slot : EachSlot{held}) frame_.copy(made, newer_, before, slot);
    }
    const Block& now = std::as_const(frame_).block(number);
    ValueCoder<Coder> values{coder_, model, layout, frame_, now, held, byField};
    const Slots changed = held != 0 ? values.codeHeld() : 0;
    if (gained != 0 && !coder_.failed()) values.codeGained(gained);
    for (const unsigned slot : EachSlot{Coder::writes ? 0 : changed | gained}) {
      if (coder_.failed() || !isValid(*layout.fields, frame_.value(now, slot))) return coder_.fail();
    }
  }

  Coder& coder_;
  const PageLayout& layout_;
  const Baselines& baselines_;
  const PageFrame& newer_;
  Slots part_;
  Frame& frame_;
  Slots kept_ = 0;   // the same entity as in the newer baseline
  Slots added_ = 0;  // an entity that the newer baseline lacks
};

/// Most are a whole number of snapshots old, and two snapshots apart.
template <class Coder>
void codeAges(Coder& coder, BaselineAges& ages) {
  const Word interval = ages.older / 2;
  if (coder.flag(interval != 0 && ages.older % 2 == 0 && ages.newer % interval == 0, chance::usual)) {
    const std::uint64_t ticks = coder.flag(interval <= 2, chance::usual)
                                    ? coder.oneOf(interval - 1, 2) + 1
                                    : std::uint64_t{codeGolomb(coder, interval - 3)} + 3;
    const std::uint64_t snapshots =
        std::uint64_t{codeGolomb(coder, interval != 0 ? ages.newer / interval - 1 : 0, 2)} + 1;
    if (std::max(ticks, snapshots) > INT32_MAX || ticks * snapshots > INT32_MAX) return coder.fail();
    ages = {static_cast<Word>(ticks * snapshots), static_cast<Word>(2 * ticks)};
  } else {
    ages.newer = codeGolomb(coder, ages.newer, 2);
    if (ages.newer != 0) ages.older = codeGolomb(coder, ages.older, 2);
  }
}

}  // namespace

template <class Coder>
SectionKind codeSectionKind(Coder& coder, SectionKind kind) {
  if (coder.flag(kind == SectionKind::Common, chance::usual)) return SectionKind::Common;
  return coder.flag(kind == SectionKind::Secret, chance::even) ? SectionKind::Secret : SectionKind::Piece;
}
template SectionKind codeSectionKind(RangeEncoder&, SectionKind);
template SectionKind codeSectionKind(RangeDecoder&, SectionKind);

template <class Coder>
void codeSectionHeader(Coder& coder, SectionHeader& header) {
  constexpr Word parts = 2 * pageSlots;
  if (header.kind == SectionKind::Secret) return;
  header.page = codeGolomb(coder, header.page);
  if (coder.flag(header.part != wholePage, chance::rare))
    header.part = static_cast<PartNumber>(2 + coder.oneOf(header.part - 2, parts - 2));
  codeAges(coder, header.ages);
  header.hasChecksum = coder.flag(header.hasChecksum, header.ages.newer == 0 ? chance::usual : chance::rare);
  if (header.page >= maxPages) coder.fail();
}
template void codeSectionHeader(RangeEncoder&, SectionHeader&);
template void codeSectionHeader(RangeDecoder&, SectionHeader&);

void encodeLayer(const PageLayout& layout, const SectionHeader& header, const Baselines& baselines,
                 std::uint32_t tick, const PageFrame& frame, RangeEncoder& out, Pricing& pricing) {
  LayerCoder{out, layout, baselines, slotsOf(header.part), frame}.code(tick, &pricing);
  if (header.hasChecksum) codeBits(out, checksum(frame, slotsOf(header.part)), 32);
}

bool decodeLayer(const PageLayout& layout, const SectionHeader& header, const Baselines& baselines,
                 std::uint32_t tick, RangeDecoder& in, PageFrame& frame) {
  frame.clear();
  LayerCoder{in, layout, baselines, slotsOf(header.part), frame}.code(tick, nullptr);
  return !header.hasChecksum || in.failed() || codeBits(in, 0, 32) == checksum(frame, slotsOf(header.part));
}

}  // namespace matchwood::replication

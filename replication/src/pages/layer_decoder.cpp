#include "matchwood/protocol/packing.hpp"
#include "pages/page_coding.hpp"

namespace matchwood::replication {
namespace {

/// Mirrors `LayerEncoder`, call for call.
class LayerDecoder {
 public:
  LayerDecoder(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in, Frame& frame)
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
    Word previous = added_ != 0 ? highestId(newer_, part_) : 0;
    for (const unsigned slot : EachSlot{added_}) {
      previous += static_cast<Word>(unzigzag(in_.readGolomb(idOrder))) + 1;
      frame_.ids[slot] = previous;
      if (previous == 0) in_.fail();
    }
    tracked_ = sameEntities(newer_, older_, kept_);
  }

  void readComponents() {
    auto before = newer_.blocks.begin();
    const auto carryOverBelow = [&](std::uint64_t component) {
      for (; before != newer_.blocks.end() && before->component < component; ++before) {
        if ((before->slots & kept_) != 0) carryOver(before->component, *before, before->slots & kept_);
      }
    };
    std::uint64_t next = 0;
    while (const std::uint32_t gap = in_.readGolomb()) {
      next += gap;
      if (next > layout_.components() || in_.failed()) return in_.fail();
      const auto component = static_cast<std::uint32_t>(next - 1);
      carryOverBelow(component);
      const bool had = before != newer_.blocks.end() && before->component == component;
      readComponent(component, had ? *before++ : Block{});
    }
    carryOverBelow(layout_.components());
  }

 private:
  /// Adds a block for `slots`, with the baseline's values for those that had one.
  const Block& carryOver(std::uint32_t component, const Block& before, Slots slots) {
    const Block& now = frame_.addBlock(component, slots, layout_.columns(component).size());
    for (const unsigned slot : EachSlot{slots & before.slots & kept_}) {
      std::copy_n(newer_.at(before, slot), now.width, frame_.at(now, slot));
    }
    return now;
  }

  void readComponent(std::uint32_t component, const Block& before) {
    const Slots held = before.slots & kept_;
    Slots has = held;
    if (in_.readBool()) {
      has &= ~readSubset(held, in_);
      has |= readSubset(added_, in_);
      has |= readSubset(kept_ & ~held, in_);
    }
    if (has == 0) return;
    const Block& now = carryOver(component, before, has);
    if (now.width == 0) return;

    const Block& oldest = older_.block(component);
    const Slots moving = differing(newer_, before, older_, oldest, held & has & tracked_ & oldest.slots);
    if (moving != 0) readColumns(now, &oldest, moving);
    const Slots woken = readSubset(held & has & ~moving, in_);
    if (woken != 0) readColumns(now, nullptr, woken);

    const FieldInfo& fields = layout_.fields(component);
    for (const unsigned slot : EachSlot{moving | woken}) {
      if (!isValid(fields, frame_.at(now, slot))) return in_.fail();
    }
    for (const unsigned slot : EachSlot{has & ~held}) {
      if (!unpack(fields, in_, frame_.at(now, slot))) return in_.fail();
    }
  }

  void readColumns(const Block& now, const Block* oldest, Slots slots) {
    const std::span<const Column> columns = layout_.columns(now.component);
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
    const FieldInfo& field = *layout_.columns(now.component)[column].rotation;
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
    const std::uint64_t mask = lowBits(layout_.columns(now.component)[column].bits);
    const unsigned order = in_.readGolomb(orderOrder);
    if (order > 31) return in_.fail();
    for (const unsigned slot : EachSlot{slots}) {
      Word& word = frame_.at(now, slot)[column];
      word = static_cast<Word>((expected(slot, word) + static_cast<Word>(unzigzag(in_.readGolomb(order)))) &
                               mask);
    }
  }

  const PageLayout& layout_;
  Frame& frame_;
  const Frame& newer_;
  const Frame& older_;
  Extrapolation extrapolate_;
  Slots part_;
  Slots kept_ = 0;
  Slots added_ = 0;
  Slots tracked_ = 0;
  BitReader& in_;
};

}  // namespace

void decodeLayer(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in,
                 Frame& frame) {
  LayerDecoder decoder{layout, baselines, part, in, frame};
  decoder.readEntities();
  decoder.readComponents();
}

}  // namespace matchwood::replication

#include "matchwood/protocol/packing.hpp"
#include "pages/page_coding.hpp"

namespace matchwood::replication {
namespace {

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
  LayerEncoder(const PageLayout& layout, const Frame& frame, const Baselines& baselines, Slots part,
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
    Word previous = added_ != 0 ? highestId(newer_, part_) : 0;
    for (const unsigned slot : EachSlot{added_}) {
      out_.writeGolomb(zigzag(wrapped(frame_.ids[slot] - previous - 1, 32)), idOrder);
      previous = frame_.ids[slot];
    }
  }

  void writeComponents(std::vector<ComponentBits>& costs) {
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
        costs.push_back({component, static_cast<std::uint32_t>(out_.bitsWritten() - start)});
    }
    out_.writeGolomb(0);
  }

 private:
  void writeComponent(std::uint32_t component, const Block& now, const Block& before) {
    const Slots held = before.slots & kept_;
    const Slots has = now.slots & part_;
    const Slots changed = differing(frame_, now, newer_, before, held & has);
    if (held == has && changed == 0) return;

    out_.writeGolomb(component + 1 - nextComponent_);
    nextComponent_ = component + 1;
    out_.writeBool(held != has);
    if (held != has) {
      writeSubset(held & ~has, held, out_);
      writeSubset(has & added_, added_, out_);
      writeSubset(has & kept_ & ~held, kept_ & ~held, out_);
    }
    if (layout_.columns(component).empty()) return;

    // What moved between the baselines is expected to move on, and needs no mask. What stood still needs one.
    const Block& oldest = older_.block(component);
    const Slots moving = differing(newer_, before, older_, oldest, held & has & tracked_ & oldest.slots);
    if (moving != 0) writeColumns(now, before, &oldest, moving);
    writeSubset(changed & ~moving, held & has & ~moving, out_);
    if ((changed & ~moving) != 0) writeColumns(now, before, nullptr, changed & ~moving);
    for (const unsigned slot : EachSlot{has & ~held})
      pack(layout_.fields(component), frame_.at(now, slot), out_);
  }

  void writeColumns(const Block& now, const Block& before, const Block* oldest, Slots slots) {
    const std::span<const Column> columns = layout_.columns(now.component);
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
    const FieldInfo& field = *layout_.columns(now.component)[column].rotation;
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
  const Frame& frame_;
  const Frame& newer_;
  const Frame& older_;
  Extrapolation extrapolate_;
  Slots part_;
  Slots kept_;     // the same entity as in the newer baseline
  Slots added_;    // an entity that the newer baseline lacks
  Slots tracked_;  // the same entity in both baselines
  std::uint32_t nextComponent_ = 0;
  BitWriter& out_;
};

}  // namespace

void encodeLayer(const PageLayout& layout, const Frame& frame, const Baselines& baselines, Slots part,
                 BitWriter& out, std::vector<ComponentBits>& costs) {
  LayerEncoder encoder{layout, frame, baselines, part, out};
  encoder.writeEntities();
  encoder.writeComponents(costs);
}

}  // namespace matchwood::replication

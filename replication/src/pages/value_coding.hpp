// The values of one component in one layer, for writing and for reading: what each word is expected to be,
// and which words are alike enough to be coded together.
#pragma once

#include <cstring>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/packing.hpp"
#include "pages/course_coding.hpp"
#include "pages/layer_model.hpp"
#include "pages/pricing.hpp"

namespace matchwood::replication {

template <class Coder>
class ValueCoder {
 public:
  using Frame = std::conditional_t<Coder::writes, const PageFrame, PageFrame>;

  /// When reading, the slots of `held` start with the newer baseline's values, and the others with zeros.
  /// `pricing` is null unless each field's cost is wanted.
  ValueCoder(Coder& coder, LayerModel& model, const ComponentLayout& layout, Frame& frame, const Block& now,
             Slots held, Pricing* pricing)
      : coder_(coder),
        model_(model),
        layout_(layout),
        frame_(frame),
        newer_(*model.baselines.newer),
        older_(*model.baselines.older),
        now_(now),
        before_(newer_.block(now.component)),
        oldest_(older_.block(now.component)),
        held_(held),
        pricing_(pricing) {
    if (isPriced()) pricing_->chargeComponent();
  }

  /// Gives the slots whose values may have changed.
  Slots codeHeld() {
    Slots changed = 0;
    for (const ColumnGroup& group : layout_.groups) {
      changed |= codeGroup(group);
      price(group);
    }
    return now_.boxes > 0 ? changed | codeBoxes() : changed;
  }

  void codeGained(Slots gained) {
    if (!layout_.isPlain) {
      codeWhole(gained);
      priceValues(gained, false);
    } else if (now_.width > 0 && !codeAsNeighbours(gained)) {
      for (const unsigned slot : EachSlot{gained}) {
        for (std::size_t column = 0; column < layout_.bits.size(); ++column) {
          store(slot, column, codeBits(coder_, wordsOf(slot)[column], layout_.bits[column]));
          price(column);
        }
      }
    }
    for (const ColumnGroup& group : layout_.groups) {
      if (group.courseWords == 0 || coder_.failed()) continue;
      const Slots onCourse =
          ifWriting(gained, [&](unsigned slot) { return group.isOnCourse(wordsOf(slot)); });
      for (const unsigned slot : EachSlot{codeSubset(coder_, onCourse, gained, chance::quarter)})
        codeNewCourse(group, slot, nullptr);
      price(group);
    }
  }

 private:
  struct Rows {
    Rows(const PageFrame& frame, const Block& block) : first(frame.at(block, 0)), width(block.width) {}
    const Word* operator[](unsigned slot) const { return first + slot * width; }
    const Word* first;
    std::size_t width;
  };

  [[nodiscard]] bool isPriced() const { return Coder::writes && pricing_ != nullptr; }
  void price(std::size_t column) {
    if (isPriced()) pricing_->chargeColumn(layout_, column);
  }
  void price(const ColumnGroup& group) {
    if (isPriced()) pricing_->chargeGroup(layout_, group);
  }
  /// For whole values, or else for the edits to their boxes.
  void priceValues(Slots slots, bool areEdits) {
    if (!isPriced()) return;
    FieldWeights weights;
    for (const unsigned slot : EachSlot{slots}) {
      addWeights(*layout_.fields, areEdits ? std::optional{newer_.value(before_, slot)} : std::nullopt,
                 std::as_const(frame_).value(now_, slot), weights);
    }
    if (areEdits) std::erase_if(weights, [](const auto& entry) { return entry.first->boxes == 0; });
    pricing_->chargeByWeight(weights);
  }

  [[nodiscard]] const Word* wordsOf(unsigned slot) const { return words_[slot]; }
  void store(unsigned slot, std::size_t column, Word word) {
    if constexpr (!Coder::writes) frame_.at(now_, slot)[column] = word;
  }
  template <class Test>
  static Slots where(Slots among, Test test) {
    Slots passed = 0;
    for (const unsigned slot : EachSlot{among}) passed |= Slots{test(slot)} << slot;
    return passed;
  }
  /// For what the decoder is about to be told.
  template <class Test>
  static Slots ifWriting(Slots among, Test test) {
    return Coder::writes ? where(among, test) : 0;
  }
  /// Of the slots that are held. A decoder knows only those that follow from the baselines.
  struct Comparison {
    Slots hadCourse = 0, recoursed = 0;
    Slots moved = 0, changed = 0;  // of those with no course: between the baselines, or else since
  };

  /// `columns` gives the group's own.
  template <class Count, class Columns>
  Comparison compare(const ColumnGroup& group, Count courseWords, Columns columns) const {
    Comparison found;
    const Rows now = words_, newer = newerWords_, older = olderWords_;
    if (const std::size_t course = group.course, bytes = courseWords * sizeof(Word); bytes > 0) {
      static constexpr std::array<Word, RotationCourse::words> none{};
      for (unsigned slot = std::bit_width(held_); slot-- > 0;) {
        const Word* before = newer[slot] + course;
        found.hadCourse = 2 * found.hadCourse + (std::memcmp(before, none.data(), bytes) != 0);
        if constexpr (Coder::writes)
          found.recoursed = 2 * found.recoursed + (std::memcmp(before, now[slot] + course, bytes) != 0);
      }
      found.hadCourse &= held_;
      found.recoursed &= held_;
    }
    const auto differing = [&](Slots among, const Rows& rows) {
      return where(among & ~found.hadCourse, [&](unsigned slot) {
        Word difference = 0;
        for (const std::size_t column : columns) difference |= newer[slot][column] ^ rows[slot][column];
        return difference != 0;
      });
    };
    found.moved = differing(held_ & model_.tracked & oldest_.slots, older);
    if constexpr (Coder::writes) found.changed = differing(held_ & ~found.moved, now);
    return found;
  }

  // Loops of unknown length cost several times what a position's few words do.
  Comparison compare(const ColumnGroup& group) const {
    const std::span<const std::uint32_t> columns = group.columns;
    if (group.courseWords == 2)
      return compare(group, std::integral_constant<std::size_t, 2>{}, columns.first<2>());
    if (group.courseWords == 3)
      return compare(group, std::integral_constant<std::size_t, 3>{}, columns.first<3>());
    return compare(group, group.courseWords, columns);
  }

  /// The slots of a group, by what is expected of them.
  struct Expectations {
    Slots onCourse = 0;   // and keep it
    Slots offCourse = 0;  // had a course, and have another or none
    Slots moving = 0;     // differ between the baselines
    Slots woken = 0;      // did not, and have changed
  };

  Slots codeGroup(const ColumnGroup& group) {
    Expectations slots;
    samples_.hinted = 0;
    const auto [hadCourse, recoursed, moved, changed] = compare(group);
    slots.offCourse = codeSubset(coder_, recoursed, hadCourse, chanceAmong(hadCourse));
    slots.onCourse = hadCourse & ~slots.offCourse;
    const Slots others = held_ & ~hadCourse;
    slots.moving = moved;
    // One that has only just appeared is likely to move.
    if (const Slots fresh = others & ~model_.tracked;
        fresh != 0 && coder_.flag((changed & fresh) != 0, chance::likely))
      slots.woken = coder_.flag((changed & fresh) == fresh, chance::likely)
                        ? fresh
                        : codeSome(coder_, changed & fresh, fresh);
    slots.woken |= codeSubset(coder_, changed, others & model_.tracked & ~slots.moving, chance::seldom);
    const Slots active = slots.onCourse | slots.offCourse | slots.moving | slots.woken;
    if (active == 0 && group.courseWords == 0) return 0;

    price(group);
    if (active != 0)
      group.kind == ColumnGroup::Kind::Rotation ? codeRotations(group, slots) : codeColumns(group, slots);
    if (group.courseWords == 0 || coder_.failed()) return active;
    const Slots wanted = (recoursed & ~hadCourse) | ifWriting(slots.offCourse, [&](unsigned slot) {
                           return group.isOnCourse(wordsOf(slot));
                         });
    Slots anew = codeSubset(coder_, wanted, active & ~slots.onCourse,
                            (slots.onCourse | slots.offCourse) != 0 ? chance::even : chance::rare);
    anew |= codeSubset(coder_, wanted, held_ & ~active, chance::rare / 4);
    for (const unsigned slot : EachSlot{slots.offCourse & ~anew}) {
      for (std::uint32_t word = 0; word < group.courseWords; ++word) store(slot, group.course + word, 0);
    }
    for (const unsigned slot : EachSlot{anew}) codeNewCourse(group, slot, newerWords_[slot]);
    return active;
  }

  static std::uint32_t chanceAmong(Slots slots) {
    return countSlots(slots) > 16 ? chance::even : chance::seldom;
  }

  void codeNewCourse(const ColumnGroup& group, unsigned slot, const Word* before) {
    std::array<Word, RotationCourse::words> course{};
    if constexpr (Coder::writes) std::copy_n(wordsOf(slot) + group.course, group.courseWords, course.begin());
    codeCourse(coder_, {group, layout_.bits.data(), before, model_.tick, model_.age}, wordsOf(slot),
               course.data());
    for (std::uint32_t word = 0; word < group.courseWords; ++word)
      store(slot, group.course + word, course[word]);
  }

  void codeColumns(const ColumnGroup& group, const Expectations& slots) {
    const std::uint32_t age = model_.age, then = model_.tick - age;
    const std::int64_t reach = model_.reach;
    for (std::size_t axis = 0; axis < group.columns.size() && !coder_.failed(); ++axis) {
      const std::size_t column = group.columns[axis], itsCourse = group.course + axis;
      const unsigned bits = layout_.bits[column];
      const Rows now = words_, newer = newerWords_, older = olderWords_;
      for (const unsigned slot : EachSlot{slots.onCourse | slots.offCourse}) {
        const AxisCourse course = AxisCourse::in(newer[slot][itsCourse]);
        const Word before = newer[slot][column];
        const std::int64_t past = wrapped(course.placeAt(then) - (before << AxisCourse::fineBits), 16);
        samples_.ahead[slot] = course.speed == 0 ? 0
                                                 : (past + std::int64_t{course.speed} * age) >>
                                                       (AxisCourse::fineBits - forecastBits);
        samples_.words[slot] = now[slot][column];
        samples_.plain[slot] = before;
      }
      Slots still = slots.woken;
      for (const unsigned slot : EachSlot{slots.moving}) {
        const std::int64_t moved = wrapped(newer[slot][column] - older[slot][column], bits);
        // A slope of a few steps is partly rounding and sway, which do not go on.
        const std::int64_t trust = std::abs(moved) <= 3 ? 13 : 16;
        samples_.ahead[slot] = moved * trust * reach >> (12 - forecastBits);
        still |= Slots{moved == 0} << slot;
      }
      // The fitter drops a course that is off by a quarter of a step, so the first spread fits these.
      if (slots.onCourse != 0) codeList(column, slots.onCourse, true, model_.onCourse, true);
      still = codeColumn(column, slots, still);
      price(column);
      if (column != group.columns.back()) takeHints(column, (slots.moving & ~still) | slots.offCourse);
    }
  }

  void codeRotations(const ColumnGroup& group, const Expectations& slots) {
    const std::uint32_t first = group.columns[0];
    const Slots forecast = slots.onCourse | slots.offCourse | slots.moving;
    std::array<FixedRotation, pageSlots> expected;
    for (const unsigned slot : EachSlot{forecast}) {
      const Word* before = newerWords_[slot];
      if (hasSlot(slots.moving, slot)) {
        const FixedRotation from = group.grid.rotationIn(before + first);
        expected[slot] =
            turned(from, spinBetween(group.grid.rotationIn(olderWords_[slot] + first), from, model_.gap),
                   model_.age);
      } else {
        expected[slot] = RotationCourse::in(before + group.course).at(group.grid, model_.tick);
      }
    }
    const auto likeliest = [&](unsigned slot) {
      return hasSlot(forecast, slot) ? largestOf(expected[slot]) : newerWords_[slot][first];
    };
    const Slots all = forecast | slots.woken;
    const Slots surprises = codeSubset(
        coder_, ifWriting(all, [&](unsigned slot) { return wordsOf(slot)[first] != likeliest(slot); }), all,
        chance::seldom);
    for (const unsigned slot : EachSlot{all})
      store(slot, first, hasSlot(surprises, slot) ? coder_.oneOf(wordsOf(slot)[first], 4) : likeliest(slot));
    for (unsigned rank = 0; rank < 3; ++rank) {
      for (const unsigned slot : EachSlot{forecast})
        samples_.ahead[slot] =
            group.grid.ahead(expected[slot], wordsOf(slot)[first], rank, newerWords_[slot][first + 1 + rank]);
      if (slots.onCourse != 0) {
        takeSamples(first + 1 + rank, slots.onCourse);
        codeList(first + 1 + rank, slots.onCourse, true, model_.onCourse);
      }
      codeColumn(first + 1 + rank, slots, slots.woken);
      if (rank < 2) takeHints(first + 1 + rank, slots.moving | slots.offCourse);
    }
  }

  /// Gives those that have changed.
  Slots takeSamples(std::uint32_t column, Slots slots) {
    Slots changed = 0;
    for (const unsigned slot : EachSlot{slots}) {
      samples_.words[slot] = wordsOf(slot)[column];
      samples_.plain[slot] = newerWords_[slot][column];
      changed |= Slots{samples_.words[slot] != samples_.plain[slot]} << slot;
    }
    return changed;
  }

  /// Of all but those on course. `still` are those with no forecast for this column. Gives those that were
  /// coded as such.
  Slots codeColumn(std::uint32_t column, const Expectations& slots, Slots still) {
    const Slots changed = takeSamples(column, slots.offCourse | slots.moving | slots.woken);
    const auto codeIfChanged = [&](Slots list, bool hasForecasts, Spread& spread) {
      if (list != 0 && (hasForecasts ? model_.anyMovingChanged : model_.anyStillChanged)
                           .code(coder_, (changed & list) != 0))
        codeList(column, list, hasForecasts, spread);
    };
    // A mover that has kept to one step on this axis may be held there, as on the ground, or be like the
    // others.
    const Slots level = still & slots.moving;
    if (level != 0 && level != slots.moving &&
        coder_.flag(3 * countSlots(changed & level) > countSlots(level), chance::likely))
      still &= ~level;
    for (std::size_t kind = 0; kind < LayerModel::mostKinds; ++kind)
      codeIfChanged(slots.moving & ~still & model_.kinds[kind], true, model_.moving[kind]);
    codeIfChanged(still, false, model_.still);
    codeIfChanged(slots.offCourse, true, model_.offCourse);
    return still;
  }

  void takeHints(std::uint32_t column, Slots slots) {
    for (const unsigned slot : EachSlot{slots}) {
      const std::int64_t moved =
          wrapped(wordsOf(slot)[column] - newerWords_[slot][column], layout_.bits[column]);
      const std::int64_t off = std::abs(16 * moved - samples_.ahead[slot]);
      const auto hint = static_cast<std::uint8_t>(std::min(2 * bitsFor(off), residuals::widestHint));
      samples_.hints[slot] = hasSlot(samples_.hinted, slot) ? std::max(samples_.hints[slot], hint) : hint;
    }
    samples_.hinted |= slots;
  }

  void codeList(std::uint32_t column, Slots list, bool hasForecasts, Spread& spread,
                bool isKnownToFit = false) {
    samples_.slots = list;
    samples_.bits = layout_.bits[column];
    samples_.hasForecasts = hasForecasts;
    codeSamples(coder_, samples_, spread, isKnownToFit);
    for (const unsigned slot : EachSlot{Coder::writes ? 0 : list}) store(slot, column, samples_.words[slot]);
  }

  /// A new entity is often much like one that is there, as a shot starts at its gun. False if they are not.
  bool codeAsNeighbours(Slots gained) {
    constexpr unsigned mostGained = 16;
    if (held_ == 0 || countSlots(gained) > mostGained || layout_.bits.size() > 64) return false;
    std::array<unsigned, pageSlots> neighbours{};
    std::size_t bits = 4 * layout_.bits.size();
    for (const unsigned slot : EachSlot{Coder::writes ? gained : 0})
      bits += findNeighbour(slot, neighbours[slot]) + bitsFor(countSlots(held_)) + layout_.bits.size();
    if (!coder_.flag(bits < countSlots(gained) * layout_.fields->maxBits, chance::even)) return false;

    for (const unsigned slot : EachSlot{gained}) {
      EachSlot neighbour{held_};
      for (Word rank = coder_.oneOf(countSlots(held_ & lowBits(neighbours[slot])), countSlots(held_));
           rank > 0; --rank)
        ++neighbour;
      neighbours[slot] = *neighbour;
    }
    if (isPriced()) pricing_->chargeComponent();
    for (std::uint32_t column = 0; column < layout_.bits.size(); ++column) {
      for (const unsigned slot : EachSlot{gained}) {
        samples_.words[slot] = wordsOf(slot)[column];
        samples_.plain[slot] = wordsOf(neighbours[slot])[column];
      }
      codeList(column, gained, false, model_.gained);
      price(column);
    }
    return true;
  }

  /// Gives the bits that the differences from it have.
  std::size_t findNeighbour(unsigned slot, unsigned& nearest) const {
    std::array<std::uint32_t, pageSlots> bits{};
    std::array<Word, pageSlots> theirs{};
    for (std::size_t column = 0; column < layout_.bits.size(); ++column) {
      const Word word = wordsOf(slot)[column];
      const unsigned width = layout_.bits[column];
      for (unsigned other = std::bit_width(held_); other-- > 0;) theirs[other] = wordsOf(other)[column];
      // A float's exponent counts bits, for several numbers at a time.
      for (std::size_t other = 0; other < pageSlots; ++other) {
        const auto size =
            static_cast<float>(static_cast<std::int32_t>(zigzag(wrapped(word - theirs[other], width)) >> 1));
        bits[other] +=
            (std::bit_cast<std::uint32_t>(size + 0.5F) >> 23) - 126 + (word != theirs[other] ? 1 : 0);
      }
    }
    std::uint32_t least = UINT32_MAX;  // above the slot, so that it names both
    for (const unsigned other : EachSlot{held_}) least = std::min(least, bits[other] * pageSlots + other);
    nearest = least % pageSlots;
    return least / pageSlots;
  }

  /// What has items or text goes as plain bits. `each(slot, bits)` writes or reads one value.
  template <class Each>
  void codeAsBits(Slots slots, Each each) {
    thread_local std::vector<std::uint8_t> bytes;
    bytes.resize(Coder::writes ? maxBitsInPage / 8 : 0);
    if constexpr (Coder::writes) {
      BitWriter out{bytes};
      for (const unsigned slot : EachSlot{slots}) each(slot, out);
      bytes.resize(out.finish().size());
      if (out.overflowed()) return coder_.fail();
    }
    codeBytes(coder_, bytes, maxBitsInPage / 8);
    if constexpr (!Coder::writes) {
      BitReader in{bytes};
      for (const unsigned slot : EachSlot{slots}) {
        if (coder_.failed() || !each(slot, in) || in.failed() ||
            wholeBitsAtMost(*layout_.fields, frame_.value(now_, slot)) > maxBitsInPage)
          return coder_.fail();
      }
    }
  }

  void codeWhole(Slots slots) {
    codeAsBits(slots, [&](unsigned slot, auto& bits) {
      if constexpr (Coder::writes) {
        writeWhole(*layout_.fields, frame_.value(now_, slot), bits);
      } else {
        return readWhole(*layout_.fields, bits, frame_.value(now_, slot));
      }
    });
  }

  Slots codeBoxes() {
    const Slots edited = codeSubset(
        coder_,
        ifWriting(held_,
                  [&](unsigned slot) {
                    const BoxRef* boxes = frame_.value(now_, slot).boxes;
                    return !std::equal(boxes, boxes + now_.boxes, newer_.value(before_, slot).boxes, sameBox);
                  }),
        held_, chance::seldom);
    if (edited == 0) return 0;
    codeAsBits(edited, [&](unsigned slot, auto& bits) {
      if constexpr (Coder::writes) {
        writeBoxEdits(layout_.boxes, newer_.value(before_, slot).boxes, frame_.value(now_, slot).boxes, bits);
      } else {
        return isValid(*layout_.fields, frame_.value(now_, slot)) &&
               readBoxEdits(layout_.boxes, maxBitsInPage, bits, frame_.value(now_, slot).boxes);
      }
    });
    priceValues(edited, true);
    return edited;
  }

  Coder& coder_;
  LayerModel& model_;
  const ComponentLayout& layout_;
  Frame& frame_;
  const PageFrame& newer_;
  const PageFrame& older_;
  const Block& now_;
  const Block& before_;
  const Block& oldest_;
  Slots held_;  // the slots that have it now, and had it in the newer baseline
  Pricing* pricing_;
  Rows words_{frame_, now_}, newerWords_{newer_, before_}, olderWords_{older_, oldest_};
  Samples samples_;
};

}  // namespace matchwood::replication

#include "pages/page_frame.hpp"

#include <algorithm>

namespace matchwood::replication {

const PageFrame emptyFrame;

void PageFrame::clear() {
  present = left = 0;
  ids = {};
  blocks.clear();
  words.clear();
  boxes.clear();
}

const Block& PageFrame::addBlock(std::uint32_t component, Slots slots, std::size_t width,
                                 std::size_t boxesEach) {
  blocks.push_back({slots, static_cast<std::uint32_t>(words.size()), static_cast<std::uint32_t>(width),
                    component, static_cast<std::uint32_t>(boxes.size()),
                    static_cast<std::uint32_t>(boxesEach)});
  words.resize(words.size() + width * std::bit_width(slots));
  if (boxesEach > 0) boxes.resize(boxes.size() + boxesEach * std::bit_width(slots));
  return blocks.back();
}

void PageFrame::copy(const Block& to, const PageFrame& source, const Block& from, unsigned slot) {
  std::copy_n(source.at(from, slot), to.width, at(to, slot));
  if (to.boxes > 0) std::copy_n(source.value(from, slot).boxes, to.boxes, value(to, slot).boxes);
}

const Block& PageFrame::block(std::uint32_t component) const {
  static constexpr Block none;
  const auto found = std::ranges::lower_bound(blocks, component, {}, &Block::component);
  return found != blocks.end() && found->component == component ? *found : none;
}

bool sameIn(const PageFrame& first, const PageFrame& second, Slots slots) {
  if ((((first.present ^ second.present) | (first.left ^ second.left)) & slots) != 0) return false;
  for (const unsigned slot : EachSlot{first.present & slots}) {
    if (first.ids[slot] != second.ids[slot]) return false;
  }
  for (const Block& block : second.blocks) {
    if (((block.slots ^ first.block(block.component).slots) & slots) != 0) return false;
  }
  for (const Block& block : first.blocks) {
    const Block& other = second.block(block.component);
    if (((block.slots ^ other.slots) & slots) != 0) return false;
    for (const unsigned slot : EachSlot{block.slots & slots}) {
      if (!std::equal(first.at(block, slot), first.at(block, slot + 1), second.at(other, slot))) return false;
      if (!std::equal(first.value(block, slot).boxes, first.value(block, slot + 1).boxes,
                      second.value(other, slot).boxes, sameBox))
        return false;
    }
  }
  return true;
}

void combine(const PageFrame& first, const PageFrame& second, PageFrame& out) {
  out.clear();
  out.present = first.present | second.present;
  out.left = first.left | second.left;
  std::vector<Block> all;
  std::ranges::set_union(first.blocks, second.blocks, std::back_inserter(all), {}, &Block::component,
                         &Block::component);
  for (const Block& each : all)
    out.addBlock(each.component, each.slots | second.block(each.component).slots, each.width, each.boxes);
  for (const PageFrame* from : {&first, &second}) {
    for (const unsigned slot : EachSlot{from->present}) out.ids[slot] = from->ids[slot];
    for (const Block& block : from->blocks) {
      const Block& target = out.block(block.component);
      for (const unsigned slot : EachSlot{block.slots}) out.copy(target, *from, block, slot);
    }
  }
}

std::uint32_t checksum(const PageFrame& frame, Slots slots) {
  std::uint32_t hash = checksumSeed;
  const auto mix = [&hash](Word word) { hash = checksumOfWord(word, hash); };
  for (const unsigned slot : EachSlot{frame.present & slots}) {
    mix(slot);
    mix(frame.ids[slot]);
  }
  for (const Block& block : frame.blocks) {
    for (const unsigned slot : EachSlot{block.slots & slots}) {
      mix(block.component * pageSlots + slot);
      hash = checksumOfValue(frame.value(block, slot), block.width, block.boxes, hash);
    }
  }
  return hash;
}

}  // namespace matchwood::replication

#include "pages/page_frame.hpp"

#include <algorithm>

namespace matchwood::replication {

const PageFrame emptyFrame;

void PageFrame::clear() {
  present = left = 0;
  ids = {};
  blocks.clear();
  words.clear();
}

const Block& PageFrame::addBlock(std::uint32_t component, Slots slots, std::size_t width) {
  blocks.push_back(
      {slots, static_cast<std::uint32_t>(words.size()), static_cast<std::uint32_t>(width), component});
  words.resize(words.size() + width * std::bit_width(slots));
  return blocks.back();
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
    }
  }
  return true;
}

void combine(const PageFrame& first, const PageFrame& second, PageFrame& out) {
  out.clear();
  out.present = first.present | second.present;
  out.left = first.left | second.left;
  for (std::uint32_t component = 0; component < maxComponentTypes; ++component) {
    const Block& ofFirst = first.block(component);
    const Block& ofSecond = second.block(component);
    const Slots slots = ofFirst.slots | ofSecond.slots;
    if (slots != 0) out.addBlock(component, slots, std::max(ofFirst.width, ofSecond.width));
  }
  for (const PageFrame* from : {&first, &second}) {
    for (const unsigned slot : EachSlot{from->present}) out.ids[slot] = from->ids[slot];
    for (const Block& block : from->blocks) {
      const Block& target = out.block(block.component);
      for (const unsigned slot : EachSlot{block.slots}) {
        std::copy_n(from->at(block, slot), block.width, out.at(target, slot));
      }
    }
  }
}

std::uint32_t checksum(const PageFrame& frame, Slots slots, std::uint32_t hash) {
  // FNV-1a over words, with a rotation so that high bits reach low ones.
  const auto mix = [&hash](Word word) { hash = std::rotl((hash ^ word) * 0x01000193U, 13); };
  for (const unsigned slot : EachSlot{frame.present & slots}) {
    mix(slot);
    mix(frame.ids[slot]);
  }
  for (const Block& block : frame.blocks) {
    for (const unsigned slot : EachSlot{block.slots & slots}) {
      mix(block.component * pageSlots + slot);
      std::for_each(frame.at(block, slot), frame.at(block, slot + 1), mix);
    }
  }
  return hash;
}

}  // namespace matchwood::replication

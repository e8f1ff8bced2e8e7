// How a scene's array of slots grows, and shrinks again after a peak.
#include <algorithm>

#include "scene.hpp"

namespace matchwood::ecs_detail {
namespace {

constexpr std::size_t maxSlots = noIndex;
/// Slots are given back in runs of this many.
constexpr std::size_t slotsInRun = 64;
constexpr std::size_t untrimmedSlots = 1024;

constexpr std::size_t runsFor(std::size_t slots) { return (slots + slotsInRun - 1) / slotsInRun; }

}  // namespace

void Storage::findSlot() {
  freeSpareSlots();
  while (firstFree_ == noIndex && slotCount == slotCapacity_) growSlots(1);
}

void Storage::growSlots(std::size_t count) {
  if (count > maxSlots - slotCount) misuse({label(owner()), " cannot hold 2^32 entities"});
  if (slotCount + count <= slotCapacity_) return;
  freeSpareSlots();
  const std::size_t wanted = std::max({slotCount + count, std::size_t{2} * slotCapacity_, std::size_t{16}});
  resizeSlots(std::min(wanted, maxSlots));
  restoreSlots();
}

void Storage::resizeSlots(std::size_t capacity) {
  slots = static_cast<Slot*>(resizeBlock(slots, capacity * sizeof(Slot)));
  slotCapacity_ = static_cast<std::uint32_t>(capacity);
}

std::uint32_t& Storage::endOfFreeList() noexcept {
  std::uint32_t* link = &firstFree_;
  while (*link != noIndex) link = &slots[*link].row;
  return *link;
}

void Storage::freeSpareSlots() noexcept {
  if (firstSpare_ != noIndex) endOfFreeList() = std::exchange(firstSpare_, noIndex);
  spareFrom_ = noIndex;
}

/// Fills new room that was given back before, with generations that no handle has had.
void Storage::restoreSlots() noexcept {
  const std::size_t end = std::min<std::size_t>(slotCapacity_, generationByRun_.size() * slotsInRun);
  if (slotCount >= end) return;
  std::uint32_t* link = &endOfFreeList();
  for (; slotCount < end; ++slotCount) {
    Slot& slot = slots[slotCount] = {noIndex, 0, generationByRun_[slotCount / slotsInRun]};
    if (slot.generation == UINT16_MAX) continue;
    *link = slotCount;
    link = &slot.row;
  }
}

void Storage::trimSlots() {
  if (slotCount <= std::max(untrimmedSlots, 4 * entityCount_)) return;
  if (spareFrom_ != noIndex && alive(highest_)) return;

  // A slot that a queued spawn has reserved is neither live nor free.
  std::vector<bool> isFree(slotCount);
  for (const std::uint32_t first : {firstFree_, firstSpare_}) {
    for (std::uint32_t index = first; index != noIndex; index = slots[index].row) isFree[index] = true;
  }
  std::uint32_t used = slotCount;
  while (used > 0 && (isFree[used - 1] || slots[used - 1].generation == UINT16_MAX)) --used;
  const std::size_t ample = 2 * entityCount_ + slotsInRun;
  const std::size_t kept =
      std::min<std::size_t>(slotCount, runsFor(std::max<std::size_t>(used, ample)) * slotsInRun);

  generationByRun_.resize(std::max(generationByRun_.size(), runsFor(slotCount)), 1);
  for (std::size_t index = kept; index < slotCount; ++index) {
    std::uint16_t& generation = generationByRun_[index / slotsInRun];
    generation = std::max(generation, slots[index].generation);
  }
  resizeSlots(kept);
  slotCount = slotCapacity_;
  highest_ = used == 0 ? Entity{} : entityAt(used - 1);

  std::uint32_t* free = &firstFree_;
  std::uint32_t* spare = &firstSpare_;
  spareFrom_ = 0;
  for (std::uint32_t index = 0, listed = 0; index < slotCount; ++index) {
    if (!isFree[index]) continue;
    const bool isLow = listed++ < ample;
    if (isLow) spareFrom_ = index + 1;
    std::uint32_t*& link = isLow ? free : spare;
    *link = index;
    link = &slots[index].row;
  }
  *free = *spare = noIndex;
}

}  // namespace matchwood::ecs_detail

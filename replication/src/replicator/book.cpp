#include "replicator/book.hpp"

#include <algorithm>

namespace matchwood::replication {
namespace {

void gatherCommon(Page& page, Bindery& bindery) {
  const Capture& capture = bindery.capture;
  const ComponentSet secrets = capture.forTeam | capture.forOwner | capture.exactCopies;
  std::array<ComponentSet, pageSlots> visible;
  page.withSecrets = 0;
  for (const unsigned slot : EachSlot{page.occupied}) {
    const ComponentSet& components = capture[page.places[slot]].components;
    visible[slot] = components & capture.forEveryone;
    page.withSecrets |= Slots{(components & secrets).any()} << slot;
  }
  page.common = bindery.gather(page, page.occupied, page.left, visible, page.common);
}

}  // namespace

FrameRef Bindery::gather(const Page& page, Slots slots, Slots left,
                         const std::array<ComponentSet, pageSlots>& visible, const FrameRef& previous) {
  if ((slots | left) == 0) return {};
  FrameRef made = pool.take();
  Frame& frame = *made.pooled();
  frame.present = slots;
  frame.left = left;

  ComponentSet used;
  for (const unsigned slot : EachSlot{slots}) {
    frame.ids[slot] = static_cast<Word>(page.ids[slot]);
    used |= visible[slot];
  }
  for (std::uint32_t component = 0; component < capture.components().size(); ++component) {
    if (!used[component]) continue;
    const ComponentSet only = ComponentSet{}.set(component);
    Slots having = 0;
    for (const unsigned slot : EachSlot{slots}) having |= Slots{(visible[slot] & only).any()} << slot;
    const Block block = frame.addBlock(component, having, capture.components()[component].words());
    for (const unsigned slot : EachSlot{having}) {
      const Word* from = capture.words(component, page.places[slot]);
      Word* to = frame.at(block, slot);
      for (std::uint32_t word = 0; word < block.width; ++word) to[word] = from[word];
    }
  }
  pool.expect(frame.words.size());
  return frame == *previous ? previous : made;
}

std::unique_ptr<Page> Bindery::takePage() {
  if (sparePages.empty()) {
    sparePages.resize(pagesInUse / 2 + 1);
    std::ranges::generate(sparePages, [] { return std::make_unique<Page>(); });
  }
  std::unique_ptr<Page> page = std::move(sparePages.back());
  sparePages.pop_back();
  ++pagesInUse;
  return page;
}

void Book::evict(Page& page, std::uint64_t wantedMark) {
  for (const unsigned slot : EachSlot{page.resting}) {
    if (page.since[slot] <= page.confirmed) page.resting &= ~slotBit(slot);
  }
  for (const unsigned slot : EachSlot{page.occupied}) {
    const Place place = page.places[slot];
    const bool alive = bindery_.capture[place].id == page.ids[slot];
    if (alive && bindery_.marks[place] == wantedMark) {
      bindery_.marks[place] = 0;
      continue;
    }
    if (!hasOneReader_) idsByPlace_[place] = NetId::None;
    if (!alive) justDestroyed_.push_back(page.ids[slot]);
    if (alive) page.left |= slotBit(slot);
    if (alive || hasOneReader_) page.resting |= slotBit(slot);
    page.occupied &= ~slotBit(slot);
    page.ids[slot] = NetId::None;
    page.since[slot] = bindery_.tick;
  }
}

void Book::insert(Place place, std::size_t& firstOpenPage) {
  for (;; ++firstOpenPage) {
    if (firstOpenPage == pages_.size()) {
      pages_.reserve(8);
      justDestroyed_.reserve(pageSlots);
      pages_.push_back(bindery_.takePage());
    }
    Page& page = *pages_[firstOpenPage];
    const Slots open = ~(page.occupied | page.resting);
    if (open == 0) continue;
    const unsigned slot = *EachSlot{open};
    page.occupied |= slotBit(slot);
    page.left &= ~slotBit(slot);
    page.places[slot] = place;
    page.ids[slot] = bindery_.capture[place].id;
    if (!hasOneReader_) {
      if (place >= idsByPlace_.size()) idsByPlace_.resize(bindery_.capture.all().size());
      idsByPlace_[place] = page.ids[slot];
    }
    page.since[slot] = bindery_.tick;
    return;
  }
}

void Book::update(std::span<const Place> wanted) {
  const std::uint64_t wantedMark = bindery_.nextMark++;
  for (const Place place : wanted) bindery_.marks[place] = wantedMark;

  justDestroyed_.clear();
  sortedIds_.clear();
  questions_ = 0;
  for (const auto& page : pages_) evict(*page, wantedMark);
  std::ranges::sort(justDestroyed_);
  std::size_t firstOpenPage = 0;
  for (const Place place : wanted) {
    if (bindery_.marks[place] == wantedMark) insert(place, firstOpenPage);
  }
  for (const auto& page : pages_) {
    gatherCommon(*page, bindery_);
    page->confirmed = bindery_.tick;
  }
}

void Book::clear() {
  bindery_.pagesInUse -= pages_.size();
  pages_.clear();
  idsByPlace_.clear();
  sortedIds_.clear();
  justDestroyed_.clear();
}

bool Book::lists(NetId id) const {
  if (std::ranges::binary_search(justDestroyed_, id)) return true;
  if (!hasOneReader_) {
    const std::optional<Place> place = bindery_.capture.placeOf(id);
    return place && *place < idsByPlace_.size() && idsByPlace_[*place] == id;
  }
  // Most snapshots bring a question or two, which are not worth a sort.
  constexpr std::size_t scansBeforeSorting = 16;
  if (++questions_ <= scansBeforeSorting) {
    return std::ranges::any_of(pages_,
                               [id](const auto& page) { return std::ranges::count(page->ids, id) > 0; });
  }
  if (sortedIds_.empty()) {
    for (const auto& page : pages_) sortedIds_.insert(sortedIds_.end(), page->ids.begin(), page->ids.end());
    std::ranges::sort(sortedIds_);
  }
  return std::ranges::binary_search(sortedIds_, id);
}

}  // namespace matchwood::replication

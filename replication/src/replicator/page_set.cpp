#include "replicator/page_set.hpp"

#include <algorithm>

namespace matchwood::replication {

// An entity that moves stays in its old page until every client has it in the new one, so that it never
// blinks. The new page is the earlier, so it is seen first here.
void PageSet::evict(Page& page, bool isEmptying, PlaceMarks& marks, std::uint64_t firstMark) {
  for (const unsigned slot : EachSlot{page.reserved | page.arriving}) {
    if (page.since[slot] > page.confirmed) continue;
    page.reserved &= ~slotBit(slot);
    page.arriving &= ~slotBit(slot);
  }
  for (const unsigned slot : EachSlot{page.occupied & ~std::exchange(page.staying, 0)}) {
    const Place place = page.places[slot];
    const bool alive = capture_[place].id == page.ids[slot];
    std::uint64_t& mark = marks[place];
    const bool wanted = alive && mark >= firstMark;
    if (wanted && mark != firstMark + Settled) {
      const Mark here = isEmptying ? Moving : hasSlot(page.arriving, slot) ? Arriving : Settled;
      mark = std::max(mark, firstMark + here);
      continue;
    }
    if (!wanted && holds(place, page.ids[slot])) idsByPlace_[place] = NetId::None;
    if (!alive) justDestroyed_.push_back(page.ids[slot]);
    if (alive) page.left |= slotBit(slot);
    if (alive || isPrivate_ || isEmptying) page.reserved |= slotBit(slot);
    page.occupied &= ~slotBit(slot);
    page.arriving &= ~slotBit(slot);
    page.ids[slot] = NetId::None;
    page.since[slot] = capture_.time().tick;
  }
}

void PageSet::insert(Place place, bool isMoving, std::size_t& firstOpenPage) {
  for (; !isMoving || firstOpenPage < pagesToKeep_; ++firstOpenPage) {
    if (firstOpenPage == pages_.size()) {
      pages_.reserve(8);
      justDestroyed_.reserve(pageSlots);
      pages_.push_back(builder_.takePage());
    }
    Page& page = *pages_[firstOpenPage];
    const Slots open = ~(page.occupied | page.reserved);
    if (open == 0) continue;
    const unsigned slot = *EachSlot{open};
    page.occupied |= slotBit(slot);
    page.left &= ~slotBit(slot);
    if (isMoving) page.arriving |= slotBit(slot);
    page.places[slot] = place;
    page.ids[slot] = capture_[place].id;
    if (!isPrivate_) {
      if (place >= idsByPlace_.size()) idsByPlace_.resize(capture_.all().size());
      idsByPlace_[place] = page.ids[slot];
    }
    page.filledAt = page.since[slot] = capture_.time().tick;
    return;
  }
}

void PageSet::update(std::span<const Place> wanted, SetScratch& scratch) {
  PlaceMarks& marks = scratch.marks;
  const std::uint64_t firstMark = marks.fresh(MarkCount);
  for (const Place place : wanted) marks[place] = firstMark + Entering;
  if (wanted.size() / pageSlots >= pagesToKeep_) pagesToKeep_ = allPages;

  justDestroyed_.clear();
  sortedIds_.clear();
  questions_ = 0;
  for (std::size_t index = 0; index < pages_.size(); ++index)
    evict(*pages_[index], index >= pagesToKeep_, marks, firstMark);
  std::ranges::sort(justDestroyed_);
  // By id, since any other order could tell of what is hidden.
  std::vector<Place>& entrants = scratch.entrants;
  entrants.clear();
  std::ranges::copy_if(wanted, std::back_inserter(entrants),
                       [&](Place place) { return marks[place] <= firstMark + Moving; });
  std::ranges::sort(entrants, {}, [this](Place place) { return capture_[place].id; });
  std::size_t firstOpenPage = 0;
  for (const Place place : entrants) insert(place, marks[place] == firstMark + Moving, firstOpenPage);
  isSettled_ = entrants.empty() && justDestroyed_.empty() && pagesToKeep_ == allPages;
  hasArriving_ = false;
  for (const auto& page : pages_) {
    builder_.gatherCommon(*page, !isPrivate_);
    hasArriving_ |= page->arriving != 0;
    page->confirmed = capture_.time().tick;
    isSettled_ &= (page->reserved | page->arriving) == 0 && page->secretsVersion == 0;
  }
}

std::size_t PageSet::count() const {
  std::size_t held = 0;
  for (const auto& page : pages_) held += countSlots(page->occupied);
  return held;
}

void PageSet::rest() {
  for (const auto& page : pages_) page->confirmed = capture_.time().tick;
}

void PageSet::trim(std::span<const Place> newPlaces) {
  constexpr std::size_t untrimmedPages = 8;
  const auto isBlank = [](const Page& page) { return (page.occupied | page.reserved) == 0; };
  for (; pages_.size() > pagesToKeep_ && isBlank(*pages_.back()); pages_.pop_back())
    builder_.retire(std::move(pages_.back()));
  if (pages_.size() == pagesToKeep_) pagesToKeep_ = allPages;

  const std::size_t needed = count() / pageSlots + 1;
  if (std::min(pages_.size(), pagesToKeep_) > std::max(untrimmedPages, 4 * needed)) {
    pagesToKeep_ = 2 * needed;
    // No page goes before every client has learnt why its entities did.
    for (const auto& page : std::span{pages_}.subspan(pagesToKeep_)) page->reserved = ~page->occupied;
  }

  if (!newPlaces.empty()) {
    idsByPlace_ = std::vector<NetId>(isPrivate_ ? 0 : capture_.all().size());
    for (const auto& page : pages_) {
      for (const unsigned slot : EachSlot{page->occupied}) {
        const Place place = page->places[slot] = newPlaces[page->places[slot]];
        if (!isPrivate_ && capture_[place].id == page->ids[slot]) idsByPlace_[place] = page->ids[slot];
      }
    }
  }
  trimLists(pages_, justDestroyed_, sortedIds_, idsByPlace_);
}

void PageSet::clear() {
  pagesToKeep_ = allPages;
  builder_.forgetPages(pages_.size());
  pages_.clear();
  idsByPlace_.clear();
  sortedIds_.clear();
  justDestroyed_.clear();
}

bool PageSet::lists(const CapturedEntity& entity) const {
  const NetId id = entity.id;
  if (id == NetId::None) return false;
  if (std::ranges::binary_search(justDestroyed_, id)) return true;
  if (!isPrivate_) return holds(capture_.placeOfIndex(entity.entity.index()), id);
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

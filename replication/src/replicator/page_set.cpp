#include "replicator/page_set.hpp"

#include <algorithm>

namespace matchwood::replication {
namespace {

/// What every client sees. It notes whether it was asked about anything else.
class PublicSight final : public Sight {
 public:
  explicit PublicSight(bool& refused) : refused_(&refused) {}
  [[nodiscard]] bool sees(const CapturedEntity& entity) const override {
    *refused_ |= !entity.isPublic && entity.isSent();
    return entity.isPublic;
  }

 private:
  bool* refused_;
};

}  // namespace

void PageSet::evict(Page& page, std::uint64_t wantedMark) {
  for (const unsigned slot : EachSlot{page.reserved}) {
    if (page.since[slot] <= page.confirmed) page.reserved &= ~slotBit(slot);
  }
  for (const unsigned slot : EachSlot{page.occupied}) {
    const Place place = page.places[slot];
    const bool alive = capture_[place].id == page.ids[slot];
    if (alive && builder_.marks()[place] == wantedMark) {
      builder_.marks()[place] = 0;
      continue;
    }
    if (!isPrivate_) idsByPlace_[place] = NetId::None;
    if (!alive) justDestroyed_.push_back(page.ids[slot]);
    if (alive) page.left |= slotBit(slot);
    if (alive || isPrivate_) page.reserved |= slotBit(slot);
    page.occupied &= ~slotBit(slot);
    page.ids[slot] = NetId::None;
    page.since[slot] = capture_.time().tick;
  }
}

void PageSet::insert(Place place, std::size_t& firstOpenPage) {
  for (;; ++firstOpenPage) {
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
    page.places[slot] = place;
    page.ids[slot] = capture_[place].id;
    if (!isPrivate_) {
      if (place >= idsByPlace_.size()) idsByPlace_.resize(capture_.all().size());
      idsByPlace_[place] = page.ids[slot];
    }
    page.since[slot] = capture_.time().tick;
    return;
  }
}

void PageSet::update(std::span<const Place> wanted) {
  const std::uint64_t wantedMark = builder_.marks().fresh();
  for (const Place place : wanted) builder_.marks()[place] = wantedMark;

  justDestroyed_.clear();
  sortedIds_.clear();
  questions_ = 0;
  for (const auto& page : pages_) evict(*page, wantedMark);
  std::ranges::sort(justDestroyed_);
  // By id, since any other order could tell of what is hidden.
  std::vector<Place>& entrants = builder_.entrants();
  entrants.clear();
  std::ranges::copy_if(wanted, std::back_inserter(entrants),
                       [&](Place place) { return builder_.marks()[place] == wantedMark; });
  std::ranges::sort(entrants, {}, [this](Place place) { return capture_[place].id; });
  std::size_t firstOpenPage = 0;
  for (const Place place : entrants) insert(place, firstOpenPage);
  for (const auto& page : pages_) {
    builder_.gatherCommon(*page);
    page->confirmed = capture_.time().tick;
  }
}

void PageSet::clear() {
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
  if (!isPrivate_) return holds(placeOfIndex(entity.entity.index()), id);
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

PageBuilder::PageBuilder(const Capture& capture)
    : capture_(capture), pool_(capture.components().size()), allLeft_(pool_.take()) {
  allLeft_.pooled()->left = allSlots;
}

std::unique_ptr<Page> PageBuilder::takePage() {
  if (sparePages_.empty()) {
    sparePages_.resize(pagesInUse_ / 2 + 1);
    std::ranges::generate(sparePages_, [] { return std::make_unique<Page>(); });
  }
  std::unique_ptr<Page> page = std::move(sparePages_.back());
  sparePages_.pop_back();
  ++pagesInUse_;
  return page;
}

FrameRef PageBuilder::gather(const Page& page, Slots slots, Slots left,
                             const std::array<ComponentSet, pageSlots>& visible, const Sight& sight,
                             const FrameRef& previous) {
  if ((slots | left) == 0) return {};
  FrameRef made = pool_.take();
  PageFrame& frame = *made.pooled();
  frame.present = slots;
  frame.left = left;

  ComponentSet used;
  for (const unsigned slot : EachSlot{slots}) {
    frame.ids[slot] = static_cast<Word>(page.ids[slot]);
    used |= visible[slot];
  }
  for (std::uint32_t component = 0; component < capture_.components().size(); ++component) {
    if (!used[component]) continue;
    const ComponentSet only = ComponentSet{}.set(component);
    Slots having = 0;
    for (const unsigned slot : EachSlot{slots}) having |= Slots{(visible[slot] & only).any()} << slot;
    const Block block = frame.addBlock(component, having, capture_.components()[component].words());
    for (const unsigned slot : EachSlot{having}) {
      const Word* from = capture_.words(component, page.places[slot]);
      Word* to = frame.at(block, slot);
      for (std::uint32_t word = 0; word < block.width; ++word) to[word] = from[word];
    }
    for (const std::uint32_t word : capture_.references(component)) {
      for (const unsigned slot : EachSlot{having}) {
        Word& reference = frame.at(block, slot)[word];
        const CapturedEntity* target = reference != 0 ? capture_.find(EntitySerial{reference}) : nullptr;
        reference = target && sight.sees(*target) ? static_cast<Word>(target->id) : 0;
      }
    }
  }
  pool_.expect(frame.words.size());
  return frame == *previous ? previous : made;
}

void PageBuilder::gatherCommon(Page& page) {
  const ComponentsFor& sentTo = capture_.componentsFor();
  const ComponentSet secrets = sentTo.team | sentTo.owner | sentTo.exactCopies;
  std::array<ComponentSet, pageSlots> visible;
  page.withSecrets = 0;
  for (const unsigned slot : EachSlot{page.occupied}) {
    const ComponentSet& components = capture_[page.places[slot]].components;
    visible[slot] = components & sentTo.everyone;
    page.withSecrets |= Slots{(components & secrets).any()} << slot;
  }
  page.hasVeiled = false;
  page.unveiled.clear();
  page.common = gather(page, page.occupied, page.left, visible, PublicSight{page.hasVeiled}, page.common);
}

FrameRef PageBuilder::unveil(Page& page, const Sight& sight, const FrameRef& previous) {
  constexpr std::size_t mostShared = 8;
  std::array<ComponentSet, pageSlots> visible;
  for (const unsigned slot : EachSlot{page.occupied})
    visible[slot] = capture_[page.places[slot]].components & capture_.componentsFor().everyone;
  FrameRef made = gather(page, page.occupied, page.left, visible, sight, page.common);
  if (made == page.common) return made;
  const auto same =
      std::ranges::find_if(page.unveiled, [&](const FrameRef& other) { return *other == *made; });
  if (*made == *previous) {
    made = previous;
  } else if (same != page.unveiled.end()) {
    return *same;
  }
  if (same == page.unveiled.end() && page.unveiled.size() < mostShared) page.unveiled.push_back(made);
  return made;
}

FrameRef PageBuilder::gatherSecrets(const Page& page, const Recipient& recipient, const Sight& sight,
                                    const FrameRef& previous) {
  const ComponentsFor& sentTo = capture_.componentsFor();
  const ComponentSet asOwner =
      sentTo.team | sentTo.owner | (recipient.predicting ? sentTo.exactCopies : ComponentSet{});
  thread_local std::array<ComponentSet, pageSlots> visible;  // read only where it is written below
  Slots slots = 0;
  for (const unsigned slot : EachSlot{page.withSecrets}) {
    const CapturedEntity& captured = capture_[page.places[slot]];
    if (captured.isOwnedBy(recipient.player)) {
      visible[slot] = captured.components & asOwner;
    } else if (captured.isOnTeam(recipient.team)) {
      visible[slot] = captured.components & sentTo.team;
    } else {
      continue;
    }
    slots |= Slots{visible[slot].any()} << slot;
  }
  return gather(page, slots, 0, visible, sight, previous);
}

}  // namespace matchwood::replication

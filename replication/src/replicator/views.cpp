// Works out who sees which entities of a capture, and gives each a slot in a page.
//
//   SharedViews   sorts the entities: for everyone, for one team, or to be decided for each client
//   PrivateView   decides those last ones for one client, by distance and by the game's rule
//   PageSet       keeps one such list in stable slots
//   PageBuilder   copies a page's components from the capture into frames, which never change afterwards
//
// Clients that see the same set are sent the same frames, which is why they can share encoded bytes.
#include "replicator/views.hpp"

#include <algorithm>

namespace matchwood::replication {
namespace {

/// Where the inner rings end, in radii, and how far past a border an entity goes before it changes ring.
constexpr std::array<double, PrivateView::rings - 1> ringEnds{0.25, 0.55};
constexpr double ringSlack = 0.08;
constexpr std::size_t ownedRing = 0;
constexpr std::size_t outsideGridRing = 1;
constexpr unsigned holdingBits = 2 * PrivateView::rings;

std::size_t ringAt(double distance) {
  return static_cast<std::size_t>(
      std::ranges::count_if(ringEnds, [=](double end) { return distance > end; }));
}

}  // namespace

const PageSet& SharedViews::join(TeamId team) {
  TeamView& joined = teams_.try_emplace(team, builder_).first->second;
  ++joined.members;
  return joined.pages;
}

void SharedViews::leave(TeamId team) {
  if (--teams_.at(team).members == 0) teams_.erase(team);
}

bool SharedViews::dependsOnViewer(const CapturedEntity& captured) const {
  return !captured.always && (rule_ || (grid_ && grid_->hasPosition(captured)));
}

bool SharedViews::passesForTeam(const CapturedEntity& captured, TeamId team) const {
  if (captured.isOnTeam(team)) return captured.audience <= Audience::Team;
  return captured.audience == Audience::Everyone &&
         (captured.always || !teamRule_ || teamRule_(team, captured.entity));
}

bool SharedViews::isShared(const CapturedEntity& captured, TeamId team) const {
  return !dependsOnViewer(captured) && passesForTeam(captured, team);
}

bool SharedViews::admits(const Viewer& viewer, const CapturedEntity& captured) const {
  const Entity entity = captured.entity;  // a rule that asks for a new id moves the capture
  return passesForTeam(captured, viewer.team()) && (!rule_ || rule_(viewer, entity));
}

std::span<const Place> SharedViews::ownedBy(PlayerId player) const {
  return std::ranges::equal_range(owned_, player, {}, [this](Place place) { return capture_[place].owner; });
}

std::optional<Place> SharedViews::focusOf(PlayerId player, Entity chosen) const {
  const auto serves = [&](Place place) { return !grid_ || grid_->hasPosition(capture_[place]); };
  const Place place = placeOfIndex(chosen.index());
  if (chosen && place < capture_.all().size() && capture_[place].entity == chosen &&
      capture_[place].id != NetId::None && serves(place)) {
    return place;
  }
  const std::span<const Place> owned = ownedBy(player);
  const auto oldest = std::ranges::find_if(owned, serves);
  return oldest == owned.end() ? std::nullopt : std::optional{*oldest};
}

void SharedViews::sort(Place place, const CapturedEntity& captured) {
  if (captured.owner != PlayerId::None) owned_.push_back(place);
  if (captured.audience == Audience::Owner) return;
  if (dependsOnViewer(captured)) {
    (grid_ && grid_->hasPosition(captured) ? inGrid_ : outsideGrid_).push_back(place);
  } else if (captured.audience == Audience::Team) {
    const auto team = teams_.find(captured.team);
    if (team != teams_.end() && captured.team != TeamId::None) team->second.wanted.push_back(place);
  } else if (captured.always || !teamRule_) {
    forEveryone_.push_back(place);
  } else {
    for (auto& [id, team] : teams_) {
      if (passesForTeam(capture_[place], id)) team.wanted.push_back(place);
    }
  }
}

void SharedViews::update() {
  for (std::vector<Place>* list : {&forEveryone_, &inGrid_, &outsideGrid_, &owned_}) list->clear();
  for (auto& [id, team] : teams_) team.wanted.clear();
  for (Place place = 0; place < capture_.all().size(); ++place) {
    if (capture_[place].audience != Audience::Nobody) sort(place, capture_[place]);
  }
  const auto isPublic = [&](Place place) { return capture_[place].audience == Audience::Everyone; };
  needsPrivateViews_ = grid_ || rule_ || teamRule_ || !std::ranges::all_of(owned_, isPublic);
  std::ranges::sort(owned_, {},
                    [&](Place place) { return std::pair{capture_[place].owner, capture_[place].id}; });

  builder_.marks().resize(capture_.all().size());
  everyone_.update(forEveryone_);
  for (auto& [id, team] : teams_) team.pages.update(team.wanted);
  if (grid_) grid_->rebuild(inGrid_);
}

void SharedViews::clear() {
  owned_.clear();
  everyone_.clear();
  for (auto& [id, team] : teams_) team.pages.clear();
}

void PrivateView::markHoldings() {
  firstMark_ = marks_.fresh(1U << holdingBits);
  for (std::size_t ring = 0; ring < rings; ++ring) {
    for (std::size_t index = 0; index < sets_[ring].size(); ++index) {
      const Page& page = sets_[ring][index];
      for (const unsigned slot : EachSlot{page.occupied}) {
        const Place place = page.places[slot];
        if (capture_[place].id != page.ids[slot]) continue;
        const unsigned bits = (page.since[slot] <= page.confirmed ? 1U | (1U << rings) : 1U) << ring;
        marks_[place] = std::max(marks_[place], firstMark_) + bits;
      }
    }
  }
}

PrivateView::Holding PrivateView::holdingOf(Place place) const {
  const auto bits = static_cast<unsigned>(std::max(marks_[place], firstMark_) - firstMark_);
  return {bits & ((1U << rings) - 1), bits >> rings};
}

void PrivateView::want(Place place, std::size_t ring, Holding holding) {
  // An entity stays in its old ring until the client has it in the new one, so that it never blinks.
  const unsigned target = 1U << ring;
  const unsigned keep = (holding.confirmed & target) != 0 ? target : target | holding.held;
  for (const unsigned each : EachSlot{keep}) wanted_[each].push_back(place);
}

void PrivateView::update(const Viewer& viewer, Entity chosenFocus, const SharedViews& shared) {
  const PlayerId player = viewer.player();
  for (std::vector<Place>& list : wanted_) list.clear();
  markHoldings();

  const auto admits = [&](Place place) {
    return !capture_[place].isOwnedBy(player) && shared.admits(viewer, capture_[place]);
  };
  for (const Place place : shared.ownedBy(player)) {
    if (!shared.isShared(capture_[place], viewer.team())) want(place, ownedRing, holdingOf(place));
  }
  for (const Place place : shared.outsideGrid()) {
    if (admits(place)) want(place, outsideGridRing, holdingOf(place));
  }
  const std::optional<InterestGrid>& grid = shared.grid();
  if (const std::optional<Place> focus = grid ? shared.focusOf(player, chosenFocus) : std::nullopt) {
    grid->near(grid->positionOf(*focus), [&](Place place, double distance) {
      const Holding holding = holdingOf(place);
      if ((distance > 1 && holding.held == 0) || !admits(place)) return;
      const unsigned tolerable = (1U << ringAt(distance - ringSlack)) | (1U << ringAt(distance + ringSlack));
      const unsigned stay =
          (holding.confirmed & tolerable) != 0 ? holding.confirmed & tolerable : holding.held & tolerable;
      want(place, stay != 0 ? *EachSlot{stay} : ringAt(distance), holding);
    });
  }
  for (std::size_t ring = 0; ring < rings; ++ring) sets_[ring].update(wanted_[ring]);
}

bool PrivateView::lists(NetId id) const {
  return std::ranges::any_of(sets_, [&](const PageSet& set) { return set.lists(id); });
}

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
  std::size_t firstOpenPage = 0;
  for (const Place place : wanted) {
    if (builder_.marks()[place] == wantedMark) insert(place, firstOpenPage);
  }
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

bool PageSet::lists(NetId id) const {
  if (std::ranges::binary_search(justDestroyed_, id)) return true;
  if (!isPrivate_) {
    const std::optional<Place> place = capture_.placeOf(id);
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
                             const std::array<ComponentSet, pageSlots>& visible, const FrameRef& previous) {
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
  page.common = gather(page, page.occupied, page.left, visible, page.common);
}

FrameRef PageBuilder::gatherSecrets(const Page& page, const Recipient& recipient, const FrameRef& previous) {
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
  return gather(page, slots, 0, visible, previous);
}

}  // namespace matchwood::replication

// Copies pages from the capture into frames, with only what their readers may see.
#include <numeric>

#include "matchwood/protocol/keys.hpp"
#include "replicator/fitting.hpp"
#include "replicator/page_set.hpp"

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

constexpr auto allForEveryone = [] {
  std::array<Readers, pageSlots> all{};
  all.fill(forEveryone);
  return all;
}();

/// Works out which slots of a frame have which components.
class FramePlan {
 public:
  /// Slots whose entities are of one kind, and have the same readers.
  struct Group {
    const Kind* kind;
    Readers readers;
    Slots slots;
  };

  void clear() {
    for (const auto& [number, entry] : numbers_) having_[number] = 0;
    numbers_.clear();
    groups_.clear();
    streamed_.clear();
  }

  void add(Slots slots, const Kind* kind, Readers readers) {
    const auto isLike = [&](const Group& group) { return group.kind == kind && group.readers == readers; };
    const auto group = std::ranges::find_if(groups_, isLike);
    (group != groups_.end() ? *group : groups_.emplace_back(Group{kind, readers, 0})).slots |= slots;
  }
  void stream(unsigned slot, std::uint32_t component) { streamed_.emplace_back(slot, component); }

  void addBlocks(PageFrame& frame) {
    for (const Group& group : groups_) {
      for (const Kind::Entry& entry : group.kind->entries) {
        if ((entry.readers & group.readers) != 0) mark(entry.component, group.slots, &entry);
      }
    }
    for (const auto& [slot, component] : streamed_) {
      if (!hasSlot(having_[component], slot)) continue;
      having_[component] &= ~slotBit(slot);
      mark(streamedMark + component, slotBit(slot), nullptr);
    }
    std::ranges::sort(numbers_);
    for (const auto& [number, entry] : numbers_) {
      if (having_[number] != 0)
        frame.addBlock(number, having_[number], entry ? entry->width : 0, entry ? entry->root->boxes : 0);
    }
  }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }

 private:
  void mark(std::uint32_t number, Slots slots, const Kind::Entry* entry) {
    if (having_[number] == 0) numbers_.emplace_back(number, entry);
    having_[number] |= slots;
  }

  std::vector<Group> groups_;
  std::vector<std::pair<unsigned, std::uint32_t>> streamed_;
  std::vector<std::pair<std::uint32_t, const Kind::Entry*>> numbers_;  // where `having_` is in use
  std::vector<Slots> having_ = std::vector<Slots>(2 * streamedMark);
};

}  // namespace

PageBuilder::PageBuilder(const Capture& capture, const bool* isShared)
    : capture_(capture), pool_(isShared), allLeft_(pool_.take()), unveiling_(isShared) {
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

void PageBuilder::retire(std::unique_ptr<Page> page) {
  page->retired = true;
  retired_.push_back(std::move(page));
  --pagesInUse_;
}

void PageBuilder::trim() {
  retired_.clear();
  if (isOversized(sparePages_.size(), pagesInUse_, sizeof(Page))) sparePages_.resize(pagesInUse_ / 2);
  trimLists(retired_, sparePages_);
  pool_.trim();
}

PageBuilder::Members::Members(const Capture& capture, const Page& page, Slots among)
    : slots(among), usual(among != 0 ? capture[page.places[*EachSlot{among}]].kind->withoutParent : &noKind) {
  const CapturedEntity* const all = capture.all().data();
  const Word* const words = capture.values().words();
  const Kind* const first = usual;
  Slots others = 0;
  for (const unsigned slot : EachSlot{among}) {
    const CapturedEntity& entity = all[page.places[slot]];
    prefetch(rows[slot] = words + entity.firstWord);
    if (entity.kind != first) others |= slotBit(slot);
  }
  alike = among & ~others;
}

void PageBuilder::copyWords(const Members& members, Slots slots, const Kind::Entry& entry, Word* to) {
  const auto copy = [&, position = entry.position, courses = entry.courses](auto own, auto width) {
    for (const unsigned slot : EachSlot{slots}) {
      const Word* const row = members.rows[slot];
      Word* __restrict const into = to + std::size_t{slot} * width;
      for (std::size_t word = 0; word < own; ++word) into[word] = (row + position)[word];
      for (std::size_t word = own; word < width; ++word) into[word] = (row + courses)[word - own];
    }
  };
  // Loops of unknown length cost several times what a position's few words do.
  const auto copyIf = [&]<std::uint32_t Axes>(std::integral_constant<std::uint32_t, Axes> own) {
    const bool fits = entry.root->words == Axes && entry.width == 2 * Axes;
    if (fits) copy(own, std::integral_constant<std::uint32_t, 2 * Axes>{});
    return fits;
  };
  if (!copyIf(std::integral_constant<std::uint32_t, 2>{}) &&
      !copyIf(std::integral_constant<std::uint32_t, 3>{}))
    copy(entry.root->words, entry.width);
}

FrameRef PageBuilder::gather(const Page& page, const Members& members, Slots left,
                             const std::array<Readers, pageSlots>& readers, const Sight& sight,
                             const FrameRef& previous) {
  const Slots slots = members.slots;
  if ((slots | left) == 0) return {};
  if ((slots | previous->present) == 0 && previous->left == left) return previous;
  FrameRef made = pool_.take();
  PageFrame& frame = *made.pooled();
  frame.present = slots;
  frame.left = left;

  const CapturedValues& values = capture_.values();
  thread_local FramePlan ofThisThread;
  FramePlan& plan = ofThisThread;
  plan.clear();
  std::vector<std::uint32_t> streamed;
  Slots plain = members.usual->alwaysFits ? members.alike : 0;
  const Readers usualReaders = slots != 0 ? readers[*EachSlot{slots}] : 0;
  if (&readers == &allForEveryone) {
    frame.ids = std::bit_cast<decltype(frame.ids)>(page.ids);
  } else {
    for (const unsigned slot : EachSlot{slots}) {
      frame.ids[slot] = static_cast<Word>(page.ids[slot]);
      if (readers[slot] != usualReaders) plain &= ~slotBit(slot);
    }
  }
  if (plain != 0) plan.add(plain, members.usual, usualReaders);
  for (const unsigned slot : EachSlot{slots & ~plain}) {
    const CapturedEntity& entity = capture_[page.places[slot]];
    const Kind* kind = entity.kind;
    // That an entity has a parent is itself hidden from those who cannot see that parent.
    if (kind != kind->withoutParent &&
        (readers[slot] != forEveryone ||
         capture_.idSeen(NetId{*values.of(entity, *kind->find(parentComponent)).words}, sight) ==
             NetId::None)) {
      kind = kind->withoutParent;
    }
    plan.add(slotBit(slot), kind, readers[slot]);
    if (kind->withoutParent->alwaysFits) continue;
    streamed.clear();
    listStreamed(values, entity, readers[slot], capture_.types().secretCount(), streamed);
    for (const std::uint32_t component : streamed) plan.stream(slot, component);
  }
  plan.addBlocks(frame);

  for (const FramePlan::Group& group : plan.groups()) {
    for (const Kind::Entry& entry : group.kind->entries) {
      const Block& block = frame.block(entry.component);
      if ((entry.readers & group.readers) == 0 || block.width + block.boxes == 0) continue;
      const std::uint32_t own = entry.root->words;
      if (!entry.isKept && !entry.root->hasReferences) {
        copyWords(members, group.slots & block.slots, entry, frame.at(block, 0));
        continue;
      }
      for (const unsigned slot : EachSlot{group.slots & block.slots}) {
        const CapturedEntity& entity = capture_[page.places[slot]];
        const ValueAt from = values.of(entity, entry);
        const Word* courses = values.coursesOf(entity, entry);
        const MutableAt to = frame.value(block, slot);
        for (std::uint32_t word = 0; word < own; ++word) to.words[word] = from.words[word];
        for (std::uint32_t word = own; word < block.width; ++word) to.words[word] = courses[word - own];
        for (std::uint32_t box = 0; box < block.boxes; ++box) to.boxes[box] = from.boxes[box];
        if (!entry.root->hasReferences) continue;
        mapReferences(*entry.root, to, [&](NetId serial) { return capture_.idSeen(serial, sight); });
        entry.hideWithBase(to.words, block.width);
        const Block& earlier = previous->block(entry.component);
        if (hasSlot(earlier.slots, slot)) shareBoxes(*entry.root, previous->value(earlier, slot), to);
      }
    }
  }
  pool_.expect(frame);
  const Word sum = made.pooled()->sumOfWords =
      std::accumulate(frame.words.begin(), frame.words.end(), Word{0});
  return previous && previous.pooled()->sumOfWords == sum && frame == *previous ? previous : made;
}

void PageBuilder::gatherCommon(Page& page, bool isShared) {
  const Members members{capture_, page, page.occupied};
  Readers readers = members.usual->readers;
  page.withSecrets = (readers & ~forEveryone) != 0 ? members.alike : 0;
  for (const unsigned slot : EachSlot{page.occupied & ~members.alike}) {
    const Readers ofEntity = capture_[page.places[slot]].kind->readers;
    page.withSecrets |= Slots{(ofEntity & ~forEveryone) != 0} << slot;
    readers |= ofEntity;
  }
  if (isShared && (readers & forChosen) != 0) {
    noteSecrets(page);
  } else if (std::exchange(page.secretsVersion, 0) != 0) {
    page.secrets = {};
  }
  page.hasVeiled = false;
  page.unveiled.clear();
  page.common = gather(page, members, page.left, allForEveryone, PublicSight{page.hasVeiled}, page.common);
}

/// Looks at them once for all viewers, who then have nothing to do while they stay the same.
void PageBuilder::noteSecrets(Page& page) {
  const CapturedValues& values = capture_.values();
  thread_local Quantized now;
  now.words.clear();
  bool dependsOnSight = false;
  for (const unsigned slot : EachSlot{page.withSecrets}) {
    const CapturedEntity& entity = capture_[page.places[slot]];
    const std::span<const Word> viewers = values.viewersOf(entity);
    now.words.insert(now.words.end(), {slot, static_cast<Word>(entity.id), static_cast<Word>(entity.owner),
                                       static_cast<Word>(entity.team), static_cast<Word>(viewers.size()),
                                       static_cast<Word>(entity.kind->entries.size())});
    now.words.insert(now.words.end(), viewers.begin(), viewers.end());
    for (const Kind::Entry& entry : entity.kind->entries) {
      now.words.push_back(entry.component);
      // What everyone gets decides how much room the secrets have.
      if (entry.readers == forEveryone && entity.kind->withoutParent->alwaysFits) continue;
      const ValueAt value = values.of(entity, entry);
      now.words.insert(now.words.end(), value.words, value.words + entry.root->words);
      now.words.insert(now.words.end(), values.coursesOf(entity, entry),
                       values.coursesOf(entity, entry) + entry.width - entry.root->words);
      now.boxes.insert(now.boxes.end(), value.boxes, value.boxes + entry.root->boxes);
      dependsOnSight |= entry.readers != forEveryone && entry.root->hasReferences &&
                        (!entry.isKept || !CapturedValues::keptOf(entity, entry).references.empty());
    }
  }
  if (dependsOnSight || page.secretsVersion == 0 || now != page.secrets) {
    page.secretsVersion = ++secretsVersions_;
    page.secrets = now;
  }
  now.boxes.clear();
}

FrameRef PageBuilder::unveil(Page& page, const Sight& sight, const FrameRef& previous) {
  constexpr std::size_t mostShared = 8;
  FrameRef made = gather(page, {capture_, page, page.occupied}, page.left, allForEveryone, sight, previous);
  if (*made == *page.common) return page.common;
  const std::scoped_lock lock{unveiling_};
  const auto same =
      std::ranges::find_if(page.unveiled, [&](const FrameRef& other) { return *other == *made; });
  if (made != previous && same != page.unveiled.end()) return *same;
  if (same == page.unveiled.end() && page.unveiled.size() < mostShared) page.unveiled.push_back(made);
  return made;
}

FrameRef PageBuilder::gatherSecrets(const Page& page, const Recipient& recipient, const Sight& sight,
                                    const FrameRef& previous) {
  std::array<Readers, pageSlots> readers{};
  Slots slots = 0;
  for (const unsigned slot : EachSlot{page.withSecrets}) {
    const CapturedEntity& entity = capture_[page.places[slot]];
    readers[slot] = secretsFor(entity, recipient, capture_.values().isChosen(entity, recipient.player));
    slots |= Slots{readers[slot] != 0} << slot;
  }
  return gather(page, {capture_, page, slots}, 0, readers, sight, previous);
}

}  // namespace matchwood::replication

// Gives the entities that an audience sees stable slots in pages, and copies those pages from the capture
// into frames, which never change afterwards. Clients that see the same set are sent the same frames, which
// is why they can share encoded bytes.
#pragma once

#include "replicator/capture.hpp"
#include "replicator/frame_pool.hpp"

namespace matchwood::replication {

struct Page {
  Slots occupied = 0;
  Slots left = 0;  ///< Empty slots whose entity left view, and was not destroyed.
  /// Empty slots that take no other entity until every client has learnt why the last one went.
  Slots reserved = 0;
  /// Entities that have moved here from a page that is being emptied, and that some client still has only
  /// there.
  Slots arriving = 0;
  /// Set before an update: entities that the set keeps, though they are not among those wanted.
  Slots staying = 0;
  /// Entities that have a component that is not for everyone.
  Slots withSecrets = 0;
  /// Unless it is 0, it stays the same while those components do, and who gets them.
  std::uint64_t secretsVersion = 0;
  /// Whether a common component refers to an entity that not everyone sees. In `common` that reference is
  /// empty.
  bool hasVeiled = false;
  bool retired = false;  ///< Its set has given it up, and every client knows that it is empty.
  /// Every client has acknowledged the page as it was at this tick. Their histories lower it before each
  /// update.
  std::uint64_t confirmed = 0;
  std::uint64_t filledAt = 0;  ///< The last tick at which it gained an entity.
  FrameRef common;
  std::array<Place, pageSlots> places{};
  std::array<NetId, pageSlots> ids{};
  std::array<std::uint64_t, pageSlots> since{};  ///< The tick at which each slot was filled or emptied.
  std::vector<FrameRef>
      unveiled;       ///< Some of this capture's frames for clients that see more than `common` shows.
  Quantized secrets;  ///< All that `secretsVersion` depends on.
};

/// A scratch number for each place of the capture. Each use takes fresh numbers, so they are never cleared.
class PlaceMarks {
 public:
  void resize(std::size_t places) { marks_.resize(places); }
  void trim() { trimLists(marks_); }
  /// The first of `count` numbers that are higher than any mark so far.
  std::uint64_t fresh(std::uint64_t count = 1) { return std::exchange(next_, next_ + count); }
  std::uint64_t& operator[](Place place) { return marks_[place]; }
  void listMemory(MemoryList& out) const;

 private:
  std::vector<std::uint64_t> marks_;
  std::uint64_t next_ = 1;
};

/// What a thread needs to update a `PageSet`.
struct SetScratch {
  PlaceMarks marks;
  std::vector<Place> entrants;

  void trim() {
    marks.trim();
    trimLists(entrants);
  }
};

/// Makes pages, and fills their frames from a capture. It must outlive both.
class PageBuilder {
 public:
  /// While `*isShared`, several threads may unveil and gather secrets at once.
  PageBuilder(const Capture& capture, const bool* isShared);

  [[nodiscard]] const Capture& capture() const { return capture_; }
  [[nodiscard]] bool made(const FrameRef& frame) const { return frame && frame.pooled()->pool == &pool_; }

  /// An empty page. Pages are made in batches, ahead of need, as frames are.
  std::unique_ptr<Page> takePage();
  void forgetPages(std::size_t count) { pagesInUse_ -= count; }
  /// Keeps a page until `trim`, by which time no client may follow it.
  void retire(std::unique_ptr<Page> page);
  void trim();

  // These keep the previous frame when nothing changed, so that comparing references compares contents.
  void gatherCommon(Page& page, bool isShared);
  /// The common layer, with the references to what one client sees.
  FrameRef unveil(Page& page, const Sight& sight, const FrameRef& previous);
  FrameRef gatherSecrets(const Page& page, const Recipient& recipient, const Sight& sight,
                         const FrameRef& previous);
  /// What a client is sent of a page that it no longer sees.
  [[nodiscard]] const FrameRef& allLeft() const { return allLeft_; }

  void listMemory(MemoryList& out) const;
  /// Only where its frames count their references.
  void listCounts(MemoryList& out) const { pool_.listCounts(out); }

 private:
  /// The entities in some slots of a page. Most are like the first, and need no more thought than it does.
  struct Members {
    Members(const Capture& capture, const Page& page, Slots among);

    Slots slots, alike = 0;
    const Kind* usual;  ///< Of those that are alike. It has no parent.
    std::array<const Word*, pageSlots> rows;
  };

  /// Copies into a frame the components that `readers[slot]` get of them. A reference is empty unless `sight`
  /// sees its target.
  FrameRef gather(const Page& page, const Members& members, Slots left,
                  const std::array<Readers, pageSlots>& readers, const Sight& sight,
                  const FrameRef& previous);
  /// For a component that is only words. `to` is its block's.
  static void copyWords(const Members& members, Slots slots, const Kind::Entry& entry, Word* to);
  void noteSecrets(Page& page);

  const Capture& capture_;
  FramePool pool_;
  FrameRef allLeft_;
  MutexIfShared unveiling_;
  std::vector<std::unique_ptr<Page>> sparePages_, retired_;
  std::size_t pagesInUse_ = 0;
  std::uint64_t secretsVersions_ = 0;
};

/// Gives dense slots, in pages, to the entities that one audience sees: everyone, a team, or one client.
class PageSet {
 public:
  /// A private set, which one client is sent, also reserves the slots of destroyed entities. In a shared one,
  /// a single slow client would then make the pages sparse for all.
  explicit PageSet(PageBuilder& builder, bool isPrivate = false)
      : builder_(builder), capture_(builder.capture()), isPrivate_(isPrivate) {}
  ~PageSet() { clear(); }
  PageSet(const PageSet&) = delete;
  PageSet& operator=(const PageSet&) = delete;

  /// Makes the set hold exactly `wanted` and those that are staying, and gathers its frames.
  void update(std::span<const Place> wanted, SetScratch& scratch);
  /// Whether an entity may be in two of its pages, or about to be. None may then be marked as staying.
  [[nodiscard]] bool isClosingGaps() const { return pagesToKeep_ != allPages || hasArriving_; }
  /// Whether its next update depends on what clients have acknowledged.
  [[nodiscard]] bool awaitsClients() const {
    return std::ranges::any_of(pages_,
                               [](const auto& page) { return (page->reserved | page->arriving) != 0; });
  }
  /// Whether the same update again would do no more than `rest` does, while the capture stays as it is.
  [[nodiscard]] bool isSettled() const { return isSettled_; }
  void rest();
  void clear();
  /// After a peak, starts to move the entities into the first pages, and retires those that have been
  /// emptied. `newPlaces` is from `Capture::trim`.
  void trim(std::span<const Place> newPlaces);

  /// Whether the last update left the entity in the set, or found it destroyed there.
  [[nodiscard]] bool lists(const CapturedEntity& entity) const;
  /// For a shared set.
  [[nodiscard]] bool holds(Place place, NetId id) const {
    return id != NetId::None && place < idsByPlace_.size() && idsByPlace_[place] == id;
  }

  void listMemory(MemoryList& out) const;

  [[nodiscard]] bool isPrivate() const { return isPrivate_; }
  /// Of its entities.
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  Page& operator[](std::size_t index) const { return *pages_[index]; }

 private:
  /// An update's marks, above its first.
  enum Mark : std::uint8_t {
    Entering,  ///< Wanted, and in no page so far.
    Moving,    ///< Only in pages that are being emptied.
    Arriving,  ///< In a page that stays, but some client lacks it there.
    Settled,
    MarkCount,
  };
  static constexpr std::size_t allPages = ~std::size_t{0};

  void evict(Page& page, bool isEmptying, PlaceMarks& marks, std::uint64_t firstMark);
  void insert(Place place, bool isMoving, std::size_t& firstOpenPage);

  PageBuilder& builder_;
  const Capture& capture_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<NetId> justDestroyed_;      // sorted
  std::vector<NetId> idsByPlace_;         // for shared sets, which are few and can be large
  mutable std::vector<NetId> sortedIds_;  // for the others, once there are many questions after an update
  mutable std::size_t questions_ = 0;
  std::size_t pagesToKeep_ = allPages;  // the rest are being emptied
  bool isPrivate_;
  bool isSettled_ = false;
  bool hasArriving_ = false;
};

}  // namespace matchwood::replication

// A book gives dense slots, in pages, to the entities that one audience sees: everyone, a team, or one
// client. All readers of a book are sent the same frames, so they share encoded bytes.
#pragma once

#include "replicator/capture.hpp"
#include "replicator/frame_pool.hpp"

namespace matchwood::replication {

struct Page {
  Slots occupied = 0;
  Slots left = 0;
  /// Empty slots that wait until every reader knows why their entity went, before they take another.
  Slots resting = 0;
  /// Entities that have a component for their team or owner alone.
  Slots withSecrets = 0;
  /// Every reader has acknowledged the page as it was at this tick. Readers lower it before each update.
  std::uint64_t confirmed = 0;
  FrameRef common;
  std::array<Place, pageSlots> places{};
  std::array<NetId, pageSlots> ids{};
  std::array<std::uint64_t, pageSlots> since{};  ///< The tick at which each slot was filled or emptied.
};

/// What all the books of a match work with.
struct Bindery {
  const Capture& capture;
  FramePool& pool;
  std::uint64_t tick = 0;

  /// A number for each place. Each use takes fresh numbers from `nextMark`, so it is never cleared.
  std::vector<std::uint64_t> marks;
  std::uint64_t nextMark = 1;

  /// Copies into a frame the components `visible[slot]` of the entities in `slots`. Gives `previous` itself
  /// when nothing changed, so that comparing references compares contents.
  FrameRef gather(const Page& page, Slots slots, Slots left,
                  const std::array<ComponentSet, pageSlots>& visible, const FrameRef& previous);

  std::size_t largestFrame = 0;  ///< In words. Every frame reserves this, so that any can serve any page.
};

class Book {
 public:
  /// In a book with one reader, the slots of destroyed entities rest too. Where there are many, one slow
  /// reader would make the pages sparse for all.
  explicit Book(bool hasOneReader = false) : hasOneReader_(hasOneReader) {}

  /// Makes the book hold exactly `wanted`, and gathers its frames.
  void update(std::span<const Place> wanted, Bindery& bindery);
  void clear();

  /// Whether the last update left the entity in the book, or found it destroyed there.
  [[nodiscard]] bool lists(NetId id, const Capture& capture) const;

  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  Page& operator[](std::size_t index) const { return *pages_[index]; }

 private:
  void evict(Page& page, std::uint64_t wantedMark, Bindery& bindery);
  void insert(Place place, std::size_t& firstOpenPage, const Bindery& bindery);

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<NetId> justDestroyed_;
  std::vector<NetId> idsByPlace_;  // for shared books, which are few and can be large
  bool hasOneReader_;
};

}  // namespace matchwood::replication

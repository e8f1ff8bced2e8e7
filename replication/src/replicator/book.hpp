// A book gives dense slots, in pages, to the entities that one audience sees: everyone, a team, or one
// client. All readers of a book are sent the same frames, so they share encoded bytes.
#pragma once

#include "replicator/capture.hpp"
#include "replicator/frame_pool.hpp"

namespace matchwood::replication {

/// A client's own view has a book for each ring of distance.
inline constexpr std::size_t rings = 3;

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

  /// An empty page. Pages are made in batches, ahead of need, as frames are.
  std::unique_ptr<Page> takePage();

  std::vector<std::unique_ptr<Page>> sparePages;
  std::size_t pagesInUse = 0;
  /// Where a client's own view lists the entities of each of its rings.
  std::array<std::vector<Place>, rings> wanted;
};

class Book {
 public:
  /// In a book with one reader, the slots of destroyed entities rest too. Where there are many, one slow
  /// reader would make the pages sparse for all.
  explicit Book(Bindery& bindery, bool hasOneReader = false)
      : bindery_(bindery), hasOneReader_(hasOneReader) {}
  ~Book() { clear(); }
  Book(const Book&) = delete;
  Book& operator=(const Book&) = delete;

  /// Makes the book hold exactly `wanted`, and gathers its frames.
  void update(std::span<const Place> wanted);
  void clear();

  /// Whether the last update left the entity in the book, or found it destroyed there.
  [[nodiscard]] bool lists(NetId id) const;

  void listMemory(MemoryList& out) const;

  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  Page& operator[](std::size_t index) const { return *pages_[index]; }

 private:
  void evict(Page& page, std::uint64_t wantedMark);
  void insert(Place place, std::size_t& firstOpenPage);

  Bindery& bindery_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<NetId> justDestroyed_;      // sorted
  std::vector<NetId> idsByPlace_;         // for shared books, which are few and can be large
  mutable std::vector<NetId> sortedIds_;  // for the others, once there are many questions after an update
  mutable std::size_t questions_ = 0;
  bool hasOneReader_;
};

}  // namespace matchwood::replication

// Who sees which entities of a capture, and in which slot of which page. views.cpp says how.
#pragma once

#include <map>

#include "matchwood/replication/viewer.hpp"
#include "replicator/capture.hpp"
#include "replicator/frame_pool.hpp"
#include "replicator/interest_grid.hpp"

namespace matchwood::replication {

struct Page {
  Slots occupied = 0;
  Slots left = 0;  ///< Empty slots whose entity left view, and was not destroyed.
  /// Empty slots that take no other entity until every client has learnt why the last one went.
  Slots reserved = 0;
  /// Entities that have a component for their team or owner alone.
  Slots withSecrets = 0;
  /// Every client has acknowledged the page as it was at this tick. Their histories lower it before each
  /// update.
  std::uint64_t confirmed = 0;
  FrameRef common;
  std::array<Place, pageSlots> places{};
  std::array<NetId, pageSlots> ids{};
  std::array<std::uint64_t, pageSlots> since{};  ///< The tick at which each slot was filled or emptied.
};

/// What decides the secret components that a client is sent.
struct Recipient {
  PlayerId player = PlayerId::None;
  TeamId team = TeamId::None;
  bool predicting = false;
};

/// A scratch number for each place of the capture. Each use takes fresh numbers, so they are never cleared.
class PlaceMarks {
 public:
  void resize(std::size_t places) { marks_.resize(places); }
  /// The first of `count` numbers that are higher than any mark so far.
  std::uint64_t fresh(std::uint64_t count = 1) { return std::exchange(next_, next_ + count); }
  std::uint64_t& operator[](Place place) { return marks_[place]; }
  void listMemory(MemoryList& out) const;

 private:
  std::vector<std::uint64_t> marks_;
  std::uint64_t next_ = 1;
};

/// Makes a match's pages, and fills their frames from its capture. It must outlive both.
class PageBuilder {
 public:
  explicit PageBuilder(const Capture& capture);

  [[nodiscard]] const Capture& capture() const { return capture_; }
  PlaceMarks& marks() { return marks_; }

  /// An empty page. Pages are made in batches, ahead of need, as frames are.
  std::unique_ptr<Page> takePage();
  void forgetPages(std::size_t count) { pagesInUse_ -= count; }

  // Both keep the previous frame when nothing changed, so that comparing references compares contents.
  void gatherCommon(Page& page);
  FrameRef gatherSecrets(const Page& page, const Recipient& recipient, const FrameRef& previous);
  /// What a client is sent of a page that it no longer sees.
  [[nodiscard]] const FrameRef& allLeft() const { return allLeft_; }

  void listMemory(MemoryList& out) const;

 private:
  /// Copies into a frame the components `visible[slot]` of the entities in `slots`.
  FrameRef gather(const Page& page, Slots slots, Slots left,
                  const std::array<ComponentSet, pageSlots>& visible, const FrameRef& previous);

  const Capture& capture_;
  FramePool pool_;
  FrameRef allLeft_;
  PlaceMarks marks_;
  std::vector<std::unique_ptr<Page>> sparePages_;
  std::size_t pagesInUse_ = 0;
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

  /// Makes the set hold exactly `wanted`, and gathers its frames.
  void update(std::span<const Place> wanted);
  void clear();

  /// Whether the last update left the entity in the set, or found it destroyed there.
  [[nodiscard]] bool lists(NetId id) const;

  void listMemory(MemoryList& out) const;

  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  Page& operator[](std::size_t index) const { return *pages_[index]; }

 private:
  void evict(Page& page, std::uint64_t wantedMark);
  void insert(Place place, std::size_t& firstOpenPage);

  PageBuilder& builder_;
  const Capture& capture_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<NetId> justDestroyed_;      // sorted
  std::vector<NetId> idsByPlace_;         // for shared sets, which are few and can be large
  mutable std::vector<NetId> sortedIds_;  // for the others, once there are many questions after an update
  mutable std::size_t questions_ = 0;
  bool isPrivate_;
};

/// A match's rules of visibility, and the page sets that everyone and each team share under them.
class SharedViews {
 public:
  explicit SharedViews(PageBuilder& builder)
      : builder_(builder), capture_(builder.capture()), everyone_(builder) {}

  void setInterest(std::size_t position, const Interest& interest) {
    grid_.emplace(InterestGrid{capture_, position, interest});
  }
  void setRule(std::function<bool(const Viewer&, Entity)> rule) { rule_ = std::move(rule); }
  void setTeamRule(std::function<bool(TeamId, Entity)> rule) { teamRule_ = std::move(rule); }
  /// Whether an update calls the game's code.
  [[nodiscard]] bool hasRules() const { return rule_ || teamRule_; }
  /// Whether distance or a rule can tell two members of one team apart.
  [[nodiscard]] bool variesByViewer() const { return grid_ || rule_; }

  /// A team's set exists while it has members. Viewers without a team count as team none.
  const PageSet& join(TeamId team);
  void leave(TeamId team);

  void update();
  void clear();

  [[nodiscard]] const PageSet& everyone() const { return everyone_; }

  // What the last update left to the private views.

  [[nodiscard]] bool needsPrivateViews() const { return needsPrivateViews_; }
  /// The entities that a player owns and may see, oldest first.
  [[nodiscard]] std::span<const Place> ownedBy(PlayerId player) const;
  /// The entity that interest measures from: `chosen` if it will do, or else the oldest that the player owns.
  [[nodiscard]] std::optional<Place> focusOf(PlayerId player, Entity chosen) const;
  /// Whether the set of everyone, or that of `team`, has the entity.
  [[nodiscard]] bool isShared(const CapturedEntity& captured, TeamId team) const;
  /// The entities that are limited by distance, if the match has an interest radius.
  [[nodiscard]] const std::optional<InterestGrid>& grid() const { return grid_; }
  /// The other entities that each viewer must be asked about.
  [[nodiscard]] std::span<const Place> outsideGrid() const { return outsideGrid_; }
  /// Whether the viewer sees an entity of either kind, distance aside.
  [[nodiscard]] bool admits(const Viewer& viewer, const CapturedEntity& captured) const;

 private:
  struct TeamView {
    explicit TeamView(PageBuilder& builder) : pages(builder) {}

    PageSet pages;
    std::vector<Place> wanted;
    std::size_t members = 0;
  };

  [[nodiscard]] bool dependsOnViewer(const CapturedEntity& captured) const;
  [[nodiscard]] bool passesForTeam(const CapturedEntity& captured, TeamId team) const;
  void sort(Place place, const CapturedEntity& captured);

  PageBuilder& builder_;
  const Capture& capture_;
  std::optional<InterestGrid> grid_;
  std::function<bool(const Viewer&, Entity)> rule_;
  std::function<bool(TeamId, Entity)> teamRule_;
  PageSet everyone_;
  std::map<TeamId, TeamView> teams_;
  std::vector<Place> forEveryone_, inGrid_, outsideGrid_, owned_;
  bool needsPrivateViews_ = false;
};

/// The entities that one client sees and no shared set has: those near it, those that a rule lets it see, and
/// its own. There is a set for each ring of distance, so that a tight budget can send the near ones more
/// often.
class PrivateView {
 public:
  static constexpr std::size_t rings = 3;
  /// Where an update lists the entities of each ring. One serves all of a match's clients in turn.
  using Scratch = std::array<std::vector<Place>, rings>;

  PrivateView(PageBuilder& builder, Scratch& scratch)
      : capture_(builder.capture()),
        marks_(builder.marks()),
        wanted_(scratch),
        sets_{PageSet{builder, true}, PageSet{builder, true}, PageSet{builder, true}} {}

  void update(const Viewer& viewer, Entity chosenFocus, const SharedViews& shared);

  [[nodiscard]] const PageSet& pages(std::size_t ring) const { return sets_[ring]; }
  [[nodiscard]] bool lists(NetId id) const;

 private:
  /// The rings that hold an entity, and those of them where the client is known to have it, as bits.
  struct Holding {
    unsigned held = 0;
    unsigned confirmed = 0;
  };

  void markHoldings();
  [[nodiscard]] Holding holdingOf(Place place) const;
  void want(Place place, std::size_t ring, Holding holding);

  const Capture& capture_;
  PlaceMarks& marks_;
  Scratch& wanted_;
  std::array<PageSet, rings> sets_;
  std::uint64_t firstMark_ = 0;
};

}  // namespace matchwood::replication

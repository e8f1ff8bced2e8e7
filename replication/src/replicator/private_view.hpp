// The part of a view that is decided for one client, by distance and by the game's rules.
#pragma once

#include "replicator/views.hpp"

namespace matchwood::replication {

/// The entities that one client sees and no shared set has: those near it, those that a rule lets it see, and
/// its own. There is a set for each ring of distance, so that a tight budget can send the near ones more
/// often. Changing ring costs as much as coming into view, so entities are sorted only while it is tight.
class PrivateView {
 public:
  static constexpr std::size_t rings = 3;
  /// One serves any number of clients in turn.
  struct Scratch : SetScratch {
    std::array<std::vector<Place>, rings> wanted;
    std::vector<InterestGrid::Near> near;
    InterestGrid::Kept kept;

    void trim() {
      SetScratch::trim();
      for (std::vector<Place>& list : wanted) trimLists(list);
      trimLists(near);
      kept.trim();
    }
  };

  explicit PrivateView(PageBuilder& builder)
      : capture_(builder.capture()),
        sets_{PageSet{builder, true}, PageSet{builder, true}, PageSet{builder, true}} {}

  void update(const Viewer& viewer, std::optional<Place> focus, const SharedViews& shared, bool isTight,
              Scratch& scratch);

  void trim(std::span<const Place> newPlaces) {
    for (PageSet& set : sets_) set.trim(newPlaces);
  }

  [[nodiscard]] const PageSet& pages(std::size_t ring) const { return sets_[ring]; }
  [[nodiscard]] bool lists(const CapturedEntity& entity) const;
  void listMemory(MemoryList& out) const;

 private:
  /// The rings that hold an entity, and those of them where the client is known to have it, as bits.
  struct Holding {
    unsigned held = 0;
    unsigned confirmed = 0;
  };

  /// Marks as staying what needs no more thought than its distance.
  void keepInReach(const InterestGrid& grid, const InterestGrid::Point& centre);
  /// Of the others. Gives whether the client is known to have all that the view holds.
  bool markHoldings();
  [[nodiscard]] Holding holdingOf(Place place) const;
  void want(Place place, std::size_t ring, Holding holding);
  /// `distance` is in radii.
  void wantAt(Place place, double distance, Holding holding, bool isTight);

  const Capture& capture_;
  Scratch* scratch_ = nullptr;  // during an update
  std::array<PageSet, rings> sets_;
  std::uint64_t firstMark_ = 0;
  // Unless the budget is tight: where new entities go, and the rings where others may stay, as bits.
  std::size_t usualRing_ = 0;
  unsigned tolerated_ = 0;
  bool hasTwins_ = false;  // some entity is in two rings
  /// The focus, team and tightness of the last update, if that left nothing to do.
  std::optional<std::tuple<std::optional<Place>, TeamId, bool>> settledFor_;
};

}  // namespace matchwood::replication

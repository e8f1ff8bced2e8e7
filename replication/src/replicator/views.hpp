// Who sees which entities of a capture. views.cpp says how.
#pragma once

#include <map>

#include "replicator/interest_grid.hpp"
#include "replicator/page_set.hpp"

namespace matchwood::replication {

/// A match's rules of visibility, and the page sets that everyone and each team share under them.
class SharedViews {
 public:
  SharedViews(Capture& capture, PageBuilder& builder)
      : builder_(builder), capture_(capture), everyone_(builder) {}

  void setInterest(std::size_t position, const Interest& interest) {
    grid_.emplace(InterestGrid{capture_, position, interest});
    sortedFor_.reset();
  }
  void addRule(RuleId id, std::function<bool(const Viewer&, Entity)> rule) {
    rules_.push_back({id, std::move(rule)});
  }
  void addTeamRule(RuleId id, std::function<bool(TeamId, Entity)> rule) {
    teamRules_.push_back({id, std::move(rule)});
  }
  void removeRule(RuleId id);
  [[nodiscard]] std::size_t ruleCount() const { return rules_.size() + teamRules_.size(); }
  /// Whether an update calls the game's code.
  [[nodiscard]] bool hasRules() const { return ruleCount() > 0; }
  /// Whether distance or a rule can tell two members of one team apart.
  [[nodiscard]] bool variesByViewer() const { return grid_ || !rules_.empty(); }

  /// A team's set exists while it has members. Viewers without a team count as team none.
  const PageSet& join(TeamId team);
  void leave(TeamId team);

  void update();
  void clear();
  void trim(std::span<const Place> newPlaces);

  [[nodiscard]] const PageSet& everyone() const { return everyone_; }

  // What the last update left to the private views.

  /// Whether all is as it was at the update before.
  [[nodiscard]] bool isAtRest() const { return isAtRest_; }
  [[nodiscard]] bool needsPrivateViews() const { return needsPrivateViews_; }
  /// The entities that a player owns and may see, oldest first.
  [[nodiscard]] std::span<const Place> ownedBy(PlayerId player) const;
  /// The entity that interest measures from: `chosen` if it will do, or else the oldest that the player owns.
  [[nodiscard]] std::optional<Place> focusOf(PlayerId player, Entity chosen) const;
  /// Whether the set of everyone, or that of `team`, has the entity.
  [[nodiscard]] bool isShared(Place place, TeamId team) const;
  /// The entities that are limited by distance, if the match has an interest radius.
  [[nodiscard]] const std::optional<InterestGrid>& grid() const { return grid_; }
  /// The other entities that each viewer must be asked about.
  [[nodiscard]] std::span<const Place> outsideGrid() const { return outsideGrid_; }
  /// Those that only their `Viewers` see, and that list this player.
  [[nodiscard]] std::span<const Place> chosenFor(PlayerId player) const;
  [[nodiscard]] bool isLimitedByDistance(const CapturedEntity& captured) const;
  /// Those that a team's members must be asked about, since the whole team sees their parents.
  [[nodiscard]] std::span<const Place> undecidedFor(TeamId team) const { return teams_.at(team).undecided; }
  /// Whether the viewer sees an entity of these kinds, distance, its `Viewers` and its parent aside.
  [[nodiscard]] bool admits(const Viewer& viewer, const CapturedEntity& captured) const;

 private:
  struct TeamView {
    explicit TeamView(PageBuilder& builder) : pages(builder) {}

    PageSet pages;
    std::vector<Place> wanted, undecided;
    std::size_t members = 0;
  };
  template <class Who>
  struct Rule {
    RuleId id;
    std::function<bool(Who, Entity)> passes;
  };

  [[nodiscard]] bool dependsOnViewer(const CapturedEntity& captured) const;
  [[nodiscard]] bool passesForTeam(const CapturedEntity& captured, TeamId team) const;
  /// Gives true if everyone sees it, so that its children are to be sorted too.
  bool sort(Place place);
  void sortAll();
  void sortFor(TeamId id, TeamView& team, Place top);

  PageBuilder& builder_;
  Capture& capture_;
  std::optional<InterestGrid> grid_;
  std::vector<Rule<const Viewer&>> rules_;
  std::vector<Rule<TeamId>> teamRules_;
  PageSet everyone_;
  std::map<TeamId, TeamView> teams_;
  std::vector<Place> forEveryone_, inGrid_, outsideGrid_, owned_;
  std::unordered_map<PlayerId, std::vector<Place>> chosen_;
  bool needsPrivateViews_ = false;
  std::optional<std::uint64_t> sortedFor_;  // the capture's arrangement, while the lists follow from it alone
  bool isAtRest_ = false;
};

/// The entities that one client sees and no shared set has: those near it, those that a rule lets it see, and
/// its own. There is a set for each ring of distance, so that a tight budget can send the near ones more
/// often. Changing ring costs as much as coming into view, so entities are sorted only while it is tight.
class PrivateView {
 public:
  static constexpr std::size_t rings = 3;
  /// One serves all of a match's clients in turn.
  struct Scratch {
    std::array<std::vector<Place>, rings> wanted;
    std::vector<InterestGrid::Near> near;

    void trim() {
      for (std::vector<Place>& list : wanted) trimLists(list);
      near.clear();
      trimLists(near);
    }
  };

  PrivateView(PageBuilder& builder, Scratch& scratch)
      : capture_(builder.capture()),
        marks_(builder.marks()),
        scratch_(scratch),
        sets_{PageSet{builder, true}, PageSet{builder, true}, PageSet{builder, true}} {}

  void update(const Viewer& viewer, std::optional<Place> focus, const SharedViews& shared, bool isTight);

  void trim(std::span<const Place> newPlaces) {
    for (PageSet& set : sets_) set.trim(newPlaces);
  }

  [[nodiscard]] const PageSet& pages(std::size_t ring) const { return sets_[ring]; }
  [[nodiscard]] bool lists(const CapturedEntity& entity) const;

 private:
  /// The rings that hold an entity, and those of them where the client is known to have it, as bits.
  struct Holding {
    unsigned held = 0;
    unsigned confirmed = 0;
  };

  /// Gives whether the client is known to have them all.
  bool markHoldings();
  [[nodiscard]] Holding holdingOf(Place place) const;
  void want(Place place, std::size_t ring, Holding holding);
  /// `distance` is in radii.
  void wantAt(Place place, double distance, Holding holding, bool isTight);

  const Capture& capture_;
  PlaceMarks& marks_;
  Scratch& scratch_;
  std::array<PageSet, rings> sets_;
  std::uint64_t firstMark_ = 0;
  /// The focus, team and tightness of the last update, if that left nothing to do.
  std::optional<std::tuple<std::optional<Place>, TeamId, bool>> settledFor_;
};

}  // namespace matchwood::replication

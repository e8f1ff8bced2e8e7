// Sorts the entities of a capture: for everyone, for one team, or to be decided by each `PrivateView`.
#pragma once

#include <map>

#include "replicator/interest_grid.hpp"
#include "replicator/page_set.hpp"
#include "replicator/refusals.hpp"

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
  [[nodiscard]] Refusals& refusals() const { return refusals_; }

  /// A team's set exists while it has members. Viewers without a team count as team none.
  const PageSet& join(TeamId team);
  void leave(TeamId team);

  void update(Crew& crew);
  /// Whether that depends on what clients have acknowledged.
  [[nodiscard]] bool awaitsClients() const;
  void clear();
  void trim(std::span<const Place> newPlaces);

  [[nodiscard]] const PageSet& everyone() const { return everyone_; }
  void listMemory(MemoryList& out) const;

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

  template <class Who>
  [[nodiscard]] bool passesAll(const std::vector<Rule<Who>>& rules, std::type_identity_t<Who> who,
                               Entity entity) const;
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
  SetScratch scratch_;
  std::map<TeamId, TeamView> teams_;
  std::vector<Place> forEveryone_, inGrid_, outsideGrid_, owned_;
  std::unordered_map<PlayerId, std::vector<Place>> chosen_;
  bool needsPrivateViews_ = false;
  std::optional<std::uint64_t> sortedFor_;  // the capture's arrangement, while the lists follow from it alone
  bool isAtRest_ = false;
  mutable Refusals refusals_;
};

}  // namespace matchwood::replication

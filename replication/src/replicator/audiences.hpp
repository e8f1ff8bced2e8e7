// Sorts a capture's entities into the books that everyone and each team share, and leaves to each client
// those that depend on who or where it is.
#pragma once

#include <map>

#include "replicator/book.hpp"
#include "replicator/interest_grid.hpp"

namespace matchwood::replication {

class Audiences {
 public:
  explicit Audiences(Bindery& bindery) : bindery_(bindery), everyone_(bindery) {}

  std::optional<InterestGrid> grid;
  std::function<bool(const Viewer&, Entity)> rule;
  std::function<bool(TeamId, Entity)> teamRule;

  /// A team's book exists while it has readers. Viewers without a team count as team none.
  const Book& join(TeamId team);
  void leave(TeamId team);

  void update();
  void clear();

  [[nodiscard]] const Book& everyone() const { return everyone_; }

  /// Whether the last update left any entity to the clients' own views.
  [[nodiscard]] bool needsOwnViews() const { return needsOwnViews_; }
  /// The entities that a player owns and may see, oldest first.
  [[nodiscard]] std::span<const Place> ownedBy(PlayerId player) const;
  /// Whether one of the two shared books that a member of `team` reads has the entity.
  [[nodiscard]] bool isShared(const Captured& captured, TeamId team) const;
  /// The entities that each viewer must be asked about, apart from those in the grid.
  [[nodiscard]] std::span<const Place> unplaced() const { return unplaced_; }
  /// Whether the viewer sees an entity of the grid or an unplaced one, distance aside.
  [[nodiscard]] bool admits(const Viewer& viewer, const Captured& captured) const;

 private:
  struct TeamBook {
    explicit TeamBook(Bindery& bindery) : book(bindery) {}

    Book book;
    std::vector<Place> wanted;
    std::size_t readers = 0;
  };

  [[nodiscard]] bool dependsOnViewer(const Captured& captured) const;
  [[nodiscard]] bool passesForTeam(const Captured& captured, TeamId team) const;
  void sort(Place place, const Captured& captured);

  Bindery& bindery_;
  Book everyone_;
  std::map<TeamId, TeamBook> teams_;
  std::vector<Place> forEveryone_, placed_, unplaced_, owned_;
  bool needsOwnViews_ = false;
};

}  // namespace matchwood::replication

// The entities that one client sees and shares with no book: those near it, those that a rule lets it see,
// and its own. They are numbered densely, in a book for each ring of distance, so that a tight budget can
// send the near ones more often.
#pragma once

#include "replicator/audiences.hpp"

namespace matchwood::replication {

class OwnView {
 public:
  /// How much priority a ring's pages gain with each snapshot that they wait. Shared pages gain
  /// `sharedWeight`.
  static constexpr std::array<float, rings> weights{9, 3, 1};
  static constexpr float sharedWeight = 3;

  explicit OwnView(Bindery& bindery)
      : bindery_(bindery), books_{Book{bindery, true}, Book{bindery, true}, Book{bindery, true}} {}

  /// `centre` is the place of an entity with a position, if the viewer has one.
  void update(const Viewer& viewer, std::optional<Place> centre, const Audiences& audiences);

  [[nodiscard]] const Book& book(std::size_t ring) const { return books_[ring]; }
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

  Bindery& bindery_;
  std::array<Book, rings> books_;
  std::uint64_t firstMark_ = 0;
};

}  // namespace matchwood::replication

// How far apart players are in rating, and how far a match reaches.
#pragma once

#include "host/context.hpp"

namespace matchwood::hosting {

/// Only from data that the game trusts.
double ratingOf(const PlayerInfo& player, const RatingRule& rule);

/// Those of some players.
class Ratings {
 public:
  /// Adds one, or with -1 takes it away.
  void tally(double rating, int change) {
    count_ += change;
    sum_ = count_ == 0 ? 0 : sum_ + change * rating;
  }
  [[nodiscard]] std::optional<double> mean() const {
    return count_ == 0 ? std::nullopt : std::optional{sum_ / count_};
  }

 private:
  double sum_ = 0;
  int count_ = 0;
};

/// How far from its mean a match takes players, once it has waited that long.
double reachAfter(transport::Duration waited, const RatingRule& rule);

}  // namespace matchwood::hosting

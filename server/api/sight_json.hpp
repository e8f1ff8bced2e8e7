// The part of the admin API's answers that shows a match as one player is sent it.
#pragma once

#include <matchwood/server/game.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

/// The query's `player` and `seen`.
struct SightChoice {
  explicit SightChoice(const HttpRequest& request);

  [[nodiscard]] bool keeps(const MatchView& view, Entity entity) const {
    return !seen || view.outlook->sees(entity) == *seen;
  }

  PlayerId player = PlayerId::None;
  std::optional<bool> seen;
};

/// What it takes to describe a player's sightings once the match has gone on.
class SightJson {
 public:
  /// The view must have an outlook.
  SightJson(const MatchView& view, PlayerId player);

  [[nodiscard]] Json viewer() const;
  [[nodiscard]] Json sighting(const Sighting& sighting) const;
  /// One word for the map: the reason, or else what holds a copy back.
  [[nodiscard]] std::string_view word(const Sighting& sighting) const;
  [[nodiscard]] Json age(const Sighting& sighting) const;

 private:
  [[nodiscard]] std::string explainReason(const Sighting& sighting) const;
  [[nodiscard]] std::string explainDelivery(const Sighting& sighting) const;
  [[nodiscard]] Json namesOf(const std::vector<std::uint32_t>& components) const;
  [[nodiscard]] double millisecondsIn(std::uint64_t ticks) const;

  const Game* game_;
  PlayerId player_;
  Entity focus_;
  std::optional<Interest> interest_;
  std::size_t sendRate_;
  bool isLive_;
  RuleSources rules_;
};

Json ruleJson(RuleId id, const RuleSource& source);

}  // namespace matchwood::serving

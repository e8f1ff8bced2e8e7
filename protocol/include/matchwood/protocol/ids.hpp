// The names that a server and its clients share for entities, players and teams. Zero is "none" in each.
#pragma once

#include <cstdint>

namespace matchwood {

/// A replicated entity. A match never gives the same id to two entities within one epoch.
enum class NetId : std::uint32_t {
  None,
  MatchState,  ///< Holds the match-wide state, and is not an entity to the game.
};

/// An entity that everyone sees from the start gets the next id in order. Any other gets one of
/// `maskedIdBits` bits above this, which tells nothing of when it was spawned, or of what else was.
inline constexpr unsigned maskedIdBits = 29;
inline constexpr std::uint32_t firstMaskedId = std::uint32_t{1} << maskedIdBits;

/// A player, within one match.
enum class PlayerId : std::uint32_t { None };

/// A team, within one match. The game picks the numbers, from 1.
enum class TeamId : std::uint16_t { None };

/// Who is sent an entity or a component.
enum class Audience : std::uint8_t {
  Everyone,
  Team,   ///< The entity's team, and its owner.
  Owner,  ///< The entity's owner alone.
  Nobody,
  Chosen,  ///< The players in the entity's `Viewers`.
};

}  // namespace matchwood

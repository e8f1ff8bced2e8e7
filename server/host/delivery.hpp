// From a simulation's outbox to the links of those whom each message is for.
#pragma once

#include "session/visit.hpp"

namespace matchwood::hosting {

/// Queues each message of the outbox for its recipients among `visits`, which are in order of player.
/// `resets` says how often the match's ids have started anew.
void deliverMessages(Simulation& simulation, std::span<Visit> visits, std::uint64_t resets, Scratch& scratch);

}  // namespace matchwood::hosting

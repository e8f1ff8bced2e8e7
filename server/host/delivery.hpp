// From a simulation's outbox to the sessions of those whom each message is for.
#pragma once

#include "session/visit.hpp"

namespace matchwood::hosting {

/// Queues each message of the outbox for its recipients among `visits`, which are in order of player.
void deliverMessages(Simulation& simulation, std::span<Visit> visits, Scratch& scratch);

/// The bytes of the outbox's reliable messages that are for that visit, as far as is known before a capture.
std::size_t bytesInOutbox(Simulation& simulation, const Visit& visit);

}  // namespace matchwood::hosting

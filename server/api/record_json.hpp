// What entered a match in one tick, for people to read.
#pragma once

#include <matchwood/server/game.hpp>
#include <matchwood/server/tick_record.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

/// Its kind, and its player, name and text where it has them. A message's value is left out.
Json eventJson(const record::Event& event);
/// The first of a record's events, with the names and values of messages.
Json eventsJson(const Game& game, const TickRecord& record);
/// By player. `type` may be null for a record without any.
std::map<PlayerId, Json> inputsJson(const hosting::InputType* type, const TickRecord& record);

}  // namespace matchwood::serving

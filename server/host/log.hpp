// The host's log lines. Text from players and games has its control characters escaped.
#pragma once

#include <string_view>

#include "matchwood/protocol/ids.hpp"

namespace matchwood::hosting {

enum class Severity : std::uint8_t { Debug, Info, Warning, Error };

/// An empty `matchId`, or no player, is left out.
void log(Severity severity, std::string_view matchId, PlayerId player, std::string_view text);
inline void log(Severity severity, std::string_view matchId, std::string_view text) {
  log(severity, matchId, PlayerId::None, text);
}

}  // namespace matchwood::hosting

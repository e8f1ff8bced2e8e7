// The persistent worlds that a server creates by itself, as the setting `worlds` lists them.
#pragma once

#include <matchwood/server/host.hpp>

namespace matchwood::serving {

/// Throws SettingsError, naming an entry that is not TYPE:KEY with a persistent type.
std::vector<CreateRequest> parseWorlds(const Game& game, const std::vector<std::string>& entries);
/// One that exists, awake or asleep, is left as it is. A failure is logged.
void createWorlds(Host& host, const std::vector<CreateRequest>& worlds, transport::Time now);

}  // namespace matchwood::serving

// `GAME replay FILE`.
#pragma once

#include <matchwood/server/serve.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {

/// Prints the report, and gives the exit code: 0 if every hash agrees, 1 if the replay differs, 2 if the file
/// is refused, and 3 if the game throws.
int runReplay(const Game& game, const ReplayCommand& command, const ServeOptions& options);

}  // namespace matchwood::serving

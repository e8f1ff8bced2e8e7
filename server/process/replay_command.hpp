// The program when it runs a recording: for `GAME replay FILE`, or for a server's debugger.
#pragma once

#include <matchwood/server/serve.hpp>
#include <matchwood/service/settings.hpp>
#include <matchwood/transport/bytes.hpp>

namespace matchwood::serving {

/// Prints the report, and gives the exit code: 0 if every hash agrees, 1 if the replay differs, 2 if the file
/// is refused, and 3 if the game throws.
int runReplay(const Game& game, const ReplayCommand& command, const ServeOptions& options);

/// The whole life of a `ReplayProcess`. A tick that lasts `hangTimeout` ends it, with a report.
int inspectRecording(const Game& game, const std::filesystem::path& file, const ServeOptions& options,
                     transport::Duration hangTimeout);

}  // namespace matchwood::serving

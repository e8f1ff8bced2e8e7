#include "process/replay_command.hpp"

#include <matchwood/server/game.hpp>
#include <matchwood/server/recording.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include "api/recording_inspector.hpp"
#include "process/crash_report.hpp"
#include "process/replay_process.hpp"

namespace matchwood::serving {

int runReplay(const Game& game, const ReplayCommand& command, const ServeOptions& options) {
  const CrashReporter crashReporter{false};
  if (options.onStart) options.onStart();
  try {
    const ReplayReport report = replayFile(game, command.file, {}, command.from);
    fmt::print("{}", describe(report));
    if (report.result == ReplayReport::Result::Threw) return 3;
    return report.result == ReplayReport::Result::Agreed ? 0 : 1;
  } catch (const RecordingError& error) {
    fmt::print(stderr, "{}: cannot replay {}: {}\n", game.name(), command.file, error.what());
    return 2;
  }
}

int inspectRecording(const Game& game, const std::filesystem::path& file, const ServeOptions& options,
                     transport::Duration hangTimeout) {
  const CrashReporter crashReporter{false};
  if (options.onStart) options.onStart();
  Watchdog watchdog{hangTimeout, [thread = gettid()] { reportHang(thread); }};
  watchdog.rest();
  RecordingInspector inspector{game, file, watchdog};
  ReplayProcess::serve(std::bind_front(&RecordingInspector::answer, &inspector));
  return 0;
}

}  // namespace matchwood::serving

// Runs a whole recording, and says how it went.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "journal/playback.hpp"

namespace matchwood {
namespace recording {
namespace {

using Result = ReplayReport::Result;

std::string verdictOf(const ReplayReport& report) {
  if (report.result == Result::Threw) {
    if (report.ticks == report.firstTick) return fmt::format("The match's set-up threw {:?}", report.error);
    return fmt::format("Tick {} threw {:?}{}", report.ticks, report.error,
                       report.failedWhenRecorded ? ", and the recorded match failed there too" : "");
  }
  if (!report.differing.empty())
    return fmt::format("Tick {} is the first to differ, in: {}", report.ticks,
                       fmt::join(report.differing, ", "));
  if (report.result == Result::Differed) {
    return fmt::format("The recorded match failed at tick {}, and the replay did not", report.ticks);
  }
  return fmt::format("Every hash agrees, in {} ticks{}", report.ticks - report.firstTick,
                     report.complete ? "" : "; the recording was cut short there, before the match closed");
}

}  // namespace
}  // namespace recording

ReplayReport replayFile(const Game& game, const std::filesystem::path& file,
                        const std::function<void(Match&)>& afterTick, std::uint64_t from) {
  recording::Playback playback{game, file, recording::findStart({game, file}, from), false};
  Replay* replay = playback.replay();
  if (!replay) return playback.report();

  // Only the set-up knows the match's input type. No tick runs until the whole file has passed.
  recording::Reader check{game, file};
  while (check.next(replay->inputType())) {
  }

  while (playback.next() && playback.report().result == ReplayReport::Result::Agreed) {
    if (playback.step() && afterTick) afterTick(replay->match());
  }
  ReplayReport report = playback.report();
  report.complete = check.closed().has_value();
  report.damagedAt = check.damagedAt();
  return report;
}

std::string describe(const ReplayReport& report) {
  std::string text = fmt::format("Match {:?}, of type {:?}\n", report.setup.id, report.setup.type);
  if (!report.uncompared.empty()) {
    text += fmt::format("Not compared, since the declarations have changed: {}\n", report.uncompared);
  }
  if (report.firstTick > 0)
    text += fmt::format("Starting from the checkpoint after tick {}\n", report.firstTick);
  if (report.damagedAt) {
    text +=
        fmt::format("The file is damaged from byte {}, as after a power cut, and is replayed up to there\n",
                    *report.damagedAt);
  }
  return text + recording::verdictOf(report) + '\n';
}

}  // namespace matchwood

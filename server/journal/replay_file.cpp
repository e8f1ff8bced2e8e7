// Runs a recording, and compares each tick's state with the hashes in the frame after it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "journal/comparison.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood {
namespace recording {
namespace {

using Result = ReplayReport::Result;

/// False if the game threw.
template <class Work>
bool survives(ReplayReport& report, Work&& work) {
  try {
    work();
    return true;
  } catch (...) {
    report.result = Result::Threw;
    report.error = describeError(std::current_exception());
    return false;
  }
}

/// The latest checkpoint that is not after a tick, or else the one that the file starts with, if any.
struct Start {
  std::uint64_t tick = 0;
  std::vector<std::uint8_t> checkpoint;
};

Start findStart(Reader reader, std::uint64_t tick) {
  Start start;
  while (reader.skim() && (tick > 0 || reader.position() <= 1)) {
    if (reader.isAtStart() || (reader.holds() == Holds::Checkpoint && reader.record().tick <= tick))
      start = {reader.record().tick, reader.bytes()};
  }
  return start;
}

void run(const Game& game, Replay& replay, Reader& reader, ReplayReport& report,
         const std::function<void(Match&)>& afterTick) {
  Comparison comparison{game, reader};
  bool survived = true, wasLast = false;
  while (reader.next(replay.inputType())) {
    if (reader.holds() == Holds::Header) comparison = {game, reader};
    const bool isRecord = reader.holds() == Holds::Record;
    const bool hashed = comparison.expect(reader);
    // A record tells how the tick before it ended.
    if (report.ticks > report.firstTick) {
      // A rule of visibility throws after the tick proper, and leaves only the close that follows.
      if (isRecord)
        report.failedWhenRecorded =
            reader.previous().threw || (!wasLast && reader.closed() == EndReason::Error);
      if (!survived && isRecord) return;
      if (!survived) continue;
      if (hashed) report.differing = comparison.compare(replay.match().world());
      if (report.failedWhenRecorded || !report.differing.empty()) {
        report.result = Result::Differed;
        return;
      }
    }
    if (!isRecord || reader.record().tick <= report.firstTick) continue;
    report.ticks = reader.record().tick;
    survived = survives(report, [&] { replay.step(reader.record()); });
    if (survived && afterTick) afterTick(replay.match());
    wasLast = reader.closed().has_value();
  }
}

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
  recording::Reader reader{game, file};
  const recording::Start start = recording::findStart({game, file}, from);
  ReplayReport report{.setup = reader.header().setup,
                      .ticks = start.tick,
                      .uncompared = recording::Comparison{game, reader}.uncompared,
                      .firstTick = start.tick};
  const bool splitMix = report.setup.secret.kind() == Seed::Kind::SplitMix;
  const NumberedSeedsAre asRecorded{splitMix ? Seed::Kind::SplitMix : Seed::Kind::Chosen};
  std::optional<Replay> replay;
  if (!recording::survives(report, [&] { replay.emplace(game, report.setup, start.checkpoint); }))
    return report;

  // Only the set-up knows the match's input type. No tick runs until the whole file has passed.
  recording::Reader check{game, file};
  while (check.next(replay->inputType())) report.complete = check.closed().has_value();
  report.damagedAt = check.damagedAt();

  recording::run(game, *replay, reader, report, afterTick);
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

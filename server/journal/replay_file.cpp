// Runs a recording, and compares each tick's state with the hashes in the frame after it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "journal/reader.hpp"
#include "journal/state_hasher.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood {
namespace recording {
namespace {

using Result = ReplayReport::Result;

/// Pairs the recorded parts with this build's, by name and fields.
class Comparison {
 public:
  Comparison(const Game& game, const Reader& reader) : hasher_(game, reader.version()) {
    const std::vector<Shape>& recorded = reader.header().parts;
    std::map<std::uint64_t, std::uint32_t> byFingerprint;
    for (std::uint32_t part = 0; part < recorded.size(); ++part)
      byFingerprint.emplace(recorded[part].fingerprint, part);
    here_.resize(recorded.size());
    std::set<std::string_view> names;
    for (const Shape& shape : hasher_.parts()) {
      const auto found = byFingerprint.find(shape.fingerprint);
      if (found == byFingerprint.end()) {
        uncompared.push_back(shape.name);
      } else {
        here_[found->second] = static_cast<std::uint32_t>(isCompared_.size());
      }
      isCompared_.push_back(found != byFingerprint.end());
      names.insert(shape.name);
    }
    for (std::size_t part = 0; part < recorded.size(); ++part) {
      if (!here_[part] && !names.contains(recorded[part].name)) uncompared.push_back(recorded[part].name);
    }
  }

  /// The names of the parts that differ.
  std::vector<std::string> compare(World& world, const Aftermath& recorded) {
    for (const Aftermath::Hash& hash : recorded.changed) {
      if (here_[hash.part]) expect({*here_[hash.part], hash.value});
    }
    hasher_.hash(world, actual_);
    std::vector<std::string> differing;
    eachChange(expected_, actual_, [&](PartHash hash) {
      if (isCompared_[hash.part]) differing.push_back(hasher_.parts()[hash.part].name);
    });
    return differing;
  }

  std::vector<std::string> uncompared;

 private:
  void expect(PartHash hash) {
    auto place = std::ranges::lower_bound(expected_, hash.part, {}, &PartHash::part);
    if (place != expected_.end() && place->part == hash.part) place = expected_.erase(place);
    if (hash.value != 0) expected_.insert(place, hash);
  }

  StateHasher hasher_;
  std::vector<std::optional<std::uint32_t>> here_;  // by recorded part
  std::vector<bool> isCompared_;                    // by this build's
  PartHashes expected_, actual_;
};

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

void run(Replay& replay, Reader& reader, Comparison& comparison, ReplayReport& report,
         const std::function<void(Match&)>& afterTick) {
  for (bool more = reader.next(replay.inputType()); more && reader.record().tick != 0;) {
    report.ticks = reader.record().tick;
    const bool survived = survives(report, [&] { replay.step(reader.record()); });
    if (survived && afterTick) afterTick(replay.match());

    const bool wasLast = reader.closed().has_value();
    more = reader.next(replay.inputType());
    const bool threw = more && reader.previous().threw;
    // A rule of visibility throws after the tick proper, and leaves only the close that follows.
    report.failedWhenRecorded = threw || (!wasLast && reader.closed() == EndReason::Error);
    if (!survived) return;
    if (more && !threw) report.differing = comparison.compare(replay.match().world(), reader.previous());
    if (report.failedWhenRecorded || !report.differing.empty()) {
      report.result = Result::Differed;
      return;
    }
  }
}

std::string verdictOf(const ReplayReport& report) {
  if (report.result == Result::Threw) {
    if (report.ticks == 0) return fmt::format("The match's set-up threw {:?}", report.error);
    return fmt::format("Tick {} threw {:?}{}", report.ticks, report.error,
                       report.failedWhenRecorded ? ", and the recorded match failed there too" : "");
  }
  if (!report.differing.empty())
    return fmt::format("Tick {} is the first to differ, in: {}", report.ticks,
                       fmt::join(report.differing, ", "));
  if (report.result == Result::Differed) {
    return fmt::format("The recorded match failed at tick {}, and the replay did not", report.ticks);
  }
  return fmt::format("Every hash agrees, in {} ticks{}", report.ticks,
                     report.complete ? "" : "; the recording was cut short there, before the match closed");
}

}  // namespace
}  // namespace recording

ReplayReport replayFile(const Game& game, const std::filesystem::path& file,
                        const std::function<void(Match&)>& afterTick) {
  recording::Reader reader{game, file};
  recording::Comparison comparison{game, reader};
  ReplayReport report{.setup = reader.header().setup, .uncompared = comparison.uncompared};
  const bool splitMix = report.setup.secret.kind() == Seed::Kind::SplitMix;
  const NumberedSeedsAre asRecorded{splitMix ? Seed::Kind::SplitMix : Seed::Kind::Chosen};
  std::optional<Replay> replay;
  if (!recording::survives(report, [&] { replay.emplace(game, report.setup); })) return report;

  // Only the set-up knows the match's input type. No tick runs until the whole file has passed.
  recording::Reader check{game, file};
  while (check.next(replay->inputType())) report.complete = check.closed().has_value();
  report.damagedAt = check.damagedAt();

  recording::run(*replay, reader, comparison, report, afterTick);
  return report;
}

std::string describe(const ReplayReport& report) {
  std::string text = fmt::format("Match {:?}, of type {:?}\n", report.setup.id, report.setup.type);
  if (!report.uncompared.empty()) {
    text += fmt::format("Not compared, since the declarations have changed: {}\n", report.uncompared);
  }
  if (report.damagedAt) {
    text +=
        fmt::format("The file is damaged from byte {}, as after a power cut, and is replayed up to there\n",
                    *report.damagedAt);
  }
  return text + recording::verdictOf(report) + '\n';
}

}  // namespace matchwood

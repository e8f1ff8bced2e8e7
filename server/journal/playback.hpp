// Runs a recording tick by tick, and compares each tick's state with the hashes in the frames after it.
#pragma once

#include "journal/comparison.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood::recording {

/// The latest checkpoint that is not after a tick, or else the one that the file starts with, if any.
struct Start {
  std::uint64_t tick = 0;
  std::vector<std::uint8_t> checkpoint;
};
Start findStart(Reader reader, std::uint64_t tick);

/// Calls that read throw `RecordingError`. What the game throws goes into the report.
class Playback {
 public:
  /// Runs the match's set-up. `forLooks` is as for a `Replay`.
  Playback(const Game& game, const std::filesystem::path& file, const Start& start, bool forLooks);

  /// Reads up to the next tick's record, and so completes the report of the last. Null when there is none, or
  /// the game has thrown.
  const TickRecord* next();
  /// Runs that record. False if the game threw.
  bool step();
  /// Takes in what has been added to the file.
  void refresh() { reader_.frames().refresh(); }

  /// Null if the set-up threw.
  [[nodiscard]] Replay* replay() { return replay_ ? &*replay_ : nullptr; }
  [[nodiscard]] const ReplayReport& report() const { return report_; }
  /// The first tick that did not go as it was recorded.
  [[nodiscard]] std::optional<std::uint64_t> differedAt() const { return differedAt_; }

 private:
  template <class Work>
  bool survives(const Work& work);
  void judgeLastTick(bool hashed);

  const Game& game_;
  Reader reader_;
  Comparison comparison_{game_, reader_};
  ReplayReport report_;
  NumberedSeedsAre asRecorded_;
  std::optional<Replay> replay_;
  std::optional<std::uint64_t> differedAt_;
  bool isAtRecord_ = false;
  bool wasLast_ = false;
};

}  // namespace matchwood::recording

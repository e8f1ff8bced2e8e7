// Records a host's matches to files, and runs such a file again. `serve` does both: --record DIR, replay
// FILE.
//
//   mw::Recordings recordings{game, {.folder = "recordings"}};
//   hostOptions.record = [&](const mw::MatchSetup& setup) { return recordings.start(setup); };
//   ...
//   const mw::ReplayReport report = mw::replayFile(game, file);
#pragma once

#include <filesystem>

#include "matchwood/server/tick_record.hpp"

namespace matchwood {

struct RecordingOptions {
  std::filesystem::path folder;                          ///< Made if it is missing.
  std::uint64_t maxDiskBytes = 10'000'000'000;           ///< The oldest finished recordings make way for new.
  std::size_t maxBufferBytes = std::size_t{128} << 20U;  ///< Of all that waits for the disk.
  std::chrono::milliseconds writeInterval{500};
};

/// A file for each match, written by a thread of its own. It must outlive the host.
class Recordings {
 public:
  /// Throws if the folder cannot be written.
  Recordings(const Game& game, const RecordingOptions& options);
  /// Writes what is left.
  ~Recordings();
  Recordings(const Recordings&) = delete;
  Recordings& operator=(const Recordings&) = delete;

  /// For `HostOptions::record`.
  [[nodiscard]] std::unique_ptr<Recorder> start(const MatchSetup& setup);
  /// Writes all that waits, on this thread.
  void flush();
  /// For a process that is about to die: writes all that waits. Safe in a signal handler.
  static void rescue() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A file is no recording, is damaged, or does not fit the game. The message says which.
class RecordingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ReplayReport {
  enum class Result : std::uint8_t {
    Agreed,    ///< Every hash.
    Differed,  ///< In `differing`, or else by not failing where the recorded match did.
    Threw,
  };
  Result result = Result::Agreed;
  MatchSetup setup;
  std::uint64_t ticks = 0;                 ///< The last that ran. Unless all agreed, it is the one at fault.
  bool complete = false;                   ///< Whether the recording reaches the match's close.
  bool failedWhenRecorded = false;         ///< Whether the recorded match ended in an error at that tick.
  std::vector<std::string> differing;      ///< Components, match-wide state, "(entities)" or "(random)".
  std::vector<std::string> uncompared;     ///< Declared on one side only, or with other fields.
  std::string error;                       ///< What was thrown.
  std::optional<std::uint64_t> damagedAt;  ///< The byte from which the file's tail could not be read.
  std::uint64_t firstTick = 0;             ///< That of the checkpoint from which it ran, if any.
};

/// Checks a whole file, then runs it until it ends or first differs. `afterTick` may look at each tick's
/// state. It starts at the last checkpoint that is not after the tick `from`.
ReplayReport replayFile(const Game& game, const std::filesystem::path& file,
                        const std::function<void(Match&)>& afterTick = {}, std::uint64_t from = 0);

/// A report in words, for a terminal.
std::string describe(const ReplayReport& report);

}  // namespace matchwood

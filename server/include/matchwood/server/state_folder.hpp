// Where a host's matches outlive it. `serve` has one: --state DIR.
//
//   mw::StateFolder state{game, {.folder = "state"}};
//   hostOptions.journals = &state.journals();
//   mw::Host host{game, hostOptions, &sink, now};  // restores what an earlier host left
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace matchwood {

class Game;

namespace hosting {
class JournalStore;
}
namespace recording {
class Store;
}

struct StateOptions {
  /// Made if it is missing. Without one nothing is kept, but matches with checkpoints can still be moved.
  std::filesystem::path folder;
  std::uint64_t maxDiskBytes = 10'000'000'000;           ///< Of journals, and of those kept after a crash.
  std::size_t maxBufferBytes = std::size_t{128} << 20U;  ///< Of all that waits for the disk.
  std::uint64_t build = 0;                               ///< Differs for a program that may have other rules.
  /// A match that cannot go on in this build starts again with its players, instead of ending.
  bool startAgain = false;
};

/// It must outlive the host.
class StateFolder {
 public:
  /// The folder cannot be made or written, or another server has it.
  struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Throws that, or `std::runtime_error` for something in the folder that would otherwise be lost.
  StateFolder(const Game& game, const StateOptions& options);
  /// Stops.
  ~StateFolder();
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;

  [[nodiscard]] hosting::JournalStore& journals();
  [[nodiscard]] recording::Store& store() { return *store_; }

  /// Writes what is left, and then no more.
  void stop();
  /// For tests: stops as a process does that is killed.
  void cut();
  /// Says that this match's code is ending the process, so that the next does not run it. Safe in a signal
  /// handler.
  static void blame(std::string_view matchId) noexcept;

 private:
  std::unique_ptr<recording::Store> store_;
};

}  // namespace matchwood

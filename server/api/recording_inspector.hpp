// Answers the admin API's questions about one recording, in a process of its own: see `RecordingsApi`.
#pragma once

#include "api/world_api.hpp"
#include "journal/playback.hpp"
#include "process/watchdog.hpp"

namespace matchwood::serving {

class RecordingInspector {
 public:
  /// The watchdog hears when the game's code is running.
  RecordingInspector(const Game& game, std::filesystem::path file, Watchdog& watchdog)
      : game_{game}, file_{std::move(file)}, watchdog_{watchdog} {}

  /// Takes a line of JSON. Gives the HTTP status, a space and the body.
  std::string answer(const std::string& question);

 private:
  struct Contents {
    std::uintmax_t bytes = 0;
    std::uint64_t firstTick = 0, lastTick = 0;
    std::vector<std::uint64_t> checkpoints;
    Json overview;
  };

  HttpResponse respond(const std::string& what, const HttpRequest& request);
  /// Reads the file again, if it has grown.
  void readContents();
  void seek(std::uint64_t tick);
  void restart(std::uint64_t tick);
  [[nodiscard]] Json tickJson();
  HttpResponse ask(const WorldQuestion& question);

  const Game& game_;
  const std::filesystem::path file_;
  Watchdog& watchdog_;
  std::optional<Contents> contents_;
  std::optional<recording::Playback> playback_;
  TickRecord lastRecord_;
};

}  // namespace matchwood::serving

// serve(): runs a game as a server program, with flags, config, sockets, HTTP APIs, metrics and signals.
//
//   std::filesystem::path map = "harbour.map";
//   return mw::serve(game, argc, argv, {.flags = {{"map", &map, "The map to play on"}},
//                                       .onStart = [&] { load(map); }});
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <matchwood/server/web_file.hpp>
#include <string>
#include <variant>
#include <vector>

namespace matchwood {

class Game;

/// One setting. "max-bots" is --max-bots, MATCHWOOD_MAX_BOTS, and max_bots in the config file.
struct Flag {
  using Target = std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*,
                              std::filesystem::path*, std::chrono::steady_clock::duration*>;

  std::string name;
  Target target;  ///< Holds the default, and receives the value.
  std::string help;
  double min = std::numeric_limits<double>::lowest();  ///< For a number, or a duration in seconds.
  double max = std::numeric_limits<double>::max();
  bool secret = false;  ///< Never printed, and not taken from the command line, which other users can read.
  /// Sees a text, or each text of a list. Returns "" if it is good, or else what it must be: "a colour".
  std::function<std::string(const std::string&)> check;
};

struct ServeOptions {
  /// The game's own settings, beside the server's.
  std::vector<Flag> flags;
  /// Runs once the settings are read, before any match exists. An exception's message stops start-up.
  std::function<void()> onStart;
  /// The game's web client, served at / on the public port.
  std::span<const WebFile> web;
};

/// Serves until a signal, and returns the exit code: 0, 1 if it could not run, or 2 for a bad setting.
int serve(const Game& game, int argc, const char* const* argv, const ServeOptions& options = {});

}  // namespace matchwood

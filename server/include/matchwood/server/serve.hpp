// serve(): runs a game as a server program, with flags, config, sockets, HTTP APIs, metrics and signals.
//
//   std::filesystem::path map = "harbour.map";
//   return mw::serve(game, argc, argv, {.flags = {{"map", &map, "The map to play on"}},
//                                       .onStart = [&] { load(map); }});
#pragma once

#include <functional>
#include <matchwood/http/web_file.hpp>
#include <matchwood/service/flag.hpp>
#include <vector>

namespace matchwood {

class Game;

/// What a game adds to the server program.
struct ServeOptions {
  /// The game's own settings, beside the server's.
  std::vector<Flag> flags;
  /// Runs once the settings are read, before any match exists. An exception's message stops start-up.
  std::function<void()> onStart;
  /// The game's web client, served at / on the public port.
  std::span<const WebFile> web;
  /// The default of the setting `worlds`: persistent worlds to create unless they exist, each "TYPE:KEY".
  std::vector<std::string> worlds;
  /// Runs after `onStart`, with a folder for files of the game's own that belong with its matches and worlds,
  /// or an empty path if the server has no state folder. A replay does not run it.
  std::function<void(const std::filesystem::path& folder)> onState;
};

/// Serves until a signal, and returns the exit code: 0, 1 if it could not run, or 2 for a bad setting.
int serve(const Game& game, int argc, const char* const* argv, const ServeOptions& options = {});

}  // namespace matchwood

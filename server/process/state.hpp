// The server's state folder, and the program's identity in it.
#pragma once

#include <matchwood/server/state_folder.hpp>

#include "process/config.hpp"

namespace matchwood::serving {

/// Where a server with no `state` setting keeps it: apart for each game and port, in systemd's folder or the
/// user's. Empty if there is no such place, or no client could come back to that port.
std::filesystem::path defaultStateFolder(const Config& config, const std::string& game);

class ServerState {
 public:
  /// Only the default folder may fail without an exception. It then keeps nothing.
  ServerState(const Game& game, const Config& config);

  [[nodiscard]] StateFolder& folder() { return *folder_; }
  /// Makes the folder for the game's own files. Empty if nothing is kept.
  [[nodiscard]] std::filesystem::path gameFolder() const;
  /// Of the journals of matches that crashed. Empty if nothing is kept.
  [[nodiscard]] std::filesystem::path keptFolder() const {
    return place_.empty() ? "" : std::filesystem::path{place_} / "kept";
  }
  /// Logs where matches are kept, or why they are not.
  void announce() const;

 private:
  std::optional<StateFolder> folder_;
  std::string place_, trouble_;
  bool hasWorlds_ = false;
};

}  // namespace matchwood::serving

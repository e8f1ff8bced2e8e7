// The server's state folder, and the program's identity in it.
#pragma once

#include "process/config.hpp"

namespace matchwood::serving {

/// Where a server with no `state` setting keeps it: apart for each game and port, in systemd's folder or the
/// user's. Empty if there is no such place, or no client could come back to that port.
std::filesystem::path defaultStateFolder(const Config& config, const std::string& game);

/// Never null. Only the default folder may fail without an exception; it then keeps nothing, and says so.
std::unique_ptr<StateFolder> openState(const Game& game, const Config& config);

}  // namespace matchwood::serving

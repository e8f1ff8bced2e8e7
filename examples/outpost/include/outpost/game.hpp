// Outpost: a co-op survival game for 4 to 40 players.
#pragma once

#include <matchwood/server/game.hpp>

#include "outpost/sign_in.hpp"
#include "outpost/vault.hpp"

namespace outpost {

/// What all of a server's matches share. It must outlive the server.
struct Services {
  SignIn signIn;
  Vault vault;
};

matchwood::Game makeGame(Services& services);

}  // namespace outpost

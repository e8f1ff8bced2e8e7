#include <matchwood/server/serve.hpp>

#include "outpost/game.hpp"
#include "outpostWeb.hpp"

int main(int argc, char** argv) {
  outpost::Services services;
  const matchwood::Game game = outpost::makeGame(services);

  std::filesystem::path key, items;
  const auto trustKey = [&] {
    if (!key.empty()) services.signIn.trust(key);
  };
  const auto openVault = [&](const std::filesystem::path& folder) {
    if (items.empty() && !folder.empty()) items = folder / "items.db";
    if (!items.empty()) services.vault.open(items);
  };
  return matchwood::serve(
      game, argc, argv,
      {.flags = {{"sign-in-key", &key,
                  "The PEM public key of the account service; without one, all are guests"},
                 {"items", &items,
                  "The SQLite file of backpacks and chests; by default in the state folder"}},
       .onStart = trustKey,
       .web = outpostWeb(),
       .worlds = {"outpost:home"},
       .onState = openVault});
}

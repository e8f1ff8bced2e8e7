#include "process/standing_worlds.hpp"

#include <spdlog/spdlog.h>
#include <matchwood/server/game.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {

std::vector<CreateRequest> parseWorlds(const Game& game, const std::vector<std::string>& entries) {
  std::vector<CreateRequest> worlds;
  if (entries.size() == 1 && entries.front() == "off") return worlds;
  for (const std::string& entry : entries) {
    const std::size_t colon = entry.find(':');
    const MatchType* type = game.matchType(entry.substr(0, colon));
    if (!type || !type->rules.persistent || colon >= entry.size() - 1)
      throw SettingsError{fmt::format("worlds: {:?} must be TYPE:KEY, with a persistent match type", entry)};
    worlds.push_back({.match = type->name, .key = entry.substr(colon + 1)});
  }
  return worlds;
}

void createWorlds(Host& host, const std::vector<CreateRequest>& worlds, transport::Time now) {
  for (const CreateRequest& world : worlds) {
    if (const Outcome<CreateReply> made = host.create(world, now); !made)
      spdlog::error("The world {:?} could not be created: {}", world.key, made.error().message);
  }
}

}  // namespace matchwood::serving

// A flag's value to and from text. Each call that sets one throws std::invalid_argument, saying what is
// wrong.
#pragma once

#include <matchwood/server/serve.hpp>

#include <span>

namespace matchwood::serving {

/// "max_players"
std::string keyOf(const Flag& flag);
/// "MATCHWOOD_MAX_PLAYERS"
std::string variableOf(const Flag& flag);

/// Sets a flag from the command line or the environment, where commas separate a list's items.
void setFromText(const Flag& flag, const std::string& text);

/// Sets the flags that a TOML file names. Paths in it start from its folder. Throws SettingsError.
void setFromFile(std::span<const Flag> flags, const std::filesystem::path& file);

/// The value as TOML.
std::string valueOf(const Flag& flag);

}  // namespace matchwood::serving

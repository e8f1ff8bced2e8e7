// A flag's names, and its value from text and to text.
#pragma once

#include <matchwood/service/flag.hpp>
#include <span>

#include <span>

namespace matchwood::serving {

/// "max_players"
std::string keyOf(const Flag& flag);
/// "MATCHWOOD_MAX_PLAYERS"
std::string variableOf(const Flag& flag);

/// Sets a flag from the command line or the environment, where commas separate a list's items. Throws
/// SettingsError, which names `source`.
void setFromText(const Flag& flag, const std::string& text, const std::string& source);

/// Sets the flags that a TOML file names. Paths in it start from its folder. Throws SettingsError.
void setFromFile(std::span<const Flag> flags, const std::filesystem::path& file);

/// The value as TOML.
std::string valueOf(const Flag& flag);

}  // namespace matchwood::serving

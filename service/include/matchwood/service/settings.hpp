// Reads any list of flags from the command line, over the environment, over a TOML file.
#pragma once

#include <matchwood/service/flag.hpp>
#include <span>

#include <optional>
#include <span>
#include <stdexcept>

namespace matchwood::serving {

struct ReplayCommand {
  std::string file;
  std::uint64_t from = 0;
};

/// The newest `format` of config file that this build reads.
inline constexpr int configFormat = 1;

/// A mistake in the settings, as one line for the operator.
struct SettingsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Fills in the flags' targets. For --help, --version or --print-config, returns the text to print
/// instead of serving. Throws SettingsError. With `replay`, also takes "replay FILE", and puts FILE there.
std::optional<std::string> readSettings(std::span<const Flag> flags, const std::string& game,
                                        std::span<const char* const> arguments,
                                        std::optional<ReplayCommand>* replay = nullptr);

}  // namespace matchwood::serving

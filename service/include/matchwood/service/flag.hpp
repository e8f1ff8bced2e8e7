// The declaration of a setting, the server's or a game's own.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <variant>
#include <vector>

namespace matchwood {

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

}  // namespace matchwood

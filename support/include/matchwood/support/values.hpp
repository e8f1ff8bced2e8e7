// Values as people write them, in a TOML file, a flag or an environment variable.
#pragma once

#include <limits>
#include <matchwood/transport/bytes.hpp>
#include <stdexcept>
#include <string_view>

namespace matchwood {

/// Each reader throws this. Its message is what the value must be, such as "true or false".
struct BadValue : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Both ends are allowed. For a duration they are in seconds.
struct ValueRange {
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
};

bool readBoolean(std::string_view text);
std::int64_t readWholeNumber(std::string_view text, ValueRange range = {});
double readNumber(std::string_view text, ValueRange range = {});
/// Such as "250ms".
transport::Duration readDuration(std::string_view text, ValueRange range = {});
/// Gives 0.05 for "5%".
double readShare(std::string_view text);

}  // namespace matchwood

// Durations and shares as people type them in flags and files, such as "100ms" and "5%".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <matchwood/transport/bytes.hpp>

namespace matchwood::transport {

/// Reads a number with the unit ms, s, m or h, up to a year. Only zero needs no unit.
std::optional<Duration> parseDuration(std::string_view text);
/// The form that parseDuration() reads.
std::string formatDuration(Duration duration);

/// Reads "0%" to "100%" as 0 to 1. Only zero needs no sign, since "1" could mean either 1% or all.
std::optional<double> parseShare(std::string_view text);

}  // namespace matchwood::transport

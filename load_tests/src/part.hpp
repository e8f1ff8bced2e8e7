// A run that several machines share. Each follows the whole plan's timetable from one moment, with every Nth
// bot, and keeps raw counts and histograms, from which one report is made.
#pragma once

#include "slices.hpp"

namespace matchwood::load {

inline constexpr std::size_t maxParts = 1000;

struct Part {
  std::size_t number = 1;  ///< From 1.
  std::size_t of = 1;
  std::chrono::system_clock::time_point start;

  /// How many of that many places are its own.
  [[nodiscard]] std::size_t shareOf(std::size_t places) const { return (places + of - number) / of; }
};

/// Such as "2/4". It has no start.
std::optional<Part> parsePart(std::string_view text);
/// Seconds since 1970, or a time with its zone such as "2030-01-31T12:00:00Z".
std::optional<std::chrono::system_clock::time_point> parseMoment(const std::string& text);

/// What all parts of one run must have in common, by the name that a mismatch is told under.
using Terms = std::map<std::string, std::string>;
Terms termsOf(const Plan& plan, const Part& part);

struct PartResult {
  Part part;
  Terms terms;
  Plan outline;  ///< Of it, a file keeps the name, the thresholds, and the names of groups and measures.
  Observations seen;
  Slices slices;
};

/// Waits for the part's start, and judges no threshold. Throws as `run` does.
PartResult runPart(const Plan& plan, const Part& part, const RunHooks& hooks = {});

/// The text of a part's file.
std::string textOf(const PartResult& result);
bool isPartFile(const std::string& file);
/// Throws std::invalid_argument, naming the file.
PartResult readPart(const std::string& file);

/// `thresholds` replace the parts' own for the same measures. Throws std::invalid_argument unless the files
/// are all the parts of one run.
Report mergeParts(const std::vector<std::string>& files, const std::vector<std::string>& thresholds = {});

}  // namespace matchwood::load

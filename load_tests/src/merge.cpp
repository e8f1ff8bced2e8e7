// One report from the parts of a run.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "part.hpp"

namespace matchwood::load {
namespace {

void checkSameRun(const PartResult& first, const std::string& firstFile, const PartResult& other,
                  const std::string& otherFile) {
  const std::string apart = fmt::format("{} and {} are not parts of one run", firstFile, otherFile);
  for (const auto& [name, value] : first.terms) {
    const auto theirs = other.terms.find(name);
    if (theirs != other.terms.end() && theirs->second != value)
      throw std::invalid_argument{
          fmt::format("{}: they differ in {}: {:?} and {:?}", apart, name, value, theirs->second)};
  }
  if (first.terms != other.terms || first.part.of != other.part.of ||
      first.outline.groups.size() != other.outline.groups.size())
    throw std::invalid_argument{apart};
}

/// Every part has watched the same server, so its measures are those of the one that watched longest, and its
/// failures to answer are those of the one that met most.
void addPart(Observations& all, const Observations& part) {
  for (std::size_t group = 0; group < all.atEnd.size(); ++group) {
    all.atStart[group].add(part.atStart[group]);
    all.atEnd[group].add(part.atEnd[group]);
  }
  const auto ticksSeen = [](const Observations& seen) {
    return seen.server ? seen.server->tickTimeMs.count() : 0;
  };
  if (!all.server || ticksSeen(part) > ticksSeen(all)) all.server = part.server;
  if (sumOf(part.unanswered) > sumOf(all.unanswered)) all.unanswered = part.unanswered;
  all.seconds = std::max(all.seconds, part.seconds);
  all.threads += part.threads;
  all.cpuShare = std::max(all.cpuShare, part.cpuShare);
  all.saturated |= part.saturated;
  all.interrupted |= part.interrupted;
}

}  // namespace

Report mergeParts(const std::vector<std::string>& files, const std::vector<std::string>& thresholds) {
  PartResult all = readPart(files.at(0));
  Slices slices;
  slices.addBeside(std::move(all.slices));
  std::map<std::size_t, std::string> fileByPart{{all.part.number, files[0]}};
  for (const std::string& file : std::span{files}.subspan(1)) {
    PartResult next = readPart(file);
    checkSameRun(all, files[0], next, file);
    if (const auto [earlier, isNew] = fileByPart.emplace(next.part.number, file); !isNew)
      throw std::invalid_argument{
          fmt::format("{} and {} are both part {}", earlier->second, file, next.part.number)};
    addPart(all.seen, next.seen);
    slices.addBeside(std::move(next.slices));
  }
  std::vector<std::size_t> missing;
  for (std::size_t number = 1; number <= all.part.of; ++number) {
    if (!fileByPart.contains(number)) missing.push_back(number);
  }
  if (!missing.empty())
    throw std::invalid_argument{
        fmt::format("of the run's {} parts, these are missing: {}", all.part.of, fmt::join(missing, ", "))};
  overrideThresholds(all.outline, thresholds);
  return reportOf(all.outline, std::move(all.seen), slices.samples(all.outline));
}

}  // namespace matchwood::load

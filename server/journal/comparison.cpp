#include "journal/comparison.hpp"

#include <map>

namespace matchwood::recording {

Comparison::Comparison(const Game& game, const Reader& reader) : hasher_(game, reader.version()) {
  const std::vector<Shape>& recorded = reader.header().parts;
  std::map<std::uint64_t, std::uint32_t> byFingerprint;
  for (std::uint32_t part = 0; part < recorded.size(); ++part)
    byFingerprint.emplace(recorded[part].fingerprint, part);
  here_.resize(recorded.size());
  std::set<std::string_view> names;
  for (const Shape& shape : hasher_.parts()) {
    const auto found = byFingerprint.find(shape.fingerprint);
    if (found == byFingerprint.end()) {
      uncompared.push_back(shape.name);
    } else {
      here_[found->second] = static_cast<std::uint32_t>(isCompared_.size());
    }
    isCompared_.push_back(found != byFingerprint.end());
    names.insert(shape.name);
  }
  for (std::size_t part = 0; part < recorded.size(); ++part) {
    if (!here_[part] && !names.contains(recorded[part].name)) uncompared.push_back(recorded[part].name);
  }
}

bool Comparison::expect(const Reader& reader) {
  const Aftermath& recorded = reader.previous();
  if (!recorded.hashed || recorded.threw ||
      (reader.holds() != Holds::Record && reader.holds() != Holds::Shown))
    return false;
  if (reader.holds() == Holds::Shown) expected_.clear();
  for (const Aftermath::Hash& hash : recorded.changed) {
    if (!here_[hash.part]) continue;
    const std::uint32_t part = *here_[hash.part];
    auto place = std::ranges::lower_bound(expected_, part, {}, &PartHash::part);
    if (place != expected_.end() && place->part == part) place = expected_.erase(place);
    if (hash.value != 0) expected_.insert(place, {part, hash.value});
  }
  return true;
}

std::vector<std::string> Comparison::compare(World& world) {
  hasher_.hash(world, actual_);
  std::vector<std::string> differing;
  eachChange(expected_, actual_, [&](PartHash hash) {
    if (isCompared_[hash.part]) differing.push_back(hasher_.parts()[hash.part].name);
  });
  return differing;
}

}  // namespace matchwood::recording

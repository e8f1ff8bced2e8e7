#include "replica/received_page.hpp"

namespace matchwood::replication {

const ReceivedPage::Version* ReceivedPage::find(std::uint64_t tick, Slots part) const {
  const auto found = std::ranges::find(versions_, tick, &Version::tick);
  return found != versions_.end() && (found->known & part) == part ? &*found : nullptr;
}

/// Once the server has named an older baseline for some slots, it names none before it. As long again is
/// kept, for snapshots that this one overtook.
void ReceivedPage::forgetPassed(std::uint64_t tick, const Section& section) {
  if (section.ages.older == 0) return;
  const std::uint64_t kept = 2 * (std::uint64_t{section.ages.newer} + section.ages.older);
  for (Version& version : versions_) {
    if (version.tick + kept < tick) version.known &= ~section.part;
  }
}

void ReceivedPage::store(std::uint64_t tick, Section& section) {
  forgetPassed(tick, section);
  auto version = std::ranges::find(versions_, tick, &Version::tick);
  if (version != versions_.end()) {
    Frame both;
    combine(version->common, section.common, both);
    std::swap(version->common, both);
    combine(version->secret, section.secret, both);
    std::swap(version->secret, both);
    version->known |= section.part;
    return;
  }
  version = std::ranges::find(versions_, Slots{0}, &Version::known);
  if (version == versions_.end() && versions_.size() < keptVersions) {
    version = versions_.emplace(versions_.end());
  } else if (version == versions_.end()) {
    version = std::ranges::min_element(versions_, {}, &Version::tick);
    if (version->tick > tick) return;
  }
  version->tick = tick;
  version->known = section.part;
  std::swap(version->common, section.common);
  std::swap(version->secret, section.secret);
}

}  // namespace matchwood::replication

#include "replica/received_page.hpp"

namespace matchwood::replication {

const ReceivedPage::Version* ReceivedPage::find(std::uint64_t tick, Slots part) const {
  const auto found = std::ranges::find(versions_, tick, &Version::tick);
  return found != versions_.end() && (found->known & part) == part ? &*found : nullptr;
}

void ReceivedPage::store(std::uint64_t tick, Section& section) {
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
  if (versions_.size() < keptVersions) {
    version = versions_.emplace(versions_.end());
  } else {
    version = std::ranges::min_element(versions_, {}, &Version::tick);
    if (version->tick > tick) return;
  }
  version->tick = tick;
  version->known = section.part;
  std::swap(version->common, section.common);
  std::swap(version->secret, section.secret);
}

}  // namespace matchwood::replication
